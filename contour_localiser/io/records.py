"""A frame's results as JSON."""

from typing import Any

import numpy as np

from contour_localiser.finder.results import Detection, Result
from contour_localiser.geometry.pose import poses_record
from contour_localiser.geometry.shapes import Floats
from contour_localiser.io.frames import Frame, Unreadable


def frame_record(frame: Frame, result: Result) -> dict[str, Any]:
    """The record of one frame, with its detections best first."""
    return {
        "frame": frame.name,
        "stamp": frame.stamp,
        "ms": round(result.ms, 2),
        "detections": [detection_record(found) for found in result],
    }


def unreadable_record(frame: Unreadable) -> dict[str, Any]:
    """The record of a frame that was not searched. It has `error` besides the usual fields."""
    return {"frame": frame.name, "stamp": None, "ms": 0.0, "detections": [], "error": frame.reason}


def detection_record(found: Detection) -> dict[str, Any]:
    """One detection. Pixels are (x, y), with centres at integers."""
    tracked = {} if found.id is None else {"id": found.id, "state": found.state}
    return {
        "name": found.name,
        **tracked,
        "probability": float(found.probability),
        "log_discriminant": round(float(found.log_discriminant), 3),
        "affine": _rounded(found.affine, 6),
        "outline": _rounded(found.outline, 3),
        "closed": bool(found.closed),
        "pose": poses_record(found.poses),
    }


def _rounded(values: Floats, decimals: int) -> list[list[float]]:
    return np.round(values.astype(np.float64), decimals).tolist()
