"""Start the tracker on a camera, with a localiser that searches when the tracker asks."""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration

from contour_localiser.ros import launching
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    mode = DeclareLaunchArgument(
        "mode",
        default_value="on_demand",
        choices=["on_demand", "continuous"],
        description="When the localiser searches.",
    )
    # The nodes share a config, so both would broadcast a frame that it names.
    searching = {"mode": LaunchConfiguration("mode"), "publish_tf": False}
    return LaunchDescription(
        [
            *launching.arguments(),
            mode,
            launching.camera_node("localiser", searching),
            launching.camera_node("tracker"),
        ]
    )
