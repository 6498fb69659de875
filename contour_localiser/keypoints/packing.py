"""Either detector, to and from plain arrays and JSON-able values."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from contour_localiser.errors import ModelError
from contour_localiser.keypoints.detector import VoteDetector
from contour_localiser.keypoints.paper import PaperDetector

Detector = VoteDetector | PaperDetector


def pack(detector: Detector) -> tuple[dict[str, NDArray], dict[str, Any]]:
    """The detector's arrays, and its other values, by name."""
    arrays, values = detector.pack()
    return arrays, {"preset": "paper" if isinstance(detector, PaperDetector) else "votes", **values}


def unpack(arrays: Mapping[str, NDArray], values: Mapping[str, Any]) -> Detector:
    """The detector that `pack` took apart. Anything missing or out of range is a ModelError."""
    preset = values.get("preset") if isinstance(values, Mapping) else None
    if preset not in ("votes", "paper"):
        raise ModelError("the keypoint detector is of an unknown kind")
    entries = {**values, **arrays}
    return PaperDetector.unpack(entries) if preset == "paper" else VoteDetector.unpack(entries)
