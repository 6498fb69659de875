"""Track through a source, and learn from what was tracked."""

from collections.abc import Iterator
from typing import Any

from contour_localiser.api.locating import Models, load_models
from contour_localiser.files import PathLike
from contour_localiser.finder.results import Result
from contour_localiser.io.sources import Frame, open_source
from contour_localiser.tracking.tracker import Tracker


def track(
    source: PathLike, models: Models, *, topic: str | None = None, **changes: Any
) -> Iterator[tuple[Frame, Result]]:
    """Track through a folder, video or bag. `changes` are `TrackSettings` or `FindSettings` fields."""
    tracker = Tracker(load_models(models), **changes)
    return (
        (frame, tracker.update(frame.image, frame.stamp)) for frame in open_source(source, topic)
    )
