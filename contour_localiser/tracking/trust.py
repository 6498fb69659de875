"""Whether a track is on the target, and not on something else that is easy to follow."""

import math

_RISE, _FALL = 0.2, 0.25
_PROVEN = 15.0  # Log odds above the floor, summed over frames.
_FLOOR = 2.0  # Of a proven track's log odds.
_DOUBT = 4.0  # Log odds by which a rival must be ahead to count against a track.


def logit(probability: float) -> float:
    """The log odds, kept finite."""
    kept = min(max(probability, 1e-9), 1 - 1e-9)
    return math.log(kept / (1 - kept))


class Trust:
    """A running mean of the log odds that the taught model gives a track.

    Views that the model has never seen score badly too, so once a track has proven itself, low
    scores only cost it its lead. It takes a rival that the model does recognise to undo the proof.
    """

    def __init__(self, recognition: float, searched: float) -> None:
        """Start from the model's log odds for the track, or the search's if those are higher."""
        self.latest, self.log_odds = recognition, max(recognition, searched)
        self._proof, self._recalled = max(self.log_odds - _FLOOR, 0), False

    @property
    def earned(self) -> bool:
        """Whether the taught model itself has proven the track."""
        return self._proof >= _PROVEN

    @property
    def proven(self) -> bool:
        return self.earned or self._recalled

    def observe(self, log_odds: float, frames: int, whole: bool) -> None:
        """Take the model's verdict on the last few frames. A part-hidden target loses less."""
        self.latest = log_odds
        self._proof = min(self._proof + frames * max(log_odds - _FLOOR, 0), 2 * _PROVEN)
        if log_odds > self.log_odds:
            self.log_odds += _RISE * (log_odds - self.log_odds)
        elif not self.proven:
            self.log_odds += _FALL * (max(log_odds, -3) - self.log_odds) * (1 if whole else 0.5)
        elif whole:
            self.log_odds += 0.01 * frames * (max(log_odds, _FLOOR) - self.log_odds)

    def contest(self, rival: float) -> None:
        """A search found the target elsewhere, with these log odds, and not here."""
        if self.latest < min(rival - _DOUBT, -2):
            self._proof, self._recalled = self._proof - _PROVEN / 3, False

    def confirm(self) -> None:
        """The track looks like an earlier, proven one."""
        self.log_odds, self._recalled = max(self.log_odds, _FLOOR), True

    def inherit(self, old: "Trust") -> None:
        """Keep what was earned by the track that this one corrects."""
        self.log_odds, self._proof = max(self.log_odds, old.log_odds), max(self._proof, old._proof)
        self._recalled |= old._recalled
