"""Write results as a ROS 2 bag of the topics that the node would publish."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from contour_localiser.errors import OutputError
from contour_localiser.files import replacing
from contour_localiser.finder.results import Result
from contour_localiser.finder.selection import Selector
from contour_localiser.io.answer import Answer, FrameNames
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.frames import Frame
from contour_localiser.io.libraries import needing
from contour_localiser.io.messages import OUTPUTS, STRING, Messages
from contour_localiser.io.videos import DEFAULT_RATE

_VERSION: Final = 8  # Version 9 writes QoS in a form that Humble cannot read.
_PACKAGES = ("sensor_msgs/", "geometry_msgs/")


@contextmanager
def writing_bag(
    path: Path, names: Sequence[str], node: str, keypoints: bool = False
) -> Iterator[Callable[[Frame, Result], None]]:
    """Yield a call that adds one frame's messages. `path` is a .mcap file or a new folder."""
    with needing("rosbags", "writing a bag"):
        from rosbags import rosbag2

    bare = path.suffix.lower() == ".mcap"
    if not bare and path.exists():
        raise OutputError(f"cannot write the bag {path}: it exists; name a new folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            folder = Path(scratch, path.name)
            plugin = rosbag2.StoragePlugin.MCAP
            writer = rosbag2.Writer(folder, version=_VERSION, storage_plugin=plugin)
            writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
            with writer:
                yield _Recorder(writer, names, node, keypoints).add
            if bare:
                with replacing(path) as file:
                    next(folder.glob("*.mcap")).replace(file)
            else:
                folder.rename(path)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def result_stamp(frame: Frame, index: int) -> int:
    """The stamp in nanoseconds of the results of a source's readable frame number `index`."""
    seconds = index / DEFAULT_RATE if frame.stamp is None else frame.stamp
    return max(round(seconds * 10**9) if frame.stamp_ns is None else frame.stamp_ns, 0)


class _Recorder:
    def __init__(self, writer: Any, names: Sequence[str], node: str, keypoints: bool) -> None:
        self._node, self._keypoints = node, keypoints
        self._writer, self._names, self._store = writer, names, typestore()
        self._messages = Messages(self._store.types.__getitem__)
        self._count, self._selector, self._last = 0, Selector(), (0, (0, 0))
        self._frames = FrameNames(f"{node}/")
        self._links: dict[str, Any] = {}
        self._targets = writer.add_connection(
            f"/{node}/targets", STRING, typestore=self._store, offered_qos_profiles=[_latched()]
        )

    def add(self, frame: Frame, result: Result) -> None:
        stamp = result_stamp(frame, self._count)
        if stamp < self._last[0] or result.size != self._last[1]:
            self._selector.reset()
        self._last = stamp, result.size
        if not self._count:
            self._write(self._targets, stamp, self._messages.targets(self._names))
        header = self._messages.header(stamp, frame.frame_id or "camera")
        selected = self._selector.select(result, "", stamp)
        answer = Answer(header, frame.image, result, selected, self._keypoints, names=self._frames)
        for name, kind in OUTPUTS.items():
            if kind.startswith(_PACKAGES) and (message := getattr(self._messages, name)(answer)):
                if name not in self._links:  # A topic that never has a message is left out.
                    topic, store = f"/{self._node}/{name}", self._store
                    self._links[name] = self._writer.add_connection(topic, kind, typestore=store)
                self._write(self._links[name], stamp, message)
        self._count += 1

    def _write(self, link: Any, stamp: int, message: Any) -> None:
        self._writer.write(link, stamp, self._store.serialize_cdr(message, link.msgtype))


def _latched() -> Any:
    from rosbags import interfaces as qos

    unset = qos.QosTime(0, 0)
    return qos.Qos(
        history=qos.QosHistory.KEEP_LAST,
        depth=1,
        reliability=qos.QosReliability.RELIABLE,
        durability=qos.QosDurability.TRANSIENT_LOCAL,
        deadline=unset,
        lifespan=unset,
        liveliness=qos.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )
