"""When to search: at once in doubt, rarely while locked, and never past the CPU's share."""

from contour_localiser.settings.tracking import TrackSettings

_SAVED = 1.0  # Seconds whose share may be saved up for a burst of searches.
_LONGEST_WAIT = 5.0  # Seconds that the share may hold a search back.
_SLOWEST_IN_DOUBT = 8  # Frames between searches.


class Effort:
    """Counts frames since the last search, and keeps the account of CPU time."""

    def __init__(self, settings: TrackSettings) -> None:
        self._share, self._interval = settings.cpu_share, settings.search_interval
        self._credit = self._share * _SAVED
        self._waited, self._pause, self._idle = 0, 0, 0.0

    def spend(self, seconds: float) -> None:
        """Charge the time that tracking or a search took."""
        self._credit = max(self._credit - seconds, -self._share * _LONGEST_WAIT)

    def search_due(self, seconds: float, lost: bool, doubt: bool) -> bool:
        """Whether to search a frame that came `seconds` after the last.

        Searches thin out while a doubt lasts, as it does behind an occluder. Tracking is never
        held back, so should it take the whole share, a search still comes every few seconds.
        """
        self._credit = min(self._credit + self._share * seconds, self._share * _SAVED)
        self._waited += 1
        if not doubt:
            self._pause = 0
        due = lost or (doubt and self._waited > self._pause) or 0 < self._interval <= self._waited
        self._idle += seconds
        starved = self._idle > _LONGEST_WAIT
        if not due or (self._share < 1 and self._credit <= 0 and not starved):
            return False
        self._idle = 0.0
        self._waited, self._pause = 0, min(2 * self._pause + doubt, _SLOWEST_IN_DOUBT)
        return True
