"""What the launch files share: their arguments, and a node made from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_context import LaunchContext
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = "contour_localiser"

_ARGUMENTS = {
    "models": ("", "Model files, separated by commas. Empty leaves them to the config."),
    "image": ("image", "The camera's image topic, raw or compressed."),
    "camera_info": ("", "The camera's CameraInfo topic. Empty means the one beside the image."),
    "namespace": ("", "The namespace of the nodes."),
    "config": ("", "A YAML file of parameters, such as a copy of config/localiser.yaml."),
    "target": ("", "The model whose best detection is selected. Empty leaves it to the config."),
    "output_frame": ("", "The TF frame that poses are given in. Empty leaves it to the config."),
    "autostart": ("", "False waits for a lifecycle manager. Empty leaves it to the config."),
    "use_sim_time": ("", "True follows /clock. Empty leaves it to the config."),
    "log_level": ("info", "debug, info, warn or error."),
}


def arguments(**defaults: str) -> list[DeclareLaunchArgument]:
    """Declare the common arguments, with some defaults changed."""
    return [
        DeclareLaunchArgument(name, default_value=defaults.get(name, default), description=help)
        for name, (default, help) in _ARGUMENTS.items()
    ]


def text(value: str) -> ParameterValue:
    """A parameter that stays text, whatever YAML would make of it."""
    return ParameterValue(value, value_type=str)


def flag(context: LaunchContext, name: str) -> bool:
    """An argument that is true or false."""
    value = context.launch_configurations[name]
    if value.lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} must be true or false, got {value!r}")
    return value.lower() in ("true", "1")


def node(
    context: LaunchContext,
    executable: str,
    parameters: list[Any],
    remappings: Sequence[tuple[str, Any]] = (),
    **options: Any,
) -> Node:
    """One of the package's nodes, in the chosen namespace and on the chosen camera topics."""
    given = context.launch_configurations
    camera = [(name, given[name]) for name in ("image", "camera_info") if given[name]]
    return Node(
        package=PACKAGE,
        executable=executable,
        name=executable,
        namespace=given["namespace"] or None,
        parameters=parameters,
        remappings=[*camera, *remappings],
        ros_arguments=["--log-level", given["log_level"]],
        output="screen",
        **options,
    )


def camera_node(
    executable: str, fixed: dict[str, Any] | None = None, **options: Any
) -> OpaqueFunction:
    """A node that searches frames. `fixed` parameters and given arguments override the config."""

    def make(context: LaunchContext) -> list[Node]:
        given = context.launch_configurations
        values: dict[str, Any] = {
            name: flag(context, name) for name in ("autostart", "use_sim_time") if given[name]
        }
        values.update(fixed or {})
        values |= {name: text(given[name]) for name in ("target", "output_frame") if given[name]}
        if paths := _paths(given["models"]):
            values["models"] = ParameterValue(paths, value_type=list[str])
        configs = [Path(given["config"]).expanduser()] if given["config"] else []
        for config in configs:
            if not config.is_file():  # launch_ros would only warn, and run on the defaults.
                raise FileNotFoundError(f"the config {config} does not exist")
        return [node(context, executable, [*configs, values] if values else configs, **options)]

    return OpaqueFunction(function=make)


def _paths(listed: str) -> list[str]:
    """The paths in `a,b` or `[a, 'b']`."""
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1]
    return [path for part in listed.split(",") if (path := part.strip().strip("'\""))]
