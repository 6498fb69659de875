"""Find, Accept, false alarms and time on the desk videos, beside LINE-2D.

python -m benchmarks.desk [--no-peer] [--further] [--effort E] [--hard] [--together]
"""

import argparse
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from benchmarks import peers
from benchmarks.conditions import CONDITIONS, erased
from benchmarks.desk_data import (
    FURTHER,
    TAUGHT_FRAMES,
    Labelled,
    backgrounds,
    desk,
    scene_without,
    tiled_backgrounds,
)
from benchmarks.tables import print_table
from contour_localiser import Finder, load
from contour_localiser.evaluation.metrics import HIT_IOU, iou, outline_error
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats, assemble, decompose


def hit_errors(video: Labelled, numbers: list[int], ranked: Iterable[Iterable[Floats]]) -> Floats:
    """Each frame's outline error if its first outline is a hit, and NaN if not."""
    errors = np.full(len(numbers), np.nan)
    for index, (number, outlines) in enumerate(zip(numbers, ranked, strict=True)):
        first = next((outline for outline in outlines if not video.ignores(outline, number)), None)
        if first is not None and iou(first, video.outlines[number]) >= HIT_IOU:
            errors[index] = outline_error(first, video.outlines[number])
    return errors


def hit_rate(video: Labelled, numbers: list[int], results: Iterable) -> float:
    outlines = ([found.outline for found in result] for result in results)
    return float(np.isfinite(hit_errors(video, numbers, outlines)).mean())


def warps(prior: Prior) -> Floats:
    """LINE-2D's templates. It finds more, sooner, if their scales gather near the taught one."""
    rng = np.random.default_rng(0)
    _, rotations, skews = decompose(prior.sample(6000, prior.picture_size, rng))
    scales = np.clip(np.exp(rng.normal(0, 0.3, len(skews))), *prior.settings.scales)
    return assemble(0, scales, rotations, skews)


def measure(name: str, peer: bool) -> tuple[dict[str, float], dict[str, float]]:
    """One sequence's accuracy, and its times."""
    video, other = desk(name), scene_without(name)
    numbers = video.every(10)
    frames = [video.image(number) for number in numbers]
    start = time.perf_counter()
    model = video.teach()
    teaching = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        start = time.perf_counter()
        model = load(Path(folder, "model"))
        loading = time.perf_counter() - start

    finder = Finder(model)
    found = list(map(Finder(model, min_probability=0).find, frames))
    accepted = list(map(finder.find, frames))
    threaded = list(map(Finder(model, threads=2).find, frames))
    errors = hit_errors(video, numbers, ([d.outline for d in result] for result in found))
    accuracy = {
        "Find %": np.isfinite(errors).mean(),
        "Error px": np.nanmedian(errors),
        "Accept %": hit_rate(video, numbers, accepted),
        "Alarms, tiles %": np.mean(
            [bool(finder.find(f)) for f in tiled_backgrounds(backgrounds())]
        ),
        "Alarms, video %": np.mean([bool(finder.find(other.image(n))) for n in other.every(10)]),
    }
    times = {
        "Frame ms": np.median([result.ms for result in accepted]),
        "99th percentile": np.quantile([result.ms for result in accepted[1:]], 0.99),
        "All detections": np.median([result.ms for result in found]),
        "Two threads": np.median([result.ms for result in threaded]),
        "Teach s": teaching,
        "Load ms": 1000 * loading,
    }
    if peer:
        taught = video.taught
        run = peers.line2d(video.image(taught), video.outlines[taught], warps(model.prior), frames)
        accuracy["LINE-2D Find %"] = np.isfinite(hit_errors(video, numbers, run.outlines)).mean()
        times |= {"LINE-2D ms": np.median(run.ms), "LINE-2D teach s": run.teaching}
    return accuracy, times


def hard_conditions(names: Iterable[str], effort: float) -> None:
    rows: dict[str, dict[str, float]] = {condition: {} for condition in CONDITIONS}
    clipped = {}
    for name in names:
        video, rng = desk(name), np.random.default_rng(0)
        finder, numbers = Finder(video.teach(), min_probability=0, effort=effort), video.every(10)
        frames = [(video.image(number), video.outlines[number]) for number in numbers]
        for condition, spoil in CONDITIONS.items():
            results = (finder.find(spoil(image, outline, rng)) for image, outline in frames)
            errors = hit_errors(video, numbers, ([d.outline for d in r] for r in results))
            rows[condition][f"{name} %"] = np.isfinite(errors).mean()
            if condition == "exposure x2":
                shares = np.array([erased(spoil(i, o, rng), o) for i, o in frames])
                clipped[name] = np.column_stack([shares, np.isfinite(errors)])
    print_table(
        "Find", {c: {"mean %": np.mean(list(row.values()))} | row for c, row in rows.items()}
    )
    shares, hits = np.vstack(list(clipped.values())).T
    bands = {"under a quarter": shares < 0.25, "a quarter or more": shares >= 0.25}
    print_table(
        "Outline that exposure x2 clips to white",
        {band: {"Frames %": on.mean(), "Find %": hits[on].mean()} for band, on in bands.items()},
    )


def together() -> None:
    """Find with each model alone, and with all eight in one finder."""
    models = {name: desk(name).teach() for name in TAUGHT_FRAMES}
    rows: dict[str, dict[str, float]] = {}
    for name, model in models.items():
        video, rows[name] = desk(name), {}
        numbers = video.every(10)
        for label, known in (("alone", model), ("together", models.values())):
            finder = Finder(known, min_probability=0, max_detections=255, particles=0)
            results = [finder.find(video.image(number)) for number in numbers]
            own = ([found for found in result if found.name == name] for result in results)
            rows[name][f"Find {label} %"] = hit_rate(video, numbers, own)
            timed = map(Finder(known).find, map(video.image, numbers[::3]))
            rows[name][f"ms {label}"] = np.median([result.ms for result in timed])
    print_table("Eight models", rows, mean=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave out LINE-2D")
    parser.add_argument("--hard", action="store_true", help="measure Find under hard conditions")
    parser.add_argument("--effort", type=float, default=1, help="that of the search, with --hard")
    parser.add_argument("--further", action="store_true", help="take the 30 further targets")
    parser.add_argument("--together", action="store_true", help="search for all eight at once")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    names = FURTHER if arguments.further else TAUGHT_FRAMES
    if arguments.hard:
        hard_conditions(names, arguments.effort)
    elif arguments.together:
        together()
    else:
        figures = {name: measure(name, not arguments.no_peer) for name in names}
        for part, title in enumerate(("Accuracy", "Time")):
            print_table(title, {name: pair[part] for name, pair in figures.items()}, mean=True)


if __name__ == "__main__":
    main()
