"""Score a source frame by frame, keeping a few numbers of each."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from contour_localiser.evaluation import matching
from contour_localiser.evaluation.gallery import Film, Shot, Worst
from contour_localiser.evaluation.matching import Found
from contour_localiser.evaluation.runs import TABLES, Run
from contour_localiser.geometry.shapes import Floats
from contour_localiser.io.frames import Frame
from contour_localiser.io.paths import folded
from contour_localiser.io.regions import Region
from contour_localiser.settings.evaluation import EvaluationSettings

_MAX_STATES = 100
_LABELLED = 10  # Added to a labelled frame's badness: a known fault comes before a suspected one.


class Scorer:
    """Takes one source's frames in order, and gives its `Run`.

    categories: the models that the labels name. Each is scored against its own labels, and other
        models are not scored. With none, any detection may match any label.
    film: also keep frames for the report to play.
    """

    def __init__(
        self,
        name: str,
        settings: EvaluationSettings | None = None,
        categories: Sequence[str] = (),
        film: bool = False,
    ) -> None:
        self._name, self._settings = name, settings or EvaluationSettings()
        self._objects = dict.fromkeys(map(folded, categories or [""]), 0)
        self._tables = {table: bytearray() for table in TABLES}
        self._states = [""]
        self._rows = self._unreadable = 0
        self._recent: deque[tuple[float, Sequence[Found]]] = deque(maxlen=3)
        self._worst, self._film = Worst(self._settings.worst_frames), Film() if film else None

    def add(
        self,
        frame: Frame,
        found: Sequence[Found] | None,
        truth: Sequence[Region | Floats] | None = None,
        ms: float | None = None,
        state: str | None = None,
    ) -> None:
        """Score the next frame.

        found: its detections, best first; None if a node did not answer it.
        truth: its objects, as regions or (P, 2) outlines; None if it is not labelled.
        state: a word for the timeline. The default is the first detection's state.
        """
        number, answered, found = self._rows + self._unreadable, found is not None, [*(found or ())]
        stamp = math.nan if frame.stamp is None else frame.stamp
        state = state or (found[0].state if found else None) or ""
        if state not in self._states and len(self._states) < _MAX_STATES:
            self._states.append(state)
        regions = [r if isinstance(r, Region) else Region(np.asarray(r)) for r in truth or ()]

        badness, caption = self._suspicion(found) if answered else (0.0, "no answer")
        if truth is not None:
            badness, verdict = self._judge(found, regions, frame.image.shape[1::-1])
            caption = verdict if answered else caption
        jitter = math.nan
        if answered:
            self._recent.append((number if frame.stamp is None else stamp, found))
            jitter = _jitter(self._recent)
        code = self._states.index(state) if state in self._states else 0
        probability = found[0].probability if found else math.nan
        took = math.nan if ms is None else ms
        self._append("frames", (number, stamp, answered, code, took, probability, jitter))
        self._rows += 1

        def shoot() -> Shot:
            return Shot(frame, found, regions, f"{state}; {caption}" if state else caption)

        if frame.image.size:
            self._worst.offer(number, badness, frame.image, shoot)
            if self._film:
                self._film.offer(shoot)

    def skip(self) -> None:
        """Count a frame that could not be read."""
        self._unreadable += 1

    def finish(self) -> Run:
        """The results so far."""
        tables: dict[str, Any] = {
            name: np.frombuffer(bytes(self._tables[name]), kind) for name, kind in TABLES.items()
        }
        return Run(
            self._name,
            **tables,
            objects=dict(self._objects),
            states=list(self._states),
            unreadable=self._unreadable,
            worst=self._worst.entries(),
            film=self._film.entries if self._film else [],
        )

    def _append(self, table: str, row: tuple[Any, ...]) -> None:
        self._tables[table] += np.array(row, TABLES[table]).tobytes()

    def _suspicion(self, found: Sequence[Found]) -> tuple[float, str]:
        """How bad a frame looks without its labels, and why."""
        if found:
            return 1 - found[0].probability, f"probability {found[0].probability:.2f}"
        if self._recent and self._recent[-1][1]:
            return 2.0, "the first frame without a detection"
        return 0.0, "nothing found"

    def _judge(
        self, found: Sequence[Found], regions: Sequence[Region], size: Any
    ) -> tuple[float, str]:
        """Record a labelled frame's verdict. Returns how bad it is, and why."""
        matches, scored, labels = [], [], []
        missed = false = 0
        for index, category in enumerate(self._objects):
            ours = [item for item in found if category in ("", folded(item.name))]
            theirs = [region for region in regions if category in ("", folded(region.category))]
            match = matching.match(ours, theirs, size, self._settings.hit_iou)
            for item, right in zip(ours, match.right, strict=True):
                self._append("claims", (index, item.probability, right))
            self._objects[category] += len(theirs)
            paired = int(match.right[:, -1].sum())
            missed, false = missed + len(theirs) - paired, false + len(ours) - paired
            matches += [match] if theirs else []
            scored += ours
            labels += theirs

        iou = min((match.iou for match in matches), default=math.nan)
        hit = iou >= self._settings.hit_iou
        errors = [match.error for match in matches if not math.isnan(match.error)]
        error = sum(errors) / len(errors) if errors else math.nan
        areas: tuple[float, ...] = (math.nan, 0, 0, 0, 0)
        if not any(label.is_box for label in labels):
            pixels = matching.overlap(scored, labels, size)
            areas = pixels.iou, pixels.shared, pixels.truth, pixels.false, pixels.background
        alarm = bool(scored and not labels)
        self._append("verdicts", (self._rows, len(labels), alarm, hit, iou, error, *areas))

        faults = [f"{missed} missed"] * bool(missed) + [f"{false} false"] * bool(false)
        words = faults or ["hit" if labels else "rightly nothing"]
        words += [f"IoU {iou:.2f}"] * bool(labels and scored)
        words += [f"outline error {error:.1f} px"] * bool(errors)
        badness = _LABELLED * bool(faults) + missed + false + (1 - iou if labels else 0)
        return badness, ", ".join(words)


def _jitter(recent: Sequence[tuple[float, Sequence[Found]]]) -> float:
    """How far the middle frame's first detection lies from steady motion between its neighbours.

    It is measured on centroids, because a symmetric outline's points may turn from frame to frame.
    """
    if len(recent) < 3 or not recent[1][1]:
        return math.nan
    (start, before), (time, [middle, *_]), (end, after) = recent
    centre, reach = _centroid(middle.outline)
    ends = []
    for found in (before, after):
        places = [_centroid(item.outline)[0] for item in found if item.name == middle.name]
        ends += sorted(
            (place for place in places if abs(place - centre) < reach),
            key=lambda place: abs(place - centre),
        )[:1]
    if len(ends) < 2:
        return math.nan
    share = (time - start) / (end - start) if start < time < end else 0.5
    return abs(ends[0] + share * (ends[1] - ends[0]) - centre)


def _centroid(outline: Floats) -> tuple[complex, float]:
    """The centre of the outline's area as x + iy, and the side of a square of that area."""
    moments = cv2.moments(outline.astype(np.float32))
    area = max(moments["m00"], 1e-9)
    return complex(moments["m10"], moments["m01"]) / area, math.sqrt(area)
