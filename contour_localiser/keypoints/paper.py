"""The detector of O'Regan and Kokaram, "Implicit spatial inference with sparse local features"."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import similarities, to_complex
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.keypoints import linear, masks, mrf
from contour_localiser.keypoints.boosting import Trees
from contour_localiser.keypoints.evidence import Evidence, Proposals
from contour_localiser.keypoints.features import Keypoints, sift
from contour_localiser.keypoints.graph import Graph
from contour_localiser.keypoints.scale_space import resized, to_grey
from contour_localiser.keypoints.template import Template
from contour_localiser.settings.keypoints import LIKELIHOODS
from contour_localiser.stored import Stored

MASK_CELL = 4
MOST_PIXELS = 4_000_000  # SIFT needs about 250 bytes a pixel; larger frames are shrunk.


@dataclass(frozen=True, eq=False)
class PaperDetector(Stored):
    """The paper's constants are named as in `TrainSettings`; `ratio` is Lambda_n / Lambda_p.

    means, deviations: (2,) of the training confidences, off the object and on it.
    Fitted, as the paper leaves them open: `start` (its h), `sweeps` and `in_place` of ICM, the
    `mask_height` of each Gaussian, and `scale_unit`, its omega for a keypoint of sigma 1.
    calibration: (2,) from a region's log support to log odds.
    """

    template: Template
    trees: Trees
    means: Floats
    deviations: Floats
    likelihood: str
    degree: int
    alpha: float
    ratio: float
    mask_variance: float
    mask_threshold: float
    start: float
    sweeps: int
    in_place: bool
    mask_height: float
    scale_unit: float
    calibration: Floats

    def __post_init__(self) -> None:
        for name in ("means", "deviations", "calibration"):
            self._array(name, np.float64, 2)
        self._require(self.deviations.min() >= 1e-6, "a deviation is not positive")
        known = isinstance(self.likelihood, str) and self.likelihood in LIKELIHOODS
        self._require(known, "the likelihood is unknown")
        self._require(isinstance(self.in_place, bool), "in_place is not true or false")
        self._number("degree", 1, 8)
        self._number("sweeps", 0, 100)
        self._number("start")
        self._number("alpha", 0.0)
        for name in ("ratio", "mask_variance", "mask_threshold", "mask_height", "scale_unit"):
            self._number(name, 1e-9)

    def detect(self, image: Image, most: float = MOST_PIXELS) -> Evidence:
        """Search a frame, shrunk to at most so many pixels. The mask's regions are proposals."""
        grey = to_grey(as_image(image))
        pixels = min(grey.size, most, MOST_PIXELS)
        keypoints = paper_keypoints(grey, pixels)
        graph, confidence = Graph(keypoints.places), self.trees.confidence(keypoints.descriptors)
        labels = self.label(graph, mrf.Field(graph, self.degree), confidence)
        mask = self.segment(keypoints[labels], (grey.shape[1], grey.shape[0]))
        proposals = self.propose(mask, keypoints[labels])
        triangles = graph.first[graph.triangles]
        return Evidence(proposals, keypoints, triangles, confidence, labels, pixels, lambda: mask)

    def label(self, graph: Graph, field: mrf.Field, confidence: Floats) -> NDArray[np.bool_]:
        """(N,) the keypoints' labels after ICM, which starts from equation 2."""
        own = graph.at_sites(confidence)
        if self.likelihood == "log-sigmoid":
            energies = mrf.log_sigmoid_energies(own)
        else:
            energies = mrf.bi_gaussian_energies(own, self.means, self.deviations)
        return field.icm(
            energies,
            own > self.start,
            alpha=self.alpha,
            ratio=self.ratio,
            sweeps=self.sweeps,
            in_place=self.in_place,
        )[graph.site]

    def cover(self, positives: Keypoints, size: tuple[int, int]) -> NDArray[np.float32]:
        """The sum of Gaussians of height 1 on the positive keypoints, in cells of MASK_CELL."""
        variances = self.mask_variance * self.scale_unit * positives.scales
        heights = np.ones(len(positives))
        return masks.gaussian_sum(positives.places, variances, heights, size, MASK_CELL)

    def segment(self, positives: Keypoints, size: tuple[int, int]) -> Image:
        """The rough segmentation of the paper's section 2.3, for a frame of (width, height)."""
        threshold = self.mask_threshold / self.mask_height
        return masks.mask_above(self.cover(positives, size), threshold, size, MASK_CELL)

    def propose(self, mask: Image, positives: Keypoints) -> Proposals:
        """The upright mean outline, with the centroid and area of each region of the mask."""
        count, regions, facts, centroids = cv2.connectedComponentsWithStats(mask)
        support = np.bincount(positives.values_in(regions), minlength=count)[1:].astype(float)
        log_odds = linear.apply(self.calibration, np.log1p(support)[:, None])
        order = np.argsort(-log_odds, kind="stable")
        poses = np.sqrt(facts[1:, cv2.CC_STAT_AREA]) / self.template.size + 0j
        rest = np.zeros((count - 1, len(self.template.modes)))
        shapes = similarities(to_complex(centroids[1:].astype(float)), poses, rest)
        return Proposals(shapes[order], log_odds[order], support[order], support[order])


def paper_keypoints(grey: Image, most: float = MOST_PIXELS) -> Keypoints:
    """SIFT keypoints, in the frame's own pixels."""
    if grey.size <= most:
        return sift(grey)
    zoom = (most / grey.size) ** 0.5
    found = sift(resized(grey, zoom))
    places = (found.places + 0.5 + 0.5j) / zoom - (0.5 + 0.5j)
    return Keypoints(places, found.frames / zoom, found.descriptors)
