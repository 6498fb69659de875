"""Give detections their metric poses."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from contour_localiser.errors import InputError
from contour_localiser.finder.metric_modes import NoPose, estimate
from contour_localiser.finder.metric_target import target_of
from contour_localiser.finder.results import Detection, Result
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.pose import Pose
from contour_localiser.images import Image, as_image
from contour_localiser.model.model import Model
from contour_localiser.settings.pose import Constraint

NO_SIZE = "the model has no size; teach it with a width or a rectangle"
_SLACK = 1.3  # A lens and a place off the axis change the scale at one distance.


def add_poses(
    result: Result,
    image: Image,
    models: Sequence[Model],
    camera: Camera | None,
    constraint: Constraint | None = None,
    previous: Result | None = None,
) -> Result:
    """The result with each detection's `poses`, or else the reason in its `no_pose`.

    image, models: what the result was found in, and with.
    constraint: what is known of the poses in this frame.
    previous: the last frame's result. Where a frame leaves a choice, as of a square's four
        angles, the pose nearest the last one is reported.
    It is an InputError if the camera cannot have taken an image of this size.
    """
    if camera is None:
        return result
    start = time.perf_counter()
    camera = _checked(camera).for_image(result.size)
    if constraint is not None and not isinstance(constraint, Constraint):
        raise InputError(f"a constraint must be a Constraint, got {constraint!r:.80}")
    image = as_image(image)
    if image.shape[1::-1] != result.size:
        raise InputError(f"the result is of another image, {result.size[0]}x{result.size[1]}")
    detections = []
    for found in result:
        try:
            last = _last_pose(found, previous or ())
            poses = _poses(found, image, models[found.target], camera, constraint, last)
            detections.append(replace(found, poses=poses))
        except NoPose as reason:
            detections.append(replace(found, poses=(), no_pose=str(reason)))
    ms = result.ms + 1000 * (time.perf_counter() - start)
    return replace(result, detections=tuple(detections), ms=ms)


def within_range(
    models: Sequence[Model], camera: Camera | None, size: tuple[int, int]
) -> tuple[Model, ...]:
    """The models to search frames of a size with: a range in metres becomes their range of scale.

    The same camera and size give the same models again.
    """
    if camera is None:
        return tuple(models)
    focal = _checked(camera).for_image(size).focal
    return tuple(_ranged(model, focal) for model in models)


def constraint_from(constraint: Constraint, camera: Pose) -> Constraint:
    """Move a constraint to the camera's frame from another, given the camera's pose there."""
    plane = np.reshape(constraint.on_plane, (-1, 3))
    plane[1:] -= camera.position
    upright = np.reshape(constraint.upright, (-1, 3)) @ camera.rotation
    return constraint.changed(on_plane=(plane @ camera.rotation).ravel(), upright=upright.ravel())


@lru_cache(maxsize=512)
def _ranged(model: Model, focal: float) -> Model:
    if not (model.plane and model.plane.distance):
        return model
    unit = focal * target_of(model.views[0], model.plane).pixel
    near, far = model.plane.distance
    low, high = min(unit / far / _SLACK, 100), min(unit / near * _SLACK, 100)
    settings = model.prior.settings.changed(min_scale=low, max_scale=high)
    return replace(model, prior=replace(model.prior, settings=settings))


def _checked(camera: object) -> Camera:
    if not isinstance(camera, Camera):
        raise InputError(
            "a camera comes from Camera(K, D), Camera.from_info or read_calibration; "
            f"got {type(camera).__name__}"
        )
    return camera


def _poses(
    found: Detection,
    image: Image,
    model: Model,
    camera: Camera,
    constraint: Constraint | None,
    last: Pose | None,
) -> tuple[Pose, ...]:
    if model.plane is None:
        raise NoPose(NO_SIZE)
    target = target_of(model.views[0], model.plane)
    if not target.has(model.views[found.view]):
        raise NoPose("its view has another outline than the taught one, which alone has a size")
    return estimate(target, model, found, image, camera, constraint, last)


def _last_pose(found: Detection, previous: Sequence[Detection]) -> Pose | None:
    """The pose of the same track, or else of the nearest detection that it could have been."""
    same = [
        old for old in previous if old.poses and (old.target, old.id) == (found.target, found.id)
    ]
    if not same:
        return None
    old = min(same, key=lambda old: math.dist(old.centre, found.centre))
    near = math.dist(old.centre, found.centre) < np.ptp(found.outline, axis=0).max()
    return old.pose if near or found.id is not None else None
