"""Metric poses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.geometry.shapes import Floats


@dataclass(frozen=True, eq=False)
class Pose:
    """The target's frame in the camera's optical frame: a (3, 3) rotation and (3,) metres.

    covariance: (6, 6) of x, y, z and of turns in radians about the camera's x, y and z, which is
        the order of geometry_msgs. It includes the turns that a symmetric outline leaves open.
    probability: that this is the right one of a detection's poses.
    """

    rotation: Floats
    position: Floats
    covariance: Floats = field(default_factory=lambda: np.zeros((6, 6)))
    probability: float = 1.0

    @classmethod
    def from_quaternion(cls, quaternion: ArrayLike, position: ArrayLike) -> "Pose":
        """A certain pose, from a rotation's x, y, z, w."""
        x, y, z, w = np.divide(quaternion, np.linalg.norm(quaternion))
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return cls(np.eye(3) + 2 * (w * cross + cross @ cross), np.array(position, np.float64))

    @property
    def quaternion(self) -> Floats:
        """The rotation as x, y, z, w, with w not negative."""
        turn = cv2.Rodrigues(self.rotation)[0].ravel().tolist()
        angle = math.hypot(*turn)
        scale = math.sin(angle / 2) / angle if angle else 0.5
        return np.array([*(scale * part for part in turn), math.cos(angle / 2)])

    @property
    def distance(self) -> float:
        """From the camera to the target's origin, in metres."""
        return math.hypot(*self.position)

    def within(self, camera: "Pose") -> "Pose":
        """This pose and its covariance in another frame, given the camera's exact pose there."""
        both = np.zeros((6, 6))
        both[:3, :3] = both[3:, 3:] = turn = camera.rotation
        position = turn @ self.position + camera.position
        return Pose(
            turn @ self.rotation, position, both @ self.covariance @ both.T, self.probability
        )

    def step_to(self, other: "Pose") -> Floats:
        """The (6,) move and turn to another pose, in the coordinates of `covariance`."""
        turn = cv2.Rodrigues(other.rotation @ self.rotation.T)[0].ravel()
        return np.concatenate([other.position - self.position, turn])

    def record(self) -> dict[str, Any]:
        """The pose as JSON-able values."""
        return {
            "position": self.position.round(6).tolist(),
            "orientation": self.quaternion.round(8).tolist(),
            "covariance": self.covariance.ravel().tolist(),
            "probability": round(self.probability, 6),
        }


def overall_covariance(poses: Sequence[Pose]) -> Floats:
    """The (6, 6) covariance about the first pose over all modes, for those who take only one."""
    total = poses[0].probability * poses[0].covariance
    for pose in poses[1:]:
        step = poses[0].step_to(pose)
        total += pose.probability * (pose.covariance + np.outer(step, step))
    return total


def poses_record(poses: Sequence[Pose]) -> dict[str, Any] | None:
    """A detection's `pose` in a record: the best, with the others as `alternatives`."""
    if not poses:
        return None
    return poses[0].record() | {"alternatives": [pose.record() for pose in poses[1:]]}
