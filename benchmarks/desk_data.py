"""The real pictures that the contour benchmarks use."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from contour_localiser.evaluation.metrics import iou
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.io.annotations import read_labels
from contour_localiser.io.pictures import read_image
from contour_localiser.model.model import Model
from contour_localiser.model.teaching import teach
from contour_localiser.scenes import VGA

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OUT = Path(__file__).resolve().parent / "out"
TAUGHT_FRAMES = {
    "book_stand": 885,
    "bowl": 395,
    "box": 5,
    "hexagon": 15,
    "mark_cup": 365,
    "mark_cup_contour": 1196,
    "mug": 75,
    "tool_box": 345,
}
_MONITOR = np.array([[350, 20], [640, -20], [640, 245], [345, 205]], np.float32)


class Labelled:
    """A folder of numbered pictures with one outline each."""

    def __init__(self, folder: str) -> None:
        self.name = Path(folder).name
        self._folder = DATA / folder
        labels = read_labels(self._folder / "annotations.json")
        self.outlines = {int(item.path.stem): item.outlines[0] for item in labels if item.outlines}

    def image(self, number: int) -> Image:
        return read_image(self._folder / f"{number:04d}.jpg")

    def every(self, step: int, start: int = 0) -> list[int]:
        """The labelled numbers that leave the remainder `start` when divided by `step`."""
        return [number for number in self.outlines if number % step == start % step]

    def teach(self, number: int | None = None, **options: object) -> Model:
        """A model from one picture: by default the one that the protocol names."""
        number = number or TAUGHT_FRAMES[self.name]
        return teach(self.image(number), self.outlines[number], name=self.name, **options)

    def ignores(self, outline: Floats, number: int) -> bool:
        """Whether an outline lies on the monitor in `hexagon`, which shows a copy of the target."""
        centre = tuple(map(float, outline.mean(axis=0)))
        on_monitor = self.name == "hexagon" and cv2.pointPolygonTest(_MONITOR, centre, False) > 0
        return on_monitor and iou(outline, self.outlines[number]) == 0


@cache
def desk(name: str) -> Labelled:
    return Labelled(f"desk/{name}")


def scene_without(name: str) -> Labelled:
    """A video in which this sequence's target never shows."""
    return desk("bowl" if name == "hexagon" else "hexagon")


@cache
def backgrounds() -> list[Image]:
    """The small grey pictures, in three channels."""
    return [cv2.imread(str(path)) for path in sorted((DATA / "backgrounds").glob("*.jpg"))]


def enlarged_background(rng: np.random.Generator, size: tuple[int, int] = VGA) -> Image:
    picture = backgrounds()[rng.integers(len(backgrounds()))]
    return cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)


def tiled_backgrounds(pictures: list[Image]) -> Iterator[Image]:
    """VGA frames filled, row by row, with the pictures at their own size, each used once."""
    waiting = pictures[::-1]
    while True:
        frame, top = np.zeros((VGA[1], VGA[0], 3), np.uint8), 0
        while top < VGA[1]:
            left, lowest = 0, VGA[1]
            while left < VGA[0]:
                if not waiting:
                    return
                tile = waiting.pop()[: VGA[1] - top, : VGA[0] - left]
                frame[top : top + len(tile), left : left + tile.shape[1]] = tile
                left, lowest = left + tile.shape[1], min(lowest, len(tile))
            top += lowest
        yield frame
