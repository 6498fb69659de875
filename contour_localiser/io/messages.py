"""The fields of each output message, built once for the nodes and for bags."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.finder.results import Result
from contour_localiser.geometry import shapes
from contour_localiser.images import Image
from contour_localiser.io.answer import Answer
from contour_localiser.io.pose_messages import POSE_OUTPUTS, PoseMessages

CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGE = "sensor_msgs/msg/Image"
STRING = "std_msgs/msg/String"

# Each frame's outputs and their types. `Messages` has a method of each name, which gives None
# if there is nothing to publish.
OUTPUTS = {
    "hypotheses": CLOUD,
    "particles": CLOUD,
    "outlines": CLOUD,
    "detections": "vision_msgs/msg/Detection2DArray",
    **POSE_OUTPUTS,
    "mask": IMAGE,
    "instances": IMAGE,
    "mrf_mask": IMAGE,
    "overlay": IMAGE,
}

_UINT32, _FLOAT32 = 6, 7  # The codes of sensor_msgs/PointField.
_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), start=1))
_WHOLE = {"target", "instance", "view", "selected", "id", "state"}  # These come first in a cloud.
STATES = (None, "locked", "occluded")  # By their number in the field `state`.


def stamp_ns(header: Any) -> int:
    """A header's stamp in nanoseconds."""
    return int(header.stamp.sec) * 10**9 + int(header.stamp.nanosec)


def shape_fields(modes: int) -> tuple[str, ...]:
    """The names of the parts of a shape vector that has so many deformations."""
    return shapes.FIELDS + tuple(f"d{mode + 1}" for mode in range(modes))


def read_cloud(message: Any) -> NDArray[np.void]:
    """A PointCloud2's points as a structured array, with its fields by name."""
    order = ">" if message.is_bigendian else "<"
    try:
        layout = {
            "names": [field.name for field in message.fields],
            "formats": [order + _FIELD_TYPES[field.datatype] for field in message.fields],
            "offsets": [field.offset for field in message.fields],
            "itemsize": message.point_step,
        }
        dtype = np.dtype(layout)  # type: ignore[call-overload]
        return np.frombuffer(message.data, dtype, message.width * message.height)
    except (KeyError, ValueError) as error:
        raise InputError(f"the point cloud is malformed: {error}") from error


def read_outlines(message: Any) -> list[shapes.Floats]:
    """The (P, 2) outlines in an `outlines` message, best first."""
    points = read_cloud(message)
    pixels = np.column_stack([points["u"], points["v"]]).astype(np.float64)
    return [pixels[points["instance"] == number] for number in np.unique(points["instance"])]


