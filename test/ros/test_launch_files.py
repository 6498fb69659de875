"""The launch files, run by launch_testing. They need the package installed in a workspace."""

import signal
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("launch_testing", reason="needs launch_testing")
pytest.importorskip("launch_ros", reason="needs launch_ros")

import cv2
from ament_index_python.packages import get_packages_with_prefixes
from ros import scenario, staging
from sensor_msgs.msg import PointCloud2

from contour_localiser.io.messages import read_cloud

if "contour_localiser" not in get_packages_with_prefixes():
    pytest.skip("needs the package built by colcon, and sourced", allow_module_level=True)

SCENARIO = Path(__file__).with_name("localiser_launch.py")


def ros2_launch(rig, file, **arguments):
    command = ["ros2", "launch", "contour_localiser", file, f"namespace:={rig.namespace}"]
    command += [f"{name}:={value}" for name, value in arguments.items()]
    log = rig.enter_context((rig.folder / "launch.log").open("w"))
    process = rig.enter_context(subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT))
    rig.callback(process.send_signal, signal.SIGINT)
    return process


def test_start_up_results_and_clean_exit_under_launch_testing(loopback, models):
    command = ["launch_test", SCENARIO, f"models:={','.join(models.values())}"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 0 and ran.stderr.count("Ran 1 test") == 2, ran.stdout + ran.stderr


def test_arguments_override_the_config_and_leave_the_rest(rig, models):
    config = rig.folder / "config.yaml"
    config.write_text(f"/**:\n ros__parameters:\n  models: ['{models['leaf']}']\n  target: x\n")
    ros2_launch(rig, "localiser.launch.py", config=config, target="leaf", use_sim_time="True")
    rig.connect()
    assert rig.find(staging.leaf_at((200, 300)))["selected"].tolist() == [1]
    assert rig.get("use_sim_time").bool_value
    assert rig.status()["state"] == "active", "diagnostics must not wait for /clock"


def test_one_launch_file_starts_the_pair(rig, models):
    launch = ros2_launch(rig, "tracker.launch.py", models=models["leaf"], image="eye/image_raw")
    scenario.locks_loses_and_recovers(rig, topic="eye/image_raw")
    assert rig.get("mode").string_value == "on_demand"
    launch.send_signal(signal.SIGINT)
    assert launch.wait(30) == 0 and "ERROR" not in rig.logs()


def test_a_missing_config_is_an_error(rig):
    assert ros2_launch(rig, "localiser.launch.py", config="missing.yaml").wait(30) == 1
    assert "missing.yaml does not exist" in rig.logs()


def test_replay_answers_every_frame_and_ends(rig, models):
    (rig.folder / "2024").mkdir()
    for index in range(5):
        cv2.imwrite(str(rig.folder / f"2024/{index}.png"), staging.leaf_at((100 + 50 * index, 200)))
    found = rig.listen("localiser/hypotheses", PointCloud2)
    launch = ros2_launch(
        rig, "replay.launch.py", bag=rig.folder / "2024", rate=3, models=f"[{models['leaf']}]"
    )
    rig.until(lambda: launch.poll() is not None)
    assert launch.returncode == 0 and "ERROR" not in rig.logs()
    assert [len(read_cloud(cloud)) for cloud in found] == [1] * 5
