"""A bag of any form, as topics and a stream of messages."""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

from contour_localiser.errors import InputError
from contour_localiser.io import pictures
from contour_localiser.io.paths import listed

if TYPE_CHECKING:
    from contour_localiser.io.bags.storage import Record, Topic

logger = logging.getLogger(__name__)

SUFFIXES = frozenset({".bag", ".active", ".db3", ".mcap", ".zstd"})
METADATA = "metadata.yaml"


def bag_files(path: Path) -> list[Path]:
    """The storage files of the bag at `path`, in order; none if it is not a bag."""
    if path.name == METADATA:
        path = path.parent
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES else []
    files = listed(path, SUFFIXES)
    # Recording stopped while a part was being compressed: the plain one is whole.
    files = [file for file in files if file.with_suffix("") not in files]
    if not (path / METADATA).exists():
        if listed(path, pictures.SUFFIXES):
            return []
        if len({re.sub(r"[0-9]+", "", file.name.partition(".")[0]) for file in files}) > 1:
            names = ", ".join(file.name for file in files[:10])
            raise InputError(f"{path} holds several bags; name one of {names}")
    return sorted(files, key=lambda file: [int(n) for n in re.findall(r"[0-9]+", file.name)])


class Bag:
    """The parts of one recording. One part is open at a time, and messages are streamed.

    topics: by name, with the messages of all readable parts counted.
    """

    def __init__(self, path: Path, files: list[Path]) -> None:
        from contour_localiser.io.bags import storage

        self.path, self.files = path, files
        self.topics: dict[str, Topic] = {}
        self._parts: dict[Path, Collection[str]] = {}
        self._open = storage.Opener()
        failures = []
        for file in reversed(files):  # So the first part is the one that stays unpacked.
            try:
                with self._open(file) as part:
                    self._parts[file] = topics = part.topics()
            except InputError as error:
                failures.append(error)
                continue
            for name, topic in topics.items():
                before = self.topics[name].count if name in self.topics else 0
                self.topics[name] = storage.Topic(topic.type, before + topic.count)
        if not self._parts:
            raise failures[-1]
        for failure in failures:
            logger.warning("skipped a part of the bag: %s", failure)
        self._warn_of_gaps()

    def records(self, topics: Collection[str]) -> Iterator["Record"]:
        """The undecoded messages of these topics, in the order of recording."""
        for file, held in reversed(self._parts.items()):
            if any(topic in held for topic in topics):
                with self._open(file) as part:
                    yield from part.records(topics)

    def decode(self, record: "Record") -> Any:
        """A message of a stock type, with ROS 2's classes and field names even from ROS 1."""
        kind = self.topics[record.topic].type
        try:
            if record.is_ros1:
                return _as_ros2(typestore(ros1=True).deserialize_ros1(record.payload, kind))
            return typestore().deserialize_cdr(record.payload, kind)
        except InputError:
            raise
        except Exception as error:  # The generated deserialisers let any error through.
            raise InputError(f"a message on {record.topic} is not a whole {kind}") from error

    def _warn_of_gaps(self) -> None:
        """Name what is missing without any part being damaged."""
        for file in self.files:
            journal = file.with_name(file.name + "-wal")
            if journal.is_file() and journal.stat().st_size:
                repair = f"sqlite3 {quote(str(file.absolute()))} 'PRAGMA wal_checkpoint'"
                logger.warning("%s was not closed; get its last messages with: %s", file, repair)
        numbers = [re.search(r"_([0-9]+)\.[^_]*$", file.name) for file in self.files]
        parts = [int(number[1]) for number in numbers if number]
        if parts and max(parts) - min(parts) >= len(parts):
            logger.warning("%s lacks some parts between %d and %d", self.path, parts[0], parts[-1])


@cache
def typestore(ros1: bool = False) -> Any:
    """The stock message types. Those that this package reads are the same in every ROS 2."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)


def _as_ros2(value: Any) -> Any:
    """ROS 2 dropped the header's `seq`, and writes CameraInfo's `K` as `k`."""
    if isinstance(value, list):
        return [_as_ros2(item) for item in value]
    if not hasattr(value, "__msgtype__"):
        return value
    kind = typestore().types[value.__msgtype__]
    given = {field.name.lower(): getattr(value, field.name) for field in fields(value)}
    names = [name for name, _ in typestore().fielddefs[value.__msgtype__][1]]
    return kind(**{name: _as_ros2(given[name]) for name in names})
