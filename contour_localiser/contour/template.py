"""An outline with what is known of its edges, in the form that the kernels read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import Outline
from contour_localiser.stored import Stored

LINES = 128
MAX_MODES = 8
_LEAN_SPREAD = 0.05  # Perspective at the rim, for an outline about 20 degrees across.


@dataclass(frozen=True, eq=False)
class Template(Stored):
    """What to measure on an outline. Arrays run over its `LINES` evenly spread lines.

    symmetries: (S, 2, 2) maps that nearly keep the outline, the identity first.
    exact: (S,) which of them keep it so well that edges cannot tell the difference.
    offsets: how far outside the drawn outline the real edge lies, in pixels.
    reliability: how much each line counts, from 0 to 1.
    modes: (K, LINES, 2) deformations, each with a root-mean-square size of the outline's radius.
    mode_spreads: (K,) their standard deviations.
    """

    outline: Outline
    symmetries: Floats
    exact: NDArray[np.bool_]
    offsets: Floats = field(default_factory=lambda: np.zeros(LINES))
    reliability: Floats = field(default_factory=lambda: np.ones(LINES))
    modes: Floats = field(default_factory=lambda: np.zeros((0, LINES, 2)))
    mode_spreads: Floats = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        count = self._array("symmetries", np.float64, range(1, 65), 2, 2)[0]
        self._array("exact", np.bool_, count)
        self._array("offsets", np.float64, LINES)
        self._array("reliability", np.float64, LINES)
        count = self._array("modes", np.float64, range(MAX_MODES + 1), LINES, 2)[0]
        self._array("mode_spreads", np.float64, count)
        keeps_area = np.abs(np.linalg.det(self.symmetries) - 1) < 1e-3
        self._require(keeps_area.all() and self.exact[0], "a symmetry changes the area")
        self._require(0 <= self.reliability.min() <= self.reliability.max() <= 1, "reliability")

    def spread_to(self, parameters: Floats, values: Floats) -> Floats:
        """Interpolate (..., R) values on evenly spread lines to other places on the outline."""
        count = values.shape[-1]
        at = parameters / self.outline.knots[-1] * count - 0.5
        if not self.outline.closed:
            at = np.clip(at, 0, count - 1)
        before = np.floor(at).astype(int)
        share = at - before
        return values[..., before % count] * (1 - share) + values[..., (before + 1) % count] * share

    def modes_at(self, parameters: Floats) -> Floats:
        """The (K, P, 2) modes at places on the outline."""
        return self.spread_to(parameters, self.modes.transpose(0, 2, 1)).transpose(0, 2, 1)

    def lines(self, count: int) -> Floats:
        """(5 + 4 K, count) x, y, normal and reliability of each line, then each mode's change."""
        if count not in self._lines:
            at = self.outline.spaced(count)
            points, normals = self.outline.sample(count)
            points = points + normals * self.spread_to(at, self.offsets)[:, None]
            rows = [points.T, normals.T, self.spread_to(at, self.reliability)[None]]
            bends = (self.modes_at(at + at[0]) - self.modes_at(at - at[0])) / (2 * at[0])
            for mode, bend in zip(self.modes_at(at), bends, strict=True):
                rows += [mode.T, (bend[:, ::-1] * [1, -1]).T]
            self._lines[count] = np.ascontiguousarray(np.vstack(rows), dtype=np.float32)
        return self._lines[count]

    @cached_property
    def _lines(self) -> dict[int, Floats]:
        return {}

    @cached_property
    def point_modes(self) -> Floats:
        """The (K, P, 2) modes at the outline's points."""
        return np.ascontiguousarray(self.modes_at(self.outline.parameters))

    @cached_property
    def lines_to_points(self) -> Floats:
        """(LINES, P) takes values on the lines to the outline's points."""
        return self.spread_to(self.outline.parameters, np.eye(LINES)).astype(np.float32)

    @cached_property
    def turns(self) -> Floats:
        """The exact symmetries."""
        return self.symmetries[self.exact]

    @cached_property
    def moments_and_turns(self) -> tuple[Floats, Floats]:
        """The outline's (2, 2) moments and the (S, 4) `turns`, in single precision."""
        return self.outline.moments.astype(np.float32), self.turns.reshape(-1, 4).astype(np.float32)

    @property
    def turn_spread(self) -> float:
        """How far one mode of the posterior may reach in rotation: not into its neighbours."""
        return np.pi / len(self.turns)

    @cached_property
    def lean_spread(self) -> float:
        """The perspective to allow: none if, as with an ellipse, an affine map looks the same."""
        points, normals = self.outline.sample(LINES)
        points = points / self.outline.radius
        affine = np.hstack([normals, normals * points[:, :1], normals * points[:, 1:]])
        lean = points * (points * normals).sum(axis=1, keepdims=True)
        unexplained = lean - affine @ np.linalg.lstsq(affine, lean, rcond=1e-2)[0]
        visible = np.sqrt((unexplained**2).sum() / (lean**2).sum())
        return float(_LEAN_SPREAD * np.clip((visible - 0.08) / 0.08, 0, 1))
