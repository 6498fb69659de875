"""The paper's Markov random field: likelihoods, prior and ICM. Equation numbers are the paper's.

Energies are (S, 2): column 0 for the background label and column 1 for the object.
"""

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel
from contour_localiser.keypoints.graph import Graph

_kernel = load_kernel("keypoints._graph_kernel")


def log_sigmoid_energies(confidence: Floats) -> Floats:
    """-log of equation 3."""
    return np.logaddexp(0, confidence[:, None] * [1.0, -1.0])


def bi_gaussian_energies(confidence: Floats, means: Floats, deviations: Floats) -> Floats:
    """-log of equation 4, with a Gaussian's exponent. means, deviations: (2,) by label."""
    standard = (confidence[:, None] - means) / deviations
    return standard**2 / 2 + np.log(deviations * np.sqrt(2 * np.pi))


class Field:
    """The prior of equation 5 over the neighbours of degree n, each weighted 1 + 1 / distance."""

    def __init__(self, graph: Graph, degree: int) -> None:
        self._near = graph.neighbourhoods(degree)
        distances = np.abs(graph.places[self._near.members] - graph.places[self._near.owners])
        self._weights = 1 + 1 / np.maximum(distances, 1.0)

    def icm(
        self,
        energies: Floats,
        start: NDArray[np.bool_],
        *,
        alpha: float,
        ratio: float,
        sweeps: int,
        in_place: bool,
    ) -> NDArray[np.bool_]:
        """Label each site by the lower of equation 6's energies, `sweeps` times or until settled.

        ratio: Lambda_n / Lambda_p. in_place: a site sees the labels changed earlier in its sweep.
        """
        near = self._near
        if energies.shape != (len(near.starts) - 1, 2) or start.shape != energies.shape[:1]:
            raise ValueError("energies and labels do not match the graph")
        weights, costs = alpha * self._weights, np.ascontiguousarray(energies, np.float64)
        labels = start.astype(bool).astype(np.uint8)
        for _ in range(sweeps):
            before = labels.copy()
            seen = labels if in_place else before
            _kernel.icm_sweep(near.starts, near.members, weights, costs, ratio, seen, labels)
            if np.array_equal(before, labels):
                break
        return labels.astype(bool)
