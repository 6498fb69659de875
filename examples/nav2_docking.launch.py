"""Give Nav2's docking server the pose of a dock, tracked by the outline of its front.

ros2 launch contour_localiser nav2_docking.launch.py models:=dock.npz image:=/camera/image_raw
"""

from pathlib import Path

from contour_localiser.ros import launching
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.arguments(config=str(Path(__file__).with_name("nav2_docking.yaml"))),
            launching.camera_node("localiser", {"mode": "on_demand", "publish_tf": False}),
            launching.camera_node("tracker", remappings=[("~/pose", "detected_dock_pose")]),
        ]
    )
