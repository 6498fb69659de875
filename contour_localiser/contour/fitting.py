"""Local maximisation: move shapes onto the edges that their measurement lines find."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import LINES, Template
from contour_localiser.errors import InputError
from contour_localiser.geometry.prior import Box, Prior
from contour_localiser.geometry.shapes import RIGID, Floats, assemble
from contour_localiser.kernels import load_kernel
from contour_localiser.settings import PriorSettings

_kernel = load_kernel("contour._fit_kernel")

MAX_PARAMETERS = 16
MAX_REACH = 8
# The rows of `Fit.lines`.
X, Y, NORMAL_X, NORMAL_Y, OFFSET, STRENGTH, CLUTTER, SEEN, WEIGHT, ALIGNMENT = range(10)
_PINNED = 1e-6
_ALL_SHOWN = np.ones((1, 1), np.float32)


class Step(NamedTuple):
    """One look along the lines.

    size: the outline is looked at as if it were this many pixels in size, which sets the octave
        and the spacing of the samples.
    reach: samples on each side of the outline, up to `MAX_REACH`.
    free: how many of the leading parameters may move.
    smooth: whether to interpolate between pixels.
    """

    size: float
    reach: int
    free: int = MAX_PARAMETERS
    smooth: bool = False


class Schedule:
    """Steps on a number of lines. What a fit reports is what its last step saw, before moving."""

    def __init__(self, lines: int, *steps: Step) -> None:
        self.lines = lines
        self.steps = np.array(steps, np.float32)
        fine = all(
            0 < step.reach <= MAX_REACH and step.size >= 1 and step.free >= 0 for step in steps
        )
        if not (steps and fine and 0 < lines <= LINES):
            raise InputError(f"a schedule has up to {LINES} lines and a reach up to {MAX_REACH}")


LOOK = Step(48, 5, 0)  # What the evidence is weighed on, with 64 lines.
ROUGH = Schedule(32, Step(20, 3, 6), Step(24, 3, 6), Step(28, 2, 6))
CLOSE = Schedule(64, Step(40, 4), Step(48, 3), Step(48, 2), LOOK)
BEHIND = Schedule(64, Step(24, 3, 6), Step(32, 3), Step(48, 2), LOOK)
RETRY = Schedule(64, Step(20, 4, 6), Step(24, 4), Step(32, 4), Step(40, 3), Step(48, 2), LOOK)
NESTED = Schedule(64, Step(48, 2), Step(48, 2), LOOK)
EXACT = Schedule(
    128, *[Step(100, 3, smooth=True)] + [Step(150, 2, free, smooth=True) for free in (16, 16, 0)]
)


@dataclass(frozen=True, eq=False)
class Fit:
    """N fitted shapes, and what their lines measured.

    shapes: (N, 8 + K).
    summaries: (N, 5) support by edges from 0 to 1; in pixels the outline's size, the spacing of the
        samples, and the typical distance to an edge; and the support of its best 70%.
    lines: (N, 10, R) for each line its place and normal; its best feature's offset in pixels and
        strength from 0 to 1; the strengths of all its features, summed; whether it is in the
        frame and not hidden; its weight in the fit; and how well its feature's direction agrees,
        from -1 to 1.
    systems: (N, 8 + K, 32 + R) for each local coordinate its row of the Cholesky factor of the
        normal equations, the change of shape that it makes, and the change of each line's offset.
    """

    shapes: Floats
    summaries: Floats
    lines: Floats
    systems: Floats

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, index: np.ndarray | slice | list[int]) -> "Fit":
        return Fit(
            self.shapes[index], self.summaries[index], self.lines[index], self.systems[index]
        )

    @staticmethod
    def join(fits: "list[Fit]") -> "Fit":
        if len(fits) == 1:
            return fits[0]
        return Fit(*map(np.concatenate, zip(*(vars(fit).values() for fit in fits), strict=True)))

    @property
    def support(self) -> Floats:
        return self.summaries[:, 0]

    @property
    def sizes(self) -> Floats:
        return self.summaries[:, 1]

    @property
    def spacings(self) -> Floats:
        return self.summaries[:, 2]

    @property
    def noises(self) -> Floats:
        return self.summaries[:, 3]

    @property
    def arc_support(self) -> Floats:
        return self.summaries[:, 4]

    @property
    def line_supports(self) -> Floats:
        """(N, R) each line's strength, lowered by the distance to its feature."""
        misses = self.lines[:, OFFSET] / self.spacings[:, None]
        return self.lines[:, STRENGTH] / (1 + misses**2)


