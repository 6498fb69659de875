"""What a search returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import polygons
from contour_localiser.geometry.pose import Pose
from contour_localiser.geometry.shapes import Floats, to_affine
from contour_localiser.images import Image
from contour_localiser.keypoints.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Particles:
    """The posterior over one instance's shape, given that the instance is the target.

    shapes: (N, 8 + K) shape vectors; see `geometry.shapes`.
    weights: (N,) that sum to 1.
    views: (N,) the model's view that each shape places.
    """

    shapes: Floats
    weights: Floats
    views: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.weights)


@dataclass(frozen=True, eq=False)
class Detection:
    """One instance of a target.

    target: the model's index in the finder.
    probability: the calibrated chance that the target is there, with this outline.
    log_discriminant: the log likelihood ratio of target against clutter.
    shape: (8 + K,) the most probable shape vector of the model's view `view`.
    outline: (P, 2) pixels. Point i is the view's `outline.points[i]`, moved onto the edges.
    poses: the metric poses that fit, best first; none without a camera and the target's size.
    id, state: the track's, from a tracker.
    no_pose: why there is no pose, if a camera was given.
    """

    name: str
    target: int
    view: int
    probability: float
    log_discriminant: float
    shape: Floats
    outline: Floats
    closed: bool
    particles: Particles
    poses: tuple[Pose, ...] = ()
    id: int | None = None
    state: str | None = None
    no_pose: str = ""

    @property
    def pose(self) -> Pose | None:
        """The most probable metric pose."""
        return self.poses[0] if self.poses else None

    @property
    def affine(self) -> Floats:
        """The (2, 3) matrix that maps the taught outline, centred on its centroid, to the frame."""
        return to_affine(self.shape)

    @property
    def centre(self) -> Floats:
        """Where the taught outline's centroid lies, in pixels."""
        return self.shape[:2]


@dataclass(frozen=True, eq=False)
class Result(Sequence[Detection]):
    """A frame's detections, best first. It is a sequence of them, and false if there are none.

    size: the frame's (width, height).
    ms: the time that the search took.
    evidence: for each target with a detector, its keypoints, their triangulation and labels.
    """

    detections: tuple[Detection, ...]
    size: tuple[int, int]
    ms: float
    evidence: Mapping[int, Evidence] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.detections)

    def __iter__(self) -> Iterator[Detection]:
        return iter(self.detections)

    @overload
    def __getitem__(self, index: int) -> Detection: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Detection]: ...
    def __getitem__(self, index: int | slice) -> Detection | Sequence[Detection]:
        return self.detections[index]

    def mask(self, index: int | None = 0) -> Image:
        """An (H, W) image, 255 on detection `index`; all 0 if that is None or nothing was found."""
        canvas = np.zeros(self.size[::-1], np.uint8)
        if index is not None and self.detections:
            polygons.fill(canvas, self.detections[index].outline)
        return canvas

    def mrf_mask(self, target: int | None = None) -> Image:
        """An (H, W) image, 255 on the MRF's own rough segmentation of one target, or of all."""
        canvas = np.zeros(self.size[::-1], np.uint8)
        for number, evidence in self.evidence.items():
            if target in (None, number):
                canvas |= evidence.mask
        return canvas

    def instances(self) -> Image:
        """An (H, W) image: 0 is background, and detection k, from 1, is k. The better one wins."""
        canvas = np.zeros(self.size[::-1], np.uint8)
        for number in range(len(self), 0, -1):
            polygons.fill(canvas, self.detections[number - 1].outline, number)
        return canvas
