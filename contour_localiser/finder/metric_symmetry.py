"""Choose among the poses that an outline's symmetry cannot tell apart, and keep the doubt."""

import math
from dataclasses import dataclass

import numpy as np

from contour_localiser.finder.metric_target import Target
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.symmetry import ROUND

_TIE = 2.5  # Log odds. Markings that favour a twin by less do not move the reported angle.
_NEGLIGIBLE = 12.0  # Log odds.
_UPRIGHT = 40.0  # Log odds against a twin whose y axis is a quarter turn from up.


@dataclass(frozen=True, eq=False)
class Family:
    """Twins that are one placing of the outline, spun in its plane.

    twin: the one that is reported.
    spins, shares: (S,) each twin's angle from that one, and its probability within the family.
    """

    twin: int
    log_mass: float
    spins: Floats
    shares: Floats


ALONE = [Family(0, 0.0, np.zeros(1), np.ones(1))]


def families(
    target: Target, log_odds: Floats, jacobian: Floats, toward: Floats, upright: bool
) -> list[Family]:
    """Group the twins. Of those that look alike, report the one whose y axis is nearest `toward`.

    jacobian, toward: the change of ray a metre along the target's axes, and along a direction.
    """
    axes = (jacobian @ target.twins)[:, :, 1]
    agreement = axes @ toward / (np.hypot(*axes.T) * math.hypot(*toward) + 1e-30)
    if upright:
        log_odds = log_odds + _UPRIGHT * agreement
    found = []
    waiting = log_odds > log_odds.max() - _NEGLIGIBLE
    while waiting.any():
        best = np.where(waiting, log_odds, -np.inf).argmax()
        members = waiting & target.alike[best]
        shares = np.exp(np.where(members, log_odds - log_odds[best], -np.inf))
        twin = int(np.where(shares > math.exp(-_TIE), agreement, -2).argmax())
        total = shares.sum()
        found.append(
            Family(twin, log_odds[best] + math.log(total), target.spins[twin], shares / total)
        )
        waiting &= ~members
    return found


def spun(pose: Floats, toward: Floats, most: float) -> Floats:
    """A pose turned in its plane by up to `most` radians, so that y is nearest a 3-D direction."""
    x, y = toward @ pose[:, :2]
    angle = min(max(math.atan2(-x, y), -most), most)
    cos, sin = math.cos(angle), math.sin(angle)
    return np.column_stack([pose[:, :2] @ [[cos, -sin], [sin, cos]], pose[:, 2:]])


def spin_covariance(target: Target, family: Family, pose: Floats) -> Floats:
    """The (6, 6) spread of the target's frame over a family's twins."""
    spins, shares = family.spins, family.shares
    if target.silhouette.round:  # Each twin stands for the angles around it.
        spins = (spins[:, None] + np.array([-1, 1]) * math.pi / ROUND).ravel()
        shares = np.repeat(shares / 2, 2)
    moved = (np.exp(1j * spins) - 1) * complex(*target.origin)
    steps = np.vstack([pose[:, :2] @ [moved.real, moved.imag], pose[:, 2:3] * spins])
    return (steps * shares) @ steps.T
