"""Judge and sharpen shapes of one view of one model, in frames of one size."""

from dataclasses import dataclass

import numpy as np

from contour_localiser.contour import discriminant, evidence, fitting
from contour_localiser.contour.fitting import Fit, Fitter
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.geometry.shapes import Floats, assemble, compose, transform
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings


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
        prior = model.prior
        centre = np.add(self.box[:2], self.box[2:]) / 2
        likeliest = assemble(centre, prior.scales(size)[0], prior.rotations[0], 0)
        self._peak = prior.log_density(likeliest, size)
        self._modes = self.template.modes_at(self.view.outline.parameters)

    def log_prior(self, shapes: Floats) -> Floats:
        """log f of each shape, against that of an untilted one."""
        return self.model.prior.log_density(shapes, self.size) - self._peak

    def turn_odds(self, pyramid: Pyramid, fit: Fit) -> Floats:
        """(N, S) the log odds of each shape under each symmetry, by appearance and prior."""
        appearance = self.view.appearance
        costs = appearance.turn_costs(appearance.sample(pyramid, fit.shapes, fit.sizes))
        return self.log_prior(compose(fit.shapes[:, None], self.template.symmetries)) - costs

    def orient(self, pyramid: Pyramid, fit: Fit) -> Floats:
        """Turn shapes by the symmetry that looks best. After an inexact one, both stay."""
        if len(self.template.symmetries) == 1:
            return fit.shapes
        best = self.turn_odds(pyramid, fit).argmax(axis=1)
        turned = compose(fit.shapes, self.template.symmetries[best])
        return np.vstack([turned, fit.shapes[~self.template.exact[best]]])

    def judge(self, pyramid: Pyramid, shapes: Floats, schedule: fitting.Schedule = fitting.CLOSE) -> Candidates:
        """Fit shapes closely, and weigh the evidence for each."""
        fit = self.fitter.fit(pyramid, shapes, schedule, lines=True)
        if self._discriminant == "marked":
            appearance = self.view.appearance
            colours = appearance.sample(pyramid, fit.shapes, fit.sizes)
            log_d = evidence.score(fit, colours, appearance)
        else:
            features = discriminant.detect_features(pyramid, fit.lines)
            if self._discriminant == "contour":
                ratios = discriminant.contour_log_ratios(features, self.view.interior_rates)
            else:
                ratios = discriminant.wireframe_log_ratios(features)
            log_d = (ratios.reshape(fit.lines[:, 0].shape) * fit.lines[:, fitting.SEEN]).sum(axis=1)
        return Candidates(self, fit, log_d, log_d + self.log_prior(fit.shapes))

    def outlines(self, fit: Fit) -> Floats:
        """(N, P, 2) the outline's points under each shape."""
        return transform(fit.shapes.astype(np.float64), self.view.outline.points, self._modes)
