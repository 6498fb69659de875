"""Metric pose: rendered scenes with distortion, an approach with the tracker, and real markers.

python -m benchmarks.pose [scenes] [jitter] [approach] [markers] [--count SCENES]

`--min-probability 0` scores the first detection of every still scene, however unsure.
"""

import argparse
import time
from dataclasses import replace
from itertools import groupby

import numpy as np

from benchmarks import pose_markers
from benchmarks.desk_data import enlarged_background
from benchmarks.rendered import COLOURS
from benchmarks.tables import print_table
from contour_localiser import Finder, FindSettings, Model, scenes, teach
from contour_localiser.evaluation.pose_scenes import (
    CAMERA,
    WIDTH,
    chi_squared,
    errors,
    facing,
    photograph,
    posed,
    share_in_view,
    turn,
)
from contour_localiser.finder.metric import add_poses
from contour_localiser.geometry.pose import Pose, overall_covariance
from contour_localiser.settings.pose import Constraint
from contour_localiser.tracking.tracker import Tracker

PARTS = [scenes.Part.named(n, 150, c) for n, c in zip(scenes.PART_NAMES, COLOURS, strict=True)]
DISTANCE = (0.15, 1.5)  # m
RATE = 30  # Hz
_LEVELS = {50: 5.348, 90: 10.645, 95: 12.592}  # Chi squared, with six degrees of freedom.


def taught(part: scenes.Part, rng: np.random.Generator) -> Model:
    return teach(*facing(part, enlarged_background(rng), rng), width=WIDTH, distance=DISTANCE)


def finders(rng: np.random.Generator, settings: FindSettings) -> list[Finder]:
    return [Finder(taught(part, rng), settings) for part in PARTS]


def random_pose(pixels: int, tilts: tuple[int, int], rng: np.random.Generator) -> Pose:
    place = rng.uniform((120, 120), (520, 360))
    distance = CAMERA.focal * WIDTH / pixels
    return posed(place, distance, rng.uniform(*tilts), *rng.uniform(0, 360, 2))


def known_plane(truth: Pose, rng: np.random.Generator) -> Constraint:
    """The true plane, as wrong as the constraint's default tolerances say that it may be."""
    usual = Constraint()
    normal = turn(rng.normal(0, np.radians(usual.angle_tolerance), 3)) @ truth.rotation[:, 2]
    point = truth.position + normal * rng.normal(0, usual.offset_tolerance)
    return Constraint(on_plane=(*normal, *point))


def scored(poses: tuple[Pose, ...], truth: Pose) -> tuple[float, ...]:
    """The best pose's errors and chi squared, and the number of modes. A miss is infinitely off."""
    if not poses:
        return np.inf, np.inf, np.nan, np.nan
    whole = replace(poses[0], covariance=overall_covariance(poses))
    return *errors(poses[0], truth), chi_squared(whole, truth), len(poses)


def summary(scores: list[tuple[float, ...]], most_degrees: float) -> dict[str, float]:
    position, angle, chi, modes = np.array(scores).T
    found = np.isfinite(position)
    return {
        "Found %": found.mean(),
        "Within bounds %": np.mean((position <= 0.01) & (angle <= most_degrees)),
        "Position, median, % of range": 100 * np.median(position[found]),
        "Position, 95th": 100 * np.percentile(position[found], 95),
        "Angle, median, deg": np.median(angle[found]),
        "Angle, 95th": np.percentile(angle[found], 95),
        **{f"In its {k}% region %": np.mean(chi[found] <= bound) for k, bound in _LEVELS.items()},
        "Modes": np.nanmean(modes),
    }


def still_scenes(count: int, settings: FindSettings) -> None:
    rng = np.random.default_rng(0)
    searches, rows, times = finders(rng, settings), {}, []
    for pixels, tilts in ((150, (20, 60)), (150, (0, 20)), (60, (0, 20))):
        free, held = [], []
        for index in range(count):
            part, finder = PARTS[index % 3], searches[index % 3]
            truth = random_pose(pixels, tilts, rng)
            image, _ = photograph(part, truth, enlarged_background(rng), rng)
            result = finder.find(image, CAMERA)
            result = replace(result, detections=result.detections[:1])
            free.append(scored(result[0].poses if result else (), truth))
            constraint, start = known_plane(truth, rng), time.perf_counter()
            result = add_poses(result, image, finder.models, CAMERA, constraint)
            times.append(time.perf_counter() - start)
            held.append(scored(result[0].poses if result else (), truth))
        label, most = f"{pixels} px, tilt {tilts[0]} to {tilts[1]}", 2 if tilts[0] else 1
        rows[f"{label} (1%, {most} deg)"] = summary(free, most)
        if not tilts[0]:
            rows[f"{label}, on a plane (1%, 1 deg)"] = summary(held, 1)
    print_table("Pose (synthetic)", rows)
    print(f"\nOne detection's constrained pose takes {1000 * np.median(times):.2f} ms.")


