"""Judge and sharpen shapes of one view of one model, in frames of one size."""

from dataclasses import dataclass

import numpy as np

from contour_localiser.contour import discriminant, evidence, fitting
from contour_localiser.contour.fitting import Fit, Fitter, Schedule
from contour_localiser.contour.overlap import best_distinct
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.snapping import edge_moves
from contour_localiser.geometry.shapes import Floats, compose, transform
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings

_NESTS = np.array([0.92, 1.08, 1.16])[:, None, None] * np.eye(2)
_HIDDEN = 20  # Of the 64 lines.
_ARCS = ((np.arange(64) - np.arange(0, 64, 2)[:, None]) % 64 < _HIDDEN).astype(np.float32)
_WORTHY = -3.0  # The log odds that earn second tries.
_SURE = 8.0  # From these on, only the other edge of a rim can be better.
_SUSPECT, _RIVAL = -7.0, 8.0  # Those, or the gap to the best, that earn one with a hidden arc.


@dataclass(frozen=True, eq=False)
class Candidates:
    """N judged shapes of one matcher.

    log_discriminants: (N,) log D.
    log_odds: (N,) the calibrated odds that the shape is the target; the prior counts in them.
    doubts: (N, 64) how unlike the target each line is.
    """

    matcher: "Matcher"
    fit: Fit
    log_discriminants: Floats
    log_odds: Floats
    doubts: Floats

    @staticmethod
    def join(parts: "list[Candidates]") -> "Candidates":
        """Several sets of one matcher's candidates as one."""
        if len(parts) == 1:
            return parts[0]
        return Candidates(
            parts[0].matcher,
            Fit.join([part.fit for part in parts]),
            np.concatenate([part.log_discriminants for part in parts]),
            np.concatenate([part.log_odds for part in parts]),
            np.concatenate([part.doubts for part in parts]),
        )


class Matcher:
    """The measuring code, which the search and the tracker share."""

    def __init__(
        self, model: Model, target: int, view: int, size: tuple[int, int], settings: FindSettings
    ) -> None:
        self.model, self.target, self.number, self.size = model, target, view, size
        self.view = model.views[view]
        self.template = self.view.template
        self.box = model.prior.box(size, settings.region)
        self.fitter = Fitter(self.template, model.prior, size, self.box)
        self._discriminant = settings.discriminant
        self._peak = model.prior.log_untilted(size)

    def log_prior(self, shapes: Floats) -> Floats:
        """log f of each shape, against that of an untilted one."""
        return self.model.prior.log_density(shapes, self.size) - self._peak

    def turn_odds(self, pyramid: Pyramid, fit: Fit, context: bool = False) -> Floats:
        """(N, S) log D of each shape under each symmetry, less a constant; -inf off the prior."""
        if len(self.template.symmetries) == 1:
            return np.zeros((len(fit), 1))
        odds = self.view.appearance.turn_odds(pyramid, fit.shapes, fit.sizes, context)
        turned = compose(fit.shapes[:, None], self.template.symmetries[1:])
        odds[:, 1:][np.isinf(self.log_prior(turned))] = -np.inf
        return odds

    def orient(self, pyramid: Pyramid, fit: Fit) -> Floats:
        """Turn shapes by the symmetry that looks best. After an inexact one, both stay."""
        if len(self.template.symmetries) == 1:
            return fit.shapes
        best = self.turn_odds(pyramid, fit, context=True).argmax(axis=1)
        turned = compose(fit.shapes, self.template.symmetries[best])
        return np.vstack([turned, fit.shapes[~self.template.exact[best]]])

    def judge(
        self, pyramid: Pyramid, shapes: Floats, schedule: Schedule = fitting.CLOSE
    ) -> Candidates:
        """Fit shapes, and weigh the evidence for each. The schedule must end on `fitting.LOOK`."""
        return self.weigh(pyramid, self.fitter.fit(pyramid, shapes, schedule, lines=True))

    def weigh(self, pyramid: Pyramid, fit: Fit) -> Candidates:
        """The discriminant and the odds of fitted shapes."""
        if self._discriminant == "marked":
            marks, doubts = self.view.evidence.features(pyramid, fit)
            log_d = evidence.fitted()[0](marks)
        else:
            features = discriminant.detect_features(pyramid, fit.lines)
            if self._discriminant == "contour":
                ratios = discriminant.contour_log_ratios(features, self.view.interior_rates)
            else:
                ratios = discriminant.wireframe_log_ratios(features)
            doubts = -ratios.reshape(fit.lines[:, 0].shape) * fit.lines[:, fitting.SEEN]
            log_d = -doubts.sum(axis=1)
        log_odds = evidence.log_odds(self._discriminant, log_d + self.log_prior(fit.shapes))
        return Candidates(self, fit, log_d, log_odds, doubts)

    def with_retries(
        self, pyramid: Pyramid, candidates: Candidates, suspects: int = 0
    ) -> Candidates:
        """Add second tries at the best few: with a longer reach, and from just inside and outside.

        A rim has two edges, and a fit finds the stronger, which may not be the taught one.
        suspects: up to so many more than those are also tried with their worst arc as hidden.
        """
        fit, odds = candidates.fit, candidates.log_odds
        order = np.argsort(-odds)
        worthy = order[: max(int(np.count_nonzero(odds > _WORTHY)), 2)]
        best = best_distinct(fit, worthy, self.template, 0.15, len(worthy))
        nested = compose(fit.shapes[best, None], _NESTS).reshape(-1, self.fitter.length)
        fits = [
            self.fitter.fit(pyramid, nested, fitting.NESTED, lines=True),
            self.fitter.fit(
                pyramid, fit.shapes[best[odds[best] < _SURE]], fitting.RETRY, lines=True
            ),
        ]
        if suspects:
            suspect = order[odds[order] > min(_SUSPECT, odds.max() - _RIVAL)]
            rows = best_distinct(fit, suspect, self.template, 0.08, suspects + len(best))
            rows = rows[odds[rows] < _SURE]
            shown = 1 - _ARCS[(candidates.doubts[rows] @ _ARCS.T).argmax(axis=1)]
            fits.append(
                self.fitter.fit(pyramid, fit.shapes[rows], fitting.BEHIND, lines=True, shown=shown)
            )
        return Candidates.join([candidates, self.weigh(pyramid, Fit.join(fits))])

    def outlines(self, fit: Fit) -> Floats:
        """(N, P, 2) the outline's points under each shape."""
        shapes = fit.shapes.astype(np.float64)
        return transform(shapes, self.view.outline.points, self.template.point_modes)

    def snapped(self, pyramid: Pyramid, fit: Fit) -> Floats:
        """The outlines of a `fitting.EXACT` fit, bent onto edges that no shape reaches."""
        moves = edge_moves(self.fitter, pyramid, fit) @ self.template.lines_to_points
        return self.outlines(fit) + moves.transpose(0, 2, 1)
