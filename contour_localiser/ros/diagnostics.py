"""Counts of what a node did, and its status on /diagnostics."""

import statistics
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from contour_localiser.errors import LocaliserError

PERIOD = 1.0
_COUNTS = ("received", "answered", "dropped", "skipped", "failed", "resets")
_REPEAT_WARNING = 30.0


def reason_of(error: Exception) -> str:
    """One line on an error. One that was not foreseen keeps its type's name."""
    return str(error) if isinstance(error, LocaliserError) else repr(error)


class Diagnostics:
    """Any thread may count; the executor's thread publishes."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._lock = threading.Lock()
        self._counts = Counter(dict.fromkeys(_COUNTS, 0))
        self._times: list[tuple[float, float]] = []
        self._detections = 0
        self._failure = ""
        self._published = time.monotonic()
        self._logged: dict[str, float] = {}

    def count(self, name: str) -> None:
        """Add one to a count."""
        with self._lock:
            self._counts[name] += 1

    def answered(self, latency_ms: float, search_ms: float, detections: int) -> None:
        """Note a frame's time from its arrival to the last publish, and the library's share."""
        with self._lock:
            self._counts["answered"] += 1
            self._times.append((latency_ms, search_ms))
            self._detections = detections

    def failed(self, error: Exception) -> None:
        """Note a frame that could not be used."""
        with self._lock:
            self._counts["failed"] += 1
            self._failure = f"dropped a frame: {reason_of(error)}"

    def due(self) -> bool:
        """Whether it is time to publish again."""
        return time.monotonic() - self._published >= PERIOD

    def publish(
        self, state: str, warnings: Sequence[str], facts: Mapping[str, object], camera: str
    ) -> None:
        """Publish the status, and log those of its problems that were not logged lately."""
        now = time.monotonic()
        with self._lock:
            times, self._times = self._times, []
            failure, self._failure = self._failure, ""
            values: dict[str, object] = {"state": state, **facts, **self._counts}
        values["rate_hz"] = f"{len(times) / (now - self._published):.1f}"
        self._published = now
        if times:
            values["detections"] = self._detections
            values["latency_ms"] = f"{statistics.median(total for total, _ in times):.2f}"
            values["search_ms"] = f"{statistics.median(search for _, search in times):.2f}"
            values["overhead_ms"] = f"{statistics.median(a - b for a, b in times):.2f}"
        problems = [problem for problem in (failure, *warnings) if problem]
        self._log(problems, now)
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if failure and not times else level,
            name=f"{self._node.get_fully_qualified_name()[1:]}: status",
            message="; ".join(problems) or state,
            hardware_id=camera,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _log(self, problems: Sequence[str], now: float) -> None:
        self._logged = {text: at for text, at in self._logged.items() if now - at < _REPEAT_WARNING}
        for problem in problems:
            if problem not in self._logged:
                self._logged[problem] = now
                self._node.get_logger().warning(problem)
