"""Find the files that a user names."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from contour_localiser.errors import InputError
from contour_localiser.files import PathLike, expanded


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Yield the path of an input, and turn the system's refusals into an InputError."""
    try:
        yield expanded(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def natural_key(path: Path) -> tuple[list[int | str], str]:
    """Sort 2.png before 10.png, whatever the case."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], path.name


def listed(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's files of these kinds in natural order, without hidden ones like `._a.jpg`."""
    with reading(folder):
        found = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in suffixes and path.name[0] != "." and not path.is_dir()
        ]
    return sorted(found, key=natural_key)


def portable(name: str) -> PurePosixPath:
    """A path that was written on any system, with forward slashes."""
    return PurePosixPath(name.replace("\\", "/"))


def folded(name: str) -> str:
    """A name as Windows and macOS compare it: case and the encoding of accents do not count."""
    return unicodedata.normalize("NFC", name).casefold()


class PictureSearch:
    """Finds the pictures that an annotation file names, after a move between machines."""

    def __init__(self, annotations: Path) -> None:
        home = annotations.absolute().parent
        self._folders = [home, home / "images", home.parent / "images", home.parent]
        self._listings: dict[Path, dict[str, Path]] = {}

    def __call__(self, name: str) -> Path:
        """The picture's path; beside the annotations if it is nowhere."""
        written = portable(name)
        for start in range(len(written.parts)):
            for folder in self._folders:
                path = folder.joinpath(*written.parts[start:])
                if found := path if path.is_file() else self._respelt(path):
                    return found
        return self._folders[0] / written

    def namesake(self, file: Path, suffixes: Collection[str]) -> Path | None:
        """The picture beside this file that has its stem and one of these suffixes."""
        found = (self._respelt(file.with_suffix(suffix)) for suffix in sorted(suffixes))
        return next(filter(None, found), None)

    def _respelt(self, path: Path) -> Path | None:
        folder = path.parent
        if folder not in self._listings:
            files = filter(Path.is_file, folder.glob("*"))
            self._listings[folder] = {folded(file.name): file for file in files}
        return self._listings[folder].get(folded(path.name))
