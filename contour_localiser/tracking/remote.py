"""A tracker whose searches run elsewhere, and whose particles therefore come late."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from contour_localiser.geometry.camera import Camera
from contour_localiser.images import Image
from contour_localiser.tracking.tracker import Tracker
from contour_localiser.tracking.tracks import Sighting

_HELD_FRAMES, _HELD_BYTES = 30, 48 * 2**20
_WAITING = 4
_SLACK = 1.5  # How much later than the last one a search that nobody asked for may answer.


class _Held(NamedTuple):
    stamp: float
    image: Image
    steps: int


class _Offer(NamedTuple):
    stamp: float
    sightings: Sequence[Sighting]
    seconds: float


class RemoteTracker(Tracker):
    """After each `update`, `searched` says whether to ask for a search. `offer` takes the answer.

    A track starts in the frame that was searched, and is then run through the frames since.
    Those are held while an answer may be about them. They are not copied, so the caller must not
    write to them again.
    """

    def __init__(self, *arguments: Any, **changes: Any) -> None:
        super().__init__(*arguments, **changes)
        self._held: deque[_Held] = deque(maxlen=_HELD_FRAMES)
        self._offers: deque[_Offer] = deque(maxlen=_WAITING)
        self._offers_lock = threading.Lock()
        self._asking = False
        self._lateness = 0.0

    def offer(self, sightings: Sequence[Sighting], stamp: float, seconds: float = 0.0) -> None:
        """Take what a search that lasted `seconds` found in the frame of this stamp.

        Any thread may call this, and none waits for an `update`. The frame may be one that
        `update` has yet to see.
        """
        with self._offers_lock:
            self._offers.append(_Offer(stamp, sightings, seconds))

    def reset(self) -> None:
        with self._lock, self._offers_lock:
            super().reset()
            self._held.clear()
            self._offers.clear()

    def _use_search(
        self, image: Image, camera: Camera | None, stamp: float | None, steps: int
    ) -> None:
        held, now = self._held, stamp or 0.0
        held.append(_Held(now, image, steps))
        self._asking |= self.searched
        if offer := self._latest_offer(now):
            self._lateness = now - offer.stamp
            self._forget_before(offer.stamp)  # Searches answer in order.
            # A localiser that searches every frame sends far more than a locked tracker needs.
            if self._asking:
                self._take(offer)
        elif not self._asking:
            self._forget_before(now - _SLACK * self._lateness)
        while len(held) > 2 and len(held) * image.nbytes > _HELD_BYTES:
            held.popleft()

    def _latest_offer(self, now: float) -> _Offer | None:
        """Remove the offers whose frames have come, and give the last of them."""
        with self._offers_lock:
            ready = [offer for offer in self._offers if offer.stamp <= now]
            self._offers = deque((o for o in self._offers if o.stamp > now), _WAITING)
        return ready[-1] if ready else None

    def _forget_before(self, stamp: float) -> None:
        """Leave the frame nearest to the stamp first."""
        held = self._held
        while len(held) > 1 and held[1].stamp - stamp <= stamp - held[0].stamp:
            held.popleft()

    def _take(self, offer: _Offer) -> None:
        self._asking = False
        self.spend(offer.seconds)
        frames = [(frame.image, frame.steps) for frame in self._held]
        self._tracks.take(offer.sightings, frames, exact=self._held[0].stamp == offer.stamp)
