"""Turn frames' stamps into steps of the dynamics."""

import math
from collections import deque

from contour_localiser.errors import InputError

_USUAL_PERIOD = 1 / 30  # Seconds, for frames without stamps.


class Clock:
    """Counts in the camera's own period, so that a dropped frame makes a double step."""

    def __init__(self) -> None:
        self._stamp: float | None = None
        self._periods: deque[float] = deque(maxlen=9)

    def tick(self, stamp: float | None) -> tuple[float, int]:
        """The seconds and the frames since the last one. Both are 0 if time went back."""
        if stamp is not None and not math.isfinite(stamp):
            raise InputError(f"a frame's stamp must be a finite number of seconds, got {stamp}")
        last, self._stamp = self._stamp, stamp
        if stamp is None or last is None or stamp == last:
            return _USUAL_PERIOD, 1
        if stamp < last:
            return 0, 0
        self._periods.append(stamp - last)
        period = sorted(self._periods)[(len(self._periods) - 1) // 2]
        return stamp - last, max(round(min((stamp - last) / period, 1000)), 1)
