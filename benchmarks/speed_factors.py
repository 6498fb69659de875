"""The time of a search as one thing at a time departs from the VGA case."""

from collections.abc import Mapping, Sequence

import contour_localiser as cl
from benchmarks import speed_cases as cases
from benchmarks.speed_cases import Row, rendered, searched, taught
from benchmarks.tables import print_table
from contour_localiser.scenes import Scene, clutter

SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160)
COUNTS = 1, 2, 5, 10, 20, 50
_STATED = {"min_scale": 0.4, "max_scale": 2.5}  # The default at VGA, which otherwise grows.


def frames() -> None:
    """The same model on frames from 320x240 to 4K, with the target at the same size in pixels."""
    rows = {"{}x{}".format(*size): _row(taught(**_STATED), rendered(size)) for size in SIZES}
    _print("Frame, with the target as taught and scales 0.4 to 2.5", rows, "640x480")


def enlarged() -> None:
    """The whole scene resized from 320x240 to 4K, so that the target grows with the frame."""
    scenes = rendered(count=10)
    rows = {
        "{}x{}".format(*size): _row(taught(), [cases.enlarged(scene, size) for scene in scenes])
        for size in SIZES
    }
    _print("Whole scene resized, with the default prior", rows, "640x480")


def models() -> None:
    """1 to 50 models of different outlines, of which one is in view."""
    known = [taught(), *(taught(cases.other_part(k), f"part{k}") for k in range(1, COUNTS[-1]))]
    scenes = rendered()
    _print("Models", {str(count): _row(known[:count], scenes) for count in COUNTS}, "1")


def instances() -> None:
    """1 to 50 instances. So that 50 fit, the frame is 1280x960 and each is 90 px wide."""
    rows = {
        str(count): _row(taught(**_STATED), rendered((1280, 960), count, 0.6)) for count in COUNTS
    }
    _print("Instances, 90 px wide in 1280x960", rows, "1")


def targets() -> None:
    """Small and large targets: the ends of the default prior, and a prior that reaches lower."""
    rows = {
        f"{150 * s:.0f} px": _row(taught(), rendered(scale=s)) for s in (0.42, 0.7, 1, 1.6, 2.3)
    }
    rows["38 px, with scales from 0.22"] = _row(taught(min_scale=0.22), rendered(scale=0.25))
    _print("Target's width", rows, "150 px")


def backgrounds() -> None:
    """Blank scenes, clutter and dense texture, with and without the target."""
    kinds = {"blank": cases.blank, "clutter": clutter, "dense texture": cases.texture}
    rows = {
        name + ending: _row(taught(), rendered(instances=count, background=kind))
        for name, kind in kinds.items()
        for count, ending in ((1, ""), (0, ", no target"))
    }
    _print("Background", rows, "clutter")


def budgets() -> None:
    """A time budget, on jobs that would take longer."""
    ten = [taught(), *(taught(cases.other_part(k), f"part{k}") for k in range(1, 10))]
    jobs = {
        "VGA": (taught(), rendered(), (3, 5)),
        "1080p": (taught(), rendered((1920, 1080), count=10), (8, 20)),
        "4K": (taught(), rendered((3840, 2160)), (20, 33)),
        "10 models": (ten, rendered(), (8, 15)),
        "50 instances": (taught(**_STATED), rendered((1280, 960), 50, 0.6), (10, 20)),
    }
    rows = {
        f"{name}, {ms} ms": searched(cl.Finder(known, budget=ms).find, scenes)
        for name, (known, scenes, limits) in jobs.items()
        for ms in limits
    }
    print_table("Budget", rows)


def _row(known: cl.Model | Sequence[cl.Model], scenes: Sequence[Scene]) -> Row:
    return searched(cl.Finder(known).find, scenes)


def _print(title: str, rows: Mapping[str, Row], usual: str) -> None:
    base = rows[usual]["median ms"]
    ratios = {name: {f"times {usual}": row["median ms"] / base} for name, row in rows.items()}
    print_table(title, {name: row | ratios[name] for name, row in rows.items()})
