"""Follow the targets of some models through a video, searching only when that is worth it."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from contour_localiser.finder.finder import Finder
from contour_localiser.finder.metric import add_poses
from contour_localiser.finder.metric_range import RangedFinder
from contour_localiser.finder.results import Result
from contour_localiser.geometry.camera import Camera
from contour_localiser.images import Image, as_image
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings
from contour_localiser.settings.pose import Constraint
from contour_localiser.settings.tracking import TrackSettings
from contour_localiser.tracking.clock import Clock
from contour_localiser.tracking.effort import Effort
from contour_localiser.tracking.tracks import Sighting, Tracks

_WORTH_MIXING = 0.005  # The least probability of a detection that a lost track tries.
_LEAST_PARTICLES = 64


class Tracker:
    """Gives each frame's detections an `id` and a `state`, and none while the target is lost.

    Keywords are fields of `TrackSettings` or of `FindSettings`: `Tracker(model, cpu_share=0.2)`.

    searched: whether the last frame was searched.
    """

    def __init__(
        self,
        models: Model | Iterable[Model],
        settings: TrackSettings | None = None,
        find: FindSettings | None = None,
        **changes: Any,
    ) -> None:
        own = {name: changes.pop(name) for name in TrackSettings.declared() if name in changes}
        self.settings = (settings or TrackSettings()).changed(**own)
        self.find_settings = find = (find or FindSettings()).changed(**changes)
        finder = Finder(
            models,
            find,
            min_probability=min(find.min_probability, _WORTH_MIXING),
            particles=max(find.particles, _LEAST_PARTICLES),
        )
        self.models, self._finder = finder.models, RangedFinder(finder)
        self.searched = False
        self._tracks = Tracks(self.models, find, self.settings)
        self._effort, self._clock = Effort(self.settings), Clock()
        self._size: tuple[int, int] | None = None
        self._last: Result | None = None
        self._lock = threading.RLock()

    @property
    def state(self) -> str:
        """Locked if any track is; else occluded if any is; else lost."""
        return self._tracks.state

    def reset(self) -> None:
        """Forget every track. Ids are not used again."""
        with self._lock:
            self._tracks.clear()
            self._last = None

    def update(
        self,
        image: Image,
        stamp: float | None = None,
        camera: Camera | None = None,
        constraint: Constraint | None = None,
    ) -> Result:
        """Take the next frame, with its time in seconds if known.

        A frame of another size, or an earlier stamp, starts afresh. `camera` and `constraint`
        give metric poses, as in `Finder.find`.
        """
        start = time.perf_counter()
        image = as_image(image)
        size = image.shape[1], image.shape[0]
        with self._lock:
            seconds, steps = self._clock.tick(stamp)
            if not steps or self._size not in (size, None):
                self.reset()
            self._size, tracks = size, self._tracks
            tracks.step(image, steps)
            self.searched = self._effort.search_due(seconds, tracks.lost, tracks.in_doubt)
            self._use_search(image, camera, stamp, steps)
            detections = tracks.detections()[: self.find_settings.max_detections]
            result = Result(tuple(detections), size, 1000 * (time.perf_counter() - start))
            self._last = result = add_poses(
                result, image, self.models, camera, constraint, self._last
            )
            self.spend(result.ms / 1000)
        return result

    def spend(self, seconds: float) -> None:
        """Count work that was done for this tracker, such as fitting poses, in its `cpu_share`."""
        with self._lock:
            self._effort.spend(seconds)

    def _use_search(
        self, image: Image, camera: Camera | None, stamp: float | None, steps: int
    ) -> None:
        if not self.searched:
            return
        sightings = [
            Sighting(found.target, found.particles, found.probability)
            for found in self._finder.find(image, camera)
        ]
        self._tracks.take(sightings, [(image, steps)])
