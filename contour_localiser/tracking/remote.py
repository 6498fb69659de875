"""A tracker whose searches run elsewhere, and whose particles therefore come late."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from contour_localiser.images import Image
from contour_localiser.tracking.tracker import Tracker
from contour_localiser.tracking.tracks import Sighting

_HELD_FRAMES, _HELD_BYTES = 30, 64 * 2**20
_WAITING = 4


class _Held(NamedTuple):
    stamp: float
    image: Image
    steps: int


class RemoteTracker(Tracker):
    """After each `update`, `searched` says whether to ask for a search. `offer` takes the answer.

    A track starts in the frame that was searched, and is then run through the frames since.
    Those are held, not copied, so the caller must not write to them again.
    """

    def __init__(self, *arguments: Any, **changes: Any) -> None:
        super().__init__(*arguments, **changes)
        self._held: deque[_Held] = deque(maxlen=_HELD_FRAMES)
        self._offers: deque[tuple[float, Sequence[Sighting], float]] = deque(maxlen=_WAITING)
        self._asking = False

    def offer(self, sightings: Sequence[Sighting], stamp: float, seconds: float = 0.0) -> None:
        """Take what a search that lasted `seconds` found in the frame of this stamp.

        Any thread may call this. The frame may be one that `update` has yet to see.
        """
        with self._lock:
            self._offers.append((stamp, sightings, seconds))

    def reset(self) -> None:
        with self._lock:
            super().reset()
            self._held.clear()
            self._offers.clear()

    def _use_search(self, image: Image, stamp: float | None, steps: int) -> None:
        held, now = self._held, stamp or 0.0
        held.append(_Held(now, image, steps))
        while len(held) > 2 and len(held) * image.nbytes > _HELD_BYTES:
            held.popleft()
        self._asking |= self.searched
        ready = [offer for offer in self._offers if offer[0] <= now]
        early = [offer for offer in self._offers if offer[0] > now]
        self._offers = deque(early, maxlen=_WAITING)
        # A localiser that searches every frame sends far more than a locked tracker needs.
        if not ready or not self._asking:
            return
        then, sightings, seconds = ready[-1]
        self._asking = False
        self._effort.spend(seconds)
        first = min(reversed(range(len(held))), key=lambda index: abs(held[index].stamp - then))
        frames = [(frame.image, frame.steps) for frame in held][first:]
        self._tracks.take(sightings, frames, exact=held[first].stamp == then)
