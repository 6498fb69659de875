"""Give an arm the pose of a part that lies on a table, each time that it calls localiser/locate.

ros2 launch contour_localiser table_picking.launch.py models:=part.npz image:=/camera/image_raw
"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration

from contour_localiser.ros import launching
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    topic = DeclareLaunchArgument(
        "pose", default_value="pick_pose", description="The PoseStamped topic that the arm reads."
    )
    remappings = [("~/pose", LaunchConfiguration("pose"))]
    return LaunchDescription(
        [
            *launching.arguments(config=str(Path(__file__).with_name("table_picking.yaml"))),
            topic,
            launching.camera_node("localiser", remappings=remappings),
        ]
    )
