"""Write files so that a failure leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from contour_localiser.errors import OutputError

PathLike = str | os.PathLike[str]


def expanded(path: PathLike) -> Path:
    """The path with `~` as the home folder. `Path.expanduser` would raise for `~draft.png`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(os.path.realpath(expanded(path)))
    scratch = target.parent / f".{os.urandom(16).hex()}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"cannot write {path}: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # A private file stays private, where the disk has modes.
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
