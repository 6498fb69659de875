"""The localiser: searches each frame alone, all the time or when asked."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from contour_localiser.finder.finder import Finder
from contour_localiser.finder.metric_range import RangedFinder
from contour_localiser.finder.results import Result
from contour_localiser.images import Image
from contour_localiser.io.answer import Answer
from contour_localiser.model.model import Model
from contour_localiser.ros.camera import Shot
from contour_localiser.ros.camera_node import CameraNode
from contour_localiser.settings import FindSettings
from contour_localiser.settings.node import LocaliserSettings


class Localiser(CameraNode):
    """Adds `~/request` and `~/locate`. Both are served by a frame that arrives after them."""

    def __init__(self) -> None:
        super().__init__("localiser", (LocaliserSettings, FindSettings))
        self._asked = self._served = -math.inf
        self._calls: dict[Future, float] = {}
        self._calls_lock = threading.Lock()
        self.create_subscription(Empty, "~/request", self._on_request, 1)
        # In a group of its own, so that images arrive while a call waits.
        locate: Any = self._locate
        self.create_service(Trigger, "~/locate", locate, callback_group=ReentrantCallbackGroup())
        if self.settings.autostart:
            self.start()

    def build(self, models: Sequence[Model], *groups: Any) -> RangedFinder:
        return RangedFinder(Finder(models, *groups))

    def search(self, engine: RangedFinder, image: Image, shot: Shot) -> Result:
        size = image.shape[1], image.shape[0]
        return engine.find(image, self.poser.known_lens(shot.info, self.settings, size))

    def wants(self, shot: Shot) -> bool:
        return self._is_asked() or (self.settings.mode == "continuous" and super().wants(shot))

    def still_wants(self) -> bool:
        """Frames that arrive during a search wait for a request that this search then serves."""
        return self.settings.mode == "continuous" or self._is_asked()

    def published(self, shot: Shot, answer: Answer) -> None:
        self._served = shot.arrived
        if not self._calls:
            return
        if answer.selected is None:
            reply = self.missing_model() or "not found"
        else:
            found = answer.result[answer.selected]
            u, v = found.centre
            reply = f"found {found.name} at ({u:.1f}, {v:.1f}), probability {found.probability:.2f}"
            if found.no_pose:
                reply += f"; no pose: {found.no_pose}"
        self._reply(lambda called: called < shot.arrived, answer.selected is not None, reply)

    def deactivate(self) -> None:
        super().deactivate()
        self._reply(lambda _: True, False, "the node was deactivated")

    def tick(self) -> None:
        super().tick()
        if self._calls:
            timeout = self.settings.locate_timeout
            reason = self.camera.silence(timeout) or "see /diagnostics"
            overdue = time.monotonic() - timeout
            self._reply(lambda at: at < overdue, False, f"no result in {timeout:g} s; {reason}")

    def _is_asked(self) -> bool:
        return bool(self._calls) or self._asked > self._served

    def _on_request(self, _: Empty) -> None:
        self._asked = time.monotonic()

    async def _locate(self, _: Any, response: Any) -> Any:
        if self.state != "active":
            response.message = f"the node is {self.state}, not active"
            return response
        call: Any = Future(executor=self.executor)
        with self._calls_lock:
            self._calls[call] = time.monotonic()
        response.success, response.message = await call
        return response

    def _reply(self, due: Callable[[float], bool], success: bool, message: str) -> None:
        """Answer the calls to `~/locate` whose time of calling is `due`."""
        with self._calls_lock:
            for call in [call for call, called in self._calls.items() if due(called)]:
                del self._calls[call]
                call.set_result((success, message))
                if self.executor:
                    self.executor.wake()
