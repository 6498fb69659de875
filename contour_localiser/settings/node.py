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
    teach_name: str = setting("target", "The name of the next model taught over a topic.")
    teach_width: float = setting(
        0.0, "The width of the next object taught. 0 means unknown.", unit="m", low=0, high=1000
    )
    teach_directory: str = setting(
        "", "Where taught models are saved. Empty means contour_localiser in the ROS home folder."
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
