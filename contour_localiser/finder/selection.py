"""Choose one detection in each frame, and stay with it."""

import math
from collections.abc import Sequence

import numpy as np

from contour_localiser.finder.results import Detection

# A chosen instance that is missed for less than both of these has not left the view.
PATIENCE_FRAMES = 5
PATIENCE_NS = 250_000_000


class Selector:
    """Follows the chosen instance from frame to frame by its track, or else by its place."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget the choice."""
        self._chosen: Detection | None = None
        self._others: list[Detection] = []
        self._seen = 0
        self._misses = 0

    def select(self, detections: Sequence[Detection], target: str, stamp: int) -> int | None:
        """The index of the selected detection among those of the model `target` (any, if empty).

        While the chosen instance is briefly missed there is none, rather than its neighbour.
        """
        allowed = [k for k, found in enumerate(detections) if target in ("", found.name)]
        chosen, waited = self._chosen, stamp - self._seen
        if chosen and (same := [k for k in allowed if _is_track(chosen, detections[k])]):
            allowed = same
        elif chosen is not None and target in ("", chosen.name):
            strangers = [k for k in allowed if not self._is_neighbour(chosen, detections[k])]
            gaps = {
                k: _gap(chosen, detections[k])
                for k in strangers
                if detections[k].name == chosen.name
            }
            if len(gaps) == 1:
                allowed = list(gaps)
            elif gaps:
                # Of two outlines on one object, the better ranked goes on.
                near = [k for k, gap in gaps.items() if gap < _radius(chosen) / 2]
                allowed = near or sorted(gaps, key=gaps.__getitem__)
            elif not strangers and self._misses < PATIENCE_FRAMES and waited < PATIENCE_NS:
                self._misses += 1
                return None
        if not allowed:
            self.reset()
            return None
        index = allowed[0]
        self._chosen, self._seen, self._misses = detections[index], stamp, 0
        self._others = [found for k, found in enumerate(detections) if k != index]
        return index

    def _is_neighbour(self, chosen: Detection, found: Detection) -> bool:
        """Whether `found` is one of the objects that were last seen beside the chosen one."""
        if found.id is not None:
            return any(_is_track(other, found) for other in self._others)
        gap = _gap(chosen, found)
        return any(
            other.name == found.name
            and _gap(other, found) < min(gap, _radius(other))
            and _gap(other, chosen) > _radius(chosen) / 2
            for other in self._others
        )


def _is_track(chosen: Detection, found: Detection) -> bool:
    return chosen.id is not None and (found.name, found.id) == (chosen.name, chosen.id)


def _gap(first: Detection, second: Detection) -> float:
    return math.dist(first.centre, second.centre)


def _radius(found: Detection) -> float:
    return float(np.ptp(found.outline, axis=0).max()) / 2
