"""A calibrated camera, by the conventions of sensor_msgs/CameraInfo."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("geometry._camera_kernel")

_COEFFICIENTS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4}  # At most.
_WIDEST = math.radians(87)  # From the axis.


@dataclass(frozen=True)
class Camera:
    """Maps between the optical frame (x right, y down, z forward) and pixels.

    matrix: K, as (3, 3) or 9 numbers.
    distortion: D, in the order of ROS and OpenCV.
    size: the (width, height) that K is for. Without it, K is taken to fit every image.
    model: plumb_bob, rational_polynomial or equidistant.
    centre: where the lens is in the frame of the poses; not zero for a stereo pair's second camera.
    resizable: whether an image of another size can be taken for a resized one.

    Cameras with equal values are equal. All sequences are kept as flat tuples.
    """

    matrix: Any
    distortion: Any = ()
    size: tuple[int, int] | None = None
    model: str = "plumb_bob"
    centre: Any = (0.0, 0.0, 0.0)
    resizable: bool = True

    def __post_init__(self) -> None:
        matrix, distortion = _numbers("K", self.matrix, 9), _numbers("D", self.distortion)
        if matrix[0] == 0:
            raise InputError("the camera is not calibrated: its K is zero")
        if min(matrix[0], matrix[4]) < 1e-3 or matrix[3] or matrix[6:] != (0, 0, 1):
            raise InputError(f"K must be fx, 0, cx, 0, fy, cy, 0, 0, 1 by rows, got {matrix}")
        model = self.model if any(distortion) else "plumb_bob"
        if self.model == "equidistant":  # With no coefficients, it is still not a pinhole.
            model = self.model
        if model not in _COEFFICIENTS:
            raise InputError(
                f"the distortion model {model!r} is not one of {', '.join(_COEFFICIENTS)}"
            )
        if any(distortion[_COEFFICIENTS[model] :]):
            raise InputError(f"{model} takes up to {_COEFFICIENTS[model]} numbers in D")
        size = None if self.size is None else tuple(map(int, _numbers("the size", self.size, 2)))
        if size and min(size) < 1:
            raise InputError(f"the camera's size must be positive, got {size}")
        centre = _numbers("the centre", self.centre, 3)
        vars(self).update(
            matrix=matrix, distortion=distortion, size=size, model=model, centre=centre
        )

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False) -> "Camera":
        """The camera of a CameraInfo's raw or rectified images, with its ROI and binning applied.

        Any object with the message's fields will do. An InputError says why it cannot be used.
        """
        size = (info.width, info.height) if info.width and info.height else None
        if rectified:
            projection = np.reshape(_numbers("P", info.p, 12), (3, 4))
            if projection[0, 0] == 0:
                raise InputError("the camera is not calibrated for rectified images: P is zero")
            camera = cls(projection[:, :3], size=size)
            camera = replace(camera, centre=-np.linalg.solve(projection[:, :3], projection[:, 3]))
        else:
            # image_geometry takes an equidistant camera whose D is all zero as a pinhole.
            camera = cls(
                info.k, info.d, size, info.distortion_model if any(info.d) else "plumb_bob"
            )
        roi = info.roi
        if roi.width and roi.height and size != (roi.width, roi.height):
            size = roi.width, roi.height
            # image_geometry rectifies into the raw ROI, whatever do_rectify says. A driver that
            # follows REP 104 picks a window of another size, and does not tell where that is.
            if rectified and getattr(roi, "do_rectify", False):
                camera = replace(camera, resizable=False)
        across, down = info.binning_x or 1, info.binning_y or 1
        size = size and (size[0] // across, size[1] // down)
        return camera._window((roi.x_offset, roi.y_offset), (1 / across, 1 / down), size)

    def for_image(self, size: tuple[int, int]) -> "Camera":
        """This camera for images of a (width, height), which may have been resized."""
        if self.size is None or self.size == size:
            return self
        return _resized(self, size)

    @property
    def focal(self) -> float:
        """The focal length in pixels."""
        return math.sqrt(self.matrix[0] * self.matrix[4])

    def project(self, points: ArrayLike) -> Floats:
        """The (..., 2) pixels of (..., 3) points in front of the camera."""
        seen = np.subtract(points, self.centre)
        return self.pixels(seen[..., :2] / np.maximum(seen[..., 2:], 1e-9))

    def pixels(self, rays: ArrayLike) -> Floats:
        """The (..., 2) pixels of rays, each given as x / z, y / z from the lens."""
        points = np.array(rays, np.float64, order="C")
        _kernel.to_pixels(self._lens, points.reshape(-1, 2))
        return points

    def rays(self, pixels: ArrayLike) -> Floats:
        """The inverse of `pixels`."""
        points = np.array(pixels, np.float64, order="C")
        _kernel.to_rays(self._lens, points.reshape(-1, 2))
        return points

    @cached_property
    def _lens(self) -> Floats:
        """fx, fy, cx, cy, skew, whether equidistant, the radius up to which D holds, then D."""
        fx, skew, cx, _, fy, cy = self.matrix[:6]
        padded = (*self.distortion, *[0.0] * 8)[:8]
        lens = np.array([fx, fy, cx, cy, skew, self.model == "equidistant", 1e9, *padded])
        angles = np.linspace(0, _WIDEST, 175)
        along = np.column_stack([np.tan(angles), 0 * angles])
        _kernel.to_pixels(lens, along)
        slopes = np.diff(along[:, 0]) / (fx * angles[1])
        lens[6] = math.tan(angles[max(int(np.argmin(np.append(slopes > 0.2, False))), 1)])
        return lens

    def _window(
        self, corner: tuple[int, int], zoom: tuple[float, float], size: tuple[int, int] | None
    ) -> "Camera":
        """Crop, then scale. Pixel centres are at integers, so the image's corner is at -0.5."""
        window = np.diag([*zoom, 1.0])
        window[:2, 2] = (0.5 - np.array(corner)) * zoom - 0.5
        return replace(self, matrix=window @ np.reshape(self.matrix, (3, 3)), size=size)


def looks_rectified(topic: str) -> bool:
    """Whether an image topic is named as rectified ones are: image_rect, rgb/rect/image..."""
    words = topic.lower().replace("/", "_").split("_")
    return not {"rect", "rectified", "undistorted"}.isdisjoint(words)


@lru_cache(maxsize=8)
def _resized(camera: Camera, size: tuple[int, int]) -> Camera:
    assert camera.size is not None
    if not camera.resizable:
        raise InputError(
            f"the rectified image is {size[0]}x{size[1]} but its ROI is {camera.size[0]}x"
            f"{camera.size[1]}, and with do_rectify it may be another window; use the raw images"
        )
    zoom = size[0] / camera.size[0], size[1] / camera.size[1]
    if abs(zoom[0] - zoom[1]) > 1 / camera.size[0] + 1 / camera.size[1]:
        raise InputError(
            f"the image is {size[0]}x{size[1]} but the calibration is for "
            f"{camera.size[0]}x{camera.size[1]}, which has another shape; calibrate at this size"
        )
    return camera._window((0, 0), zoom, size)


def _numbers(name: str, values: Any, count: int | None = None) -> tuple[float, ...]:
    try:
        flat = np.array(() if values is None else values, np.float64).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, got {values!r:.60}") from error
    if count not in (None, len(flat)):
        raise InputError(f"{name} must be {count} numbers, got {len(flat)}")
    if not (np.abs(flat) < 1e9).all():
        raise InputError(f"{name} holds NaN or huge values")
    return tuple(flat.tolist())
