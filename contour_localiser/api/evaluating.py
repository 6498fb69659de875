"""Score locating, tracking or a node's recording, on one source or many."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from contour_localiser import __version__
from contour_localiser.api.locating import Models, load_models
from contour_localiser.errors import InputError, SettingsError
from contour_localiser.evaluation import spreading
from contour_localiser.evaluation.replaying import Job, score
from contour_localiser.evaluation.results import Evaluation
from contour_localiser.evaluation.resuming import Checkpoints
from contour_localiser.evaluation.runs import Run
from contour_localiser.evaluation.truth import read_truths
from contour_localiser.files import PathLike, expanded
from contour_localiser.settings import FindSettings
from contour_localiser.settings.declaration import Group
from contour_localiser.settings.evaluation import EvaluationSettings, SpreadSettings
from contour_localiser.settings.tracking import TrackSettings

logger = logging.getLogger(__name__)

Paths: TypeAlias = PathLike | Iterable[PathLike]
Progress: TypeAlias = Callable[[Iterable[Any], int | None, str], Iterable[Any]]


def evaluate(
    sources: Paths,
    models: Models = (),
    truth: Paths = (),
    *,
    track: bool = False,
    topic: str | None = None,
    category: str | None = None,
    recorded: Paths = (),
    node: str | None = None,
    scheduler: Any = None,
    label: str = "",
    progress: Progress = lambda items, total, unit: items,
    **changes: Any,
) -> Evaluation:
    """Search or `track` through each source, and score the results.

    models: with none, the source is a bag in which a `node`'s results were recorded.
    truth: COCO, LabelMe or mask labels: one for each source, or one for all. `category` picks some.
    recorded: for each source, the bag with the node's results, if that is another one.
    scheduler: a Dask scheduler's address, or a cluster.
    progress: wraps (items, their number, their unit) in a progress bar.
    changes: fields of `FindSettings`, `TrackSettings`, `EvaluationSettings` or `SpreadSettings`.
        With `jobs` above 1, a script needs the `if __name__ == "__main__"` guard.

    A source that fails has an `error` in its run. If it is the only one and gave nothing, that is
    raised.
    """
    settings, spread = _taken(EvaluationSettings, changes), _taken(SpreadSettings, changes)
    tracking = _taken(TrackSettings, changes)
    find = FindSettings().changed(**changes)
    paths, files, bags = _paths(sources), _paths(truth), _paths(recorded)
    loaded = load_models(models)
    if loaded and (bags or node):
        raise SettingsError("a recording is scored as it is; leave out --model, or the recording")
    if not loaded and (track or find != FindSettings()):
        raise SettingsError("tracking and the search's settings need --model")
    if not track and tracking != TrackSettings():
        raise SettingsError("the tracker's settings need --track")
    if not paths or len(bags) not in (0, len(paths)):
        raise SettingsError("give one or more sources, and --recorded for each of them or for none")
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("a source is given twice, so its frames would count twice")

    packed = tuple({**arrays, **values} for arrays, values in (model.pack() for model in loaded))
    truths = read_truths([file.absolute() for file in files], paths, category)
    jobs = [
        Job(
            name=str(path),
            source=path.absolute(),
            topic=topic,
            truth=truths[index],
            models=packed,
            find=find,
            track=tracking if track else None,
            recorded=bags[index].absolute() if bags else None,
            node=node,
            settings=settings,
        )
        for index, path in enumerate(paths)
    ]
    runs = _run(jobs, spread, scheduler, progress)
    if len(runs) == 1 and runs[0].error and not runs[0].frames["answered"].any():
        raise InputError(runs[0].error)

    mode = "track" if track else "locate" if loaded else "recorded"
    names = [model.name for model in loaded]
    about = {
        "mode": mode,
        "sources": list(map(str, paths)),
        "models": names,
        "truth": list(map(str, files)),
        "scoring": asdict(settings),
        **({"search": _listed(find)} if loaded else {}),
        **({"tracking": _listed(tracking)} if track else {}),
        "version": __version__,
    }
    return Evaluation(runs, label or " ".join([mode, *names[:3]]), about)


def _taken(group: type[Group], changes: dict[str, Any]) -> Group:
    return group(**{name: changes.pop(name) for name in group.declared() if name in changes})


def _paths(given: Paths | None) -> list[Path]:
    listed = [given] if isinstance(given, str | os.PathLike) else given or ()
    return [expanded(path) for path in listed]


def _listed(settings: Any) -> dict[str, Any]:
    return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(settings).items()}


def _run(
    jobs: Sequence[Job], spread: SpreadSettings, scheduler: Any, progress: Progress
) -> list[Run]:
    """Each job's run, in the jobs' order. Those that an earlier attempt finished are not redone."""
    checkpoints = Checkpoints(jobs) if len(jobs) > 1 else None
    runs = checkpoints.load() if checkpoints and spread.resume else {}
    if runs:
        logger.warning("resuming: %d of %d sources were done before", len(runs), len(jobs))
    waiting = {index: job for index, job in enumerate(jobs) if index not in runs}
    here = scheduler is None and min(spread.jobs, len(waiting)) <= 1
    finished: spreading.Finished
    if here:

        def watch(source: Any) -> Any:
            return progress(source.entries(), source.length, "frame")

        finished = ((index, score(job, watch)) for index, job in waiting.items())
    elif scheduler is None:
        finished = spreading.on_processes(waiting, spread.jobs)
    else:
        finished = spreading.on_cluster(waiting, scheduler)
    with closing(finished):
        for index, run in finished if here else progress(finished, len(waiting), "source"):
            runs[index] = run
            if checkpoints:
                checkpoints.keep(index, run)
            for warning in () if here else run.warnings:
                logger.warning("%s", warning)
    if checkpoints and not any(run.error for run in runs.values()):
        checkpoints.clear()
    return [runs[index] for index in range(len(jobs))]
