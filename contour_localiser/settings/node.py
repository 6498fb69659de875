"""Settings of the ROS nodes. Each is a parameter of the same name."""

from dataclasses import dataclass, field
from typing import Any

from contour_localiser.errors import SettingsError
from contour_localiser.settings.declaration import Setting, Settings, setting


@dataclass(frozen=True)
class PathList(Setting):
    """A setting that holds a tuple of paths. One path may stand for a list of one."""

    def checked(self, name: str, value: Any) -> tuple[str, ...]:
        paths = [value] if isinstance(value, str) else value
        if not hasattr(paths, "__iter__") or not all(isinstance(path, str) for path in paths):
            raise SettingsError(f"{name} must be a list of paths, got {value!r}")
        return tuple(path for path in paths if path)


@dataclass(frozen=True)
class Switch(Setting):
    """A choice that includes true and false, which YAML does not leave as text."""

    def checked(self, name: str, value: Any) -> Any:
        return super().checked(name, str(value).lower() if isinstance(value, bool) else value)


@dataclass(frozen=True)
class FrameName(Setting):
    """The name of a TF frame. tf2 refuses the leading slash of ROS 1, so that is dropped."""

    def checked(self, name: str, value: Any) -> Any:
        return super().checked(name, value).lstrip("/")


def _frame_name(help: str) -> Any:
    return field(default="", metadata={"setting": FrameName("", help)})


_RECTIFIED = Switch(
    "auto",
    "Whether the images are rectified, so that the CameraInfo's P applies and not K and D. "
    "Auto is true on a topic named like image_rect.",
    choices=("auto", "true", "false"),
)


@dataclass(frozen=True)
class NodeSettings(Settings):
    """What every node that searches a camera's frames takes."""

    models: tuple[str, ...] = field(
        default=(), metadata={"setting": PathList((), "Model files. Setting it reloads them.")}
    )
    target: str = setting("", "The model whose best detection is selected. Empty means any.")
    autostart: bool = setting(
        True, "Configure and activate at start. False waits for a lifecycle manager."
    )
    image_transport: str = setting(
        "auto",
        "Auto takes raw images, or those on IMAGE/compressed if nothing publishes raw ones.",
        choices=("auto", "raw", "compressed"),
    )
    lazy: bool = setting(False, "Skip frames while no output has a subscriber.")
    publish_empty_masks: bool = setting(
        True, "Publish ~/mask and ~/instances also when they are all background."
    )
    overlay_keypoints: bool = setting(
        False, "Draw a keypoint detector's triangulation and labels on ~/overlay."
    )
    image_timeout: float = setting(
        3.0, "Warn after this long without an image.", unit="s", low=0.1, high=86400
    )
    rectified: str = field(default="auto", metadata={"setting": _RECTIFIED})
    output_frame: str = _frame_name(
        "The TF frame that poses are given in, at the image's stamp. Empty means the camera's."
    )
    constraint_frame: str = _frame_name(
        "The TF frame that on_plane and upright are given in. Empty means the camera's."
    )
    tf_timeout: float = setting(
        0.1, "How long a pose waits for TF to reach its image's stamp.", unit="s", low=0, high=2
    )
    publish_tf: bool = setting(True, "Broadcast each detection's frame on /tf.")
    tf_frame: str = _frame_name(
        "The selected detection's frame. Empty means tf_prefix followed by 'selected'."
    )
    tf_prefix: str = _frame_name(
        "What goes before the models' names in their frames. Empty means the node's name and '/'."
    )
    teach_name: str = setting("target", "The name of the next model taught over a topic.")
    teach_width: float = setting(
        0.0, "The width of the next object taught. 0 means unknown.", unit="m", low=0, high=1000
    )
    teach_directory: str = setting(
        "", "Where taught models are saved. Empty means contour_localiser in the ROS home folder."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tf_frame and self.tf_frame in (self.output_frame, self.constraint_frame):
            raise SettingsError(
                f"tf_frame names a new frame for the target, so it cannot be {self.tf_frame!r}, "
                "which is looked up"
            )


@dataclass(frozen=True)
class LocaliserSettings(NodeSettings):
    """The localiser's parameters, beside those of the search."""

    mode: str = setting(
        "continuous",
        "Search every frame, or only the next one after ~/request or ~/locate.",
        choices=("continuous", "on_demand"),
    )
    locate_timeout: float = setting(
        5.0, "How long ~/locate waits for a result.", unit="s", low=0.1, high=3600
    )


@dataclass(frozen=True)
class PlayerSettings(Settings):
    """The player's parameters."""

    source: str = setting("", "An image, a folder of images, a video or a bag.")
    source_topic: str = setting("", "The bag's image topic, if it has several.")
    rate: float = setting(
        0.0,
        "Frames a second. 0 follows the source's stamps, or is 30 if it has none.",
        unit="Hz",
        low=0,
        high=1000,
    )
    loop: bool = setting(False, "Start again at the end, instead of exiting.")
    stamps: str = setting(
        "now",
        "Stamp frames with the present time, or with the source's own, which count from 0 if it "
        "has none.",
        choices=("now", "source"),
    )
    publish_clock: bool = setting(False, "Publish each stamp on /clock, for use_sim_time.")
    frame_id: str = setting("", "The camera's frame. Empty means that of the source, or 'camera'.")
    reliable: bool = setting(True, "Publish reliably. False is best-effort, as some cameras are.")
    wait_for_subscriber: bool = setting(True, "Hold the first frame until something subscribes.")
    delay: float = setting(
        0.3, "A further wait, in which the nodes find each other.", unit="s", low=0, high=3600
    )
