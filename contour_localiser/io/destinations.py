"""Check, before any work, that outputs can be written and will not replace an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from contour_localiser.errors import OutputError
from contour_localiser.io import pictures
from contour_localiser.io.bags import bag
from contour_localiser.io.paths import listed


def check_destinations(
    inputs: Iterable[Path | None],
    files: Iterable[Path | None] = (),
    folders: Iterable[Path | None] = (),
) -> None:
    """Raise an OutputError for a destination that is an input, is used twice or is the wrong kind.

    An input folder's pictures and bag files are inputs too. None stands for a path not given.
    """
    read = [path for path in inputs if path]
    for folder in list(filter(os.path.isdir, read)):
        read += [folder / bag.METADATA, *listed(folder, pictures.SUFFIXES | bag.SUFFIXES)]
    taken = dict.fromkeys(map(_identity, read), "it is an input")
    for is_folder, paths in ((True, folders), (False, files)):
        for path in filter(None, paths):
            if reason := taken.get(_identity(path)) or _obstacle(path, is_folder):
                raise OutputError(f"cannot write {path}: {reason}")
            if not is_folder:
                taken[_identity(path)] = "another output has that name"


def _identity(path: Path) -> object:
    """What two names of one file share, through links and on disks that ignore case."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _obstacle(path: Path, is_folder: bool) -> str | None:
    try:
        if path.exists() and not (path.is_dir() if is_folder else path.is_file()):
            return f"it is not a {'folder' if is_folder else 'file'}"
    except OSError as error:
        return error.strerror
    return None
