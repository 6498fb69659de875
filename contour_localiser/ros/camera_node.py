"""What the nodes that search a camera's frames share. It joins this package's other parts."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.parameter import Parameter

from contour_localiser.errors import SettingsError
from contour_localiser.finder.results import Result
from contour_localiser.finder.selection import Selector
from contour_localiser.images import Image
from contour_localiser.io.answer import Answer
from contour_localiser.io.decoding import decode
from contour_localiser.io.messages import stamp_ns
from contour_localiser.model.model import Model
from contour_localiser.model.storage import load
from contour_localiser.ros import heap
from contour_localiser.ros.camera import Camera, Shot
from contour_localiser.ros.diagnostics import Diagnostics
from contour_localiser.ros.interfaces import steady_timer
from contour_localiser.ros.lifecycle import ManagedNode
from contour_localiser.ros.outputs import METRIC, Outputs
from contour_localiser.ros.parameters import Groups, Parameters
from contour_localiser.ros.posing import Poser
from contour_localiser.ros.teaching import Teacher
from contour_localiser.ros.worker import Worker
from contour_localiser.settings import Settings
from contour_localiser.settings.pose import Constraint

_TICK = 0.1


@dataclass(frozen=True)
class Loaded:
    """The models in use, and what `build` made of them: None if there are no models."""

    models: tuple[Model, ...] = ()
    engine: Any = None

    @property
    def names(self) -> list[str]:
        """The models' names, by `target` number."""
        return [model.name for model in self.models]


