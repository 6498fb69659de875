"""Condensation for one instance: resample, predict, refine, measure."""

import math

import numpy as np

from contour_localiser.contour import fitting, posterior
from contour_localiser.contour.fitting import Schedule, Step
from contour_localiser.contour.template import LINES
from contour_localiser.finder.results import Detection, Particles
from contour_localiser.geometry.dynamics import Dynamics
from contour_localiser.geometry.shapes import Floats, compose
from contour_localiser.images import Image
from contour_localiser.tracking.bends import Bends
from contour_localiser.tracking.choosing import NEAR, choose
from contour_localiser.tracking.free_matcher import FreeMatcher
from contour_localiser.tracking.memory import Memory
from contour_localiser.tracking.motion import Motion
from contour_localiser.tracking.trust import Trust
from contour_localiser.tracking.window import FINEST_SIZE, Window

LOCKED, OCCLUDED, LOST = "locked", "occluded", "lost"

_LOOK = Schedule(64, fitting.LOOK)
_POLISH = {
    free: Schedule(LINES, *[Step(FINEST_SIZE, 2, count, True) for count in (free, 0)])
    for free in (2, fitting.MAX_PARAMETERS)
}
_SEEN, _REGAINED = 1.0, 12.0  # The log ratios that keep a track, and that bring it back.
_JUMP = 3.0  # How much better a search's particles must be than the track's own.
_HOLDING, _SHRUNK = 5.0, 0.93  # An occluded track with this log ratio refuses smaller finds.
_WHOLE = 0.7  # The visible share from which a track is locked.
_RECOGNISED = 1.0  # Log odds.
_RECOGNISING = 3  # Frames between the times that the taught model judges a proven track.
_NEVER = 1_000_000
_NOTING = 6  # Frames between looks offered to the album.
_COASTING = 3  # Frames for which an unseen track goes on by its dynamics.


