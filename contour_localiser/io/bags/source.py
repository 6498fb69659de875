"""One image topic of a bag as a source of frames."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from contour_localiser.errors import InputError
from contour_localiser.io import decoding
from contour_localiser.io.bags.bag import Bag
from contour_localiser.io.bags.recorded import result_nodes
from contour_localiser.io.frames import Frame, Pending, Source, numbered
from contour_localiser.io.messages import IMAGE, OUTPUTS, stamp_ns

if TYPE_CHECKING:
    from contour_localiser.io.bags.storage import Record

logger = logging.getLogger(__name__)

COMPRESSED = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


@dataclass(frozen=True, eq=False)
class BagFrame(Frame):
    """recorded_ns: when the bag took the message, by the recorder's clock."""

    recorded_ns: int = 0


def camera_topics(bag: Bag) -> list[str]:
    """The bag's image topics, without the masks and overlays that a node published."""
    drawn = {f"{node}/{output}" for node in result_nodes(bag) for output in OUTPUTS}
    images = _of_type(bag, IMAGE, COMPRESSED)
    return [topic for topic in images if topic.removesuffix("/compressed") not in drawn]


def _of_type(bag: Bag, *types: str) -> list[str]:
    return sorted(name for name, topic in bag.topics.items() if topic.type in types and topic.count)


class BagSource(Source):
    """The frames of `topic`, each with the camera's latest CameraInfo.

    Frames that were recorded before any CameraInfo get the first one.
    """

    def __init__(self, bag: Bag, topic: str | None = None) -> None:
        self.bag, self.path, self.files = bag, bag.path, bag.files
        self.topic = self._image_topic(topic)
        self.info_topic = self._info_topic()
        self.length = bag.topics[self.topic].count

    def _image_topic(self, wanted: str | None) -> str:
        topics = _of_type(self.bag, IMAGE, COMPRESSED)
        if not topics:
            raise InputError(f"{self.path} holds no sensor_msgs Image or CompressedImage messages")
        choices = ", ".join(topics)
        if not wanted:
            topics = camera_topics(self.bag)
            if len(topics) != 1:
                has = "several image topics" if topics else "only a node's images"
                raise InputError(f"{self.path} has {has}; choose one with --topic: {choices}")
            return topics[0]
        for ending in ("", "/compressed"):
            for topic in topics:
                if topic.strip("/") == wanted.strip("/") + ending:
                    return topic
        raise InputError(f"{self.path} has no images on {wanted}; it has them on {choices}")

    def _info_topic(self) -> str | None:
        """The `camera_info` beside the images, or the only one in a bag of one camera."""
        infos = _of_type(self.bag, CAMERA_INFO)
        raw = self.topic.removesuffix("/compressed")
        for place in (raw.rpartition("/")[0], raw):
            for topic in infos:
                if topic.strip("/") == f"{place}/camera_info".strip("/"):
                    return topic
        alone = len(infos) == len(camera_topics(self.bag)) == 1
        return infos[0] if alone else None

    def _pending(self) -> Iterator[Pending]:
        infos = [self.info_topic] if self.info_topic else []
        info = next(self.bag.records(infos), None)
        count = 0
        for record in self.bag.records([self.topic, *infos]):
            if record.topic == self.topic:
                yield numbered(count), partial(self._frame, numbered(count), record, info)
                count += 1
            else:
                info = record

    def _frame(self, name: str, record: "Record", info: "Record | None") -> Frame:
        try:
            message = self.bag.decode(record)
            image = decoding.decode(message)
        except InputError as error:
            raise InputError(f"frame {name} of {self.path}: {error}") from error
        # Some drivers leave the stamp at zero; the time of recording then orders the frames.
        stamp = stamp_ns(message.header) or record.time
        header = stamp, message.header.frame_id
        return BagFrame(name, image, stamp / 10**9, self._info(info), *header, record.time)

    def _info(self, record: "Record | None") -> Any:
        try:
            return self.bag.decode(record) if record else None
        except InputError as error:
            logger.warning("%s", error)
            return None
