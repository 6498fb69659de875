import os
from unittest import mock

import pytest


@pytest.fixture(scope="session")
def loopback(tmp_path_factory):
    """Keep DDS on this computer, for the test process and every node that it starts."""
    from contour_localiser.cli.demo_nodes import loopback_environment

    home = tmp_path_factory.mktemp("ros_home")
    changes = {"ROS_PYTHON_CHECK_FIELDS": "1", "ROS_HOME": str(home)}
    with mock.patch.dict(os.environ, loopback_environment() | changes, clear=True):
        yield


@pytest.fixture(scope="session")
def ros(loopback):
    rclpy = pytest.importorskip("rclpy", reason="needs rclpy")
    from ros.rig import start_ros

    start_ros()
    yield
    rclpy.shutdown()


@pytest.fixture
def rig(ros, tmp_path):
    from ros.rig import Rig

    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    from ros.staging import save_models

    return save_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def sized(tmp_path_factory):
    """The path of a model that has a width."""
    from ros.posed import taught

    return taught(tmp_path_factory.mktemp("models") / "bracket.npz")
