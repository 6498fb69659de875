"""Cameras from calibration files and from bags."""

import logging
from types import SimpleNamespace
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.files import PathLike
from contour_localiser.geometry.camera import Camera, looks_rectified
from contour_localiser.io.frames import Frame, Source
from contour_localiser.io.paths import reading

logger = logging.getLogger(__name__)

MAX_BYTES = 1 << 20
_WINDOW = ("x_offset", "y_offset", "width", "height")
# Each field of CameraInfo, under its names in the message and in a calibration file.
_NAMES = {
    "width": ("width", "image_width"),
    "height": ("height", "image_height"),
    "k": ("k", "camera_matrix"),
    "d": ("d", "distortion_coefficients"),
    "p": ("p", "projection_matrix"),
    "binning_x": ("binning_x",),
    "binning_y": ("binning_y",),
}


def read_calibration(path: PathLike, rectified: bool = False) -> Camera:
    """The camera of a ROS calibration YAML, or of a CameraInfo saved from `ros2 topic echo`."""
    import yaml

    with reading(path) as file, file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, so it is not a calibration")
    try:
        # The base loader leaves numbers as text: YAML 1.1 would not take 1e-05 for one. It also
        # passes over OpenCV's tags, whose first line is not YAML.
        documents = yaml.load_all(data.replace(b"%YAML:", b"#"), yaml.BaseLoader)
        return Camera.from_info(_info(next(documents, None)), rectified)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split()):.200}") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot use the calibration {path}: {error}") from error


def _info(document: Any) -> SimpleNamespace:
    entries = {k.lower(): v for k, v in document.items()} if isinstance(document, dict) else {}
    for names in (_NAMES["k"], _NAMES["d"]):
        if entries.keys().isdisjoint(names):
            raise InputError(f"it has no {names[1]}")
    info = SimpleNamespace(distortion_model=str(entries.get("distortion_model", "plumb_bob")))
    for field, names in _NAMES.items():
        value = next((entries[name] for name in names if name in entries), None)
        if len(field) == 1:
            values = value.get("data") if isinstance(value, dict) else value
            setattr(info, field, [float(number) for number in values or ()])
        else:
            setattr(info, field, int(value or 0))
    roi = dict(entries.get("roi") or {})
    info.roi = SimpleNamespace(**{name: int(roi.get(name, 0)) for name in _WINDOW})
    info.roi.do_rectify = str(roi.get("do_rectify")).lower() == "true"
    return info


def is_rectified(source: Source) -> bool:
    """Whether the source is a bag's topic with the name of a rectified one."""
    return looks_rectified(getattr(source, "topic", ""))


class FrameCameras:
    """Gives each frame its camera: the one given, or else that of the bag's CameraInfo.

    A CameraInfo that cannot be used gives None, and one warning that says why.
    rectified: whether a bag's images are. By default the name of its topic tells.
    """

    def __init__(
        self, source: Source, camera: Camera | None = None, rectified: bool | None = None
    ) -> None:
        self._camera = camera
        self._rectified = is_rectified(source) if rectified is None else rectified
        self._warned: set[str] = set()

    def __call__(self, frame: Frame) -> Camera | None:
        size = frame.image.shape[1], frame.image.shape[0]
        if self._camera is not None or frame.camera_info is None:
            return self._camera
        try:
            return Camera.from_info(frame.camera_info, self._rectified).for_image(size)
        except InputError as error:
            if str(error) not in self._warned:
                self._warned.add(str(error))
                logger.warning("no metric pose: %s", error)
            return None
