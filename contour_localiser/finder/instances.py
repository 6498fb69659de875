"""Turn judged candidates into detections, each with its posterior."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.contour import fitting, posterior
from contour_localiser.contour.fitting import Fit
from contour_localiser.contour.overlap import best_distinct, owners, rings_of
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.finder.matcher import Candidates, Matcher
from contour_localiser.finder.results import Detection, Particles
from contour_localiser.geometry.shapes import Floats, compose
from contour_localiser.settings import FindSettings

_PAPER_TOP = 10
_MODE_RANGE = 4.0  # A mode this far below an instance's best, in log odds, gets no particles.
_MODE_GAP = 0.08  # Modes are at least this far apart, in sizes.
_MOST_MODES = 4
_LEAST_PARTICLES = 16


@dataclass(frozen=True, eq=False)
class Instance:
    """The candidates that are one thing in the frame: rows of `candidates`, best first."""

    candidates: Candidates
    rows: NDArray[np.intp]

    @property
    def log_odds(self) -> float:
        return float(self.candidates.log_odds[self.rows[0]])


def gather(groups: list[Candidates], least_odds: float) -> list[Instance]:
    """The instances whose best candidate has at least these log odds, best first."""
    odds = np.concatenate([group.log_odds for group in groups])
    order = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds >= least_odds - _MODE_RANGE)]
    counts = [len(group.fit) for group in groups]
    source = np.repeat(np.arange(len(groups)), counts)[order]
    row = order - np.cumsum([0, *counts])[source]
    rings = np.concatenate([rings_of(group.fit) for group in groups])[order]
    owner = owners(rings, np.array([group.matcher.target for group in groups])[source])
    odds = odds[order]
    member = (source == source[owner]) & (odds >= odds[owner] - _MODE_RANGE)
    leaders = np.flatnonzero((owner == np.arange(len(order))) & (odds >= least_odds))
    return [Instance(groups[source[k]], row[member & (owner == k)]) for k in leaders]


def detect(pyramid: Pyramid, groups: list[Candidates], settings: FindSettings) -> list[Detection]:
    """The detections that the settings ask for, best first."""
    if not groups:
        return []
    with np.errstate(divide="ignore"):
        least = np.log(settings.min_probability) - np.log1p(-settings.min_probability)
    most = min(settings.max_detections, _PAPER_TOP if settings.search == "sampling" else 255)
    return describe(pyramid, gather(groups, least)[:most], settings)


def describe(
    pyramid: Pyramid, instances: list[Instance], settings: FindSettings
) -> list[Detection]:
    """Fit each instance exactly, and draw its share of the particles."""
    probabilities = 0.5 + 0.5 * np.tanh([instance.log_odds / 2 for instance in instances])
    counts = _shares(probabilities, settings.particles)
    detections = {}
    for candidates in {instance.candidates for instance in instances}:
        chosen = [k for k, instance in enumerate(instances) if instance.candidates is candidates]
        matcher = candidates.matcher
        modes = [_modes(instances[k], counts[k]) for k in chosen]
        rows = np.concatenate(modes)
        starts = np.cumsum([0, *map(len, modes)])
        shapes, shown = candidates.fit.shapes[rows], candidates.fit.lines[rows, fitting.SEEN]
        fit = matcher.fitter.fit(
            pyramid, shapes, fitting.EXACT, lines=True, systems=True, shown=shown
        )
        odds = candidates.log_odds[rows] - matcher.log_prior(shapes)
        clouds = _particles(matcher, pyramid, fit, odds, starts, counts[chosen], settings.seed)
        best = fit[starts[:-1]]
        for k, shape, outline, particles in zip(
            chosen, best.shapes.astype(float), matcher.snapped(pyramid, best), clouds, strict=True
        ):
            detections[k] = Detection(
                name=matcher.model.name,
                target=matcher.target,
                view=matcher.number,
                probability=float(probabilities[k]),
                log_discriminant=float(candidates.log_discriminants[instances[k].rows[0]]),
                shape=shape,
                outline=outline,
                closed=matcher.view.outline.closed,
                particles=particles,
            )
    return [detections[k] for k in range(len(instances))]


def _shares(probabilities: Floats, total: int) -> NDArray[np.intp]:
    """Each instance's particles: a few for all, and the rest by probability."""
    if not total or not len(probabilities):
        return np.zeros(len(probabilities), np.intp)
    least = max(min(_LEAST_PARTICLES, total // len(probabilities)), 1)
    rest = posterior.allot(probabilities + 1e-9, max(total - least * len(probabilities), 0))
    return least + np.bincount(rest, minlength=len(probabilities))


def _modes(instance: Instance, particles: int) -> NDArray[np.intp]:
    """The rows that are different explanations of the instance."""
    rows, candidates = instance.rows, instance.candidates
    if len(rows) == 1 or particles <= _LEAST_PARTICLES:
        return rows[:1]
    template = candidates.matcher.template
    return best_distinct(candidates.fit, rows, template, _MODE_GAP, _MOST_MODES)


def _particles(
    matcher: Matcher,
    pyramid: Pyramid,
    fit: Fit,
    log_masses: Floats,
    starts: NDArray[np.intp],
    counts: NDArray[np.intp],
    seed: int,
) -> list[Particles]:
    """The particles of each instance, whose modes are the rows from its start to the next.

    The proposal g is a mixture with a Gaussian at each mode and at each symmetric twin of it, in
    proportion to its discriminant. A particle's weight is D f / g.
    """
    turns = matcher.template.turns
    twins = matcher.turn_odds(pyramid, fit)[:, matcher.template.exact]
    log_masses = log_masses[:, None] + twins - twins.max(axis=1, keepdims=True)
    cells = np.concatenate(
        [
            start * len(turns) + posterior.allot(_exp(log_masses[start:end].ravel()), count)
            for start, end, count in zip(starts, starts[1:], counts, strict=False)
        ]
    )
    shapes, weights = posterior.draw(fit, cells // len(turns), seed)
    if len(turns) > 1:
        shapes = compose(shapes, turns[cells % len(turns)])
    weights *= np.exp(matcher.log_prior(shapes)) + 1e-30
    views = np.full(len(shapes), matcher.number)
    ends = np.cumsum(counts).tolist()
    parts = map(slice, [0, *ends], ends)
    return [Particles(shapes[p], weights[p] / weights[p].sum(), views[p]) for p in parts]


def _exp(logs: Floats) -> Floats:
    return np.exp(logs - logs.max())
