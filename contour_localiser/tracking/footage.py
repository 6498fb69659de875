"""What tracking through a video gives to learn from: its confident frames, and no others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from contour_localiser.finder.results import Detection
from contour_localiser.geometry.dynamics import Dynamics, moves_between
from contour_localiser.geometry.shapes import RIGID, Floats, linear_part
from contour_localiser.geometry.spline import Outline
from contour_localiser.images import Image, as_image
from contour_localiser.tracking.track import LOCKED
from contour_localiser.tracking.tracker import Tracker

_CONFIDENT = 0.8
_MOST_STILLS, _MOST_BYTES = 96, 400 * 2**20
_JUMP = 1.5  # Sizes: a longer move was a restart.


class Still(NamedTuple):
    """A frame, and the target in it."""

    image: Image
    found: Detection


@dataclass
class Footage:
    """frames: how many the video has.
    numbers, ids, shapes: the place in the video, the track and the shape of each confident frame.
    stills: a bounded number of those frames, evenly spread.
    """

    frames: int = 0
    numbers: list[int] = field(default_factory=list)
    ids: list[int | None] = field(default_factory=list)
    shapes: list[Floats] = field(default_factory=list)
    stills: list[Still] = field(default_factory=list)

    @classmethod
    def tracked(cls, tracker: Tracker, frames: Iterable[tuple[Image, float | None]]) -> "Footage":
        """Track through (image, stamp) pairs."""
        footage, stride = cls(), 1
        for image, stamp in frames:
            image = as_image(image)
            result = tracker.update(image, stamp)
            footage.frames += 1
            if not result or result[0].state != LOCKED or result[0].probability < _CONFIDENT:
                continue
            if len(footage.shapes) % stride == 0:
                footage.stills.append(Still(image.copy(), result[0]))
                count = len(footage.stills)
                if count >= _MOST_STILLS or (count > 16 and count * image.nbytes > _MOST_BYTES):
                    footage.stills, stride = footage.stills[::2], 2 * stride
            footage.numbers.append(footage.frames)
            footage.ids.append(result[0].id)
            footage.shapes.append(result[0].shape[:RIGID])
        return footage

    def dynamics(self, outline: Outline) -> Dynamics:
        """Fitted to the runs of three confident frames of one track."""
        shapes, ids = np.array(self.shapes), np.array(self.ids)
        moves = moves_between(shapes[:-1], shapes[1:], outline.size(linear_part(shapes[:-1])))
        smooth = (np.diff(self.numbers) == 1) & (ids[:-1] == ids[1:])
        smooth &= (np.abs(moves) < [_JUMP, _JUMP, 0.1, 0.3, 0.05, 0.05]).all(axis=1)
        runs = smooth[:-1] & smooth[1:]
        return Dynamics.fitted(moves[:-1][runs], moves[1:][runs])
