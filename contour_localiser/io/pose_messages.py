"""The fields of each message that carries a metric pose."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from contour_localiser.finder.metric_target import metric_outline
from contour_localiser.finder.results import Detection
from contour_localiser.geometry.pose import Pose, overall_covariance
from contour_localiser.geometry.shapes import Floats
from contour_localiser.io.answer import Answer
from contour_localiser.model.model import Model

TF = "tf2_msgs/msg/TFMessage"
POSE_OUTPUTS = {
    "pose": "geometry_msgs/msg/PoseStamped",
    "pose_with_covariance": "geometry_msgs/msg/PoseWithCovarianceStamped",
    "transform": "geometry_msgs/msg/TransformStamped",
    "poses": "geometry_msgs/msg/PoseArray",
    "detections_3d": "vision_msgs/msg/Detection3DArray",
    "markers": "visualization_msgs/msg/MarkerArray",
}

_SELECTED, _OTHER, _LABEL = (0.1, 0.9, 0.3), (1.0, 0.7, 0.1), (1.0, 1.0, 1.0)
_LINE, _TEXT = 0.02, 0.2  # Of the outline's extent.
_FAINTEST = 0.15


class PoseMessages:
    """Builds `POSE_OUTPUTS` and TF. Detections with no pose are left out.

    types: gives the class for a name such as "geometry_msgs/msg/Pose".
    """

    def __init__(self, types: Callable[[str], Any]) -> None:
        self._types = types
        self._lines: WeakKeyDictionary[Model, tuple[list[Any], float]] = WeakKeyDictionary()

    def poses(self, answer: Answer) -> Any:
        """Each detection's most probable pose, best detection first."""
        poses = [self._pose(found.pose) for found in answer.result if found.pose]
        return self._geometry("PoseArray", header=self._pose_header(answer), poses=poses)

    def pose(self, answer: Answer) -> Any:
        """The selected detection's most probable pose."""
        if not (poses := _selected_poses(answer)):
            return None
        header = self._pose_header(answer)
        return self._geometry("PoseStamped", header=header, pose=self._pose(poses[0]))

    def pose_with_covariance(self, answer: Answer) -> Any:
        """The same pose, with a covariance that spans the detection's other modes too."""
        if not (poses := _selected_poses(answer)):
            return None
        header, pose = self._pose_header(answer), self._unsure(poses[0], overall_covariance(poses))
        return self._geometry("PoseWithCovarianceStamped", header=header, pose=pose)

    def transform(self, answer: Answer) -> Any:
        """The same pose, as the transform to the selected detection's frame."""
        poses = _selected_poses(answer)
        return self._transform(answer, poses[0], answer.names.selected) if poses else None

    def tf(self, answer: Answer) -> Any:
        """A transform to each detection's frame, and one to the selected detection's."""
        frames = {
            name: found.pose
            for name, found in zip(answer.names.of(answer.result), answer.result, strict=True)
            if found.pose and name != answer.names.selected
        }
        if poses := _selected_poses(answer):
            frames[answer.names.selected] = poses[0]
        parent = self._pose_header(answer).frame_id
        transforms = [self._transform(answer, frames[name], name) for name in frames]
        if not (parent and transforms) or parent in frames:  # Every listener would log an error.
            return None
        return self._types(TF)(transforms=transforms)

    def detections_3d(self, answer: Answer) -> Any:
        """The ranking as `vision_msgs`, with an entry of `results` for each mode. Needs rclpy."""
        header = self._pose_header(answer)
        array = self._types(POSE_OUTPUTS["detections_3d"])(header=header)
        for found in answer.result:
            if not (best := found.pose):
                continue
            entry = self._types("vision_msgs/msg/Detection3D")(header=header)
            entry.id = "" if found.id is None else str(found.id)
            outline = metric_outline(answer.models[found.target])
            low, high = outline.min(axis=0), outline.max(axis=0)
            middle = best.position + best.rotation[:, :2] @ (low + high) / 2
            entry.bbox.center = self._pose(Pose(best.rotation, middle))
            entry.bbox.size = self._xyz("Vector3", np.append(high - low, 0))
            for mode in found.poses:
                scored = self._types("vision_msgs/msg/ObjectHypothesisWithPose")()
                scored.hypothesis.class_id = found.name
                scored.hypothesis.score = float(found.probability * mode.probability)
                scored.pose = self._unsure(mode, mode.covariance)
                entry.results.append(scored)
            array.detections.append(entry)
        return array

    def markers(self, answer: Answer) -> Any:
        """Clear the last frame's markers, then draw each detection in space. Needs rclpy."""
        kind, header = self._types("visualization_msgs/msg/Marker"), self._pose_header(answer)
        markers = [kind(header=header, action=kind.DELETEALL)]
        for index, found in enumerate(answer.result):
            if found.poses:
                colour = _SELECTED if index == answer.selected else _OTHER
                markers += self._drawn(kind, found, answer.models[found.target], colour)
        for number, marker in enumerate(markers):
            marker.header, marker.id = header, number
        return self._types(POSE_OUTPUTS["markers"])(markers=markers)

    def _drawn(
        self, kind: Any, found: Detection, model: Model, colour: tuple[float, ...]
    ) -> list[Any]:
        """The outline at each mode, as opaque as that is probable, and a label."""
        (points, extent), markers = self._line(model), []
        for rank, mode in enumerate(found.poses):
            line = kind(type=kind.LINE_STRIP, pose=self._pose(mode), points=points)
            line.ns, line.scale.x = "alternatives" if rank else "outlines", _LINE * extent
            line.color = self._colour(colour, max(mode.probability, _FAINTEST) if rank else 1.0)
            markers.append(line)
        best = found.poses[0]
        above = Pose(best.rotation, best.position + best.rotation[:, 2] * extent / 2)
        label = kind(ns="labels", type=kind.TEXT_VIEW_FACING, pose=self._pose(above))
        label.text, label.color = f"{found.name}\n{found.probability:.2f}", self._colour(_LABEL, 1)
        label.scale.z = _TEXT * extent
        return [*markers, label]

    def _line(self, model: Model) -> tuple[list[Any], float]:
        """The points of a model's outline in metres, and its extent."""
        if model not in self._lines:
            outline = metric_outline(model)
            points = [self._geometry("Point", x=x, y=y) for x, y in outline.tolist()]
            points += points[:1] * model.views[0].outline.closed
            self._lines[model] = points, float(np.ptp(outline, axis=0).max())
        return self._lines[model]

    def _pose_header(self, answer: Answer) -> Any:
        if not answer.pose_frame:
            return answer.header
        return type(answer.header)(stamp=answer.header.stamp, frame_id=answer.pose_frame)

    def _pose(self, pose: Pose) -> Any:
        position = self._xyz("Point", pose.position)
        return self._geometry("Pose", position=position, orientation=self._quaternion(pose))

    def _unsure(self, pose: Pose, covariance: Floats) -> Any:
        flat = covariance.astype(np.float64).ravel()
        return self._geometry("PoseWithCovariance", pose=self._pose(pose), covariance=flat)

    def _transform(self, answer: Answer, pose: Pose, child: str) -> Any:
        move, turn = self._xyz("Vector3", pose.position), self._quaternion(pose)
        return self._geometry(
            "TransformStamped",
            header=self._pose_header(answer),
            child_frame_id=child,
            transform=self._geometry("Transform", translation=move, rotation=turn),
        )

    def _quaternion(self, pose: Pose) -> Any:
        x, y, z, w = pose.quaternion.tolist()
        return self._geometry("Quaternion", x=x, y=y, z=z, w=w)

    def _xyz(self, kind: str, values: Floats) -> Any:
        x, y, z = values.tolist()
        return self._geometry(kind, x=x, y=y, z=z)

    def _colour(self, colour: tuple[float, ...], opacity: float) -> Any:
        r, g, b = colour
        return self._types("std_msgs/msg/ColorRGBA")(r=r, g=g, b=b, a=float(opacity))

    def _geometry(self, kind: str, **fields: Any) -> Any:
        return self._types(f"geometry_msgs/msg/{kind}")(**fields)


def _selected_poses(answer: Answer) -> tuple[Pose, ...]:
    return answer.chosen.poses if answer.chosen else ()
