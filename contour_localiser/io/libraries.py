"""Import the libraries that pip installs with this package but rosdep does not."""

from collections.abc import Iterator
from contextlib import contextmanager

from contour_localiser.errors import LocaliserError


@contextmanager
def needing(packages: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that cures it."""
    try:
        yield
    except ImportError as error:
        raise LocaliserError(f"{purpose} needs `pip install {packages}` ({error})") from error
