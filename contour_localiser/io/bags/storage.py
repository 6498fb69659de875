"""One file of a bag, in each storage format: its topics, and its messages as bytes."""

import errno
import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO, Any, BinaryIO, NamedTuple

from contour_localiser.errors import InputError
from contour_localiser.images import MAX_BYTES
from contour_localiser.io.libraries import needing
from contour_localiser.io.paths import reading

with needing("rosbags mcap", "reading a bag"):
    import zstandard
    from mcap.reader import NonSeekingReader, SeekingReader
    from rosbags import rosbag1, rosbag2

logger = logging.getLogger(__name__)

_ZSTD = b"\x28\xb5\x2f\xfd"
_MAGIC = {b"\x89MCAP": "mcap", b"SQLite format 3": "sqlite", b"#ROSBAG": "ros1", _ZSTD: "zstd"}


@dataclass(frozen=True)
class Topic:
    """A topic's type, such as "sensor_msgs/msg/Image", and its number of messages."""

    type: str
    count: int


class Record(NamedTuple):
    """A message that is not yet decoded. `time` is when it was recorded, in nanoseconds."""

    topic: str
    time: int
    data: bytes
    is_ros1: bool

    @property
    def payload(self) -> bytes:
        """The data, unpacked if rosbag2 compressed each message. CDR starts with a zero."""
        if self.is_ros1 or not self.data.startswith(_ZSTD):
            return self.data
        pieces, size = [], 0
        for piece in zstandard.ZstdDecompressor().read_to_iter(self.data):
            size += len(piece)
            _check_length(max(size, zstandard.frame_content_size(self.data)), "the message")
            pieces.append(piece)
        return b"".join(pieces)


def _check_length(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {MAX_BYTES >> 30} GiB")


class RosbagsFile:
    """A ROS 1 bag or an SQLite file."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader

    def topics(self) -> dict[str, Topic]:
        """The file's topics by name."""
        counts: Counter[str] = Counter()
        for link in self._reader.connections:
            counts[link.topic] += link.msgcount
        return {c.topic: Topic(c.msgtype, counts[c.topic]) for c in self._reader.connections}

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of these topics, in the order of recording."""
        is_ros1 = isinstance(self._reader, rosbag1.Reader)
        links = [link for link in self._reader.connections if link.topic in topics]
        for link, time, data in self._reader.messages(links) if links else ():
            yield Record(link.topic, time, data, is_ros1)


class McapFile:
    """An MCAP file of either ROS. With no index, as after a power failure, it is read through."""

    def __init__(self, stream: BinaryIO, path: Path) -> None:
        self._stream, self._path = stream, path
        self._reader = SeekingReader(stream, validate_crcs=True)
        try:
            self._summary = self._reader.get_summary()
        except Exception:  # The end of a cut-off file is arbitrary bytes, and so is the error.
            self._summary = None
        for chunk in self._summary.chunk_indexes if self._summary else ():
            _check_length(chunk.uncompressed_size, f"a chunk of {path}")

    def topics(self) -> dict[str, Topic]:
        """The file's topics by name."""
        summary = self._summary
        counts: Counter[str] = Counter()
        types = {}
        if summary and summary.statistics and summary.channels and summary.schemas:
            for number, channel in summary.channels.items():
                counts[channel.topic] += summary.statistics.channel_message_counts.get(number, 0)
                types[channel.topic] = _type(summary.schemas.get(channel.schema_id), channel)
        else:
            for schema, channel, _ in self._read_through(None):
                counts[channel.topic] += 1
                types[channel.topic] = _type(schema, channel)
        return {name: Topic(kind, counts[name]) for name, kind in types.items()}

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of these topics, in the order of recording."""
        indexed = self._summary and self._summary.chunk_indexes and self._summary.channels
        messages = self._reader.iter_messages(topics) if indexed else self._read_through(topics)
        for _, channel, message in messages:
            is_ros1 = channel.message_encoding == "ros1"
            yield Record(channel.topic, message.log_time, message.data, is_ros1)

    def _read_through(self, topics: Collection[str] | None) -> Iterator[Any]:
        self._stream.seek(0)
        reader = NonSeekingReader(self._stream, validate_crcs=True)
        try:
            # In the file's order, since sorting would hold the whole file in memory.
            yield from reader.iter_messages(topics, log_time_order=False)
        except Exception:
            if self._summary:
                raise
            if topics is None:  # Counting the topics comes first, and happens once.
                logger.warning("%s is cut off; reading the messages before the cut", self._path)


def _type(schema: Any, channel: Any) -> str:
    name = schema.name if schema else "no schema"
    if channel.message_encoding not in ("cdr", "ros1"):
        return f"{name} in {channel.message_encoding}"
    package, _, rest = name.partition("/")
    return f"{package}/msg/{rest.rpartition('/')[2]}"


class Opener:
    """Opens storage files by what they hold. It keeps the last compressed one unpacked on disk."""

    def __init__(self) -> None:
        self._unpacked: tuple[Path, IO[bytes]] | None = None

    @contextmanager
    def __call__(self, path: Path) -> Iterator[RosbagsFile | McapFile]:
        """Yield the open file. Whatever goes wrong in the block is an InputError."""
        with reading(path), ExitStack() as stack:
            kind = _kind(path)
            if kind is None:
                raise InputError(f"{path} is empty, or is not a ROS 1, SQLite or MCAP bag")
            try:
                file = self._unpack(path) if kind == "zstd" else path
                if _kind(file) == "mcap":
                    yield McapFile(stack.enter_context(file.open("rb")), path)
                elif _kind(file) == "ros1":
                    yield RosbagsFile(stack.enter_context(rosbag1.Reader(file)))
                else:
                    # rosbags goes by the suffix, and leaves "#" and "?" unescaped in SQLite's URI.
                    link = Path(stack.enter_context(TemporaryDirectory()), "bag.db3")
                    link.symlink_to(file.absolute())
                    yield RosbagsFile(stack.enter_context(rosbag2.Reader(link)))
            except InputError:
                raise
            except Exception as error:  # Each decompressor and database has errors of its own.
                if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                    raise
                raise _damaged(path, kind) from error

    def _unpack(self, path: Path) -> Path:
        if not self._unpacked or self._unpacked[0] != path:
            self._unpacked = None
            plain = NamedTemporaryFile()  # noqa: SIM115 - It is removed when it is dropped.
            with path.open("rb") as packed:
                zstandard.ZstdDecompressor().copy_stream(packed, plain)
            plain.flush()
            self._unpacked = path, plain
        return Path(self._unpacked[1].name)


def _kind(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(16)
    return next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None)


def _damaged(path: Path, kind: str) -> InputError:
    old, new = quote(str(path.absolute())), quote(f"repaired{path.suffix}")
    repair = {
        "ros1": f"rosbag reindex {old}",
        "sqlite": f"sqlite3 {old} .recover | sqlite3 {new}",
        "mcap": f"mcap recover {old} -o {new}",
    }.get(kind)
    advice = f"; repair it with: {repair}" if repair else ""
    return InputError(f"{path} is cut off or damaged{advice}")
