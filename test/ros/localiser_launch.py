"""A launch_testing test of localiser.launch.py. test_launch_files.py runs it, on loopback."""

import os
import sys
import tempfile
import unittest
from pathlib import Path

import launch_testing
import rclpy
from ament_index_python.packages import get_package_share_path
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription

sys.path.insert(0, str(Path(__file__).parents[1]))

from ros import scenario
from ros.rig import Rig, new_namespace, start_ros

NAMESPACE = new_namespace()


def generate_test_description():
    assert os.environ.get("ROS_LOCALHOST_ONLY") == "1", "run test_launch_files.py instead"
    file = get_package_share_path("contour_localiser") / "launch" / "localiser.launch.py"
    arguments = {"namespace": NAMESPACE, "image": "eye/image_raw"}
    included = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(file)), launch_arguments=arguments.items()
    )
    return LaunchDescription([included, launch_testing.actions.ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_results(self):
        start_ros()
        self.addCleanup(rclpy.shutdown)
        with tempfile.TemporaryDirectory() as folder, Rig(Path(folder), NAMESPACE) as rig:
            scenario.finds_loses_and_finds_again(rig, topic="eye/image_raw")


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_status(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
