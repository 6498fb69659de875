"""The real pictures that the contour benchmarks use."""

import json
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
FURTHER = json.loads(Path(__file__).with_name("further_targets.json").read_text())
TARGETS = (*TAUGHT_FRAMES, *FURTHER)
_MONITOR = np.array([[350, 20], [640, -20], [640, 245], [345, 205]], np.float32)


class Labelled:
    """A folder of numbered pictures with one outline each.

    video: the folder's name. group: the sequence that is left out of a fit together with this one.
    taught: the number of the picture that the protocol teaches from.
    """

    def __init__(self, folder: str) -> None:
        self.name = self.video = self.group = Path(folder).name
        self.taught = TAUGHT_FRAMES.get(self.name, 1)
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
        number = number or self.taught
        return teach(self.image(number), self.outlines[number], name=self.name, **options)

    def ignores(self, outline: Floats, number: int) -> bool:
        """Whether an outline lies on the monitor in `hexagon`, which shows a copy of the target."""
        centre = tuple(map(float, outline.mean(axis=0)))
        on_monitor = self.video == "hexagon" and cv2.pointPolygonTest(_MONITOR, centre, False) > 0
        return on_monitor and iou(outline, self.outlines[number]) == 0


class Further(Labelled):
    """Another object in one of the desk videos. Its outlines are model-labelled.

    The file has the outline in the taught frame, and for other frames the corners of its box.
    """

    def __init__(self, name: str) -> None:
        entry = FURTHER[name]
        self.name, self.video, self.group = name, entry["video"], entry["group"]
        self.taught, self._folder = entry["taught"], DATA / "desk" / self.video
        outline = np.reshape(entry["outline"], (-1, 2))
        (left, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
        box = np.float32([[left, top], [right, top], [right, bottom], [left, bottom]])
        self.outlines = {self.taught: outline}
        for number, corners in entry["corners"].items():
            view = cv2.getPerspectiveTransform(box, np.float32(corners).reshape(4, 2))
            self.outlines[int(number)] = cv2.perspectiveTransform(outline[None], view)[0]

    def every(self, step: int, start: int = 0) -> list[int]:
        return [number for number in super().every(step, start) if number != self.taught]


@cache
def desk(name: str) -> Labelled:
    """One of the `TARGETS`."""
    return Further(name) if name in FURTHER else Labelled(f"desk/{name}")


def scene_without(name: str) -> Labelled:
    """A video in which this sequence's target never shows."""
    return desk("bowl" if desk(name).video == "hexagon" else "hexagon")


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
