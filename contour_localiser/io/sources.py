"""Open a picture, a folder of pictures, a video or a bag as a source of frames."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from contour_localiser.errors import InputError
from contour_localiser.files import PathLike
from contour_localiser.io import pictures
from contour_localiser.io.bags.bag import Bag, bag_files
from contour_localiser.io.frames import Frame, Pending, Source, Unreadable
from contour_localiser.io.paths import listed, reading
from contour_localiser.io.videos import VideoSource

__all__ = ["Frame", "PictureSource", "Source", "Unreadable", "open_source"]


class PictureSource(Source):
    """One picture, or a folder's pictures in natural order."""

    def __init__(self, path: Path, files: list[Path]) -> None:
        self.path, self.files, self.length = path, files, len(files)

    def _pending(self) -> Iterator[Pending]:
        return ((file.name, partial(_read, file)) for file in self.files)


def _read(file: Path) -> Frame:
    return Frame(file.name, pictures.read_image(file))


def open_source(path: PathLike, topic: str | None = None) -> Source:
    """The frames at `path`. `topic` chooses among a bag's image topics."""
    with reading(path) as file:
        file.stat()
        if storage := bag_files(file):
            from contour_localiser.io.bags.source import BagSource

            return BagSource(Bag(file, storage), topic)
        if topic:
            raise InputError(f"{path} is not a bag, so it has no topic {topic}")
        if file.is_dir():
            files = listed(file, pictures.SUFFIXES)
            if not files:
                raise InputError(f"{path} holds no pictures (PNG, JPEG, TIFF...) and is not a bag")
            return PictureSource(file, files)
        if file.suffix.lower() in pictures.SUFFIXES:
            return PictureSource(file, [file])
        if file.suffix.lower() in (".heic", ".heif"):  # FFmpeg may give just one of its tiles.
            raise InputError(f"{path} is a HEIC photo, which cannot be read; export it as JPEG")
        return VideoSource(file)
