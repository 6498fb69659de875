"""What a node or a bag says about one frame, before it becomes messages."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from contour_localiser.finder.results import Detection, Result
from contour_localiser.images import Image
from contour_localiser.model.model import Model


@dataclass(frozen=True)
class FrameNames:
    """The names of the targets' frames.

    prefix: goes before each model's name, such as "localiser/".
    chosen: the selected detection's own frame. Empty means the prefix and "selected".
    """

    prefix: str = ""
    chosen: str = ""

    @property
    def selected(self) -> str:
        """The selected detection's frame."""
        return self.chosen or f"{self.prefix}selected"

    def of(self, detections: Sequence[Detection]) -> list[str]:
        """Each detection's frame: its model's name, and its track's id or its rank in the model."""
        ranks: Counter[str] = Counter()
        names = []
        for found in detections:
            stem = re.sub(r"\W+", "_", found.name)
            ranks[stem] += 1
            names.append(f"{self.prefix}{stem}_{found.id or ranks[stem]}")
        return names


@dataclass(frozen=True)
class Answer:
    """What is published about one frame.

    header: the frame's `std_msgs/Header`, which every output carries.
    selected: the index in `result` of the selected detection, if there is one.
    keypoints: whether the overlay shows the keypoints' triangulation and labels.
    pose_frame: the frame that the result's poses are in, if it is not the header's.
    models: by `target` number. Markers and 3-D boxes take their outlines from them.
    """

    header: Any
    image: Image
    result: Result
    selected: int | None
    keypoints: bool = False
    pose_frame: str = ""
    names: FrameNames = FrameNames()
    models: Sequence[Model] = ()

    @property
    def chosen(self) -> Detection | None:
        """The selected detection."""
        return None if self.selected is None else self.result[self.selected]