class Messages(PoseMessages):
    """Builds messages from the classes of rclpy or of rosbags.

    types: gives the class for a name such as "sensor_msgs/msg/Image". With rosbags that is
        `typestore.types.__getitem__`.
    octets: turns a flat array of bytes into what a `uint8[]` field takes.
    """

    def __init__(
        self, types: Callable[[str], Any], octets: Callable[[NDArray[np.uint8]], Any] = np.asarray
    ) -> None:
        super().__init__(types)
        self._octets = octets
        self._fields: dict[tuple[str, ...], list[Any]] = {}

    def header(self, stamp: int, frame_id: str) -> Any:
        """A header, from a stamp in nanoseconds."""
        sec, nanosec = divmod(stamp, 10**9)
        time = self._types("builtin_interfaces/msg/Time")(sec=sec, nanosec=nanosec)
        return self._types("std_msgs/msg/Header")(stamp=time, frame_id=frame_id)

    def image(self, header: Any, image: Image) -> Any:
        """A `mono8` or `bgr8` image."""
        message = self._types(IMAGE)(
            header=header,
            height=image.shape[0],
            width=image.shape[1],
            encoding="mono8" if image.ndim == 2 else "bgr8",
            is_bigendian=0,
            step=image[0].size,
            data=b"",
        )
        message.data = self._octets(image.ravel())  # rclpy's constructor would copy it once more.
        return message

    def targets(self, names: Sequence[str]) -> Any:
        """The models' names as a JSON list, indexed by the clouds' `target` field."""
        return self._types(STRING)(data=json.dumps(list(names), ensure_ascii=False))

    def hypotheses(self, answer: Answer) -> Any:
        """One point for each detection, best first."""
        names: tuple[str, ...] = ("target", "instance", "view", "selected", "id", "state")
        names += ("probability", "log_discriminant")
        blocks = []
        for index, found in enumerate(answer.result):
            identity = [found.target, index + 1, found.view, index == answer.selected]
            identity += [found.id or 0, STATES.index(found.state)]
            blocks.append(
                np.array([[*identity, found.probability, found.log_discriminant, *found.shape]])
            )
        return self._cloud(answer.header, names + _shape_fields(answer.result), blocks)

    def particles(self, answer: Answer) -> Any:
        """One point for each particle. The weights of an instance sum to 1."""
        names = ("target", "instance", "view", "weight")
        blocks = []
        for number, found in enumerate(answer.result, start=1):
            cloud = found.particles
            blocks.append(_block([found.target, number, cloud.views, cloud.weights], cloud.shapes))
        return self._cloud(answer.header, names + _shape_fields(answer.result), blocks)

    def outlines(self, answer: Answer) -> Any:
        """The points of each detection's outline, in order."""
        blocks = [_block([number], found.outline) for number, found in enumerate(answer.result, 1)]
        return self._cloud(answer.header, ("instance", "u", "v"), blocks)

    def mask(self, answer: Answer) -> Any:
        """255 on the selected detection."""
        return self.image(answer.header, answer.result.mask(answer.selected))

    def instances(self, answer: Answer) -> Any:
        """Each detection's `instance` number on its pixels."""
        return self.image(answer.header, answer.result.instances())

    def mrf_mask(self, answer: Answer) -> Any:
        """255 on the MRF's own segmentation, if a model has a keypoint detector."""
        result = answer.result
        return self.image(answer.header, result.mrf_mask()) if result.evidence else None

    def overlay(self, answer: Answer) -> Any:
        """The frame with the detections drawn on it."""
        from contour_localiser.drawing import overlay

        return self.image(answer.header, overlay(answer.image, answer.result, answer.keypoints))

    def detections(self, answer: Answer) -> Any:
        """The ranking as `vision_msgs`, with boxes cut to the frame. Needs rclpy's classes."""
        array = self._types(OUTPUTS["detections"])(header=answer.header)
        last_pixel = np.subtract(answer.result.size, 1)
        for found in answer.result:
            inside = np.clip(found.outline, -0.5, last_pixel + 0.5)
            low, high = inside.min(axis=0), inside.max(axis=0)
            entry = self._types("vision_msgs/msg/Detection2D")(header=answer.header)
            entry.id = "" if found.id is None else str(found.id)
            box = entry.bbox
            box.center.position.x, box.center.position.y = ((low + high) / 2).tolist()
            box.size_x, box.size_y = (high - low).tolist()
            scored = self._types("vision_msgs/msg/ObjectHypothesisWithPose")()
            scored.hypothesis.class_id = found.name
            scored.hypothesis.score = float(found.probability)
            entry.results.append(scored)
            array.detections.append(entry)
        return array

    def _cloud(self, header: Any, names: tuple[str, ...], blocks: list[NDArray[Any]]) -> Any:
        """Stack blocks of rows into a cloud. A block with too few columns is padded with 0."""
        table = np.zeros((sum(map(len, blocks)), len(names)), "<f4")
        row = 0
        for block in blocks:
            table[row : row + len(block), : block.shape[1]] = block
            row += len(block)
        whole = len(_WHOLE.intersection(names))
        table.view("<u4")[:, :whole] = table[:, :whole]
        if names not in self._fields:
            self._fields[names] = [
                self._types("sensor_msgs/msg/PointField")(
                    name=name,
                    offset=4 * column,
                    datatype=_UINT32 if name in _WHOLE else _FLOAT32,
                    count=1,
                )
                for column, name in enumerate(names)
            ]
        return self._types(CLOUD)(
            header=header,
            height=1,
            width=len(table),
            fields=self._fields[names],
            is_bigendian=False,
            point_step=4 * len(names),
            row_step=table.nbytes,
            data=self._octets(table.ravel().view(np.uint8)),
            is_dense=True,
        )


def _block(columns: list[Any], rest: NDArray[Any]) -> NDArray[np.float32]:
    """Rows of some columns, each a number or an array, and then those of `rest`."""
    block = np.empty((len(rest), len(columns) + rest.shape[1]), np.float32)
    for index, column in enumerate(columns):
        block[:, index] = column
    block[:, len(columns) :] = rest
    return block


def _shape_fields(result: Result) -> tuple[str, ...]:
    """The shape's fields, with as many deformations as any detection has."""
    return shape_fields(max((len(found.shape) - shapes.RIGID for found in result), default=0))
