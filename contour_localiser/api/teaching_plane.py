"""Teach a flat target together with its metric plane."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.errors import InputError
from contour_localiser.finder.metric_outline import TrueOutline
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.plane import Plane
from contour_localiser.geometry.plane_picture import Rectifier
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import fit_outline
from contour_localiser.images import Image
from contour_localiser.io.drawings import Part
from contour_localiser.model import teaching
from contour_localiser.model.model import Model
from contour_localiser.settings import PriorSettings
from contour_localiser.settings.pose import PlaneSettings


def check_plane(plane: PlaneSettings, width: float | None, prior: PriorSettings) -> None:
    """Refuse settings that contradict each other, or that would have no effect."""
    if width is not None and not 1e-6 <= width <= 1e6:
        raise InputError(f"width must be a positive number of metres, got {width}")
    if width and plane.rectangle:
        raise InputError("give a width or a rectangle, not both: the rectangle sets the size")
    if not (width or plane.rectangle) and plane != PlaneSettings():
        raise InputError("an origin, an x axis or a distance needs a width or a rectangle")
    if plane.distance and (prior.min_scale or prior.max_scale):
        raise InputError("give a range of distance or a range of scale, not both")


def teach_flat(
    image: Image,
    outline: ArrayLike,
    closed: bool,
    name: str,
    width: float | None,
    prior: PriorSettings,
    plane: PlaneSettings,
    camera: Camera | None,
) -> Model:
    """Teach from a picture, first undoing its lens and its slant where those are known."""
    if not camera and plane == PlaneSettings():
        return teaching.teach(image, outline, closed=closed, name=name, width=width, prior=prior)
    size = image.shape[1], image.shape[0]
    rectifier = None
    if camera or plane.rectangle:
        spline, centroid = fit_outline(outline, closed)
        outline = spline.points + centroid
        rectifier = Rectifier.around(outline, plane, camera and camera.for_image(size))
        image, outline = rectifier.picture(image), rectifier.points(outline, "the outline")
    model = teaching.teach(image, outline, closed=closed, name=name, width=width, prior=prior)
    model = replace(model, prior=replace(model.prior, picture_size=size))
    if rectifier and rectifier.pixel:
        model = replace(
            model, plane=Plane(rectifier.pixel * TrueOutline.of(model.views[0]).width, "rectified")
        )
    centroid = fit_outline(outline, closed)[1]

    def in_view(pixel: tuple[float, ...], what: str) -> Floats:
        return (rectifier.points([pixel], what)[0] if rectifier else np.array(pixel)) - centroid

    return _framed(model, plane, in_view)


def teach_part(part: Part, name: str, prior: PriorSettings, plane: PlaneSettings) -> Model:
    """A drawing does not tell if the part is light or dark, so the model has a view of each.

    Its origin and x axis are given in metres, right and down from the outline's top left.
    """
    if plane.rectangle:
        raise InputError("a drawing faces its part, so it takes no rectangle")
    check_plane(plane, part.width, prior)
    model = teaching.teach(part.picture, part.outline, name=name, width=part.width, prior=prior)
    [light] = model.views
    dark = np.clip(210 - light.picture.astype(int), 0, 255).astype(np.uint8)
    model = replace(model, views=(light, replace(light, picture=dark)))
    if model.plane is None:
        return model
    points = light.outline.points
    zoom = np.ptp(points[:, 0]) / model.plane.width
    model = replace(model, plane=replace(model.plane, source="drawing"))
    return _framed(model, plane, lambda at, _: points.min(axis=0) + zoom * np.array(at))


def _framed(
    model: Model, settings: PlaneSettings, in_view: Callable[[tuple[float, ...], str], Floats]
) -> Model:
    """The model with the origin, x axis and distance asked for."""
    if model.plane is None:
        return model
    origin = in_view(settings.origin, "the origin") if settings.origin else np.zeros(2)
    if math.hypot(*origin) > 100 * model.views[0].outline.radius:
        raise InputError(
            f"the origin {settings.origin} is far from the object; "
            "give it in the picture's pixels, or for a drawing in metres"
        )
    x, y = in_view(settings.x_axis, "the x axis") - origin if settings.x_axis else (1, 0)
    if math.hypot(x, y) < 1:
        raise InputError(f"the x axis's point {settings.x_axis} is on the origin")
    plane = replace(model.plane, origin=origin, turn=math.atan2(-y, x), distance=settings.distance)
    return replace(model, plane=plane)
