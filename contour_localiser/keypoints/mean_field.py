"""The default MRF: soft labels on the Delaunay graph, free of any length in pixels.

A site hears the mean opinion of its neighbours of degrees 1 and 2 combined, where the paper sums
over one degree. The pull is then the same however many keypoints an object of some size has.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.shapes import Floats
from contour_localiser.keypoints import linear
from contour_localiser.keypoints.graph import Graph
from contour_localiser.stored import Stored

_DEGREE = 2
_SWEEPS = 3
_RECALL = 0.9  # The share of an object's keypoints that get its label.


@dataclass(frozen=True, eq=False)
class MeanField(Stored):
    """sweeps: (sweeps, 3) weights of a site's confidence, of its neighbours' opinion, and of 1.

    threshold: the belief above which a site is labelled as the object.
    """

    sweeps: Floats
    threshold: float

    def __post_init__(self) -> None:
        self._array("sweeps", np.float64, range(1, 33), 3)
        self._number("threshold", 0.0, 1.0)

    def beliefs(self, graph: Graph, confidence: Floats) -> Floats:
        """(N,) the chance that each keypoint lies on an object, given all their confidences."""
        own, listen = graph.at_sites(confidence), _listener(graph)
        beliefs = linear.sigmoid(2 * own)
        for weights in self.sweeps:
            beliefs = _update(weights, np.column_stack([own, listen(beliefs)]))
        return beliefs[graph.site]


def fit_mean_field(
    graphs: Sequence[Graph], confidences: Sequence[Floats], truths: Sequence[NDArray[np.bool_]]
) -> MeanField:
    """Fit one sweep after another, each to predict the keypoints' true labels."""
    listeners = [_listener(graph) for graph in graphs]
    own = [graph.at_sites(each) for graph, each in zip(graphs, confidences, strict=True)]
    truth = np.concatenate([each[g.first] for g, each in zip(graphs, truths, strict=True)])
    beliefs = [linear.sigmoid(2 * each) for each in own]
    sweeps = []
    for _ in range(_SWEEPS):
        inputs = [
            np.column_stack([each, listen(belief)])
            for each, listen, belief in zip(own, listeners, beliefs, strict=True)
        ]
        sweeps.append(linear.fit_logistic(np.vstack(inputs), truth, 1.0))
        beliefs = [_update(sweeps[-1], each) for each in inputs]
    threshold = np.quantile(np.concatenate(beliefs)[truth], 1 - _RECALL)
    return MeanField(np.array(sweeps), min(float(threshold), 0.5))


def _update(weights: Floats, inputs: Floats) -> Floats:
    return linear.sigmoid(linear.apply(weights, inputs))


def _listener(graph: Graph) -> Callable[[Floats], Floats]:
    """The function from the sites' beliefs to their neighbours' opinion, from -1 to 1."""
    near = graph.neighbourhoods(_DEGREE)
    weights = 1 / near.steps
    totals = np.maximum(near.sums(weights, np.ones(len(graph))), 1e-9)
    return lambda beliefs: near.sums(weights, 2 * beliefs - 1) / totals
