"""The prior over shapes."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from contour_localiser.geometry import shapes as shape_space
from contour_localiser.geometry.habits import Habits
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel
from contour_localiser.settings import PriorSettings
from contour_localiser.stored import Stored

_kernel = load_kernel("geometry._prior_kernel")

Box = tuple[float, float, float, float]
_SLACK = 1e-4  # Shapes clamped to a bound in single precision still count as inside.


@dataclass(frozen=True, eq=False)
class Prior(Stored):
    """Uniform in position, log scale and rotation, and falling off with tilt.

    The skew, tan(tilt / 2)^2 in the direction of the tilt, is a round Gaussian cut off at two
    standard deviations. The shape space pins whatever it does not free.

    picture_size: the taught picture's (width, height), which scale is relative to.
    habits: if learnt, they stand in for the distribution of rotation and skew, and for any bound
        on scale that the user left open.
    """

    settings: PriorSettings
    picture_size: tuple[int, int]
    habits: Habits | None = None

    def __post_init__(self) -> None:
        sides = self.picture_size
        self._require(len(sides) == 2 and all(1 <= side < 1e6 for side in sides), "picture_size")

    @cached_property
    def freedom(self) -> int:
        """How many of a shape's leading parameters are free."""
        freedom = shape_space.FREEDOM[self.settings.space]
        return freedom if self.settings.max_tilt else min(freedom, 4)

    @cached_property
    def rotations(self) -> tuple[float, float]:
        """The middle of the range of rotation, and half its width, in radians."""
        if self.freedom < 4:
            return 0.0, 0.0
        low, high = map(math.radians, (self.settings.min_rotation, self.settings.max_rotation))
        return (low + high) / 2, min((high - low) / 2, math.pi)

    @cached_property
    def max_skew(self) -> float:
        return self.habits.max_skew if self.habits and self.freedom > 4 else self._wide_skew

    @cached_property
    def _wide_skew(self) -> float:
        return math.tan(math.radians(self.settings.max_tilt) / 2) ** 2 if self.freedom > 4 else 0.0

    def scales(self, size: tuple[int, int]) -> tuple[float, float]:
        """The range of scale in a frame of this (width, height).

        A bound that the user left open also follows the resolution, so that a model taught from
        a large photograph works on a small camera, and the other way round.
        """
        if self.freedom < 4:
            return 1.0, 1.0
        low, high = self.settings.scales
        if self.habits:
            low = min(self.habits.min_scale, self.settings.max_scale or math.inf)
            high = max(self.habits.max_scale, self.settings.min_scale)
        ratio = max(size) / max(self.picture_size)
        return (
            self.settings.min_scale or low * min(ratio, 1),
            self.settings.max_scale or high * max(ratio, 1),
        )

    def box(self, size: tuple[int, int], region: tuple[float, ...] = ()) -> Box:
        """Where the centroid may lie, as left, top, right, bottom, within an optional region."""
        left, top, right, bottom = -0.5, -0.5, size[0] - 0.5, size[1] - 0.5
        for x, y, width, height in filter(None, (self.settings.region, region)):
            left, top = max(left, x), max(top, y)
            right, bottom = min(right, x + width), min(bottom, y + height)
        return left, top, right, bottom

    def sample(self, count: int, size: tuple[int, int], rng: np.random.Generator) -> Floats:
        """(count, 8) shapes for a frame of this (width, height)."""
        left, top, right, bottom = self.box(size)
        low, high = self.scales(size)
        middle, half = self.rotations
        x, y, scale, turn, tilt, direction = rng.random((6, count))
        skew = self.max_skew * np.sqrt(-np.log1p(tilt * math.expm1(-2)) / 2)
        skew = skew * np.exp(2j * np.pi * direction)
        if self.habits:
            turn, learnt = self.habits.sample(count, rng)
            skew = learnt * (self.freedom > 4)
        return shape_space.assemble(
            np.column_stack([left + x * (right - left), top + y * (bottom - top)]),
            low * (high / low) ** scale,
            middle + half * (2 * turn - 1),
            skew,
        )

    def log_density(self, shapes: Floats, size: tuple[int, int]) -> Floats:
        """log f of (..., 8 + K) shapes, and -inf outside the prior.

        The density is over position, log scale, rotation and skew, leaving out any that is pinned.
        """
        wide = np.empty(shapes.shape[:-1])
        affine = shapes[..., :6].astype(np.float64).reshape(wide.size, 6)
        _kernel.log_density(affine, _support(self, size), wide.reshape(-1))
        if not self.habits:
            return wide
        middle, half = self.rotations
        _, rotation, skew = shape_space.decompose(shapes)
        turn = (rotation + (np.pi - middle)) % (2 * np.pi) - np.pi
        learnt = self.habits.log_density(0.5 + turn / max(2 * half, 1e-9), skew, self.freedom > 4)
        return np.where(np.isfinite(wide), learnt - self._log_volume(size), -np.inf)

    def log_untilted(self, size: tuple[int, int]) -> float:
        """What probabilities measure log f against: the wide prior's, of an untilted shape."""
        area = -math.pi / 2 * self._wide_skew**2 * math.expm1(-2)
        handicap = self.habits.handicap if self.habits else 0
        return handicap - self._log_volume(size) - math.log(area or 1)

    def _log_volume(self, size: tuple[int, int]) -> float:
        """Of the ranges of position, log scale and rotation."""
        left, top, right, bottom = self.box(size)
        low, high = self.scales(size)
        widths = (right - left, bottom - top, math.log(high / low), 2 * self.rotations[1])
        return math.log(math.prod(width for width in widths if width > 0))


@lru_cache(maxsize=512)
def _support(prior: Prior, size: tuple[int, int]) -> Floats:
    """What the kernel needs to know of the prior."""
    left, top, right, bottom = prior.box(size)
    (low, high), (middle, half) = prior.scales(size), prior.rotations
    slack = _SLACK * np.array([10, 10, high, 1, 1])
    lows, highs = [left, top, low] - slack[:3], [right, bottom, high, prior.max_skew, half] + slack
    steepness = 2 / prior.max_skew**2 if prior.max_skew else 0.0
    return np.r_[lows, highs, middle, prior.log_untilted(size), steepness, -np.inf]
