"""Turn judged candidates into detections, each with its posterior."""

import numpy as np

from contour_localiser.contour import fitting, posterior
from contour_localiser.contour.overlap import owners
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.finder.matcher import Candidates
from contour_localiser.finder.results import Detection, Particles
from contour_localiser.settings import FindSettings


def detect(pyramid: Pyramid, groups: list[Candidates], settings: FindSettings) -> list[Detection]:
    """Provisional."""
    if not groups:
        return []
    odds = np.concatenate([group.log_odds for group in groups])
    where = [(group, row) for group in groups for row in range(len(group.fit))]
    probability = 0.5 + 0.5 * np.tanh(odds / 2)
    order = np.argsort(-odds, kind="stable")
    order = order[probability[order] >= settings.min_probability]
    rings = np.concatenate([group.fit.lines[:, :2] for group in groups])[order]
    owner = owners(rings, np.array([where[k][0].matcher.target for k in order]))
    leaders = order[owner == np.arange(len(order))][: settings.max_detections]
    found = []
    for k in leaders:
        group, row = where[k]
        matcher = group.matcher
        fit = matcher.fitter.fit(pyramid, group.fit.shapes[[row]], fitting.EXACT, lines=True, systems=True)
        count = -(-settings.particles // len(leaders))
        shapes, logs = posterior.draw(fit, np.zeros(count, np.intp), settings.seed)
        weights = np.exp(logs - logs.max(initial=0))
        particles = Particles(shapes, weights / weights.sum(), np.full(count, matcher.number))
        found.append(Detection(matcher.model.name, matcher.target, matcher.number, float(probability[k]), float(group.log_discriminants[row]), fit.shapes[0].astype(float), matcher.outlines(fit)[0], matcher.view.outline.closed, particles))
    return found
