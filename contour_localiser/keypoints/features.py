"""Keypoints with 128-byte descriptors: OpenCV's SIFT for the paper, and a quicker relative."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes, to_points
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.keypoints.scale_space import ScaleSpace

Bytes = NDArray[np.uint8]

LENGTH = 128
MAX_KEYPOINTS = 30_000
_CELL = 4.5  # A descriptor cell's side in keypoint scales. SIFT's 3 sees too little of a class.


@dataclass(frozen=True, eq=False)
class Keypoints:
    """places: (N,) x + iy. frames: (N,) scale * exp(i * orientation). descriptors: (N, 128)."""

    places: Complexes
    frames: Complexes
    descriptors: Bytes

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: NDArray) -> "Keypoints":
        return Keypoints(self.places[chosen], self.frames[chosen], self.descriptors[chosen])

    @property
    def points(self) -> Floats:
        """(N, 2) pixels."""
        return to_points(self.places)

    @property
    def scales(self) -> Floats:
        """(N,) the standard deviation of each keypoint's Gaussian, in pixels."""
        return np.abs(self.frames)

    def values_in(self, image: NDArray) -> NDArray:
        """The pixel of an (H, W) image under each keypoint."""
        x, y = np.clip(np.rint(self.points), 0, np.array(image.shape[::-1]) - 1).astype(int).T
        return image[y, x]


def sift(grey: Image) -> Keypoints:
    """SIFT with Lowe's parameters, as OpenCV has them."""
    found, descriptors = cv2.SIFT.create(MAX_KEYPOINTS).detectAndCompute(grey, None)
    x, y, size, angle = np.array([(*k.pt, k.size, k.angle) for k in found]).reshape(-1, 4).T
    descriptors = descriptors if len(found) else np.zeros((0, LENGTH))
    frames = size / 2 * np.exp(1j * np.radians(angle))
    return Keypoints(x + 1j * y, frames, descriptors.astype(np.uint8))


def quick_keypoints(space: ScaleSpace) -> Keypoints:
    """Oriented blobs, described by the roots of 4 x 4 normalised gradient histograms."""
    places, scales = space.blobs(MAX_KEYPOINTS)
    owners, angles = space.orientations(places, scales)
    places, frames = places[owners], scales[owners] * np.exp(1j * angles)
    values = space.histograms(places, _CELL * frames, 4, 4, 3).reshape(-1, LENGTH)
    values *= 640**2 / (values.sum(axis=1, keepdims=True) + 1e-3)
    return Keypoints(places, frames, np.minimum(np.sqrt(values), 255).astype(np.uint8))
