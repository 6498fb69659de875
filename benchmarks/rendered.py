"""Figures that need exact truth, on synthetic scenes: precision, coverage, hidden instances.

python -m benchmarks.rendered [SCENES]
"""

import sys

import numpy as np

from benchmarks.conditions import cover_of, look_alike
from benchmarks.desk_data import enlarged_background
from benchmarks.tables import print_table
from contour_localiser import Finder, scenes, teach
from contour_localiser.evaluation.metrics import HIT_IOU, iou, outline_distances
from contour_localiser.finder.results import Particles
from contour_localiser.geometry.shapes import Floats, decompose

COLOURS = ((40, 120, 230), (190, 110, 50), (70, 160, 80))


def taught_finder(part: scenes.Part, rng: np.random.Generator) -> Finder:
    outline = part.seen((320, 240))
    return Finder(
        teach(scenes.render(enlarged_background(rng), [(outline, part.colour)], rng), outline)
    )


def true_shape(homography: Floats) -> Floats:
    """The shape vector of a homography from the part's plane."""
    matrix = homography / homography[2, 2]
    centre, lean = matrix[:2, 2], matrix[2, :2]
    return np.concatenate([centre, (matrix[:2, :2] - np.outer(centre, lean)).ravel(), lean])


def credible(particles: Particles, truth: Floats, level: float = 0.9) -> bool:
    """Whether the truth is inside the particles' ellipsoid that holds `level` of their weight."""
    mean = particles.weights @ particles.shapes
    spread = np.vstack([particles.shapes, truth]) - mean
    spread /= spread[:-1].std(axis=0)
    covariance = (spread[:-1].T * particles.weights) @ spread[:-1]
    distances = np.einsum("nk,kn->n", spread, np.linalg.solve(covariance, spread.T))
    return bool(particles.weights[distances[:-1] < distances[-1]].sum() < level)


def single(part: scenes.Part, finder: Finder, tilt: float, rng: np.random.Generator) -> tuple:
    """The mean square outline error, the angle's error and the coverage, or NaN for a miss."""
    centre = rng.uniform((120, 120), (520, 360))
    pose = centre, rng.uniform(0.8, 1.25), rng.uniform(-180, 180), tilt, rng.uniform(0, 180)
    outline = part.seen(*pose)
    result = finder.find(scenes.render(enlarged_background(rng), [(outline, part.colour)], rng))
    if not result or iou(result[0].outline, outline) < HIT_IOU:
        return np.nan, np.nan, np.nan
    turn = (np.degrees(decompose(result[0].shape)[1]) - pose[2] + 180) % 360 - 180
    inside = credible(result[0].particles, true_shape(scenes.homography(*pose)))
    return np.mean(outline_distances(result[0].outline, outline) ** 2), turn, inside


def crowd(part: scenes.Part, finder: Finder, rng: np.random.Generator) -> tuple[float, int]:
    """Five instances, each with up to 30% hidden: the share found, and the false detections."""
    cells = rng.permutation([(110 + 210 * x, 120 + 240 * y) for x in range(3) for y in range(2)])[
        :5
    ]
    outlines = [
        part.seen(
            cell + rng.uniform(-15, 15, 2),
            1,
            rng.uniform(0, 360),
            rng.uniform(0, 45),
            rng.uniform(0, 180),
        )
        for cell in cells
    ]
    layers = []
    for outline in outlines:
        layers += [
            (outline, part.colour),
            (cover_of(outline, rng.uniform(0, 0.3), rng, area=0.3), enlarged_background(rng)),
        ]
    result = finder.find(scenes.render(enlarged_background(rng), layers, rng))
    hits = np.array(
        [[iou(d.outline, truth) >= HIT_IOU for truth in outlines] for d in result]
    ).reshape(-1, 5)
    return hits.any(axis=0).mean(), int((~hits.any(axis=1)).sum())


def mistaken(part: scenes.Part, finder: Finder, more: bool, rng: np.random.Generator) -> list[bool]:
    """Whether a look-alike passes for the part; if both are taught; and the part for that."""
    other = scenes.Part(look_alike(part.outline, more, rng), part.colour)
    both = Finder([*finder.models, *taught_finder(other, rng).models])
    pose = rng.uniform(150, (490, 330)), 1, *rng.uniform(0, (360, 45, 180))
    frames = [
        scenes.render(enlarged_background(rng), [(shown.seen(*pose), part.colour)], rng)
        for shown in (part, other)
    ]
    trials = (finder, frames[1], 0), (both, frames[1], 0), (both, frames[0], 1)
    return [any(d.target == wrong for d in used.find(frame)) for used, frame, wrong in trials]


def main(count: int = 200) -> None:
    rng = np.random.default_rng(0)
    parts = [scenes.Part.named(n, 150, c) for n, c in zip(scenes.PART_NAMES, COLOURS, strict=True)]
    pairs = [(part, taught_finder(part, rng)) for part in parts]
    turns = [pairs[index % len(pairs)] for index in range(count)]
    rows = {}
    for label, most in (("No tilt", 0), ("Tilt to 60 degrees", 60)):
        squares, angles, inside = np.array(
            [single(*pair, rng.uniform(0, most), rng) for pair in turns]
        ).T
        rows[label] = {
            "Found %": np.isfinite(squares).mean(),
            "Outline px RMS": np.sqrt(np.nanmean(squares)),
            "Angle deg RMS": np.nan if most else np.sqrt(np.nanmean(angles**2)),
            "In the 90% region %": np.nanmean(inside),
        }
    print_table("One instance (synthetic)", rows)
    found, false = np.array([crowd(*pair, rng) for pair in turns]).mean(axis=0)
    print_table(
        "Five instances (synthetic)",
        {"Up to 30% hidden": {"Found %": found, "False a frame": false}},
    )
    headings = "Taken for the part %", "If both are taught %", "The part taken for it %"
    rows = {}
    for label, more in (("A piece less", False), ("A piece more", True)):
        shares = np.mean([mistaken(*pair, more, rng) for pair in turns], axis=0)
        rows[label] = dict(zip(headings, shares, strict=True))
    print_table("Look-alikes (synthetic)", rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
