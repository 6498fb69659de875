"""Flat parts at known poses, rendered through a lens. OpenCV projects them, as a check on ours."""

import cv2
import numpy as np

from contour_localiser import scenes
from contour_localiser.geometry import polygons
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.pose import Pose
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image

MATRIX = np.array([[600.0, 0, 323.5], [0, 602.0, 236.0], [0, 0, 1]])
DISTORTION = np.array([-0.28, 0.09, 0.001, -0.0005, 0])
CAMERA = Camera(MATRIX, DISTORTION, scenes.VGA)
WIDTH = 0.12  # m, of each part.
_FACING = np.diag([1.0, -1, -1])


def turn(vector: Floats) -> Floats:
    """The rotation about a vector by its length."""
    return cv2.Rodrigues(np.array(vector, np.float64))[0].astype(np.float64)


def posed(pixel: Floats, distance: float, tilt: float, axis: float, spin: float) -> Pose:
    """A part seen at a pixel, tilted from facing the lens about an axis, and spun. In degrees."""
    ray = np.append(cv2.undistortPoints(np.array([[pixel]], np.float64), MATRIX, DISTORTION), 1)
    ray /= np.linalg.norm(ray)
    across = np.cross([0, 0, 1], ray)
    sight = turn(across / np.sinc(np.arccos(ray[2]) / np.pi))
    tilt, axis, spin = np.radians([tilt, axis, spin])
    lean = turn(tilt * np.array([np.cos(axis), np.sin(axis), 0]))
    return Pose(sight @ lean @ _FACING @ turn(np.array([0, 0, spin])), distance * ray)


def projected(points: Floats, pose: Pose) -> Floats:
    """The pixels of (P, 2) metres in a part's frame."""
    seen = points @ pose.rotation[:, :2].T + pose.position
    return cv2.projectPoints(seen, np.zeros(3), np.zeros(3), MATRIX, DISTORTION)[0][:, 0].astype(
        np.float64
    )


def outline_at(part: scenes.Part, pose: Pose, width: float = WIDTH) -> Floats:
    """The outline in the image of a part that is `width` metres wide."""
    metres = part.outline * [1, -1] * width / np.ptp(part.outline[:, 0])
    if len(metres) < 100:  # The lens bends its sides.
        shares = np.linspace(0, 1, 30, endpoint=False)[:, None]
        sides = np.roll(metres, -1, axis=0) - metres
        metres = (metres[:, None] + shares * sides[:, None]).reshape(-1, 2)
    return projected(metres, pose)


def photograph(
    part: scenes.Part, pose: Pose, background: Image, rng: np.random.Generator
) -> tuple[Image, Floats]:
    """A VGA picture of the part, and its outline there."""
    outline = outline_at(part, pose)
    return scenes.render(background, [(outline, part.colour)], rng), outline


def facing(part: scenes.Part, background: Image, rng: np.random.Generator) -> tuple[Image, Floats]:
    """A picture to teach from, which faces the part and has no distortion, and its outline."""
    outline = part.seen((320, 240))
    return scenes.render(background, [(outline, part.colour)], rng), outline


def share_in_view(outline: Floats) -> float:
    """The share of an outline's length that is inside the frame."""
    points = polygons.resample(outline, 200)
    return float(((points >= 0) & (points < scenes.VGA)).all(axis=1).mean())


def errors(pose: Pose, truth: Pose) -> tuple[float, float]:
    """The position's error as a share of the range, and the whole rotation's in degrees."""
    step = pose.step_to(truth)
    return np.linalg.norm(step[:3]) / truth.distance, np.degrees(np.linalg.norm(step[3:]))


def chi_squared(pose: Pose, truth: Pose) -> float:
    """How far the truth is from a pose, by the pose's covariance."""
    step = pose.step_to(truth)
    return float(step @ np.linalg.solve(pose.covariance, step))