class Track:
    """One instance's particles, motion and memory.

    log_ratio: the frame's evidence that the target is where the track is.
    share: how much of the outline was visible when it was last seen.
    unseen: for how many frames the evidence has failed.
    """

    _shapes: Floats
    _weights: Floats
    outline: Floats

    def __init__(
        self,
        matcher: FreeMatcher,
        image: Image,
        particles: Particles,
        log_odds: float,
        count: int,
        seed: int,
    ) -> None:
        self.matcher, self._count, self._seed = matcher, count, seed
        self.id, self.age, self.unseen = 0, 0, 0
        self._window, self._bends = Window(), Bends(matcher)
        self._ring = matcher.template.lines(32)[:2]
        self._views = np.full(count, matcher.number)
        shapes = self._drawn_from(particles)
        shapes = self._look(image, shapes, self._size_of(shapes[0]))
        pyramid = self._window.in_context()
        judged = matcher.with_retries(pyramid, matcher.judge(pyramid, shapes, fitting.NESTED))
        best = judged.fit.shapes[[int(judged.log_discriminants.argmax())]]
        fit = matcher.fitter.fit(pyramid, best, NEAR, lines=True)
        colours = self._window.colours(matcher.view, fit)
        self.memory = Memory(colours[0], fit)
        dynamics = matcher.model.dynamics or Dynamics()
        self.motion = Motion(dynamics, fit.shapes[0], float(fit.sizes[0]), seed)
        self.log_ratio, self.share = _REGAINED, float(self.memory.weigh(colours, fit).shares[0])
        self.trust = Trust(self._recognise(fit.shapes), log_odds)
        self._settle(fit.shapes, None)

    @property
    def state(self) -> str:
        return LOST if self.unseen else OCCLUDED if self.share < _WHOLE else LOCKED

    def step(self, image: Image, steps: int = 1) -> None:
        """Follow the instance into a frame that comes `steps` frames after the last."""
        motion = self.motion
        shapes = motion.predict(self._shapes, self._weights, self._count, steps, self.unseen)
        if not self._measure(image, shapes, motion.size, jump=False):
            self.unseen += 1
            if self.unseen <= _COASTING:
                shapes[0, 2:] = motion.shape[2:]
                motion.coast(shapes[0])
                self._shapes, self._weights = shapes[:1], np.ones(1)
        self.age += 1

    def mix(self, image: Image, particles: Particles) -> bool:
        """Try a search's particles in the present frame. Returns whether the track took them."""
        shapes = self._drawn_from(particles)
        return self._measure(image, shapes, self._size_of(shapes[0]), jump=True)

    def is_visible_part(self, size: float) -> bool:
        """Whether a find of this size may be just what an occluder leaves of the target."""
        holding = self.state == OCCLUDED and self.trust.proven and self.log_ratio >= _HOLDING
        return holding and size < _SHRUNK * self.motion.size

    def recall(self) -> float:
        """The log ratio that this is something tracked before, under any of its symmetries."""
        shapes = compose(self.motion.shape - self._window.origin, self.matcher.template.symmetries)
        fit = self.matcher.fitter.fit(self._window.pyramid, shapes, NEAR, lines=True)
        return self.matcher.album.recall(self._window.colours(self.matcher.view, fit), fit)

    def abandon(self) -> None:
        """Become lost for good: only the id lives on."""
        self.unseen = _NEVER

    def detection(self) -> Detection:
        matcher = self.matcher
        return Detection(
            name=matcher.model.name,
            target=matcher.target,
            view=matcher.number,
            probability=0.5 + 0.5 * math.tanh(self.log_odds / 2),
            log_discriminant=self._log_discriminant,
            shape=self.motion.shape.astype(float),
            outline=self.outline,
            closed=matcher.view.outline.closed,
            particles=Particles(
                self._shapes.astype(float), self._weights, self._views[: len(self._weights)]
            ),
            id=self.id,
            state=self.state,
        )

    @property
    def log_odds(self) -> float:
        return min(self.trust.log_odds, self.log_ratio)

    def _measure(self, image: Image, shapes: Floats, size: float, jump: bool) -> bool:
        """Refine and weigh the particles, and go to the best if the evidence allows."""
        shapes = self._look(image, shapes, size)
        motion = None if jump else self.motion
        fit, seen, row, move = choose(
            self.matcher, self._window, shapes, self.memory, motion, self.share < _WHOLE
        )
        log_ratio, chosen = float(seen.log_ratios[row]), fit.shapes[row : row + 1]
        if jump:
            better = log_ratio >= max(_REGAINED, self.log_ratio + _JUMP)
            if not better or self.is_visible_part(float(fit.sizes[row])):
                return False
        else:
            self.log_ratio = log_ratio
            if log_ratio < (_REGAINED if self.unseen > _COASTING else _SEEN):
                return False
        self.log_ratio, self.share, self.unseen = log_ratio, float(seen.shares[row]), 0
        whole, every = self.share >= _WHOLE, _RECOGNISING if self.trust.proven and not jump else 1
        if self.age % every == 0:
            recognition = self._recognise(chosen)
            # A class's odds need its keypoints, so only searches judge its tracks.
            if not self.matcher.model.is_class:
                self.trust.observe(recognition, every, whole)
        # A track that only the album vouches for adds no look, or one mistake would breed more.
        if self.age % _NOTING == 0 and whole and self.trust.earned:
            self.matcher.album.note(seen.colours[row : row + 1], fit[row : row + 1])
        self.memory.adapt(seen, fit, row, whole, self.trust.latest > _RECOGNISED)
        self._settle(chosen, move)
        return True

    def _recognise(self, shapes: Floats) -> float:
        """The log odds that the taught model alone gives one shape."""
        judged = self.matcher.judge(self._window.in_context(), shapes, _LOOK)
        self._log_discriminant = float(judged.log_discriminants[0])
        return float(judged.log_odds[0])

    def _settle(self, shapes: Floats, move: Floats | None) -> None:
        """Fit the chosen shape exactly, and draw the posterior round it."""
        pyramid, origin, matcher = self._window.pyramid, self._window.origin, self.matcher
        plan = _POLISH[fitting.MAX_PARAMETERS if self.share >= _WHOLE else 2]
        fit = matcher.fitter.fit(pyramid, shapes, plan, lines=True, systems=True)
        drawn, weights = posterior.draw(fit, np.zeros(self._count, np.intp), self._seed)
        self._shapes, self._weights = (drawn + origin).astype(np.float32), weights / self._count
        self.outline = self._bends.outline(pyramid, fit) + origin[:2]
        self.motion.advance(fit.shapes[0] + origin, float(fit.sizes[0]), move)

    def _look(self, image: Image, shapes: Floats, size: float) -> Floats:
        """Fill the window round some shapes, and place them in it."""
        self._window.fill(image, shapes, self._ring, size)
        return shapes - self._window.origin

    def _size_of(self, shape: Floats) -> float:
        return float(self.matcher.view.outline.size(shape[2:6].reshape(2, 2)))

    def _drawn_from(self, particles: Particles) -> Floats:
        """A search's particles, resampled by their weights."""
        shapes = np.zeros((self._count, self.matcher.fitter.length), np.float32)
        drawn = particles.shapes[posterior.allot(particles.weights, self._count), : shapes.shape[1]]
        shapes[:, : drawn.shape[1]] = drawn
        return shapes
