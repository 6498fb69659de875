"""The time of each verb and each source, in a running Python and as a whole command."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from statistics import median

import contour_localiser as cl
from benchmarks import speed_files as files
from benchmarks.speed_cases import Row, rendered, searched, taught
from benchmarks.tables import print_table
from contour_localiser.cli.demo_nodes import loopback_environment
from contour_localiser.scenes import Scene, demo_video

FRAMES = 60


def start() -> None:
    """`--help`, and `locate` on one VGA picture, each in a new process."""
    _material()
    commands = {
        "Python alone": lambda: subprocess.run([sys.executable, "-c", ""], check=True),
        "--help": lambda: _command("--help"),
        "locate, one picture": lambda: _command("locate video/000030.jpg -m part.model"),
    }
    rows = {name: {"median ms": 1000 * _seconds(job, 9)} for name, job in commands.items()}
    print_table("Cold start", rows)


def teach() -> None:
    """Teaching from an outline and from a box."""
    picture = _material() / "000000.jpg"
    [outline] = _video()[0].outlines
    box = [*(outline.min(axis=0) - 10).round(), *(outline.max(axis=0) - outline.min(axis=0) + 20)]
    rows = {
        "from an outline": _both(
            lambda: cl.teach(picture, "video/labels.json").save("taught.model"),
            f"teach {picture} --outline video/labels.json -o taught.model",
        ),
        "from a box": _both(
            lambda: cl.teach(picture, box=box).save("taught.model"),
            f"teach {picture} --box {','.join(map(str, box))} -o taught.model",
        ),
    }
    print_table("Teach", rows)


def classes() -> None:
    """Training on 12 VGA examples and 6 backgrounds, and locating by that class."""
    examples = rendered(spotted=True, count=12) + rendered(instances=0, count=6, seed=2)
    labels = files.write_labelled(Path("class"), examples)
    scenes = rendered(spotted=True, seed=3)
    files.write_labelled(Path("unseen"), scenes)
    train = _both(lambda: cl.train(labels).save("class.model"), f"train {labels} -o class.model", 1)
    locate = _both(
        lambda: _drain(cl.locate("unseen", "class.model")), "locate unseen -m class.model"
    )
    print_table("Class", {"train": train, f"locate {len(scenes)} JPEGs": locate})
    print_table("A frame", {"by class": searched(cl.Finder(cl.load("class.model")).find, scenes)})


def learn() -> None:
    """Learning from 60 frames, with its keypoint detector."""
    _material()
    row = _both(
        lambda: cl.learn("video", "part.model"), "learn video -m part.model -o new.model", 1
    )
    print_table("Learn", {f"{FRAMES} JPEGs": row})


def verbs() -> None:
    """Locating, tracking and evaluating 60 frames."""
    _material()
    rows = {
        "locate": _both(
            lambda: _drain(cl.locate("video", "part.model")), "locate video -m part.model"
        ),
        "track": _both(
            lambda: _drain(cl.track("video", "part.model")), "track video -m part.model"
        ),
        "evaluate, with labels and a report": _both(
            lambda: cl.evaluate("video", "part.model", "video/labels.json").report("report.html"),
            "evaluate video -m part.model --truth video/labels.json --report report.html",
        ),
    }
    print_table(f"{FRAMES} JPEGs", rows)
    model, there_and_back = cl.load("part.model"), _video() + _video()[::-1]
    searches = {"by outline": cl.Finder(model).find, "tracked": cl.Tracker(model).update}
    print_table(
        "A frame", {name: searched(call, there_and_back) for name, call in searches.items()}
    )


def sources() -> None:
    """Reading 60 frames from each kind of source, and locating in them."""
    _material()

    def row(kind: str) -> Row:
        path = files.write_source(Path(), kind, (scene.image for scene in _video()))
        read = _seconds(lambda: _drain(cl.open_source(path)), 3)
        locate = _both(
            lambda: _drain(cl.locate(path, "part.model")), f"locate {path} -m part.model", 1
        )
        return {"read, ms a frame": 1000 * read / FRAMES, **locate}

    print_table(f"Locate in {FRAMES} frames", {kind: row(kind) for kind in files.SOURCES})


def outputs() -> None:
    """What each file that `locate` can write adds to the command."""
    _material()
    flags = "", "--jsonl out.jsonl", "--masks masks", "--overlay out.mp4", "--bag out.mcap"
    rows = {
        flag or "none": {
            "command s": _seconds(lambda f=flag: _command(f"locate video -m part.model {f}"), 1)
        }
        for flag in flags
    }
    print_table(f"Output of {FRAMES} JPEGs", rows)


@cache
def _video() -> list[Scene]:
    return list(demo_video(FRAMES))


@cache
def _material() -> Path:
    """Write `part.model`, and the labelled folder `video`, into the current folder."""
    taught().save("part.model")
    return files.write_labelled(Path("video"), _video()).parent


def _drain(items: Iterable[object]) -> None:
    for _ in items:
        pass


def _command(line: str) -> None:
    command = [sys.executable, "-m", "contour_localiser", *line.split()]
    # An installed package has its bytecode, so a checkout must be free to keep it too.
    environment = loopback_environment() | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run(command, check=True, capture_output=True, env=environment)


def _seconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        begun = time.perf_counter()
        job()
        times.append(time.perf_counter() - begun)
    return median(times)


def _both(call: Callable[[], object], line: str, repeats: int = 3) -> Row:
    return {
        "Python s": _seconds(call, repeats),
        "command s": _seconds(lambda: _command(line), repeats),
    }
