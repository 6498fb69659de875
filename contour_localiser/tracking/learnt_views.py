"""Learn from stills which edges are reliable, and the views that the model lacks."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import LINES
from contour_localiser.errors import InputError
from contour_localiser.finder.finder import Finder
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats, linear_part, to_affine
from contour_localiser.model.model import Model
from contour_localiser.model.teaching import teach_view
from contour_localiser.model.view import View
from contour_localiser.tracking.footage import Still
from contour_localiser.tracking.free_matcher import FreeMatcher
from contour_localiser.tracking.trust import logit

SURE = 3.0  # Log odds past which a still has nothing to teach.
MISSED = -4.0
_LOOK = fitting.Schedule(LINES, fitting.Step(48, 2, 0))
_WORTH_A_VIEW = 0.35  # The mean gain in log odds that repays a view's time and false alarms.
_LEAST_RELIABILITY = 0.25
_SAME_PLACE = 0.1  # The mean distance between two outlines of one object, in sizes.
_SAME_OUTLINE = 0.015  # The same, in radii, between a still and the taught view.
_FINE = 3  # Samples a pixel, each way, when a picture is warped.


def with_reliability(model: Model, number: int, stills: Sequence[Still]) -> View:
    """A view whose lines count as often as they met an edge, in the stills tracked with it."""
    view, matcher = model.views[number], FreeMatcher(model, 0, number)
    met, seen = np.ones(LINES), np.ones(LINES)
    for image, found in stills:
        if found.view == number:
            fit = matcher.fitter.fit(Pyramid.of(image), found.shape[None], _LOOK, lines=True)
            lines = fit.lines[0]
            near = np.abs(lines[fitting.OFFSET]) < fit.spacings[0]
            met += lines[fitting.SEEN] * near * (lines[fitting.STRENGTH] > 0.3)
            seen += lines[fitting.SEEN]
    reliability = np.clip(met / seen / np.quantile(met / seen, 0.75), _LEAST_RELIABILITY, 1)
    return replace(view, template=replace(view.template, reliability=reliability))


def search_odds(model: Model, stills: Sequence[Still]) -> tuple[Floats, Floats]:
    """The best log odds that a search gives the tracked outline in each still, and any other."""
    finder = Finder(model, min_probability=1 / (1 + np.exp(-MISSED)), particles=0, max_detections=4)
    odds = np.full((2, len(stills)), MISSED)
    for index, (image, tracked) in enumerate(stills):
        ring = polygons.resample(tracked.outline, 48, tracked.closed)
        size = model.views[0].outline.size(linear_part(tracked.shape))
        for found in finder.find(image):
            gap = polygons.distances(ring, found.outline, found.closed).mean()
            place = int(gap > _SAME_PLACE * size), index
            odds[place] = max(odds[place], logit(found.probability))
    return odds[0], odds[1]


def margins(right: Floats, wrong: Floats) -> Floats:
    """How safely each still is found: above even odds, and above its rivals. At most `SURE`."""
    return np.clip(right - np.maximum(wrong, 0), MISSED, SURE)


def with_views(model: Model, stills: Sequence[Still], most: int) -> Model:
    """Add views one by one, each from the heart of the stills that the model finds worst."""
    right, wrong = search_odds(model, stills)
    alike = _likenesses(model, stills)
    usable = np.array([_is_whole(still) for still in stills])
    added = 0
    for _ in range(2 * most):
        need = SURE - margins(right, wrong)
        promise = usable * (need > 1) * (alike @ need)
        if added == most or promise.max() <= 0:
            break
        chosen = int(promise.argmax())
        usable[max(chosen - 1, 0) : chosen + 2] = False
        try:
            view = view_of(model, stills[chosen])
        except InputError:  # The tracked outline is too thin, or crosses itself.
            continue
        own = search_odds(replace(model, views=(view,), detector=None), stills)
        joined = np.maximum(right, own[0]), np.maximum(wrong, own[1])
        gains = np.delete(margins(*joined) - margins(right, wrong), chosen)
        if gains.sum() > _WORTH_A_VIEW * len(stills):
            model, (right, wrong) = replace(model, views=(*model.views, view)), joined
            added += 1
    return model


def view_of(model: Model, still: Still) -> View:
    """A view from a still, warped back by its shape.

    All views then lie in the taught outline's frame, so one prior serves them all, and a shape
    means the same whichever of them it places.
    """
    shape = still.found.shape
    lean = np.array([*shape[6:8], 1])
    forward = np.vstack([to_affine(shape) + np.outer(shape[:2], lean * [1, 1, 0]), lean])
    outline = cv2.perspectiveTransform(
        still.found.outline[None].astype(float), np.linalg.inv(forward)
    )[0]
    margin = 0.5 * model.views[0].outline.radius + 24
    corner = outline.min(axis=0) - margin
    size = (outline.max(axis=0) + margin - corner).astype(int)
    start = corner + 0.5 / _FINE - 0.5
    placing = np.array([[1 / _FINE, 0, start[0]], [0, 1 / _FINE, start[1]], [0, 0, 1]])
    fine = cv2.warpPerspective(
        still.image,
        forward @ placing,
        (_FINE * size).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    picture = np.asarray(cv2.resize(fine, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    taught = model.views[0]
    bent = polygons.distances(outline, taught.outline.points, still.found.closed).mean()
    # A target with a metric plane is flat, and has a pose only through its taught outline.
    if model.plane or bent < _SAME_OUTLINE * taught.outline.radius:
        return replace(taught, picture=picture, centre=-corner)
    return teach_view(picture, outline - corner, still.found.closed, model.prior)


def _is_whole(still: Still) -> bool:
    outline = still.found.outline
    return bool((outline > 0).all() and (outline < still.image.shape[1::-1]).all())


def _likenesses(model: Model, stills: Sequence[Still]) -> Floats:
    """(N, N) from 0 to 1, by the colours under each still's shape."""
    view = model.views[0]
    looks = []
    for image, found in stills:
        shape = found.shape[None]
        sizes = view.outline.size(linear_part(shape))
        looks.append(view.appearance.sample(Pyramid.of(image), shape, sizes)[0, :3].ravel())
    gaps = np.array([np.abs(np.array(looks) - look).mean(axis=1) for look in looks])
    return np.exp(-2 * (gaps / max(np.median(gaps), 1e-6)) ** 2)
