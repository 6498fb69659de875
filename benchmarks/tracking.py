"""Track, Recover, Learn, loss and time on the desk videos, beside CSRT.

python -m benchmarks.tracking [track] [recover] [learn] [leave] [topics] [--no-peer]
"""

import argparse
import multiprocessing
from collections.abc import Iterable

import cv2
import numpy as np

from benchmarks import peers
from benchmarks.desk import hit_errors, hit_rate
from benchmarks.desk_data import DATA, TAUGHT_FRAMES, Labelled, desk, scene_without
from benchmarks.tables import print_table
from contour_localiser import Finder, Tracker, learn
from contour_localiser.evaluation.metrics import HIT_IOU, iou
from contour_localiser.geometry.shapes import Floats

PIECE = 30  # Frames.
SPLICES = 20  # In each sequence.
Row = dict[str, float]


def numbers_of(video: Labelled) -> list[int]:
    """Every frame, also one without a label."""
    return list(range(1, max(video.outlines) + 1))


def errors_of(video: Labelled, results: dict[int, Iterable]) -> Floats:
    labelled = [number for number in results if number in video.outlines]
    return hit_errors(video, labelled, ([d.outline for d in results[n]] for n in labelled))


def track(name: str, peer: bool) -> Row:
    """Teach from the first frame, and track through all."""
    video = desk(name)
    tracker, results, locked = Tracker(video.teach(1)), {}, []
    for number in numbers_of(video):
        results[number] = tracker.update(video.image(number))
        if tracker.state == "locked" and not tracker.searched:
            locked.append(results[number].ms)
    errors = errors_of(video, results)
    row = {
        "Hits %": np.isfinite(errors).mean(),
        "Error px": np.nanmedian(errors),
        "Locked ms": np.median(locked),
        "Mean ms": np.mean([result.ms for result in results.values()]),
    }
    return row | csrt(video) if peer else row


def csrt(video: Labelled) -> Row:
    """CSRT gives boxes, so it is scored against the labels' boxes."""

    def box(outline: Floats) -> tuple[int, ...]:
        return tuple(cv2.boundingRect(outline.astype(np.float32)))

    def corners(x: int, y: int, width: int, height: int) -> Floats:
        return np.array([[0, 0], [width, 0], [width, height], [0, height]], float) + np.array(
            [x, y]
        )

    files = [str(DATA / "desk" / video.name / f"{n:04d}.jpg") for n in numbers_of(video)]
    answer = peers.run_peer("tracking_peer.py", files=files, box=box(video.outlines[1]))
    hits = [
        iou(corners(*answer["boxes"][number - 1]), corners(*box(outline))) >= HIT_IOU
        for number, outline in video.outlines.items()
    ]
    return {"CSRT hits %": np.mean(hits), "CSRT ms": np.median(answer["ms"])}


def recover(name: str) -> Row:
    """Track through shuffled pieces, and score each from its third frame on."""
    video = desk(name)
    numbers, tracker, results = numbers_of(video), Tracker(video.teach()), {}
    for start in np.random.default_rng(0).permutation(range(0, len(numbers), PIECE)):
        for index, number in enumerate(numbers[start : start + PIECE]):
            result = tracker.update(video.image(number))
            if index >= 2:
                results[number] = result
    errors = errors_of(video, results)
    return {"Hits %": np.isfinite(errors).mean(), "Error px": np.nanmedian(errors)}


def learnt(name: str) -> Row:
    """Teach from the first frame, learn on the first half, and find in the second."""
    video = desk(name)
    numbers = numbers_of(video)
    half = len(numbers) // 2
    taught = video.teach(1)
    model = learn(map(video.image, numbers[:half]), taught)
    later = [number for number in video.every(10) if number > half]
    frames = [video.image(number) for number in later]
    other = scene_without(name)
    row = {}
    for title, used in (("before", taught), ("after", model)):
        found = list(map(Finder(used, min_probability=0).find, frames))
        accepted = list(map(Finder(used).find, frames))
        alarms = map(Finder(used).find, map(other.image, other.every(10)))
        row[f"Find {title} %"] = hit_rate(video, later, found)
        row[f"Accept {title} %"] = hit_rate(video, later, accepted)
        row[f"Alarms {title} %"] = np.mean(list(map(bool, alarms)))
    return row | {"Views": len(model.views), "Keypoints": model.detector is not None}


def leave(name: str) -> Row:
    """Lock, then splice in a scene without the target: the third frame must have no detection."""
    video, other = desk(name), scene_without(name)
    tracker, rng, lost = Tracker(video.teach()), np.random.default_rng(0), []
    for start in np.linspace(1, max(video.outlines) - 10, SPLICES).astype(int):
        tracker.reset()
        for number in range(start, start + 10):
            tracker.update(video.image(number))
        if tracker.state != "lost":
            cut = rng.integers(1, max(other.outlines) - 2)
            lost.append(not [tracker.update(other.image(cut + k)) for k in range(3)][-1])
    return {"Lost in 3 frames %": np.mean(lost), "Splices": len(lost)}


UNTIMED = {"recover": recover, "learn": learnt, "leave": leave}


def main() -> None:
    parts = ["track", *UNTIMED, "topics"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)}")
    parser.add_argument("--no-peer", action="store_true", help="leave out CSRT")
    parser.add_argument("--jobs", type=int, default=2, help="processes for the untimed parts")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for part in arguments.parts or parts:
        if part == "track":
            rows = [track(name, not arguments.no_peer) for name in TAUGHT_FRAMES]
        elif part == "topics":
            from benchmarks.tracking_topics import returns

            rows = returns()
        elif part in UNTIMED:
            context = multiprocessing.get_context("spawn")
            with context.Pool(arguments.jobs, cv2.setNumThreads, [1]) as pool:
                rows = pool.map(UNTIMED[part], TAUGHT_FRAMES, 1)
        else:
            parser.error(f"there is no part {part!r}")
        print_table(part.capitalize(), dict(zip(TAUGHT_FRAMES, rows, strict=True)), mean=True)


if __name__ == "__main__":
    main()
