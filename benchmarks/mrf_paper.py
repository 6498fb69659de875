"""The two experiments of the Delaunay MRF paper, repeated on the faces with the paper's preset.

Run as `python -m benchmarks.mrf_paper`. Tables and plots go to benchmarks/out/.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import cache, partial
from typing import TypeVar

import cv2
import numpy as np
from matplotlib.figure import Figure

from benchmarks.classes import DATA, OUT, ROTATIONS, SCALES, Example, examples, filled, turned
from contour_localiser import train
from contour_localiser.evaluation.segmentation import Scores, compare, summarise
from contour_localiser.keypoints.mrf import Field
from contour_localiser.keypoints.paper import PaperDetector
from contour_localiser.keypoints.paper_training import Check, fit_open_constants
from contour_localiser.keypoints.scale_space import to_grey
from contour_localiser.keypoints.training import set_aside
from contour_localiser.keypoints.views import View
from contour_localiser.settings.keypoints import LIKELIHOODS, TrainSettings

Key = TypeVar("Key")

DEGREES = range(1, 6)
ALPHAS = range(0, 101, 20)
# The paper's figure 4: percent TD at each scale.
PUBLISHED = {
    "log-sigmoid": (52.3, 75.0, 83.6, 88.6, 85.7),
    "bi-gaussian": (53.2, 75.3, 83.4, 87.3, 86.0),
}


def prepared(example: Example, detector: PaperDetector) -> Check:
    """The work on a picture that all variants share: SIFT, triangulation and classification."""
    return Check.of(View(to_grey(example[0]), example[1], np.zeros((0, 8)), 0), detector)


def scores(variants: Mapping[Key, PaperDetector], cases: Iterable[Example]) -> dict[Key, Scores]:
    """Each variant's measures. The variants have one classifier."""
    overlaps = defaultdict(list)
    for case in cases:
        check, truth = prepared(case, next(iter(variants.values()))), filled(*case)
        field = cache(partial(Field, check.graph))
        for key, detector in variants.items():
            labels = detector.label(check.graph, field(detector.degree), check.confidence)
            mask = detector.segment(check.keypoints[labels], check.view.size)
            overlaps[key].append(compare(mask, truth))
    return {key: summarise(each) for key, each in overlaps.items()}


def fitted_variants(detector: PaperDetector) -> dict[tuple[str, int, int], PaperDetector]:
    """A detector for each likelihood, n and alpha.

    As in the paper, one set of the other constants serves every n and alpha. Only the masks
    are fitted anew without the prior, which leaves far more scattered positives.
    """
    training = examples("face", "train")
    aside = np.flatnonzero(set_aside(len(training), TrainSettings().held_out))
    checks = [prepared(training[index], detector) for index in aside]
    variants = {}
    for likelihood in LIKELIHOODS:
        joint, _ = fit_open_constants(replace(detector, likelihood=likelihood), checks)
        alone, _ = fit_open_constants(replace(joint, alpha=0.0), checks)
        print(
            f"{likelihood}: h {joint.start:.2f}, {joint.sweeps} sweeps, "
            f"in place {joint.in_place}, mask height {joint.mask_height:.3f}, "
            f"scale unit {joint.scale_unit}"
        )
        for degree in DEGREES:
            for alpha in ALPHAS:
                base = joint if alpha else alone
                variants[likelihood, degree, alpha] = replace(base, degree=degree, alpha=alpha)
    return variants


def plot(
    prior: Mapping[tuple[str, int, int], Scores], by_scale: Mapping[str, list[Scores]]
) -> None:
    """The paper's figures 3 and 4."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    *detection, segmentation, invariance = figure.subplots(2, 2).ravel()
    for axes, likelihood in zip(detection, LIKELIHOODS, strict=True):
        for degree in DEGREES:
            line = [prior[likelihood, degree, alpha] for alpha in ALPHAS]
            fda, td = [100 * s.fda for s in line], [100 * s.td for s in line]
            axes.plot(fda, td, "o-", label=f"n = {degree}")
            if likelihood == "bi-gaussian":
                loss, recall = [1 - s.precision for s in line], [s.recall for s in line]
                segmentation.plot(loss, recall, "o-", label=f"n = {degree}")
        axes.annotate("α = 0", (fda[0], td[0]))
        axes.set(title=f"{likelihood}, α from 0 to 100", xlabel="FDA (%)", ylabel="TD (%)")
        [ours] = invariance.plot(SCALES, [100 * s.td for s in by_scale[likelihood]], "o-")
        ours.set_label(likelihood)
        invariance.plot(SCALES, PUBLISHED[likelihood], ":", c=ours.get_color(), label="published")
    detection[0].plot(0.03, 87.6, "k*", label="published, n = 3, α = 20")
    segmentation.set(title="bi-gaussian segmentation", xlabel="1 − precision", ylabel="recall")
    invariance.set(title="n = 3, α = 20, six rotations", xlabel="scale", ylabel="TD (%)")
    for axes in figure.axes:
        axes.legend()
    figure.savefig(OUT / "mrf_paper.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use every n-th test picture")
    parser.add_argument(
        "--all-rotations",
        action="store_true",
        help="show each picture at all six rotations, not one in turn (six times longer)",
    )
    options = parser.parse_args()
    cv2.setNumThreads(1)
    model = train(
        DATA / "classes/face/train/annotations.json", DATA / "backgrounds", preset="paper"
    )
    detector = model.detector.keypoints
    assert isinstance(detector, PaperDetector)
    variants, tests = fitted_variants(detector), examples("face", "test")[:: options.every]

    prior = scores(variants, tests)
    rows = {f"{name}, n {n}, alpha {alpha}": each for (name, n, alpha), each in prior.items()}
    chosen = {likelihood: variants[likelihood, 3, 20] for likelihood in LIKELIHOODS}
    by_scale = defaultdict(list)
    for scale in SCALES:
        cases = (
            turned(test, scale, degrees)
            for k, test in enumerate(tests)
            for degrees in (ROTATIONS if options.all_rotations else [ROTATIONS[k % 6]])
        )
        for likelihood, each in scores(chosen, cases).items():
            by_scale[likelihood].append(each)
            rows[f"{likelihood}, scale {scale}"] = each
    for name, each in rows.items():
        print(
            f"{name:30} TD {each.td:6.1%}  FDA {each.fda:6.2%}  "
            f"recall {each.recall:.2f}  precision {each.precision:.2f}"
        )
    print("published: bi-gaussian, n 3, alpha 20: TD 87.6%, FDA 0.03%")
    OUT.mkdir(exist_ok=True)
    table = {name: asdict(each) for name, each in rows.items()}
    (OUT / "mrf_paper.json").write_text(json.dumps({**vars(options), **table}, indent=2))
    plot(prior, by_scale)


if __name__ == "__main__":
    main()
