"""The posterior over one detection's pose, as ranked modes."""

import math

import cv2
import numpy as np

from contour_localiser.finder import metric_symmetry as symmetry
from contour_localiser.finder.metric_edges import FINEST, Crop
from contour_localiser.finder.metric_target import Target
from contour_localiser.finder.results import Detection
from contour_localiser.geometry import pose_fitting
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.pose import Pose
from contour_localiser.geometry.pose_fitting import Edges, PoseFit, planar_poses, tangent_map
from contour_localiser.geometry.shapes import RIGID, Floats, compose, linear_part, transform
from contour_localiser.geometry.symmetry import ROUND
from contour_localiser.images import Image
from contour_localiser.model.model import Model
from contour_localiser.settings.pose import Constraint

_UP = np.array([0.0, -1.0, 0.0])
_CROSS = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
_LEAST_SIZE = 3.0  # px
_MOST_LOOKS = 6
_SETTLED = 0.15  # px: an outline that moved less than this is not measured again.
_LEAST_WEIGHT, _LEAST_LINES = 0.005, 16
_CONFLICT = 100.0  # Chi squared: a constraint is ten standard deviations from what is seen.
_SAME = 4.0  # Chi squared between two fits that are one mode.
_LEAST_PROBABILITY = 1e-3
_LOYALTY = 1.0  # Log odds for the mode nearest the last frame's pose.
_MOST_MODES = 8
_SPLINE = 0.2  # The share of a line's variance, at the taught size, that is the spline's error.


class NoPose(Exception):
    """Why a detection has no pose."""


