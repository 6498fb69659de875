from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from contour_localiser.ros import transport


@pytest.fixture
def environment(monkeypatch, tmp_path):
    monkeypatch.setattr(transport, "os", SimpleNamespace(environ={}))
    monkeypatch.setattr(transport.shutil, "disk_usage", lambda _: SimpleNamespace(free=2**30))
    monkeypatch.chdir(tmp_path)
    return transport.os.environ


@pytest.mark.parametrize(("distro", "prefix"), [("jazzy", "FASTRTPS"), ("kilted", "FASTDDS")])
def test_the_profile_is_selected_by_default(environment, distro, prefix):
    environment["ROS_DISTRO"] = distro
    assert transport.use_large_images() == ""
    assert environment[f"{prefix}_DEFAULT_PROFILES_FILE"] == str(transport.profile_path())


@pytest.mark.parametrize(
    "name", [*transport.VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "RMW_IMPLEMENTATION"]
)
def test_a_users_choice_is_left_alone(environment, name):
    environment[name] = "theirs"
    assert transport.use_large_images() == ""
    assert environment == {name: "theirs"}


def test_a_profile_in_the_working_folder_is_left_alone(environment):
    Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    transport.use_large_images()
    assert environment == {}


def test_a_small_shared_memory_is_not_filled(environment, monkeypatch, tmp_path):
    monkeypatch.setattr(transport, "SHARED_MEMORY", tmp_path)
    monkeypatch.setattr(transport.shutil, "disk_usage", lambda _: SimpleNamespace(free=2**26))
    assert "--shm-size" in transport.use_large_images()
    assert environment == {}


@pytest.mark.parametrize("profile", [transport.PROFILE, transport.RESULTS_PROFILE])
def test_the_profiles_leave_the_network_and_discovery_to_ros(profile):
    root = ElementTree.parse(transport.profile_path(profile)).getroot()
    assert [kind.text for kind in root.findall(".//{*}type")] == ["SHM"]
    rtps = {item.tag.rpartition("}")[2]: item.text.strip() for item in root.find(".//{*}rtps")}
    assert rtps == {"userTransports": "", "useBuiltinTransports": "true"}
