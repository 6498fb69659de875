"""The time from a target's return to a right pose, with both nodes over loopback DDS at 30 Hz.

This process is the camera and the consumer. The clock starts when it publishes the first frame
that shows the target again, and stops when it receives an outline that is a hit.
"""

import time

import numpy as np

from benchmarks.desk import hit_errors
from benchmarks.desk_data import TAUGHT_FRAMES, desk, scene_without
from benchmarks.node_rig import Rig, new_rig, stream
from contour_localiser.io.messages import OUTPUTS, read_outlines, stamp_ns
from contour_localiser.ros.interfaces import MESSAGES, message_type

RETURNS = 12  # In each sequence.
_AWAY, _BACK = 6, 8  # Frames.


def returns() -> list[dict[str, float]]:
    """A row for each sequence."""
    rows = []
    for name in TAUGHT_FRAMES:
        with new_rig() as rig:
            ms = _delays(rig, name)
        rows.append({"Within 100 ms %": np.mean(ms <= 100), "Median ms": np.median(ms)})
    return rows


def _delays(rig: Rig, name: str) -> np.ndarray:
    video, other, model = desk(name), scene_without(name), str(rig.folder / "model.npz")
    video.teach().save(model)
    rig.start(models=[model], mode="on_demand")
    rig.start("tracker", models=[model])
    heard: list = []
    rig.node.create_subscription(
        message_type(OUTPUTS["outlines"]),
        "tracker/outlines",
        lambda cloud: heard.append((time.monotonic(), cloud)),
        100,
    )
    rig.connect(node="tracker")
    header = MESSAGES.header(0, "")
    rig.until(lambda: len(rig.find(video.image(TAUGHT_FRAMES[name]))))
    away = [MESSAGES.image(header, other.image(number + 1)) for number in range(_AWAY)]
    delays, labelled = [], list(video.outlines)
    for start in np.linspace(0, len(labelled) - _BACK, RETURNS).astype(int):
        numbers = labelled[start : start + _BACK]
        back = [MESSAGES.image(header, video.image(number)) for number in numbers]
        stream(rig, away, (_AWAY + 0.5) / 30)
        heard.clear()
        returned = time.monotonic()
        shown = dict(zip(sorted(stream(rig, back, (_BACK + 0.5) / 30)), numbers, strict=True))
        right = (
            at - returned
            for at, cloud in heard
            if (number := shown.get(stamp_ns(cloud.header)))
            and np.isfinite(hit_errors(video, [number], [read_outlines(cloud)])[0])
        )
        delays.append(1000 * next(right, np.inf))
    return np.array(delays)
