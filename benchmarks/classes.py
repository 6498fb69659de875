"""The keypoint detector on the faces and motorbikes: invariance, mosaic, false alarms and time.

Run as `python -m benchmarks.classes`. The figures are printed and kept in benchmarks/out/.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from contour_localiser.evaluation.segmentation import compare, summarise
from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import similarities
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.io.annotations import read_labels
from contour_localiser.io.pictures import read_image
from contour_localiser.keypoints import masks
from contour_localiser.keypoints.detector import MASK_CELL, VoteDetector
from contour_localiser.keypoints.features import quick_keypoints
from contour_localiser.keypoints.scale_space import ScaleSpace, to_grey
from contour_localiser.keypoints.training import Training, train_detector
from contour_localiser.settings.keypoints import TrainSettings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OUT = Path(__file__).resolve().parent / "out"
CLASSES = ("face", "motorbike")
SCALES = (0.6, 0.8, 1.0, 1.2, 1.4)
ROTATIONS = range(0, 360, 60)
CANVAS = (128, 128, 128)
CELL = (640, 480)

Example = tuple[Image, list[Floats]]
Method = Callable[[Image], Image]  # From a frame to the mask of all that is found in it.


def examples(name: str, part: str) -> list[Example]:
    """A class's "train" or "test" pictures, with their outlines."""
    labels = read_labels(DATA / "classes" / name / part / "annotations.json")
    return [(read_image(item.path), item.outlines) for item in labels]


def train(name: str, settings: TrainSettings) -> Training:
    """Train on a class's training pictures and the backgrounds."""
    backgrounds = [(read_image(path), []) for path in sorted((DATA / "backgrounds").glob("*.jpg"))]
    images, outlines = zip(*examples(name, "train"), *backgrounds, strict=True)
    return train_detector(images, outlines, settings)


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


def scored(method: Method, cases: Iterator[Example] | Sequence[Example]) -> dict[str, float]:
    """The paper's measures of a method."""
    return asdict(summarise(compare(method(image), filled(image, truth)) for image, truth in cases))


def methods(detector: VoteDetector, training: Sequence[Example]) -> dict[str, Method]:
    """The detector cut short after each of its parts; the last is the whole."""

    def classifier_cover(image: Image) -> Floats:
        found, zoom = detector.detect(image), detector.zoom_for(image.shape[0] * image.shape[1])
        on = found.keypoints[found.confidence > 0]
        size = image.shape[1::-1]
        return masks.gaussian_sum(
            on.places, 30 * on.scales / zoom, np.ones(len(on)), size, MASK_CELL
        )

    threshold, _ = masks.best_threshold(
        [classifier_cover(image) for image, _ in training],
        [masks.at_cells(filled(*example), MASK_CELL) for example in training],
    )

    def classifier(image: Image) -> Image:
        return masks.mask_above(classifier_cover(image), threshold, image.shape[1::-1], MASK_CELL)

    def votes(image: Image) -> Image:
        grey, proposer = to_grey(image), detector.proposer
        space = ScaleSpace(grey, detector.zoom_for(grey.size))
        centres, poses = proposer.votes(proposer.label(quick_keypoints(space))).clusters(1)
        shapes = similarities(centres, poses, np.zeros((len(poses), len(detector.template.modes))))
        return filled(image, detector.template.outlines(shapes))

    def window(image: Image) -> Image:
        proposals = detector.detect(image).proposals
        return filled(image, detector.template.outlines(proposals.shapes[proposals.log_odds >= 0]))

    return {
        "classifier": classifier,
        "MRF": lambda image: detector.detect(image).mask,
        "votes": votes,
        "window": window,
    }


def median_ms(job: Callable[[Image], object], images: Sequence[Image]) -> float:
    """The median time of a job."""
    times = []
    for image in images:
        start = time.perf_counter()
        job(image)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def measure(name: str, every: int, timed: bool) -> Iterator[tuple[str, dict[str, float]]]:
    """Each row of a class's results."""
    start = time.perf_counter()
    training = train(name, TrainSettings())
    seconds, detector = time.perf_counter() - start, training.detector
    assert isinstance(detector, VoteDetector)
    yield "held out in training", asdict(training.report)
    tests = examples(name, "test")[::every]
    others = examples(CLASSES[1 - CLASSES.index(name)], "test")
    if timed:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        yield "training", {"seconds": seconds, "peak GB of this process": peak}
        images, sift = [image for image, _ in tests], cv2.SIFT.create()
        ours = median_ms(detector.detect, images)
        peer = median_ms(lambda image: sift.detectAndCompute(image, None), images)
        yield "time", {"detector ms": ours, "SIFT ms": peer, "ratio": ours / peer}
    parts = methods(detector, examples(name, "train")[::4])
    *_, whole = parts.values()
    yield "upright", scored(whole, tests)
    for scale in SCALES:
        cases = (turned(test, scale, degrees) for test in tests for degrees in ROTATIONS)
        yield f"scale {scale}", scored(whole, cases)
    yield "mosaic", scored(whole, mosaics(tests, others))
    alarms = [whole(image).any() for image, _ in others]
    yield "other class", {"any detection": float(np.mean(alarms))}
    for part, method in parts.items():
        # Each picture once, taking the scales and rotations in turn.
        cases = (turned(t, SCALES[k % 5], ROTATIONS[k % 6]) for k, t in enumerate(tests))
        yield f"up to the {part}", scored(method, cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", nargs="+", choices=CLASSES, default=CLASSES)
    parser.add_argument("--every", type=int, default=1, help="use every n-th test picture")
    parser.add_argument("--untimed", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    results: dict[str, dict[str, dict[str, float]]] = {}
    for name in options.classes:
        for row, figures in measure(name, options.every, not options.untimed):
            results.setdefault(name, {})[row] = figures
            text = "  ".join(f"{key} {value:.4g}" for key, value in figures.items())
            print(f"{name:10} {row:22} {text}", flush=True)
    OUT.mkdir(exist_ok=True)
    (OUT / "classes.json").write_text(json.dumps({"every": options.every, **results}, indent=2))


if __name__ == "__main__":
    main()
