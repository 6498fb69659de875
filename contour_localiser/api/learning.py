"""Track through a source, and learn from what was tracked."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from contour_localiser.api.locating import Models, load_models
from contour_localiser.files import PathLike
from contour_localiser.finder.results import Result
from contour_localiser.geometry.camera import Camera
from contour_localiser.images import Image
from contour_localiser.io.calibration import FrameCameras
from contour_localiser.io.sources import Frame, open_source
from contour_localiser.model.model import Model
from contour_localiser.settings.pose import Constraint
from contour_localiser.settings.tracking import LearnSettings
from contour_localiser.tracking import learning
from contour_localiser.tracking.tracker import Tracker


def learn(
    source: PathLike | Iterable[Image],
    model: Model | PathLike,
    *,
    topic: str | None = None,
    **changes: Any,
) -> Model:
    """A better model, from a folder, a video, a bag or a series of images that show its target.

    `changes` are `LearnSettings` fields.
    """
    settings, [taught] = LearnSettings().changed(**changes), load_models([model])
    frames: Iterable[tuple[Image, float | None]]
    if isinstance(source, str | os.PathLike):
        frames = ((frame.image, frame.stamp) for frame in open_source(source, topic))
    else:
        frames = ((image, None) for image in source)
    return learning.learn(taught, frames, settings).model


def track(
    source: PathLike,
    models: Models,
    *,
    topic: str | None = None,
    camera: Camera | None = None,
    constraint: Constraint | None = None,
    **changes: Any,
) -> Iterator[tuple[Frame, Result]]:
    """Track through a folder, a video or a bag, as `locate` searches them.

    `changes` are `TrackSettings` or `FindSettings` fields.
    """
    tracker = Tracker(load_models(models), **changes)
    frames = open_source(source, topic)
    cameras = FrameCameras(frames, camera)
    return (
        (frame, tracker.update(frame.image, frame.stamp, cameras(frame), constraint))
        for frame in frames
    )