def look_at(template: Template, picture: Pyramid, centre: Floats, schedule: Schedule) -> Fit:
    """Measure the lines of an outline that lies unchanged at `centre` of a picture."""
    fitter = Fitter(
        template, Prior(PriorSettings(), picture.size), picture.size, (-1e6, -1e6, 1e6, 1e6)
    )
    return fitter.fit(picture, assemble(centre[None], [1], [0], [0]), schedule, lines=True)


class Fitter:
    """Fits one template's shapes, within a prior's bounds for frames of one size."""

    def __init__(self, template: Template, prior: Prior, size: tuple[int, int], box: Box) -> None:
        self.template = template
        self.length = RIGID + len(template.modes)
        low, high = prior.scales(size)
        middle, half = prior.rotations
        # How far each local coordinate is expected to stray, as a share of the outline's size.
        spreads = [1, 1, math.log(high / low), min(half, template.turn_spread)]
        spreads += [prior.max_skew] * 2 + [template.lean_spread * (prior.freedom > 6)] * 2
        spreads += list(template.mode_spreads)
        moments = template.outline.moments
        rows = (
            [*box, low, high, middle, half, prior.max_skew],
            np.maximum(spreads, _PINNED),
            [*moments.flat[[0, 1, 3]], math.sqrt(np.linalg.det(moments)), template.outline.radius],
        )
        self._constants = np.zeros((3, MAX_PARAMETERS), np.float32)
        for constants, row in zip(self._constants, rows, strict=True):
            constants[: len(row)] = row

    def fit(
        self,
        pyramid: Pyramid,
        shapes: Floats,
        schedule: Schedule,
        *,
        lines: bool = False,
        systems: bool = False,
        points: Floats | None = None,
        shown: Floats = _ALL_SHOWN,
    ) -> Fit:
        """Fit (N, 8) or (N, 8 + K) shapes. `lines` and `systems` are left empty unless asked for.

        points: lines to use in place of the template's, in the form of `Template.lines`.
        shown: (N, any) for each shape, 0 on the parts of its outline that are hidden, and else 1.
        """
        own = self.template.lines(schedule.lines)
        if points is not None and points.shape != own.shape:
            raise InputError(f"points must have shape {own.shape}, got {points.shape}")
        if shown is not _ALL_SHOWN and (len(shown) != len(shapes) or not shown.shape[1]):
            raise InputError(f"shown must have a row for each shape, got {shown.shape}")
        if min(pyramid.size) < 2:
            raise InputError(f"no outline fits in an image of size {pyramid.size}")
        count = len(shapes)
        fit = Fit(
            np.zeros((count, self.length), np.float32),
            np.empty((count, 5), np.float32),
            np.empty((count, 10 * lines, schedule.lines), np.float32),
            np.zeros((count, self.length * systems, 32 + schedule.lines), np.float32),
        )
        fit.shapes[:, : shapes.shape[1]] = shapes
        _kernel.fit(
            pyramid.gradients,
            pyramid.table,
            pyramid.contrast,
            pyramid.finest,
            own if points is None else points,
            self._constants,
            schedule.steps,
            shown,
            fit.shapes,
            fit.summaries,
            fit.lines,
            fit.systems,
        )
        return fit
