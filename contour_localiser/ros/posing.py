"""Give a node's detections their metric poses, in the frame that is asked for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from contour_localiser.errors import InputError
from contour_localiser.finder.metric import NO_SIZE, add_poses, constraint_from
from contour_localiser.finder.results import Result
from contour_localiser.geometry.camera import Camera, looks_rectified
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.answer import Answer, FrameNames
from contour_localiser.io.messages import stamp_ns
from contour_localiser.model.model import Model
from contour_localiser.ros import camera as camera_input
from contour_localiser.ros.frames import Frames
from contour_localiser.settings.node import NodeSettings
from contour_localiser.settings.pose import Constraint


class Poser:
    """Joins the CameraInfo, the constraint and TF to each frame's result.

    A pose that cannot be given as it was asked for is withheld, and `facts` says why.
    frames: the TF listener, while a setting names a frame.
    """

    def __init__(self, node: Node, source: camera_input.Camera) -> None:
        self._node, self._source = node, source
        self._prefix = node.get_fully_qualified_name()[1:] + "/"
        self._lens: tuple[object, Camera] | None = None
        self._previous: Result | None = None
        self._problem, self._missed = "", 0
        self._outcome = "no frame has been searched for one"
        self.frames: Frames | None = None

    def listen(self, needed: bool) -> None:
        """Start or stop listening to TF. Call it on the executor's thread."""
        if needed and self.frames is None:
            self.frames = Frames(self._node)
        elif not needed and self.frames is not None:
            self.frames.close()
            self.frames = None

    def reset(self) -> None:
        """Forget the last frame's poses."""
        self._previous = None

    def lens(self, info: Any | None, settings: NodeSettings) -> Camera:
        """The camera of a CameraInfo, or an InputError that says why there is none."""
        if info is None:
            raise InputError(f"no CameraInfo has arrived on {self._source.info_topic}")
        rectified, known = self._rectified(settings), self._lens
        window = info.width, info.height, info.binning_x, info.binning_y, info.roi
        key = rectified, window, info.distortion_model, bytes(info.d), bytes(info.k), bytes(info.p)
        if known is None or known[0] != key:
            self._lens = known = key, Camera.from_info(info, rectified)
        return known[1]

    def known_lens(
        self, info: Any | None, settings: NodeSettings, size: tuple[int, int]
    ) -> Camera | None:
        """The same for images of a size, or None. Diagnostics give the reason."""
        try:
            return self.lens(info, settings).for_image(size)
        except InputError:
            return None

    def place(
        self, answer: Answer, info: Any | None, settings: NodeSettings, constraint: Constraint
    ) -> Answer:
        """The answer with its poses. This runs on the worker's thread, and may wait for TF."""
        eye = (answer.header.frame_id or (info.header.frame_id if info else "")).lstrip("/")
        result = answer.result
        try:
            if eye and eye == settings.tf_frame:  # TF would move the camera onto the target.
                raise InputError(f"tf_frame cannot be {eye!r}, which is the camera's frame")
            camera = self.lens(info, settings).for_image(result.size)
            if any(answer.models[found.target].plane for found in result):
                result = self._posed(answer, camera, eye, settings, constraint)
            else:
                result = _without_poses(result, NO_SIZE)
            reasons = [f"{found.name}: {found.no_pose}" for found in result if found.no_pose]
        except InputError as error:
            result, reasons = _without_poses(result, str(error)), [str(error)]
        self._outcome = "; ".join(dict.fromkeys(reasons)) or ("ok" if result else "nothing found")
        # One stray detection with no pose is not a fault, while the selected one has its own.
        answer = replace(answer, result=result)
        if reasons and not (answer.chosen and answer.chosen.poses):
            self._problem = f"no pose: {self._outcome}"
            self._missed += 1
        elif result and not eye:
            self._problem = "the images have no frame_id, so poses have none and are not on TF"
        elif result:
            self._problem = ""
        names = FrameNames(settings.tf_prefix or self._prefix, settings.tf_frame)
        return replace(answer, pose_frame=settings.output_frame or eye, names=names)

    def warning(self) -> str:
        """Why a wanted pose went missing since the last call, unless it has come back."""
        problem, self._problem = self._problem, ""
        return problem

    def facts(
        self, settings: NodeSettings, models: Sequence[Model], wanted: bool
    ) -> dict[str, str]:
        """For diagnostics: whether there is a pose or why not, and how the images are taken."""
        pose = self._outcome if wanted else "no pose output has a subscriber"
        try:
            self.lens(self._source.info, settings)
        except InputError as error:
            pose = str(error)
        if models and not any(model.plane for model in models):
            pose = NO_SIZE
        chooser = "the topic's name" if settings.rectified == "auto" else "the parameter"
        rectified = f"{str(self._rectified(settings)).lower()}, by {chooser}"
        return {"pose": pose, "rectified": rectified, "without_pose": str(self._missed)}

    def _rectified(self, settings: NodeSettings) -> bool:
        if settings.rectified == "auto":
            return looks_rectified(self._source.topic)
        return settings.rectified == "true"

    def _posed(
        self, answer: Answer, camera: Camera, eye: str, settings: NodeSettings, given: Constraint
    ) -> Result:
        def camera_in(frame: str) -> Pose | None:
            if frame in ("", eye):
                return None
            if (frames := self.frames) is None:
                raise InputError("the TF listener has stopped")
            return frames.camera_in(frame, eye, stamp_ns(answer.header), settings.tf_timeout)

        if given and (place := camera_in(settings.constraint_frame)):
            given = constraint_from(given, place)
        self._previous = result = add_poses(
            answer.result, answer.image, answer.models, camera, given, self._previous
        )
        if not (place := camera_in(settings.output_frame)):
            return result
        moved = [
            replace(found, poses=tuple(pose.within(place) for pose in found.poses))
            for found in result
        ]
        return replace(result, detections=tuple(moved))


def _without_poses(result: Result, reason: str) -> Result:
    return replace(result, detections=tuple(replace(found, no_pose=reason) for found in result))
