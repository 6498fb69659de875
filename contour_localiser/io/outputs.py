"""Write each frame's results: records, masks, overlays and a bag."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from contour_localiser import drawing
from contour_localiser.errors import OutputError
from contour_localiser.files import replacing
from contour_localiser.finder.results import Result
from contour_localiser.images import Image
from contour_localiser.io import pictures, records, videos
from contour_localiser.io.destinations import check_destinations
from contour_localiser.io.paths import folded
from contour_localiser.io.sources import Frame, PictureSource, Source, Unreadable


@dataclass(frozen=True)
class Destinations:
    """Where each output goes, or None to leave it out."""

    jsonl: Path | None = None
    masks: Path | None = None
    overlay: Path | None = None
    bag: Path | None = None

    @property
    def uses_stdout(self) -> bool:
        """Whether the records go to standard output."""
        return str(self.jsonl) in ("-", "/dev/stdout")


class Outputs(ExitStack):
    """The open outputs of a run. Records, a video and a bag replace older files when it succeeds.

    inputs: files besides the source's that must not be overwritten.
    names, node: the targets' names, and the node whose topics the bag has.
    keypoints: whether overlays show a class model's keypoints.
    """

    def __init__(
        self,
        wanted: Destinations,
        source: Source,
        inputs: Iterable[Path],
        names: Sequence[str],
        node: str,
        keypoints: bool = False,
    ) -> None:
        super().__init__()
        self._wanted, self._stems = wanted, _stems(source)
        self._keypoints = keypoints
        self._overlay_kind = _overlay_kind(wanted.overlay, source)
        self._streamed = wanted.uses_stdout or _is_stream(wanted.jsonl)
        self._check([source.path, *source.files, *inputs])
        with ExitStack() as opened:
            self._lines = self._open_lines(opened)
            self._add_picture: Callable[[Image], None] | None = None
            self._add_messages: Callable[[Frame, Result], None] | None = None
            if wanted.overlay and self._overlay_kind == "video":
                video = videos.writing_video(wanted.overlay, source.rate)
                self._add_picture = opened.enter_context(video)
            if wanted.bag:
                from contour_localiser.io.bags.writing import writing_bag

                bag = writing_bag(wanted.bag, names, node, keypoints)
                self._add_messages = opened.enter_context(bag)
            self.push(opened.pop_all())

    def write(self, frame: Frame, result: Result) -> None:
        """Write everything about one frame."""
        masks, overlay = self._wanted.masks, self._wanted.overlay
        if masks:
            pictures.write_image(self._file(masks, frame.name, ".png"), result.instances())
        if self._add_picture:
            self._add_picture(drawing.overlay(frame.image, result, self._keypoints))
        elif overlay:
            single = self._overlay_kind == "picture"
            file = overlay if single else self._file(overlay, frame.name, ".jpg")
            pictures.write_image(file, drawing.overlay(frame.image, result, self._keypoints))
        if self._add_messages:
            self._add_messages(frame, result)
        if self._lines:
            self._record(records.frame_record(frame, result))

    def skip(self, frame: Unreadable) -> None:
        """Record that a frame could not be read."""
        if self._lines:
            self._record(records.unreadable_record(frame))

    def _record(self, record: dict[str, Any]) -> None:
        print(json.dumps(record), file=self._lines, flush=self._streamed)

    def _file(self, folder: Path, name: str, suffix: str) -> Path:
        return folder / (self._stems.get(name, name) + suffix)

    def _check(self, inputs: list[Path]) -> None:
        wanted = self._wanted
        overlays = wanted.overlay if self._overlay_kind == "folder" else None
        files = [None if self._streamed else wanted.jsonl, None if overlays else wanted.overlay]
        for folder, suffix in ((wanted.masks, ".png"), (overlays, ".jpg")):
            files += [self._file(folder, name, suffix) for name in self._stems if folder]
        check_destinations(inputs, [*files, wanted.bag], [wanted.masks, overlays])

    def _open_lines(self, opened: ExitStack) -> TextIO | None:
        path = self._wanted.jsonl
        if path is None or self._wanted.uses_stdout:
            return sys.stdout if path else None
        file = path if self._streamed else opened.enter_context(replacing(path))
        return opened.enter_context(file.open("w", encoding="utf-8"))


def _is_stream(path: Path | None) -> bool:
    """Whether it is a pipe or a device, which is written to and never replaced."""
    return path is not None and (path.is_fifo() or path.is_char_device())


def _stems(source: Source) -> dict[str, str]:
    """What each picture's outputs are called: its stem, or its whole name if that is taken."""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    for file in source.files if isinstance(source, PictureSource) else ():
        stems[file.name] = file.name if folded(file.stem) in taken else file.stem
        taken.add(folded(file.stem))
    return stems


def _overlay_kind(path: Path | None, source: Source) -> str | None:
    if path is None:
        return None
    suffix = path.suffix.lower()
    if path.is_dir() or not suffix[1:2].isalpha():
        return "folder"
    if suffix in videos.CODECS:
        return "video"
    if suffix not in pictures.SUFFIXES:
        raise OutputError(f"cannot write {path}: name a .png, .jpg, .mp4, .avi, .webm or a folder")
    if source.length != 1:
        raise OutputError(
            f"{path} holds one picture, but {source.path} has more; name a video or a folder"
        )
    return "picture"
