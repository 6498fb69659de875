"""Every track of some models: which search results start one, and which ids they keep."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from contour_localiser.contour.overlap import owners
from contour_localiser.finder.results import Detection, Particles
from contour_localiser.geometry.shapes import transform
from contour_localiser.images import Image
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings
from contour_localiser.settings.tracking import TrackSettings
from contour_localiser.tracking.free_matcher import FreeMatcher
from contour_localiser.tracking.track import LOCKED, LOST, OCCLUDED, Track
from contour_localiser.tracking.trust import logit

_PROBING = 15  # Frames for which a lost track still looks where it was, and urges searches.
_DOUBTED = 1.0  # Log odds.
_MOST_UNSURE = 3  # Detections of one search.
_RECALLED = 12.0  # The album's log ratio, less what the search's odds lack.
_FOREIGN = 8.0  # Log odds short of the least, past which particles are of some other model.
_UNMISTAKABLE = 4.0  # Log odds that a mere part of the target does not reach.
_BETTER = 2.0  # Log odds by which a search must beat the track that it overlaps.


class Sighting(NamedTuple):
    """One instance that a search found. Without a probability, it is taken to be likely enough."""

    target: int
    particles: Particles
    probability: float | None = None


class Tracks:
    """The tracks, live and lost. A lost one keeps its id for when its target returns."""

    def __init__(
        self, models: Sequence[Model], find: FindSettings, settings: TrackSettings
    ) -> None:
        self._models, self._find, self._settings = models, find, settings
        self._matchers: dict[tuple[int, int], FreeMatcher] = {}
        self._least = logit(find.min_probability)
        self._ids = itertools.count(1)
        self.all: list[Track] = []

    @property
    def live(self) -> list[Track]:
        return [track for track in self.all if track.state != LOST]

    @property
    def state(self) -> str:
        """The best state that any reported track is in."""
        states = {track.state for track in self._reported()}
        return next((state for state in (LOCKED, OCCLUDED) if state in states), LOST)

    @property
    def lost(self) -> bool:
        """Whether nothing is followed, or something has just gone."""
        return not self.live or any(0 < track.unseen <= _PROBING for track in self.all)

    @property
    def in_doubt(self) -> bool:
        return any(
            track.state == OCCLUDED or track.trust.log_odds < _DOUBTED for track in self.live
        )

    def clear(self) -> None:
        """Forget every track, and all that they saw."""
        self.all, self._matchers = [], {}

    def step(self, image: Image, steps: int) -> None:
        """Follow every track into the next frame."""
        for track in self.all:
            if track.unseen <= _PROBING:
                track.step(image, steps)
                if track.state != LOST and track.trust.log_odds < self._least - 1:
                    track.abandon()
        self._merge()

    def take(
        self, sightings: Sequence[Sighting], frames: Sequence[tuple[Image, int]], exact: bool = True
    ) -> None:
        """Use what a search found in the first of some (image, steps), the last being the present.

        exact: whether that is the very frame that was searched. If not, the model must agree.
        """
        rivals: dict[int, float] = {}
        unsure = 0
        for sighting in sightings:
            odds = self._least + 1 if sighting.probability is None else logit(sighting.probability)
            particles = sighting.particles
            matcher = self._matcher(sighting.target, int(particles.views[0]))
            if odds < self._least:
                unsure += 1
                if unsure <= _MOST_UNSURE:
                    self._try(matcher, particles, odds, frames[-1][0])
                continue
            fresh = self._start(matcher, particles, odds, frames[0][0])
            needed = self._least - _FOREIGN if exact else self._least
            if (
                sighting.probability is None
                and fresh.trust.latest < needed
                and not matcher.model.is_class
            ):
                continue
            for image, steps in frames[1:]:
                fresh.step(image, steps)
            if not fresh.unseen:
                self._admit(fresh)
                rivals.setdefault(sighting.target, fresh.trust.latest)
        for track in self.live:
            if track.state == LOCKED and track.matcher.target in rivals:
                track.trust.contest(rivals[track.matcher.target])
        self._merge()

    def _start(
        self, matcher: FreeMatcher, particles: Particles, odds: float, image: Image
    ) -> Track:
        fresh = Track(
            matcher, image, particles, odds, self._settings.track_particles, self._find.seed
        )
        # Looking like an earlier track is proof only while that one is missing.
        known = matcher.album and self._missing(matcher.target)
        if known and fresh.recall() + min(odds, 0) > _RECALLED:
            fresh.trust.confirm()
        return fresh

    def _try(self, matcher: FreeMatcher, particles: Particles, odds: float, image: Image) -> None:
        """Use a detection that is too weak to report, if it fits what earlier frames have shown."""
        for track in self.live:
            if track.matcher is matcher and track.state == OCCLUDED and track.mix(image, particles):
                return
        if matcher.album and self._missing(matcher.target):
            fresh = self._start(matcher, particles, odds, image)
            if fresh.trust.proven:
                self._admit(fresh)

    def _missing(self, target: int) -> bool:
        """Whether a proven track of this target has just failed, or none is left."""
        own = [t for t in self.all if t.matcher.target == target and t.trust.proven]
        failed = any(0 < track.unseen <= _PROBING for track in own)
        return failed or all(track.unseen for track in own)

    def detections(self) -> list[Detection]:
        """The live tracks, the most trusted first."""
        ranked = sorted(self._reported(), key=lambda track: -track.trust.log_odds)
        return [track.detection() for track in ranked]

    def _reported(self) -> list[Track]:
        return [track for track in self.live if track.log_odds >= self._least]

    def _admit(self, fresh: Track) -> None:
        """Let a new track correct the one that it overlaps, stand in for a lost one, or join."""
        seen = self.live
        owner = _owners([*seen, fresh])[-1]
        if owner < len(seen):
            old = seen[owner]
            better = fresh.trust.latest >= old.trust.latest + _BETTER
            part = fresh.trust.latest < _UNMISTAKABLE and old.is_visible_part(fresh.motion.size)
            if not better or part:
                return
        else:
            gone = [t for t in self.all if t.unseen and t.matcher.target == fresh.matcher.target]
            if not gone:
                if len(seen) < self._settings.max_tracks:
                    fresh.id = next(self._ids)
                    self.all.append(fresh)
                return
            old = min(gone, key=lambda t: np.hypot(*(t.motion.shape - fresh.motion.shape)[:2]))
        fresh.id, fresh.age = old.id, old.age
        if not old.unseen:
            fresh.trust.inherit(old.trust)
        self.all[self.all.index(old)] = fresh

    def _merge(self) -> None:
        """Of tracks that have run onto one instance, keep the older."""
        if len(self.all) > 1 and len(seen := self.live) > 1:
            for index, owner in enumerate(_owners(seen)):
                if owner != index:
                    self.all.remove(seen[index])

    def _matcher(self, target: int, view: int) -> FreeMatcher:
        if (target, view) not in self._matchers:
            self._matchers[target, view] = FreeMatcher(self._models[target], target, view)
        return self._matchers[target, view]


def _owners(tracks: Sequence[Track]) -> list[int]:
    """For each track, the first one that is on the same instance."""
    rings = np.ones((len(tracks), 3, 64), np.float32)
    rings[:, :2] = [transform(t.motion.shape, t.matcher.template.lines(64)[:2].T).T for t in tracks]
    return owners(rings, np.array([t.matcher.target for t in tracks])).tolist()
