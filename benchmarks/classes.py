"""Trained classes, faces and motorbikes: invariance, mosaic, false alarms, ablation and time.

Run as `python -m benchmarks.classes`. The figures are printed and kept in benchmarks/out/.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from contour_localiser import Finder, Result, load, read_image, read_labels
from contour_localiser.evaluation.segmentation import Overlap, compare, summarise
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.keypoints import masks
from contour_localiser.keypoints.detector import MASK_CELL, keypoint_cover

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OUT = Path(__file__).resolve().parent / "out"
CLASSES = ("face", "motorbike")
SCALES = (0.6, 0.8, 1.0, 1.2, 1.4)
ROTATIONS = range(0, 360, 60)
CANVAS = (128, 128, 128)
CELL = (640, 480)

Example = tuple[Image, list[Floats]]
Table = dict[str, dict[str, float]]


@cache
def examples(name: str, part: str) -> list[Example]:
    """A class's "train" or "test" pictures, with their outlines."""
    labels = read_labels(DATA / "classes" / name / part / "annotations.json")
    return [(read_image(item.path), item.outlines) for item in labels]


def train(name: str) -> dict[str, float]:
    """Run the `train` command on a class and the backgrounds; return its time and memory."""
    OUT.mkdir(exist_ok=True)
    labels = DATA / "classes" / name / "train" / "annotations.json"
    command = [sys.executable, "-m", "contour_localiser", "train", str(labels)]
    command += ["--backgrounds", str(DATA / "backgrounds"), "-o", str(OUT / f"{name}.model")]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        raise SystemExit(f"training {name} failed")
    return {"training s": time.perf_counter() - start, "training GB": usage.ru_maxrss / 2**20}


def filled(image: Image, outlines: Sequence[Floats] | Floats) -> Image:
    """The mask of the outlines, at the image's size."""
    mask = np.zeros(image.shape[:2], np.uint8)
    for outline in outlines:
        polygons.fill(mask, outline)
    return mask


def turned(example: Example, scale: float, degrees: float) -> Example:
    """The example scaled and rotated, on a canvas that holds all of it."""
    image, outlines = example
    if scale < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        outlines, scale = [(outline + 0.5) * scale - 0.5 for outline in outlines], 1.0
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    right, bottom = image.shape[1] - 1, image.shape[0] - 1
    corners = np.array([[0, 0], [right, 0], [0, bottom], [right, bottom]]) @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    size = (np.rint(np.ptp(corners, axis=0)).astype(int) + 1).tolist()
    canvas = cv2.warpAffine(image, matrix, size, borderValue=CANVAS)
    return canvas, [outline @ matrix[:, :2].T + matrix[:, 2] for outline in outlines]


def mosaics(targets: Sequence[Example], others: Sequence[Example]) -> Iterator[Example]:
    """Each target in a random cell of a 2x2 grid, with pictures of the other class in the rest.

    A picture that is larger than a cell loses its right or bottom edge.
    """
    rng = np.random.default_rng(0)
    for target in targets:
        canvas = np.full((2 * CELL[1], 2 * CELL[0], 3), CANVAS, np.uint8)
        chosen = rng.integers(4)
        for cell in range(4):
            image, outlines = target if cell == chosen else others[rng.integers(len(others))]
            image = np.atleast_3d(image)[: CELL[1], : CELL[0]]
            height, width = image.shape[:2]
            x = cell % 2 * CELL[0] + rng.integers(CELL[0] - width + 1)
            y = cell // 2 * CELL[1] + rng.integers(CELL[1] - height + 1)
            canvas[y : y + height, x : x + width] = image
            if cell == chosen:
                truth = [outline + np.array([x, y]) for outline in outlines]
        yield canvas, truth


@cache
def finder(name: str) -> Finder:
    """The trained class, with default settings."""
    cv2.setNumThreads(1)
    return Finder(load(OUT / f"{name}.model"))


def other_class(name: str) -> list[Example]:
    """The test pictures that do not show this class."""
    return examples(CLASSES[1 - CLASSES.index(name)], "test")


def classifier_cover(name: str, result: Result) -> Floats:
    """The MRF's way to a mask, but from the keypoints that the classifier alone accepts."""
    evidence = result.evidence[0]
    zoom = finder(name).models[0].detector.keypoints.zoom_for(result.size[0] * result.size[1])
    on = evidence.keypoints[evidence.confidence > 0]
    return keypoint_cover(on, np.ones(len(on)), result.size, zoom, MASK_CELL)


