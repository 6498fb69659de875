"""A frame, and what all sources of frames share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.images import Image

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a source.

    name: the file's name, or in a video or bag the frame's number from 0, as "000012".
    stamp: seconds; a bag's header stamp, the time into a video, or None for a file.
    camera_info: a bag's latest CameraInfo, with ROS 2's field names.
    stamp_ns, frame_id: a bag's header, exactly. A float cannot hold a date to the nanosecond.
    """

    name: str
    image: Image
    stamp: float | None = None
    camera_info: Any = None
    stamp_ns: int | None = None
    frame_id: str = ""


@dataclass(frozen=True)
class Unreadable:
    """A frame that could not be decoded, and why."""

    name: str
    reason: str


Pending = tuple[str, Callable[[], Frame]]


def numbered(index: int) -> str:
    """The name of a video's or a bag's frame."""
    return f"{index:06d}"


class Source(ABC):
    """Frames, read one at a time. Each iteration starts again from the first.

    files: what it reads.
    length: the number of frames, if known. A video's is its header's estimate.
    rate: frames a second, if known.
    topic, info_topic: a bag's topics of images and of CameraInfo.
    """

    path: Path
    files: list[Path]
    length: int | None = None
    rate: float | None = None
    topic: str = ""
    info_topic: str | None = None

    @abstractmethod
    def _pending(self) -> Iterator[Pending]:
        """Each frame's name, and a call that decodes it, valid until the next is taken."""

    def entries(self) -> Iterator[Frame | Unreadable]:
        """Every frame, readable or not. It is an InputError if none is readable."""
        waiting: list[Unreadable] | None = []
        for name, decode in self._pending():
            try:
                entry: Frame | Unreadable = decode()
            except InputError as error:
                entry = Unreadable(name, str(error))
            if waiting is None:
                yield entry
            elif isinstance(entry, Unreadable):
                waiting.append(entry)
            else:
                yield from waiting
                yield entry
                waiting = None
        if waiting is not None:
            raise InputError(waiting[0].reason if waiting else f"{self.path} holds no frames")

    def __iter__(self) -> Iterator[Frame]:
        """The readable frames. Each of the others is logged as a warning."""
        for entry in self.entries():
            if isinstance(entry, Frame):
                yield entry
            else:
                logger.warning("skipped a frame: %s", entry.reason)

    def __len__(self) -> int:
        if self.length is None:
            raise TypeError(f"the length of {self.path} is not known")
        return self.length

    def __bool__(self) -> bool:
        return True

    def frame(self, index: int) -> Frame:
        """The frame at this position, from 0."""
        count = 0
        for count, (_, decode) in enumerate(self._pending(), 1):
            if count == index + 1:
                return decode()
        raise InputError(f"{self.path} has no frame {index}; it has {count}, numbered from 0")
