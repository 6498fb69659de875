"""The demo's video: a part among clutter, which a passing card hides in part and then wholly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.scenes import demo_video, paint

FRAMES = 120
_CARD = np.array([[0, -150], [330, -140], [320, 150], [10, 140]])
_CARD_COLOUR = (150, 110, 90)
# The card's left side against the part's centre, in pixels, at some frames.
_PASSAGE = {25: 700, 33: 90, 38: 10, 55: 0, 62: -140, 75: -180, 79: -460, 87: -1000}


class DemoFrame(NamedTuple):
    """truth: the part's outline; none while it is hidden, and None while it nearly is."""

    image: Image
    truth: list[Floats] | None


def demo_frames() -> Iterator[DemoFrame]:
    for index, scene in enumerate(demo_video(FRAMES)):
        [outline] = scene.outlines
        shift = np.interp(index, list(_PASSAGE), list(_PASSAGE.values()))
        card = _CARD + outline.mean(axis=0) + (shift, 0)
        canvas = scene.image.astype(np.float32)
        paint(canvas, card, _CARD_COLOUR)
        left, right = card[:, 0].min(), card[:, 0].max()
        shown = np.mean((outline[:, 0] < left) | (outline[:, 0] > right))
        truth = [outline] if shown >= 0.35 else None if shown else []
        yield DemoFrame(np.rint(canvas).astype(np.uint8), truth)