def jitter(count: int, settings: FindSettings) -> None:
    """A still part near head-on, where only the noise changes from frame to frame."""
    rng = np.random.default_rng(1)
    searches, rows = finders(rng, settings), {}
    for pixels in (150, 60):
        spreads: dict[str, list] = {"": [], ", on a plane": []}
        for index in range(max(count // 16, 3)):
            part, finder = PARTS[index % 3], searches[index % 3]
            truth, background = random_pose(pixels, (0, 20), rng), enlarged_background(rng)
            plane, steps = known_plane(truth, rng), {label: [] for label in spreads}
            for _ in range(8):
                image, _ = photograph(part, truth, background, rng)
                if free := finder.find(image, CAMERA):
                    held = add_poses(free, image, finder.models, CAMERA, plane)
                    for label, result in zip(steps, (free, held), strict=True):
                        steps[label] += [truth.step_to(pose) for pose in result[0].poses[:1]]
            for label in (label for label in steps if len(steps[label]) > 1):
                variance = np.var(steps[label], axis=0, ddof=1).reshape(2, 3).sum(axis=1)
                spreads[label].append(np.sqrt(variance) * [100 / truth.distance, 180 / np.pi])
        for label, values in spreads.items():
            (position, angle), worst = np.median(values, axis=0), np.max(values, axis=0)[1]
            rows[f"{pixels} px{label}"] = {
                "Position, % of range": position,
                "Angle, deg": angle,
                "Angle in the worst scene": worst,
            }
    print_table("Jitter at tilts of 0 to 20, RMS (synthetic)", rows)


def approach(part: scenes.Part, rng: np.random.Generator) -> dict[str, float]:
    """Five seconds at a steady speed, swaying, and ending about half outside the frame."""
    tracker = Tracker(taught(part, rng))
    background, (axis, spin, phase) = enlarged_background(rng), rng.uniform(0, 360, 3)
    scores = []
    for frame, share in enumerate(np.linspace(0, 1, 5 * RATE)):
        sway = phase + 5 * share
        place = np.array([320 + 130 * np.cos(sway), 240 + 90 * np.sin(sway)])
        place += share**8 * ((560, 240) - place)
        distance = np.interp(share, (0, 1), DISTANCE[::-1])
        truth = posed(place, distance, 40 - 30 * share, axis, spin + 30 * share)
        image, outline = photograph(part, truth, background, rng)
        result = tracker.update(image, frame / RATE, camera=CAMERA)
        if share_in_view(outline) >= 0.5:
            scores.append(
                (*scored(result[0].poses if result else (), truth), share_in_view(outline))
            )
    position, angle, chi, _, in_view = np.array(scores).T
    right = position < 0.05
    gaps = [len(list(run)) for held, run in groupby(right) if not held]
    return {
        "With a pose %": right.mean(),
        "Longest gap, s": max(gaps, default=0) / RATE,
        "Position, 95th, % of range": 100 * np.percentile(position[right], 95),
        "Angle, 95th, deg": np.percentile(angle[right], 95),
        "In its 95% region %": np.mean(chi[right] <= _LEVELS[95]),
        "Least in view %": in_view.min(),
    }


def approaches(count: int) -> None:
    rng = np.random.default_rng(2)
    rows = {
        f"{name} {run + 1}": approach(part, rng)
        for run in range(max(count // 100, 1))
        for name, part in zip(scenes.PART_NAMES, PARTS, strict=True)
    }
    print_table("Approach from 1.5 m to 0.15 m (synthetic)", rows)


def main() -> None:
    jobs = {
        "scenes": still_scenes,
        "jitter": jitter,
        "approach": lambda count, _: approaches(count),
        "markers": lambda *_: pose_markers.main(),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(jobs))
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--min-probability", type=float, default=FindSettings().min_probability)
    arguments = parser.parse_args()
    for name in arguments.jobs or jobs:
        jobs[name](arguments.count, FindSettings(min_probability=arguments.min_probability))


if __name__ == "__main__":
    main()
