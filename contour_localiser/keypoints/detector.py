"""The default detector: keypoints, their MRF, their votes, and a look at each candidate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes, similarities
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.keypoints import linear, masks
from contour_localiser.keypoints.boosting import Trees
from contour_localiser.keypoints.codebook import Codebook
from contour_localiser.keypoints.evidence import Evidence, Proposals
from contour_localiser.keypoints.features import Keypoints, quick_keypoints
from contour_localiser.keypoints.graph import Graph
from contour_localiser.keypoints.mean_field import MeanField
from contour_localiser.keypoints.network import Network
from contour_localiser.keypoints.scale_space import ScaleSpace, to_grey
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.voting import Votes, cast_votes
from contour_localiser.keypoints.window import Aligner
from contour_localiser.stored import Stored

MASK_CELL = 4  # Working pixels.
_MASK_VARIANCE = 30.0  # Working pixels, for each pixel of keypoint scale.
_FEWEST_PIXELS, _MOST_PIXELS = 75_000, 4_000_000
_MOST_ZOOM = 2.0
_SURE = 0.55  # A keypoint that the classifier believes this much votes even against its neighbours.
_SMALLEST = 36.0  # Working pixels. The window cannot judge a smaller object.
_CANDIDATES, _VOTES_PER_CANDIDATE, _MOST_CANDIDATES = 16, 200, 1000
_LOOK_WEIGHT, _SUPPORT_WEIGHT = 0.6, 2.0  # Of each look's score, and of the log of the support.
_LARGEST_DEFORMATION = 3.0  # Standard deviations.


@dataclass(frozen=True, eq=False)
class Labelling:
    """A frame's keypoints, with the classifier's confidence and the MRF's belief and label."""

    keypoints: Keypoints
    graph: Graph
    confidence: Floats
    beliefs: Floats
    labels: NDArray[np.bool_]

    def cover(self, size: tuple[int, int], zoom: float, cell: int) -> NDArray[np.float32]:
        """The sum of the positive keypoints' Gaussians."""
        on = self.labels
        return keypoint_cover(self.keypoints[on], self.beliefs[on], size, zoom, cell)


def keypoint_cover(
    keypoints: Keypoints, heights: Floats, size: tuple[int, int], zoom: float, cell: int
) -> NDArray[np.float32]:
    """A sum of Gaussians whose widths follow the working scale; see `masks.gaussian_sum`."""
    variances = _MASK_VARIANCE * keypoints.scales / zoom
    return masks.gaussian_sum(keypoints.places, variances, heights, size, cell)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Clusters of votes after alignment, with the window's (N, 2, length) looks there."""

    centres: Complexes
    poses: Complexes
    support: Floats
    crowd: Floats
    features: Floats


def candidate_count(votes: Votes) -> int:
    """How many clusters are worth a look."""
    return min(_CANDIDATES + len(votes) // _VOTES_PER_CANDIDATE, _MOST_CANDIDATES)


@dataclass(frozen=True, eq=False)
class Proposer(Stored):
    """The stages from a scale space to candidates."""

    template: Template
    trees: Trees
    field: MeanField
    codebook: Codebook
    aligner: Aligner

    def __post_init__(self) -> None:
        self._require(self.aligner.deform.shape[1] == len(self.template.modes), "modes differ")

    def label(self, keypoints: Keypoints) -> Labelling:
        """Classify the keypoints and run the MRF."""
        graph, confidence = Graph(keypoints.places), self.trees.confidence(keypoints.descriptors)
        beliefs = self.field.beliefs(graph, confidence)
        return Labelling(keypoints, graph, confidence, beliefs, beliefs > self.field.threshold)

    def votes(self, labelling: Labelling, skip: int = -1) -> Votes:
        """The votes of the positive keypoints. Words of the picture `skip` are not used."""
        alone = linear.sigmoid(2 * labelling.confidence)
        chosen = labelling.labels | (alone > _SURE)
        weights = (labelling.beliefs + alone)[chosen] / 2
        voters = labelling.keypoints[chosen]
        return cast_votes(self.codebook, voters, weights, self.template.size, skip)

    def candidates(self, space: ScaleSpace, labelling: Labelling) -> Candidates:
        """The densest clusters of votes, aligned to the image."""
        votes = self.votes(labelling)
        centres, poses = votes.clusters(candidate_count(votes))
        centres, poses, features = self.aligner.align(space, centres, poses, self.template.size)
        support, crowd = votes.support(centres, poses), votes.crowd(centres, poses)
        seen = np.abs(poses) * self.template.size * space.zoom >= _SMALLEST
        return Candidates(centres[seen], poses[seen], support[seen], crowd[seen], features[seen])


@dataclass(frozen=True, eq=False)
class VoteDetector(Stored):
    """verifiers: one for each look. calibration: (2,) takes scores to log odds.

    zoom: what brings a typical training example to the working size.
    """

    proposer: Proposer
    verifiers: tuple[Network, ...]
    calibration: Floats
    zoom: float
    mask_threshold: float

    def __post_init__(self) -> None:
        length = self.proposer.aligner.window.length
        inputs = [len(verifier.hidden) - 1 for verifier in self.verifiers]
        self._require(inputs == [length] * 2, "the verifiers do not fit the window")
        self._array("calibration", np.float64, 2)
        self._number("zoom", 1e-4)
        self._number("mask_threshold", 1e-6)

    @property
    def template(self) -> Template:
        """The outline that the proposals place."""
        return self.proposer.template

    def zoom_for(self, pixels: int) -> float:
        """How a frame of so many pixels is resized: by `zoom`, within a budget of pixels."""
        wanted = max(self.zoom, (_FEWEST_PIXELS / pixels) ** 0.5)
        return min(wanted, _MOST_ZOOM, (_MOST_PIXELS / pixels) ** 0.5)

    def detect(self, image: Image, most: float = _MOST_PIXELS) -> Evidence:
        """Search a grey or BGR frame, resized to at most so many pixels."""
        grey = to_grey(as_image(image))
        zoom = min(self.zoom_for(grey.size), (most / grey.size) ** 0.5)
        space = ScaleSpace(grey, zoom)
        found = self.proposer.label(quick_keypoints(space))
        size, cell = (grey.shape[1], grey.shape[0]), round(MASK_CELL / zoom)
        return Evidence(
            self.rank(self.proposer.candidates(space, found)),
            found.keypoints,
            found.graph.first[found.graph.triangles],
            found.confidence,
            found.labels,
            grey.size * zoom**2,
            lambda: masks.mask_above(
                found.cover(size, zoom, cell), self.mask_threshold, size, cell
            ),
        )

    def rank(self, found: Candidates) -> Proposals:
        """The best candidate of each instance, with its deformation and its calibrated odds."""
        whole, middle = (net.scores(found.features[:, k]) for k, net in enumerate(self.verifiers))
        scores = _LOOK_WEIGHT * (whole + middle) + _SUPPORT_WEIGHT * np.log1p(found.support)
        kept = self.template.distinct(found.centres, found.poses, scores)
        log_odds = linear.apply(self.calibration, scores[:, None])
        deformations = linear.apply(self.proposer.aligner.deform, found.features[kept, 0])
        deformations = np.clip(deformations, -_LARGEST_DEFORMATION, _LARGEST_DEFORMATION)
        shapes = similarities(found.centres[kept], found.poses[kept], deformations)
        return Proposals(shapes, log_odds[kept], found.support[kept], found.crowd[kept])
