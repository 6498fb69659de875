"""Replay a bag, a video or a folder of images into the localiser, and end when it does."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from contour_localiser.ros import launching
from launch import LaunchContext, LaunchDescription


def player(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    parameters = {
        "source": launching.text(given["bag"]),
        "source_topic": launching.text(given["topic"]),
        "rate": float(given["rate"]),
        "delay": float(given["delay"]),
        "loop": launching.flag(context, "loop"),
        "stamps": "source",
        "publish_clock": launching.flag(context, "use_sim_time"),
    }
    return [launching.node(context, "player", [parameters], on_exit=Shutdown())]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag, a video or a folder of images."),
            DeclareLaunchArgument(
                "topic", default_value="", description="The bag's image topic, if it has several."
            ),
            DeclareLaunchArgument(
                "rate", default_value="0", description="Frames a second. 0 is as recorded."
            ),
            DeclareLaunchArgument(
                "delay",
                default_value="3",
                description="Seconds before the first frame, for consumers to find the localiser.",
            ),
            DeclareLaunchArgument("loop", default_value="false", description="Play for ever."),
            *launching.arguments(use_sim_time="true"),
            launching.camera_node("localiser", on_exit=Shutdown()),
            OpaqueFunction(function=player),
        ]
    )
