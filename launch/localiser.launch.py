"""Start the localiser on a camera."""

from contour_localiser.ros import launching
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*launching.arguments(), launching.camera_node("localiser")])
