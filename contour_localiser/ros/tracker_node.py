"""The tracker: follows targets in every frame, and starts them from a localiser's particles."""

import json
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Empty, String

from contour_localiser.errors import InputError
from contour_localiser.finder.results import Result
from contour_localiser.images import Image
from contour_localiser.io.answer import Answer
from contour_localiser.io.messages import stamp_ns
from contour_localiser.io.particles import read_sightings
from contour_localiser.model.model import Model
from contour_localiser.ros.camera import Shot
from contour_localiser.ros.camera_node import CameraNode
from contour_localiser.ros.interfaces import LATCHED
from contour_localiser.settings.node import NodeSettings
from contour_localiser.settings.tracking import TrackSettings
from contour_localiser.tracking.remote import RemoteTracker
from contour_localiser.tracking.track import LOST

_PATIENCE = 3.0  # Seconds that a request may go unanswered before a warning.


class TrackerNode(CameraNode):
    """Adds `~/state`, listens to `localiser/particles` and asks on `localiser/request`."""

    def __init__(self) -> None:
        super().__init__("tracker", (NodeSettings, TrackSettings))
        self._tracking = ""
        self._names: list[str] | None = None
        self._arrivals: deque[tuple[int, float]] = deque(maxlen=100)
        self._frame_id: str | None = None
        self._unanswered: float | None = None
        self._rejected = 0
        self._rejection = ""
        self._states = self.create_publisher(String, "~/state", LATCHED)
        self._requests = self.create_publisher(Empty, "localiser/request", 1)
        self._particles = self.create_subscription(
            PointCloud2, "localiser/particles", self._on_particles, 2
        )
        self.create_subscription(String, "localiser/targets", self._on_targets, LATCHED)
        self._announce(LOST)
        if self.settings.autostart:
            self.start()

    def build(self, models: Sequence[Model], *groups: Any) -> RemoteTracker:
        return RemoteTracker(models, *groups)

    def search(self, engine: RemoteTracker, image: Image, shot: Shot) -> Result:
        result = engine.update(image, stamp_ns(shot.message.header) / 1e9)
        if engine.searched:
            self._requests.publish(Empty())
            self._unanswered = self._unanswered or shot.arrived
        return result

    def wants(self, shot: Shot) -> bool:
        self._arrivals.append((stamp_ns(shot.message.header), shot.arrived))
        self._frame_id = shot.message.header.frame_id
        return super().wants(shot) or bool(self._states.get_subscription_count())

    def posed(self, engine: RemoteTracker, seconds: float) -> None:
        engine.spend(seconds)

    def published(self, shot: Shot, answer: Answer) -> None:
        selected = answer.selected
        self._announce(LOST if selected is None else answer.result[selected].state or LOST)

    def reset(self) -> None:
        super().reset()
        if self.loaded and self.loaded.engine:
            self.loaded.engine.reset()
        self._unanswered = None
        self._announce(LOST)

    def warnings(self) -> list[str]:
        rejection, self._rejection = self._rejection, ""
        warnings = [*super().warnings(), rejection]
        since = self._unanswered
        if since and self._arrivals and self._arrivals[-1][1] - since > _PATIENCE:
            warnings.append(
                f"no particles on {self._particles.topic_name}: is the localiser running, "
                "on the same camera?"
            )
        own = self.loaded.names if self.loaded else []
        if self._names is not None and (absent := [n for n in own if n not in self._names]):
            warnings.append(f"the localiser does not look for {', '.join(absent)}")
        return warnings

    def facts(self) -> dict[str, object]:
        return super().facts() | {"tracking": self._tracking, "bad_particles": self._rejected}

    def _announce(self, state: str) -> None:
        if state != self._tracking:
            self._tracking = state
            self._states.publish(String(data=state))

    def _on_targets(self, message: String) -> None:
        try:
            names = json.loads(message.data)
        except (ValueError, RecursionError):
            names = None
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            self._names = names
        else:
            self._rejection = "ignored localiser/targets: it is not a JSON list of names"

    def _on_particles(self, cloud: PointCloud2) -> None:
        loaded, header = self.loaded, cloud.header
        if not (loaded and loaded.engine) or self._frame_id is None or self.state != "active":
            return
        try:
            if header.frame_id != self._frame_id:
                raise InputError(
                    f"they are of the camera {header.frame_id!r:.80}, not {self._frame_id!r:.80}"
                )
            names = loaded.names if self._names is None else self._names
            sightings = read_sightings(cloud, loaded.models, names)
        except InputError as error:
            self._rejected += 1
            self._rejection = f"dropped particles: {error}"
            return
        self._unanswered = None
        # Both nodes get a frame at once, so its age is the most that the search can have taken.
        stamp, now = stamp_ns(header), time.monotonic()
        age = now - dict(self._arrivals).get(stamp, now)
        loaded.engine.offer(sightings, stamp / 1e9, age)
