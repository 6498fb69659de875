"""Score one source: search it, track through it, or read what a node said of it."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from contour_localiser.errors import InputError, LocaliserError
from contour_localiser.evaluation.matching import Found
from contour_localiser.evaluation.runs import Run
from contour_localiser.evaluation.scoring import Scorer
from contour_localiser.evaluation.truth import FrameLabels, Truth, scored_models
from contour_localiser.finder.finder import Finder
from contour_localiser.io.bags.bag import Bag, bag_files
from contour_localiser.io.bags.recorded import Recording
from contour_localiser.io.bags.source import BagFrame, BagSource, camera_topics
from contour_localiser.io.bags.writing import result_stamp
from contour_localiser.io.frames import Frame, Pending, Source, numbered
from contour_localiser.io.paths import reading
from contour_localiser.io.sources import open_source
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings
from contour_localiser.settings.evaluation import EvaluationSettings
from contour_localiser.settings.tracking import TrackSettings
from contour_localiser.tracking.tracker import Tracker

logger = logging.getLogger(__name__)

# A frame's detections (None if it got no answer), their latency in ms, and a tracker's state.
Answer = tuple[Sequence[Found] | None, float | None, str | None]
Watch = Callable[[Source], Iterator[Any]]

_MAX_WARNINGS = 20
_SAME_CLOCK = 10 * 10**9  # ns: an answer that seems later than this was timed by another clock.


@dataclass(frozen=True, eq=False)
class Job:
    """All that one source's score depends on, in a form that another process can take.

    models: each one's entries, as `Model.unpack` takes them. With none, a recording is scored.
    track: the tracker's settings, or None to search each frame alone.
    recorded, node: the bag with the node's results if it is not the source, and which node.
    """

    name: str
    source: Path
    topic: str | None
    truth: Truth | None
    models: tuple[dict[str, Any], ...]
    find: FindSettings
    track: TrackSettings | None
    recorded: Path | None
    node: str | None
    settings: EvaluationSettings


def score(job: Job, watch: Watch | None = None) -> Run:
    """The job's run. A failure is its `error`, beside the frames that were scored before it.

    watch: gives the source's entries, for a progress bar.
    """
    scorer, error, warnings = Scorer(job.name), None, _Warnings()
    with ExitStack() as stack:
        package = logging.getLogger("contour_localiser")
        package.addHandler(warnings)
        stack.callback(package.removeHandler, warnings)
        try:
            source, names, answer = _searching(job) if job.models else _listening(job, stack)
            labels = FrameLabels(job.truth, source) if job.truth else None
            categories = scored_models(job.truth, names) if job.truth else ()
            scorer = Scorer(job.name, job.settings, categories)
            for entry in watch(source) if watch else source.entries():
                if isinstance(entry, Frame):
                    found, ms, state = answer(entry)
                    scorer.add(entry, found, labels.regions(entry) if labels else None, ms, state)
                else:
                    logger.warning("%s", entry.reason)
                    scorer.skip()
            if labels:
                labels.check_used()
        except LocaliserError as failure:
            error = str(failure)
        except Exception as failure:  # Whatever one source causes must not cost the others.
            error = f"unexpected {failure!r:.300}"
    run = scorer.finish()
    if not error and not run.frames["answered"].any():
        error = f"no recorded result has the stamp of a frame of {job.source}"
    return replace(run, warnings=warnings.lines, error=error)


def _searching(job: Job) -> tuple[Source, list[str], Callable[[Frame], Answer]]:
    source = open_source(job.source, job.topic)
    models = [Model.unpack(entries) for entries in job.models]
    searcher = Tracker(models, job.track, job.find) if job.track else Finder(models, job.find)

    def answer(frame: Frame) -> Answer:
        if isinstance(searcher, Finder):
            result = searcher.find(frame.image)
            return result, result.ms, None
        result = searcher.update(frame.image, frame.stamp)
        return result, result.ms, searcher.state

    return source, [model.name for model in models], answer


def _listening(job: Job, stack: ExitStack) -> tuple[Source, list[str], Callable[[Frame], Answer]]:
    with reading(job.recorded or job.source) as path:
        path.stat()
        if not (files := bag_files(path)):
            raise InputError(f"{path} is not a bag of a node's results; pass --model to search it")
        bag = Bag(path, files)
    recording = stack.enter_context(closing(Recording(bag, job.node)))
    source: Source
    if job.recorded:
        source = open_source(job.source, job.topic)
    elif job.topic or camera_topics(bag):
        source = BagSource(bag, job.topic)
    elif job.truth:
        raise InputError(
            f"{path} lacks the camera's frames, which the labels name; "
            "pass those as the source, and this bag as --recorded"
        )
    else:
        source = _Stamps(path, recording)
    index = -1

    def answer(frame: Frame) -> Answer:
        nonlocal index
        index += 1
        stamp = result_stamp(frame, index)
        together = isinstance(frame, BagFrame) and not job.recorded
        arrived = frame.recorded_ns if isinstance(frame, BagFrame) and together else stamp
        if not (answered := recording.answer(stamp, arrived)):
            return None, None, None
        found, time = answered
        # Without the frames' own times of recording, latency counts from the camera's stamp.
        delay = time - (arrived if frame.image.size else stamp)
        known = (together and frame.image.size) or 0 < delay < _SAME_CLOCK
        return found, max(delay, 0) / 1e6 if known else None, None

    return source, recording.names, answer


class _Stamps(Source):
    """A frame without pixels for each recorded answer."""

    def __init__(self, path: Path, recording: Recording) -> None:
        self.path, self.files, self._recording = path, [], recording

    def _pending(self) -> Iterator[Pending]:
        blank = np.zeros((0, 0), np.uint8)
        for index, (stamp, time) in enumerate(self._recording.stamps()):
            frame = BagFrame(numbered(index), blank, stamp / 1e9, stamp_ns=stamp, recorded_ns=time)
            yield frame.name, lambda frame=frame: frame  # type: ignore[misc]


class _Warnings(logging.Handler):
    """Collects the first warnings of the thread that made it. Dask runs jobs on threads."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and len(self.lines) < _MAX_WARNINGS:
            self.lines.append(record.getMessage())
