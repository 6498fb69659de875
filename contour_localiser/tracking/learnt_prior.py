"""The paper's way to a prior: bin the tracked shapes, make position uniform, spread the scale."""

import math
from dataclasses import replace

import cv2
import numpy as np

from contour_localiser.contour.template import Template
from contour_localiser.geometry.habits import SKEW_STEP, TURN_BINS, Habits, skew_grid
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats, assemble, compose, decompose, linear_part

_TURN_BLUR, _SKEW_BLUR = math.radians(35), 0.1
_SCALE_SPREAD = 1.5  # Beyond the scales that were seen.
_TAUGHT_SHARE = 0.2  # Of the wide part, which stays round the taught view.
_FLOOR = 0.01  # The share that is spread evenly.
_STEEPEST = 0.8  # Skew.
_MOST_SHAPES = 300


def frontal_view(template: Template, shapes: Floats) -> Floats:
    """The (2, 2) map, of determinant 1, from the taught view to the most frontal of some shapes.

    Tilting flattens an outline, so that is taken to be where it is roundest, stray fits aside.
    """
    maps = linear_part(shapes)
    area = cv2.moments(template.outline.points.astype(np.float32))
    moments = np.array([[area["mu20"], area["mu11"]], [area["mu11"], area["mu02"]]])
    spread = ((maps @ moments) * maps).sum(axis=(1, 2)) / np.linalg.det(maps)
    chosen = maps[np.argsort(spread)[len(maps) // 20]]
    if np.trace(moments) <= np.sort(spread)[len(maps) // 20]:
        return np.eye(2)
    _, stretches, axes = np.linalg.svd(chosen)
    return (axes.T * stretches) @ axes / np.sqrt(stretches.prod())


def learn_prior(
    prior: Prior, template: Template, shapes: Floats, frontal: Floats, wide_share: float
) -> Prior:
    """A mixture of the (N, 8) shapes, blurred, and the wide prior moved to the `frontal` view.

    Limits on rotation and scale that the user set still hold.
    """
    wide = replace(prior, habits=None)
    middle, half = wide.rotations
    turns = middle + half * ((2 * np.arange(TURN_BINS) + 1) / TURN_BINS - 1)
    skews = skew_grid()
    allowed = np.abs(skews) <= (_STEEPEST if wide.max_skew else 0)

    few = shapes[:: len(shapes) // _MOST_SHAPES + 1]
    _, seen_turns, seen_skews = decompose(compose(few[:, None], template.turns).reshape(-1, 8))
    near_turn = np.exp((np.cos(turns - seen_turns[:, None]) - 1) / _TURN_BLUR**2)
    near_skew = [
        np.exp(-0.5 * ((skews[:, 0].real - part[:, None]) / _SKEW_BLUR) ** 2)
        for part in (seen_skews.real, seen_skews.imag)
    ]
    by_turn = (near_turn[:, :, None] * near_skew[0][:, None]).reshape(len(near_turn), -1)
    seen = (by_turn.T @ near_skew[1]).reshape(TURN_BINS, *skews.shape)
    seen[seen < 0.01 * seen.max()] = 0

    parts = (
        (1 - wide_share, seen),
        (wide_share * (1 - _TAUGHT_SHARE), _tilts_round(frontal, wide.max_skew)),
        (wide_share * _TAUGHT_SHARE, _tilts_round(np.eye(2), wide.max_skew)),
    )
    bins = np.zeros(seen.shape)
    for share, part in parts:
        part = np.broadcast_to(part * allowed, seen.shape)
        bins += share * part / max(part.sum(), 1e-30)
    # A fit may go anywhere within the largest skew.
    disc = np.abs(skews) <= np.abs(skews)[bins.any(axis=0)].max()
    bins += _FLOOR * disc / (TURN_BINS * disc.sum())

    low, high = np.quantile(decompose(shapes)[0], [0.01, 0.99])
    usual = wide.settings.scales[0], wide.settings.scales[1] * float(np.linalg.norm(frontal, 2))
    limits = np.clip(
        [min(usual[0], low / _SCALE_SPREAD), max(usual[1], high * _SCALE_SPREAD)], 0.01, 99
    )
    return replace(prior, habits=Habits(bins / bins.sum(), *limits.tolist()))


def handicapped(prior: Prior, shapes: Floats, views: int, believed: float) -> Prior:
    """A learnt prior that does not raise false alarms.

    Each view gives clutter another chance. Clutter also shares the target's usual poses, as both
    stand upright, so only a share of what those gain over the wide prior is `believed`.
    """
    assert prior.habits is not None
    size = prior.picture_size
    placed = np.column_stack(
        [np.tile(np.reshape(prior.box(size), (2, 2)).mean(axis=0), (len(shapes), 1)), shapes[:, 2:]]
    )
    gain = max(float(prior.log_density(placed, size).max()) - prior.log_untilted(size), 0)
    return replace(
        prior, habits=replace(prior.habits, handicap=gain * (1 - believed) + math.log(views))
    )


def _tilts_round(view: Floats, max_skew: float) -> Floats:
    """The wide prior's density over `skew_grid`, with tilt counted from another view."""
    skews = skew_grid()
    skews = np.where(np.abs(skews) < 0.99, skews, 0.99)
    from_view = np.abs(decompose(compose(assemble(0, 1, 0, skews), np.linalg.inv(view)))[2])
    reach = max(max_skew, SKEW_STEP)
    # The measure that a change of view keeps is d(skew) / (1 - |skew|^2)^2.
    stretch = ((1 - from_view**2) / (1 - np.abs(skews) ** 2)) ** 2
    return np.exp(-2 * (from_view / reach) ** 2) * (from_view <= reach) * stretch
