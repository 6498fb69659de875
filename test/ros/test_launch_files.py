"""The launch files, run by launch_testing. They need the package installed in a workspace."""

import signal
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("launch_testing", reason="needs launch_testing")
pytest.importorskip("launch_ros", reason="needs launch_ros")

import cv2
import numpy as np
from ament_index_python.packages import get_packages_with_prefixes
from geometry_msgs.msg import PoseStamped
from ros import posed, scenario, staging
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from contour_localiser.evaluation.pose_scenes import turn
from contour_localiser.geometry.pose import Pose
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
    assert rig.get("publish_tf", "tracker").bool_value and not rig.get("publish_tf").bool_value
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


def test_the_docking_example_gives_nav2_a_pose_that_its_defaults_turn_to_a_heading(rig, sized):
    pytest.importorskip("tf2_ros", reason="needs tf2_ros")
    posed.calibrate(rig)
    posed.broadcaster(rig, static=True)(("base_link", "eye", posed.LEVEL))
    heard = rig.listen("detected_dock_pose", PoseStamped)
    ros2_launch(rig, "nav2_docking.launch.py", models=sized)
    rig.connect(node="tracker")
    facing_back = np.array([[0.0, 0, -1], [-1, 0, 0], [0, 1, 0]])
    dock = Pose(turn([0, 0, 0.4]) @ facing_back, np.array([0.9, 0.1, 0.25]))
    seen = posed.seen_from(posed.LEVEL, dock)
    found = posed.arrived(rig, heard, posed.photograph(seen))
    assert found.header.frame_id == "eye"
    posed.assert_near(found.pose, seen)
    # The docking server applies a roll of -1.57 and a pitch of 1.57, and takes the yaw.
    offset = turn([0, 1.57, 0]) @ turn([-1.57, 0, 0])
    x, y, _ = (posed.LEVEL.rotation @ posed.read(found.pose).rotation @ offset)[:, 0]
    assert np.arctan2(y, x) == pytest.approx(0.4, abs=0.03)


def test_the_picking_example_answers_a_call_with_a_pose_in_the_arms_frame(rig, sized):
    pytest.importorskip("tf2_ros", reason="needs tf2_ros")
    posed.calibrate(rig)
    table = Pose(np.eye(3), np.array([0.2, 0.0, -0.1]))
    links = ("base_link", "table", table), ("table", "eye", posed.ABOVE)
    posed.broadcaster(rig, static=True)(*links)
    heard = rig.listen("grasp", PoseStamped)
    ros2_launch(rig, "table_picking.launch.py", models=sized, pose="grasp")
    rig.connect()
    part = Pose(turn([0, 0, 1]), np.array([0.35, -0.05, 0.005]))
    image = posed.photograph(posed.seen_from(posed.ABOVE, part))

    def picked():
        call = rig.call_later("localiser/locate", Trigger)
        rig.until(lambda: rig.send(image) and (rig.wait(0.1) or call.done()))
        return call.result().success and heard

    found = rig.until(picked)[-1]
    assert found.header.frame_id == "base_link"
    posed.assert_near(found.pose, Pose(part.rotation, part.position + table.position), degrees=1)
