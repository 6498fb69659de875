"""Search the frames of a source."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from contour_localiser.files import PathLike
from contour_localiser.finder.finder import Finder
from contour_localiser.finder.results import Result
from contour_localiser.geometry.camera import Camera
from contour_localiser.io.calibration import FrameCameras
from contour_localiser.io.sources import Frame, open_source
from contour_localiser.model.model import Model
from contour_localiser.model.storage import load
from contour_localiser.settings.pose import Constraint

Models: TypeAlias = Model | PathLike | Sequence[Model | PathLike]


def locate(
    source: PathLike,
    models: Models,
    *,
    topic: str | None = None,
    camera: Camera | None = None,
    constraint: Constraint | None = None,
    **changes: Any,
) -> Iterator[tuple[Frame, Result]]:
    """Search each frame of a picture, folder, video or bag. `changes` are `FindSettings` fields.

    Models with a size get metric poses from `camera`, or else from a bag's CameraInfo.
    """
    finder = Finder(load_models(models), **changes)
    frames = open_source(source, topic)
    cameras = FrameCameras(frames, camera)
    return ((frame, finder.find(frame.image, cameras(frame), constraint)) for frame in frames)


def load_models(models: Models) -> list[Model]:
    """One or several models or model files, as a list of models."""
    listed = [models] if isinstance(models, str | os.PathLike | Model) else models
    return [model if isinstance(model, Model) else load(model) for model in listed]