def ablation(name: str, tests: Sequence[Example]) -> Iterator[tuple[str, Overlap]]:
    """The masks after each part. Each picture is shown once, at the next scale and rotation."""
    fitted = examples(name, "train")[::4]
    threshold, _ = masks.best_threshold(
        [classifier_cover(name, finder(name).find(image)) for image, _ in fitted],
        [masks.at_cells(filled(*example), MASK_CELL) for example in fitted],
    )
    template = finder(name).models[0].detector.keypoints.template
    for k, test in enumerate(tests):
        image, truth = turned(test, SCALES[k % 5], ROTATIONS[k % 6])
        result = finder(name).find(image)
        proposals, cover = result.evidence[0].proposals, classifier_cover(name, result)
        parts = {
            "classifier alone": masks.mask_above(cover, threshold, result.size, MASK_CELL),
            "with the MRF": result.mrf_mask(),
            "with votes": filled(
                image, template.outlines(proposals.shapes[proposals.log_odds >= 0])
            ),
            "with the contour": result.instances(),
        }
        yield from ((part, compare(mask, filled(image, truth))) for part, mask in parts.items())


def measure(name: str, row: str | float, every: int) -> Table:
    """One row of the table, or the ablation's four. A number is a scale of Invariance."""
    tests = examples(name, "test")[::every]
    if row == "ablation":
        overlaps = defaultdict(list)
        for part, overlap in ablation(name, tests):
            overlaps[part].append(overlap)
    else:
        if row == "mosaic":
            cases = islice(mosaics(examples(name, "test"), other_class(name)), 0, None, every)
        elif row == "upright":
            cases = tests
        else:
            cases = (turned(test, row, degrees) for test in tests for degrees in ROTATIONS)
        found = [compare(finder(name).find(i).instances(), filled(i, truth)) for i, truth in cases]
        overlaps = {row if isinstance(row, str) else f"scale {row}": found}
    return {
        label: {
            "TD %": scores.td,
            "FDA, percent": 100 * scores.fda,
            "recall": scores.recall,
            "precision": scores.precision,
            "IoU": scores.iou,
        }
        for label, scores in zip(overlaps, map(summarise, overlaps.values()), strict=True)
    }


def false_alarms(name: str) -> float:
    """The share of the other class's test pictures with any detection."""
    return float(np.mean([bool(finder(name).find(image)) for image, _ in other_class(name)]))


def speed(name: str) -> dict[str, float]:
    """The median times of a search and of OpenCV's SIFT, taken in turns on each test picture."""
    sift = cv2.SIFT.create()
    jobs: list[Callable] = [finder(name).find, lambda image: sift.detectAndCompute(image, None)]
    times = []
    for image, _ in examples(name, "test"):
        for job in jobs:
            start = time.perf_counter()
            job(image)
            times.append(1000 * (time.perf_counter() - start))
    ours, peer = np.median(np.reshape(times, (-1, 2)), axis=0)
    return {"find ms": ours, "SIFT ms": peer, "ratio": ours / peer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", nargs="+", choices=CLASSES, default=CLASSES)
    parser.add_argument("--every", type=int, default=1, help="use every n-th test picture")
    parser.add_argument("--processes", type=int, default=2, help="for the accuracy figures")
    parser.add_argument("--untimed", action="store_true", help="for a busy machine")
    parser.add_argument("--trained", action="store_true", help="use the last run's models")
    options = parser.parse_args()
    facts = {name: {} if options.trained else train(name) for name in options.classes}
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    rows = ("upright", *SCALES, "mosaic", "ablation")
    jobs = [(name, row, options.every) for name in options.classes for row in rows]
    tables: dict[str, Table] = defaultdict(dict)
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        for (name, *_), table in zip(jobs, pool.starmap(measure, jobs, 1), strict=True):
            tables[name].update(table)
        for name, share in zip(facts, pool.map(false_alarms, facts), strict=True):
            timed = {} if options.untimed else {**pool.apply(speed, [name]), **facts[name]}
            facts[name] = {"fires on the other class %": share, **timed}
    for title, table in {**tables, "class": facts}.items():
        print_table(title, table)
    figures = {"every": options.every, **tables, "class": facts}
    (OUT / "classes.json").write_text(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