class CameraNode(ManagedNode):
    """Frames go from the camera to a worker thread, through `search`, and out on the topics.

    kinds: the groups of settings: a NodeSettings first, then those that `build` takes.
    """

    def __init__(self, name: str, kinds: Sequence[type[Settings]]) -> None:
        super().__init__(name)
        self.loaded: Loaded | None = None
        kinds = (kinds[0], Constraint, *kinds[1:])
        self.parameters = Parameters(self, kinds, self._apply, fixed=["autostart"])
        self.diagnostics = Diagnostics(self)
        self.outputs = Outputs(self)
        self.camera = Camera(self, self._on_shot)
        self.poser = Poser(self, self.camera)
        self._selector = Selector()
        self._previous: tuple[int, tuple[int, ...]] | None = None
        self._teacher = Teacher(
            self,
            lambda: self.settings,
            self._adopt,
            lambda size: self.poser.known_lens(self.camera.info, self.settings, size),
        )
        self._worker = Worker(self._work, self.diagnostics.failed)
        steady_timer(self, _TICK, self.tick)

    @property
    def settings(self) -> Any:
        """The node's own group of settings."""
        return self.parameters.groups[0]

    def build(self, models: Sequence[Model], *groups: Any) -> Any:
        """Make what `search` needs from the models and the other groups of settings."""
        raise NotImplementedError

    def search(self, engine: Any, image: Image, shot: Shot) -> Result:
        """Find the targets in a frame. This runs on the worker's thread."""
        raise NotImplementedError

    def wants(self, shot: Shot) -> bool:
        """Whether to search a frame that has just arrived."""
        return not self.settings.lazy or bool(self.outputs.wanted())

    def still_wants(self) -> bool:
        """Whether to search a frame whose turn has come. This runs on the worker's thread."""
        return True

    def posed(self, engine: Any, seconds: float) -> None:
        """Called on the worker's thread with the time that fitting a frame's poses took."""

    def published(self, shot: Shot, answer: Answer) -> None:
        """Called on the worker's thread once a frame's results are out."""

    def reset(self) -> None:
        """Forget earlier frames: time went back or the size changed. On the worker's thread."""
        self._selector.reset()
        self.poser.reset()

    def configure(self) -> None:
        self._load(self.parameters.groups, ("models", "target"))

    def activate(self) -> None:
        self.camera.poll(self.settings.image_transport)
        names = ", ".join(self.loaded.names if self.loaded else ())
        self.get_logger().info(f"looking for {names or 'nothing yet'} in {self.camera.topic}")

    def deactivate(self) -> None:
        self.camera.close()
        self._worker.drain()
        self._teacher.forget()
        self._previous = None
        self.reset()

    def cleanup(self) -> None:
        self.poser.listen(False)
        self.loaded = None

    def close(self) -> None:
        """End the threads, before the node is destroyed."""
        self._worker.close()
        self._teacher.close()
        self.poser.listen(False)

    def tick(self) -> None:
        """Housekeeping, ten times a second on the executor's thread."""
        if self.state == "active":
            self.camera.poll(self.settings.image_transport)
        self._teacher.poll()
        if self.diagnostics.due():
            self.diagnostics.publish(self.state, self.warnings(), self.facts(), self.camera.topic)

    def warnings(self) -> list[str]:
        """The present problems, for the log and diagnostics. Empty strings are skipped."""
        silence = self.camera.silence(self.settings.image_timeout)
        return [silence, self.missing_model(), self.poser.warning()]

    def facts(self) -> dict[str, object]:
        """The values that diagnostics show."""
        models = self.loaded.models if self.loaded else ()
        wanted = not METRIC.isdisjoint(self.outputs.wanted())
        return self.camera.facts() | self.poser.facts(self.settings, models, wanted)

    def missing_model(self) -> str:
        """Why nothing can be selected with the models in use; empty if something can."""
        if self.loaded is None:
            return ""
        if not self.loaded.models:
            return "no models: set the parameter `models`, or teach one on ~/teach/polygon"
        return _unknown_target(self.settings.target, self.loaded.names)

    def _apply(self, groups: Groups, changed: Collection[str]) -> None:
        if self.loaded is not None:
            self._load(groups, changed)

    def _load(self, groups: Groups, changed: Collection[str]) -> None:
        settings, old = groups[0], self.loaded or Loaded()
        models = tuple(map(load, settings.models)) if "models" in changed else old.models
        names = [model.name for model in models]
        # A target may name the model that is about to be taught.
        unknown = names and _unknown_target(settings.target, names)
        if unknown and "target" in changed and settings.target != settings.teach_name:
            raise SettingsError(unknown)
        loaded = old
        if "models" in changed or groups[2:] != self.parameters.groups[2:]:
            loaded = Loaded(models, self.build(models, *groups[2:]) if models else None)
        looks_up = bool(settings.output_frame or (groups[1] and settings.constraint_frame))
        self.poser.listen(looks_up)
        self.loaded = loaded
        # A robot always has listeners on /tf, which must not count when no pose is possible.
        sized = any(model.plane for model in models)
        self.outputs.broadcast(settings.publish_tf and sized, looks_up)
        if "models" in changed:
            self._worker.drain()  # No result with the old numbers may follow the new names.
            self.poser.reset()
            self.outputs.announce(names)

    def _adopt(self, name: str, path: Path) -> None:
        """Use a taught model, in the place of any of the same name."""
        paths = list(self.settings.models)
        names = self.loaded.names if self.loaded else []
        place = names.index(name) if name in names else len(paths)
        paths[place : place + 1] = [str(path)]
        [outcome] = self.set_parameters([Parameter("models", value=paths)])
        if not outcome.successful:
            raise SettingsError(outcome.reason)

    def _on_shot(self, shot: Shot) -> None:
        self.diagnostics.count("received")
        self._teacher.remember(shot.message)
        if self.poser.frames:
            self.poser.frames.note(stamp_ns(shot.message.header))
        if not self.wants(shot):
            self.diagnostics.count("skipped")
        elif self._worker.offer(shot):
            self.diagnostics.count("dropped")

    def _work(self, shot: Shot) -> None:
        if not self.still_wants():
            self.diagnostics.count("skipped")
            return
        image, header = decode(shot.message), shot.message.header
        stamp, size = stamp_ns(header), (image.shape[1], image.shape[0])
        afresh = self._previous and (stamp < self._previous[0] or size != self._previous[1])
        if afresh:
            self.diagnostics.count("resets")
            self.reset()
        self._previous = stamp, size
        loaded, (settings, constraint, *_) = self.loaded or Loaded(), self.parameters.groups
        engine = loaded.engine
        result = Result((), size, 0.0) if engine is None else self.search(engine, image, shot)
        selected = self._selector.select(result, settings.target, stamp)
        answer = Answer(
            header, image, result, selected, settings.overlay_keypoints, models=loaded.models
        )
        place = partial(self.poser.place, info=shot.info, settings=settings, constraint=constraint)
        answer = self.outputs.publish(answer, settings.publish_empty_masks, place)
        latency = (time.monotonic() - shot.arrived) * 1e3
        self.diagnostics.answered(latency, answer.result.ms, len(result))
        if answer.result.ms > result.ms:
            self.posed(engine, (answer.result.ms - result.ms) / 1e3)
        self.published(shot, answer)
        if afresh:  # The buffers of the earlier frames are free now.
            heap.give_back()


def _unknown_target(target: str, names: Sequence[str]) -> str:
    if target in ("", *names):
        return ""
    return f"target {target!r} is not among the models: {', '.join(names)}"
