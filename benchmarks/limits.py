"""Run each job at its usual size and at ten times that, and report how its cost grows.

    python -m benchmarks.limits [JOB ...]

Each run is a whole command in a new process, so its cost includes starting Python. JOB is the start
of a row's name, such as "train".
"""

import argparse
import itertools
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import contour_localiser as cl
from benchmarks import speed_files as files
from benchmarks.speed_cases import enlarged, rendered, taught
from benchmarks.tables import print_table
from contour_localiser.cli.demo_nodes import loopback_environment
from contour_localiser.geometry import polygons
from contour_localiser.scenes import Scene, demo_video

# Writes a job's files into a folder at a multiple of its usual size, and gives its command.
Job = Callable[[Path, int], str]

_MEASURED = """
import re, resource, sys
from pathlib import Path
from contour_localiser.cli.main import main
status = main(sys.argv[1:])
peak = re.search(r"VmHWM:\\s*([0-9]+)", Path("/proc/self/status").read_text())[1]
print(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]), int(peak) / 1024)
sys.exit(status)
"""


@cache
def _clip() -> list[Scene]:
    scenes = list(demo_video(50))
    return scenes + scenes[::-1]


def _video(count: int) -> Iterator[Scene]:
    return itertools.islice(itertools.cycle(_clip()), count)


def _resized(scene: Scene, megapixels: float) -> Scene:
    step = round(math.sqrt(megapixels * 1e6 / 12))
    return enlarged(scene, (4 * step, 3 * step))


def _teach(folder: Path, scene: Scene) -> str:
    files.write_labelled(folder, [scene])
    return "teach 000000.jpg --outline labels.json -o new.model"


def teach_photo(folder: Path, times: int) -> str:
    return _teach(folder, _resized(_clip()[0], 5 * times))


def teach_outline(folder: Path, times: int) -> str:
    scene = _clip()[0]
    return _teach(
        folder, Scene(scene.image, [polygons.resample(scene.outlines[0], 10_000 * times)])
    )


def _train(folder: Path, examples: int, megapixels: float) -> str:
    scenes = rendered(spotted=True, count=examples)
    scenes += rendered(instances=0, count=examples // 2, seed=2)
    files.write_labelled(folder, (_resized(scene, megapixels) for scene in scenes))
    return "train labels.json -o new.model"


def train_examples(folder: Path, times: int) -> str:
    return _train(folder, 20 * times, 0.3)


def train_photos(folder: Path, times: int) -> str:
    return _train(folder, 20, 1.2 * times)


def locate_photo(folder: Path, times: int) -> str:
    cl.write_image(folder / "photo.jpg", _resized(_clip()[9], 5 * times).image)
    return "locate photo.jpg -m part.model --overlay found.jpg"


def over_frames(command: str, folder: Path, times: int) -> str:
    files.write_labelled(folder / "video", _video(100 * times))
    return f"{command} video -m part.model"


def read_source(kind: str, folder: Path, times: int) -> str:
    path = files.write_source(folder, kind, (scene.image for scene in _video(50 * times)))
    return f"track {path.name} -m part.model"


JOBS: dict[str, Job] = {
    "teach, a photo of 5 megapixels": teach_photo,
    "teach, an outline of 10,000 points": teach_outline,
    "train, 20 VGA examples": train_examples,
    "train, 20 photos of 1.2 megapixels": train_photos,
    "learn, 100 frames": partial(over_frames, "learn -o new.model"),
    "locate, a photo of 5 megapixels": locate_photo,
    "locate, 100 frames": partial(over_frames, "locate --jsonl a.jsonl --overlay a.mp4"),
    "track, 100 frames": partial(over_frames, "track --bag a.mcap"),
    "evaluate, 100 frames": partial(over_frames, "evaluate --truth video --report a.html"),
    **{f"source, 50 frames: {kind}": partial(read_source, kind) for kind in files.SOURCES},
}


def cost(job: Job, times: int) -> list[float]:
    """The command's CPU seconds, and its peak memory in MiB."""
    with TemporaryDirectory() as scratch:
        taught().save(Path(scratch, "part.model"))
        command = [sys.executable, "-c", _MEASURED, *job(Path(scratch), times).split()]
        environment = loopback_environment()
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return [float(word) for word in done.stdout.split()[-2:]]


def growth(job: Job) -> dict[str, float]:
    (seconds, memory), (more_seconds, more_memory) = cost(job, 1), cost(job, 10)
    return {
        **{"CPU s": seconds, "x10: CPU s": more_seconds, "CPU growth": more_seconds / seconds},
        **{"peak MiB": memory, "x10: peak MiB": more_memory, "memory growth": more_memory / memory},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="Default: all.")
    starts = tuple(parser.parse_args().jobs or [""])
    names = [name for name in JOBS if name.startswith(starts)]
    if not names:
        parser.error(f"the jobs are: {'; '.join(JOBS)}")
    print_table("Job at its usual size", {name: growth(JOBS[name]) for name in names})


if __name__ == "__main__":
    main()