def estimate(
    target: Target,
    model: Model,
    found: Detection,
    image: Image,
    camera: Camera,
    constraint: Constraint | None,
    last: Pose | None,
) -> tuple[Pose, ...]:
    """A detection's poses, best first. `last` is its pose in the frame before."""
    shape = found.shape[:RIGID]
    size = float(target.view.outline.size(linear_part(shape)))
    if not size > _LEAST_SIZE:
        raise NoPose("it is too small in the image")
    crop = Crop(image, found.outline, size, markings=len(target.twins) > 1)
    cross = camera.rays(transform(shape, _CROSS))
    ray, jacobian = cross[0], (cross[1::2] - cross[2::2]).T / 2 @ target.to_view
    upright = constraint.upright if constraint else ()
    toward = np.array(upright) if upright else last.rotation[:, 1] if last else _UP
    families = symmetry.ALONE
    if len(target.twins) > 1:
        odds = _twin_odds(target, model, found, crop, size, image.shape[1::-1])
        across = toward[:2] - ray * toward[2]
        families = symmetry.families(target, odds, jacobian, across, bool(upright))
    twins = [family.twin for family in families]
    edges, fit = _settle(target, shape, size, crop, camera, twins, (ray, jacobian))
    if np.count_nonzero(edges.weights > _LEAST_WEIGHT) < _LEAST_LINES:
        raise NoPose("too little of its outline has a clear edge")

    variance = pose_fitting.line_variance(edges, fit.misses[fit.costs.argmin()], size)
    # The taught outline's own errors grow with the magnification.
    magnified = max(size / target.view.outline.radius, 1) ** 2
    variance *= 1 + target.true.measured * magnified + _SPLINE * (magnified - 1)
    if target.silhouette.round:
        most = math.pi if upright else 2 * math.pi / ROUND
        fit.poses[:] = [symmetry.spun(pose, toward, most) for pose in fit.poses]
    if constraint:
        fit = _constrained(target, edges, fit, constraint, camera, variance)

    log_masses, covariances = target.silhouette.posterior(fit, variance)
    log_masses += [families[k // 2].log_mass for k in range(len(log_masses))]
    if last:
        log_masses[(fit.poses[:, :, 2] @ last.rotation[:, 2]).argmax()] += _LOYALTY
    modes = _distinct(fit, log_masses, covariances)
    total = sum(modes.values())
    return tuple(
        _in_frame(target, families[k // 2], fit.poses[k], covariances[k], mass / total, camera)
        for k, mass in modes.items()
    )


def _settle(
    target: Target,
    shape: Floats,
    size: float,
    crop: Crop,
    camera: Camera,
    twins: list[int],
    tangent: tuple[Floats, Floats],
) -> tuple[Edges, PoseFit]:
    """Measure along the shape, then along the pose that fits best, until that stays put.

    The fit has both planar solutions of each twin. `tangent` is the shape's ray and Jacobian.
    """
    template, (ray, jacobian) = target.view.template, tangent
    places, spacing = transform(shape, target.places), crop.spacing
    trust = target.trust(size / template.outline.radius)
    turns, matches = target.twins[twins], target.matches[twins].repeat(2, axis=0)
    for _ in range(_MOST_LOOKS):
        edges = crop.measure(template, places, trust, spacing, camera)
        starts = np.concatenate([planar_poses(ray, linear) for linear in jacobian @ turns])
        fit = target.silhouette.fit(edges, starts, matches)
        best = fit.costs.argmin()
        pose, moves = fit.poses[best], edges.offsets - fit.misses[best]
        if spacing < 2 * FINEST and edges.weights @ (moves * moves - _SETTLED**2) <= 0:
            break
        seen = target.metres[:, matches[best]] @ pose[:, :2].T + pose[:, 3]
        places = camera.pixels(seen[..., :2] / np.maximum(seen[..., 2:], 1e-9))
        ray, jacobian = tangent_map(pose)
        jacobian = jacobian @ np.linalg.inv(turns[best // 2])
        spacing = max(spacing / 2, FINEST)
    return edges, fit


def _twin_odds(
    target: Target, model: Model, found: Detection, crop: Crop, size: float, frame: tuple[int, int]
) -> Floats:
    """The log odds of each twin, by the markings inside the outline and by the prior's bounds."""
    view, shape = model.views[found.view], found.shape[None, :RIGID].copy()
    allowed = np.isfinite(model.prior.log_density(compose(shape, view.template.turns), frame))
    shape[:, :2] -= crop.corner
    odds = view.appearance.turn_odds(crop.pyramid, shape, np.array([size]))[0, view.template.exact]
    if allowed[0]:  # A track may have left the prior.
        odds = np.where(allowed, odds, -np.inf)
    return odds.astype(np.float64)


def _constrained(
    target: Target,
    edges: Edges,
    free: PoseFit,
    constraint: Constraint,
    camera: Camera,
    variance: float,
) -> PoseFit:
    rows = pose_fitting.constraint_rows(constraint, camera.centre, variance)
    fit = target.silhouette.fit(edges, free.poses, free.matches, rows)
    if constraint.upright:
        fit.costs[fit.poses[:, :, 1] @ constraint.upright < 0] = np.inf
    if fit.costs.min() - free.costs.min() > _CONFLICT * variance:
        claims = ["on the plane"] * bool(constraint.on_plane)
        claims += ["upright"] * bool(constraint.upright)
        raise NoPose(f"its outline shows that it is not {' and '.join(claims)}")
    return fit


def _distinct(fit: PoseFit, log_masses: Floats, covariances: Floats) -> dict[int, float]:
    """The fits that are different and likely enough, best first, with their masses."""
    masses = np.exp(log_masses - log_masses.max())
    kept: list[int] = []
    for k in np.argsort(-masses).tolist():
        if masses[k] < _LEAST_PROBABILITY or len(kept) == _MOST_MODES:
            break
        if not any(_same(fit.poses[j], fit.poses[k], covariances[j]) for j in kept):
            kept.append(k)
    return {k: float(masses[k]) for k in kept}


def _same(pose: Floats, other: Floats, covariance: Floats) -> bool:
    turn = cv2.Rodrigues(other[:, :3] @ pose[:, :3].T)[0][:, 0]
    return bool(turn @ np.linalg.solve(covariance[3:, 3:], turn) < _SAME)


def _in_frame(
    target: Target,
    family: symmetry.Family,
    pose: Floats,
    covariance: Floats,
    probability: float,
    camera: Camera,
) -> Pose:
    """Move a mode from the centroid to the taught origin, and add the model's own doubts."""
    x, y, z = arm = pose[:, :2] @ target.origin
    lever = np.eye(6)
    lever[:3, 3:] = [[0, z, -y], [-z, 0, x], [y, -x, 0]]
    covariance = lever @ covariance @ lever.T
    position = pose[:, 3] + arm
    covariance[:3, :3] += target.true.doubt**2 * position[:, None] * position
    if len(family.spins) > 1:
        covariance += symmetry.spin_covariance(target, family, pose)
    position += camera.centre
    return Pose(pose[:, :3].copy(), position, (covariance + covariance.T) / 2, probability)
