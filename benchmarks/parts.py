"""LINE-2D's home ground, synthetic: ten flat parts that only shift and turn, in 1280x1024 grey.

python -m benchmarks.parts [SCENES]
"""

import sys
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from benchmarks import peers
from benchmarks.conditions import grey
from benchmarks.desk_data import enlarged_background
from benchmarks.tables import print_table
from contour_localiser import Finder, scenes, teach
from contour_localiser.evaluation.metrics import HIT_IOU, iou, outline_distances
from contour_localiser.geometry.shapes import Floats, assemble

SIZE = 1280, 1024
COUNT = 10
PRIOR = {"space": "similarity", "min_scale": 1, "max_scale": 1}
PEERS = {"full size": 0, "halved": 1, "quartered": 2}
_CELLS = [(160 + 320 * x, 170 + 342 * y) for x in range(4) for y in range(3)]


def scene(part: scenes.Part, rng: np.random.Generator) -> scenes.Scene:
    """The parts on a dimmed background, as on a conveyor."""
    centres = rng.permutation(_CELLS)[:COUNT] + rng.uniform(-55, 55, (COUNT, 2))
    outlines = [part.seen(centre, turn=rng.uniform(0, 360)) for centre in centres]
    background = enlarged_background(rng, SIZE) // 2
    image = scenes.render(background, [(outline, part.colour) for outline in outlines], rng)
    return scenes.Scene(grey(image), outlines)


def scored(cases: Sequence[scenes.Scene], found: Iterable[Sequence[Floats]], ms: Floats) -> dict:
    squares, false = [], 0
    for case, outlines in zip(cases, found, strict=True):
        for outline in outlines:
            truth = min(case.outlines, key=lambda t: np.hypot(*t.mean(0) - outline.mean(0)))
            if iou(outline, truth) >= HIT_IOU:
                squares.append(np.mean(outline_distances(outline, truth) ** 2))
            else:
                false += 1
    return {
        "Found %": len(squares) / (COUNT * len(cases)),
        "False a frame": false / len(cases),
        "Outline px RMS": np.sqrt(np.mean(squares or np.nan)),
        "Frame ms": np.median(ms),
    }


def measure(name: str, count: int) -> dict[str, dict]:
    """Both methods on one part. LINE-2D has a template for each degree."""
    part, rng = scenes.Part.named(name, 150, (200, 200, 200)), np.random.default_rng(0)
    outline = part.seen((640, 512))
    picture = grey(scenes.render(np.full(SIZE[::-1], 60, np.uint8), [(outline, part.colour)], rng))
    cases = [scene(part, rng) for _ in range(count)]
    results = list(map(Finder(teach(picture, outline, **PRIOR)).find, (c.image for c in cases)))
    found = ([each.outline for each in result] for result in results)
    rows = {"contour_localiser": scored(cases, found, [result.ms for result in results])}
    # LINE-2D takes only three channels. The conversion is not in its time.
    picture, *frames = (np.dstack([image] * 3) for image in (picture, *(c.image for c in cases)))
    turns = assemble(0, 1, np.radians(np.arange(360)), 0)
    for label, halvings in PEERS.items():
        run = peers.line2d(picture, outline, turns, frames, halvings, COUNT, (80,))
        rows[f"LINE-2D, {label}"] = scored(cases, run.outlines, run.ms)
    return rows


def main(count: int = 20) -> None:
    cv2.setNumThreads(1)
    tables = [measure(name, count) for name in scenes.PART_NAMES]
    rows = {
        method: {column: np.mean([table[method][column] for table in tables]) for column in row}
        for method, row in tables[0].items()
    }
    print_table("Ten parts (synthetic)", rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
