"""Keep each finished source's run until the whole evaluation is done."""

import hashlib
import logging
import os
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from contour_localiser.errors import LocaliserError
from contour_localiser.evaluation.replaying import Job
from contour_localiser.evaluation.runs import Run
from contour_localiser.files import expanded
from contour_localiser.io.bags.bag import METADATA

logger = logging.getLogger(__name__)

_KEPT = 30 * 24 * 3600  # Seconds after which a run that was never resumed is removed.
_PACKAGE = Path(__file__).resolve().parents[1]


class Checkpoints:
    """Runs, filed under a digest of all that they depend on, so that none can be stale.

    That is the whole job, and the size and dates of the sources' files and of this package's.
    """

    def __init__(self, jobs: Sequence[Job]) -> None:
        cache = os.environ.get("XDG_CACHE_HOME") or expanded("~/.cache")
        self._folder = Path(cache, "contour_localiser", "evaluate")
        code = [path for path in _PACKAGE.rglob("*.*") if path.suffix != ".pyc"]
        software = _states(code), np.__version__, cv2.__version__
        self._files = [
            self._folder / f"{_digest((job, _states(_inputs(job)), software))}.npz" for job in jobs
        ]
        with suppress(OSError):
            for file in self._folder.glob("*.npz"):
                if time.time() - file.stat().st_mtime > _KEPT:
                    file.unlink()

    def load(self) -> dict[int, Run]:
        """The runs that an earlier attempt finished, by their job's index."""
        runs = {}
        for index, file in enumerate(self._files):
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                runs[index] = Run.load(file)
        return runs

    def keep(self, index: int, run: Run) -> None:
        """Store a run that succeeded. It holds pictures, so only its user may read it."""
        try:
            if not run.error and not run.unreadable:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                run.save(self._files[index])
        except (OSError, LocaliserError) as error:
            logger.warning("an interrupted run will do %s again: %s", run.name, error)

    def clear(self) -> None:
        """Remove these jobs' runs."""
        for file in self._files:
            with suppress(OSError):
                file.unlink()


def _inputs(job: Job) -> Iterator[Path]:
    for path in filter(None, (job.source, job.recorded)):
        folder = path.parent if path.name == METADATA else path
        yield path
        yield from (file for file in folder.glob("*") if file.suffix not in (".json", ".html"))


def _states(files: Any) -> list[tuple[str, int, int, int]]:
    states = []
    for file in sorted(files):
        with suppress(OSError):
            status = file.stat()
            if not file.is_dir():
                states.append((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return states


def _digest(value: Any) -> str:
    digest = hashlib.sha256()

    def feed(item: Any) -> None:
        if isinstance(item, np.ndarray):
            digest.update(f"{item.dtype}{item.shape}".encode() + item.tobytes())
        elif is_dataclass(item):
            feed([getattr(item, field.name) for field in fields(item)])
        elif isinstance(item, dict | list | tuple):
            digest.update(f"[{len(item)}".encode())
            for part in item.items() if isinstance(item, dict) else item:
                feed(part)
        else:
            digest.update(f"{item!a},".encode())

    feed(value)
    return digest.hexdigest()
