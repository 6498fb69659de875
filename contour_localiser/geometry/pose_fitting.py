"""Fit poses of a flat outline to measured edges, and say how sure each is.

Here a pose is a (3, 4) matrix [R | t] that places the outline's centroid, seen from the lens.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel
from contour_localiser.settings.pose import Constraint

_kernel = load_kernel("geometry._pose_kernel")

LINES = 128
NO_PRIORS = np.zeros((0, 5))
_CAUCHY = 3.0  # The width of the robust cost, in typical misses.
_PIN = 1e6  # px^2 / rad^2, on the spin of a round outline.
_WIDEST_TURN = 0.5  # rad: the prior's standard deviation where edges say nothing.
_RUN = 8  # Neighbouring lines see the same pixels and the same background, so they err together.
_RUNS = np.array([np.roll(np.arange(LINES) < _RUN, start) for start in range(0, LINES, 2)], float)
_INFLATION = 1.1  # The runs are few, and the fit has taken up their slowest errors.
_FLOOR = 0.05  # px: what each line errs by in ways that leave no misses.
_BLURRED = 52.0  # px: the size at which blur doubles the variance, by joining lines.
_SWELL = 0.045  # px: what all edges err by together, outward or inward.


@dataclass(frozen=True, eq=False)
class Edges:
    """One edge on each of `LINES` lines.

    rays: (2, LINES, 2) of each edge, and of the point one pixel further out.
    offsets: (LINES,) from where each was sought, in pixels outward.
    weights: (LINES,) from 0, for no edge, to 1.
    noise: the typical distance to an edge, in pixels.
    """

    rays: Floats
    offsets: Floats
    weights: Floats
    noise: float


@dataclass(frozen=True, eq=False)
class PoseFit:
    """N fitted poses.

    matches: (N, LINES) the outline's line that each edge belongs to.
    costs: (N,) robust sums of squares, in square pixels.
    systems: (N, 7, 7) the normal equations, with their right side last.
    misses: (N, LINES) each edge's distance from the outline, in pixels.
    pulls: (N, 6) what the right side gains if every edge moves one pixel outward.
    """

    poses: Floats
    matches: NDArray[np.int32]
    costs: Floats
    systems: Floats
    misses: Floats
    pulls: Floats


@dataclass(frozen=True, eq=False)
class Silhouette:
    """A flat outline in metres. lines: (LINES, 4) points from its centroid, and their tangents."""

    lines: Floats
    closed: bool
    round: bool

    def fit(
        self, edges: Edges, poses: Floats, matches: NDArray[np.int32], priors: Floats = NO_PRIORS
    ) -> PoseFit:
        """Descend from (N, 3, 4) poses. `priors` come from `constraint_rows`."""
        count = len(poses)
        given = self.lines, edges.rays, edges.weights, poses, matches, priors
        wanted = (
            (LINES, 4),
            (2, LINES, 2),
            (LINES,),
            (count, 3, 4),
            (count, LINES),
            (len(priors), 5),
        )
        if tuple(array.shape for array in given) != wanted:
            raise InputError(f"a pose fit takes arrays of the shapes {wanted}")
        fit = PoseFit(
            np.array(poses, order="C"),
            np.array(matches, np.int32, order="C"),
            np.empty(count),
            np.empty((count, 7, 7)),
            np.empty((count, LINES), np.float32),
            np.empty((count, 6)),
        )
        _kernel.fit(
            self.lines,
            self.closed,
            edges.rays,
            edges.weights,
            _CAUCHY * edges.noise,
            _PIN * self.round,
            priors,
            fit.matches,
            fit.poses,
            fit.costs,
            fit.systems,
            fit.misses,
            fit.pulls,
        )
        return fit

    def posterior(self, fit: PoseFit, variance: float) -> tuple[Floats, Floats]:
        """Laplace's approximation: each pose's log mass, and its (N, 6, 6) covariance."""
        precision = fit.systems[:, :6, :6] / variance
        diagonal = precision.reshape(-1, 36)[:, ::7]
        diagonal[:, :3] += fit.poses[:, 2:, 3] ** -2
        diagonal[:, 3:] += _WIDEST_TURN**-2
        if self.round:
            normals = fit.poses[:, :, 2]
            precision[:, 3:, 3:] += _PIN / variance * normals[:, :, None] * normals[:, None]
        covariances = np.linalg.inv(precision)
        swell = covariances @ fit.pulls[..., None] * (_SWELL / variance)
        log_masses = -0.5 * (fit.costs / variance + np.linalg.slogdet(precision)[1])
        return log_masses, covariances + swell * swell.transpose(0, 2, 1)


def line_variance(edges: Edges, misses: Floats, size: float) -> float:
    """The variance in square pixels that a line of weight 1 would have, were lines independent.

    It is the mean of two estimates, from single lines and from runs of them. `size` is the
    outline's, in pixels.
    """
    shares = edges.weights / (1 + (misses / (_CAUCHY * edges.noise)) ** 2)
    scores = shares * misses
    runs = _RUNS @ scores
    seen = (runs @ runs / _RUN + scores @ scores / 2) / (shares.sum() + 1e-9)
    return float((_INFLATION * seen + _FLOOR**2 * shares.max()) * (1 + _BLURRED / size) + 1e-8)


def planar_poses(ray: Floats, jacobian: Floats) -> Floats:
    """The (2, 3, 4) poses that put the centroid on a ray, with this (2, 2) change of ray a metre.

    This is Collins and Bartoli's infinitesimal plane-based pose. The two are mirror images in the
    plane across the line of sight.
    """
    x, y = ray.tolist()
    length = math.sqrt(1 + x * x + y * y)
    bend = 1 / (length * (length + 1))
    sight = np.array(  # The least turn of the optical axis onto the ray.
        [
            [1 - bend * x * x, -bend * x * y, x / length],
            [-bend * x * y, 1 - bend * y * y, y / length],
            [-x / length, -y / length, 1 / length],
        ]
    )
    a, b, c, d = (sight[:2, :2] @ jacobian).ravel().tolist()
    scale = (math.hypot(a + d, c - b) + math.hypot(a - d, c + b)) / 2 + 1e-300
    a, b, c, d = a / scale, b / scale, c / scale, d / scale
    e = math.sqrt(max(1 - a * a - c * c, 0))
    f = math.copysign(math.sqrt(max(1 - b * b - d * d, 0)), -a * b - c * d)
    g, h, i = c * f - e * d, e * b - a * f, a * d - b * c
    near, far = [a, b, g, 0, c, d, h, 0, e, f, i], [a, b, -g, 0, c, d, -h, 0, -e, -f, i]
    return sight @ np.reshape([*near, length / scale, *far, length / scale], (2, 3, 4))


def tangent_map(pose: Floats) -> tuple[Floats, Floats]:
    """The ray and the Jacobian that `planar_poses` takes."""
    ray = pose[:2, 3] / pose[2, 3]
    return ray, (pose[:2, :2] - ray[:, None] * pose[2, :2]) / pose[2, 3]


def constraint_rows(constraint: Constraint, centre: Floats, variance: float) -> Floats:
    """(N, 5) rows of a vector, a value, and the pose's column whose product should be that value.

    They are scaled to pixels of this variance. `centre` is the lens's place.
    """
    rows = []
    pull = math.sqrt(variance) / math.radians(constraint.angle_tolerance)
    for direction, columns in ((constraint.on_plane[:3], (0, 1)), (constraint.upright, (0, 2))):
        if direction:
            vector = np.multiply(direction, pull / math.hypot(*direction))
            rows += [[*vector, 0, column] for column in columns]
    if point := constraint.on_plane[3:]:
        vector = np.multiply(rows[0][:3], math.sqrt(variance) / constraint.offset_tolerance / pull)
        rows.append([*vector, vector @ np.subtract(point, centre), 3])
    return np.array(rows, np.float64)
