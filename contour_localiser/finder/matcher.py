"""Judge and sharpen shapes of one view of one model, in frames of one size."""

from dataclasses import dataclass

import numpy as np

from contour_localiser.contour import discriminant, evidence, fitting
from contour_localiser.contour.fitting import Fit, Fitter, Schedule
from contour_localiser.contour.overlap import best_distinct
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.snapping import edge_moves
from contour_localiser.contour.template import LINES
from contour_localiser.geometry.shapes import Floats, compose, transform
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings

_NESTS = np.array([0.92, 1.08, 1.16])[:, None, None] * np.eye(2)
_WORTH_RETRYING = -3.0  # Log odds.


@dataclass(frozen=True, eq=False)
class Candidates:
    """N judged shapes of one matcher.

    log_discriminants: (N,) log D.
    log_odds: (N,) the calibrated odds that the shape is the target; the prior counts in them.
    """

    matcher: "Matcher"
    fit: Fit
    log_discriminants: Floats
    log_odds: Floats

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
        self._modes = self.template.modes_at(self.view.outline.parameters)
        self._lines_to_points = self.template.spread_to(self.view.outline.parameters, np.eye(LINES))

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
            log_d = self.view.evidence.log_discriminants(pyramid, fit)
        else:
            features = discriminant.detect_features(pyramid, fit.lines)
            if self._discriminant == "contour":
                ratios = discriminant.contour_log_ratios(features, self.view.interior_rates)
            else:
                ratios = discriminant.wireframe_log_ratios(features)
            log_d = (ratios.reshape(fit.lines[:, 0].shape) * fit.lines[:, fitting.SEEN]).sum(axis=1)
        log_odds = evidence.log_odds(self._discriminant, log_d + self.log_prior(fit.shapes))
        return Candidates(self, fit, log_d, log_odds)

    def with_retries(self, pyramid: Pyramid, candidates: Candidates) -> Candidates:
        """Add second tries at the best few: with a longer reach, and from just inside and outside.

        A rim has two edges, and a fit finds the stronger, which may not be the taught one.
        """
        order = np.argsort(-candidates.log_odds)
        order = order[: max(np.count_nonzero(candidates.log_odds > _WORTH_RETRYING), 2)]
        best = best_distinct(candidates.fit, order, self.template, 0.15, len(order))
        shapes = compose(candidates.fit.shapes[best, None], _NESTS).reshape(-1, self.fitter.length)
        fits = [
            self.fitter.fit(pyramid, starts, schedule, lines=True)
            for starts, schedule in (
                (shapes, fitting.NESTED),
                (candidates.fit.shapes[best], fitting.RETRY),
            )
        ]
        return Candidates.join([candidates, self.weigh(pyramid, Fit.join(fits))])

    def outlines(self, fit: Fit) -> Floats:
        """(N, P, 2) the outline's points under each shape."""
        return transform(fit.shapes.astype(np.float64), self.view.outline.points, self._modes)

    def snapped(self, pyramid: Pyramid, fit: Fit) -> Floats:
        """The outlines of a `fitting.EXACT` fit, bent onto edges that no shape reaches."""
        moves = edge_moves(self.fitter, pyramid, fit) @ self._lines_to_points
        return self.outlines(fit) + moves.transpose(0, 2, 1)
