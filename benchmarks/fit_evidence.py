"""Fit the marked discriminant's weights, and test them on each desk video left out in turn.

python -m benchmarks.fit_evidence [--write]
"""

import argparse
import json
from collections import ChainMap
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks import episodes
from benchmarks.desk_data import FURTHER, TARGETS, TAUGHT_FRAMES, desk
from benchmarks.evidence_network import MOST, Frames, fit_line, fit_network
from benchmarks.tables import print_table
from contour_localiser import FindSettings
from contour_localiser.contour import evidence
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.evaluation.metrics import calibration_error, iou
from contour_localiser.finder.matcher import Candidates
from contour_localiser.finder.search import Search
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import transform

SETS = ("find", "tiles", "video")
Collected = list[tuple[str, Frames]]
# For each target and each of its sets: the first detections' probabilities, and which are hits.
Outcomes = dict[str, dict[str, tuple]]


def collect(make: Callable[[], episodes.Episode]) -> tuple[str, Frames]:
    """Search an episode's frames, and label what the search judged."""
    episode, search, rows = make(), None, []
    for shot in episode.shots:
        size = shot.image.shape[1], shot.image.shape[0]
        if search is None or search.size != size:
            search = Search((episode.model,), size, FindSettings())
        for candidates in search.candidates(shot.image)[0]:
            row = _labelled(candidates, search.pyramid, shot)
            if np.isfinite(row.log_priors).any():
                rows.append(row)
    return episode.group, Frames.join(rows)


def _labelled(candidates: Candidates, pyramid: Pyramid, shot: episodes.Shot) -> Frames:
    matcher, fit = candidates.matcher, candidates.fit[np.argsort(-candidates.log_odds)[:MOST]]
    row = Frames(
        np.zeros((1, MOST, len(evidence.FEATURES)), np.float32),
        *np.full((3, 1, MOST), np.float32([-np.inf, 0, 1])[:, None, None]),
    )
    row.features[0, : len(fit)] = matcher.view.evidence.features(pyramid, fit)[0]
    row.log_priors[0, : len(fit)] = matcher.log_prior(fit.shapes)
    outlines = transform(fit.shapes.astype(float), matcher.view.outline.sample(48)[0])
    for truth in (polygons.resample(outline, 96) for outline in shot.outlines):
        near = (
            (fit.shapes[:, :2] > truth.min(axis=0)) & (fit.shapes[:, :2] < truth.max(axis=0))
        ).all(1)
        for index in np.flatnonzero(near):
            overlap = iou(outlines[index], truth, 64)
            row.overlaps[0, index] = max(overlap, row.overlaps[0, index])
            if overlap > 0.6:
                gaps = polygons.distances(outlines[index, ::2], truth)
                row.errors[0, index] = gaps.mean() / fit.sizes[index]
    for index in np.flatnonzero(row.overlaps[0, : len(fit)] == 0):
        if shot.ignores(outlines[index]):
            row.log_priors[0, index] = -np.inf
    return row


def fit_all(training: Collected, without: str = "") -> tuple[evidence.Network, tuple[float, float]]:
    """The network and its calibration, from all groups but one."""
    kept = [(group, frames) for group, frames in training if group != without]
    frames = Frames.join([frames for _, frames in kept])
    real = np.concatenate([np.full(len(f.overlaps), g in TAUGHT_FRAMES) for g, f in kept])
    network = fit_network(frames)
    # Probabilities are for frames of which one in three holds the target.
    weights, present = 0.2 + real, frames.overlaps.any(axis=1)
    weights[~present] *= 2 * weights[present].sum() / weights[~present].sum()
    return network, fit_line(*frames.first(frames.scores(network)), weights)


def left_out(training: Collected, tests: dict[str, Frames], group: str) -> Outcomes:
    """The outcomes of a group's targets, from a fit without them."""
    network, (slope, intercept) = fit_all(training, group)

    def firsts(frames: Frames) -> tuple:
        scores, hits = frames.first(frames.scores(network))
        return expit(slope * scores + intercept), hits

    names = [name for name in TARGETS if desk(name).group == group]
    return {name: {kind: firsts(tests[f"{name} {kind}"]) for kind in SETS} for name in names}


def report(title: str, outcomes: Outcomes) -> None:
    rows = {
        name: {
            "Find %": sets["find"][1].mean(),
            "Accept %": (sets["find"][1] & (sets["find"][0] >= 0.5)).mean(),
            "Alarms, tiles %": (sets["tiles"][0] >= 0.5).mean(),
            "Alarms, video %": (sets["video"][0] >= 0.5).mean(),
        }
        for name, sets in outcomes.items()
    }
    print_table(title, rows, mean=True)
    for label, kinds in (("all frames", SETS), ("frames with the target", SETS[:1])):
        pooled = np.hstack([sets[kind] for sets in outcomes.values() for kind in kinds])
        print(f"Expected calibration error, {label}: {calibration_error(*pooled):.3f}")


def write(network: evidence.Network, calibration: tuple[float, float]) -> None:
    """Store the weights with the odds against any one candidate moved out of log D."""
    network.biases[0] += evidence.PRIOR_AGAINST / network.outputs[0]
    slope, intercept = calibration
    calibration = slope, intercept - slope * evidence.PRIOR_AGAINST
    layers = {
        name: np.round(array.astype(float), 5).tolist() for name, array in vars(network).items()
    }
    evidence.WEIGHTS.write_text(json.dumps({"calibration": calibration, "network": layers}) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    arguments = parser.parse_args()
    protocol = [partial(episodes.protocol_episode, name, kind) for name in TARGETS for kind in SETS]
    with ProcessPoolExecutor() as pool:
        training, tests = (
            list(pool.map(collect, episodes.plan())),
            dict(pool.map(collect, protocol)),
        )
        outcomes = ChainMap(*pool.map(partial(left_out, training, tests), TAUGHT_FRAMES))
    for title, names in (("Left out", TAUGHT_FRAMES), ("Further targets, left out", FURTHER)):
        report(title, {name: outcomes[name] for name in names})
    if arguments.write:
        write(*fit_all(training))


if __name__ == "__main__":
    main()
