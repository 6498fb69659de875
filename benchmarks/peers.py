"""Run the peers, which need OpenCV's contrib modules, in an environment of their own."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.desk_data import OUT
from contour_localiser.geometry.shapes import Floats, linear_part
from contour_localiser.images import Image


@cache
def peer_python() -> Path:
    """The interpreter of the peers' environment, which is made on first use."""
    python = OUT / "peers" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    install = [python, "-m", "pip", "install", "-q", "opencv-contrib-python-headless<5"]
    subprocess.run(install, check=True, capture_output=True)
    return python


def run_peer(script: str, **arrays: object) -> dict[str, np.ndarray]:
    """Give arrays to a script of this folder in the peers' environment, and read its answer."""
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job.npz"), Path(folder, "result.npz")
        np.savez(job, **arrays)
        subprocess.run(
            [peer_python(), "-I", Path(__file__).with_name(script), job, result], check=True
        )
        with np.load(result) as answer:
            return dict(answer)


@dataclass
class PeerRun:
    """Each frame's outlines, best first, and time; and the seconds that teaching took."""

    outlines: list[list[Floats]]
    ms: Floats
    teaching: float


def line2d(
    picture: Image,
    outline: Floats,
    shapes: Floats,
    frames: list[Image],
    halvings: int = 1,
    most: int = 3,
    thresholds: tuple[int, ...] = (90, 80, 70),
) -> PeerRun:
    """LINE-2D with a template for each shape, at the first threshold that gives any match."""
    answer = run_peer(
        "line2d_peer.py",
        picture=picture,
        outline=outline,
        warps=linear_part(shapes),
        halvings=halvings,
        most=most,
        thresholds=thresholds,
        frames=np.array(frames),
    )
    outlines = [[found for found in row if not np.isnan(found).any()] for row in answer["outlines"]]
    return PeerRun(outlines, answer["ms"], float(answer["teaching"]))
