"""A picture of what a model expects: its views, and samples of its prior."""

import cv2
import numpy as np

from contour_localiser import drawing
from contour_localiser.geometry.shapes import transform
from contour_localiser.images import Image
from contour_localiser.model.model import Model

_CELL, _COLUMNS, _ROWS = 120, 10, 5


def prior_picture(model: Model) -> Image:
    """Each view's preview, above a grid of outlines drawn from the prior, all to one scale."""
    side, across = 2 * _CELL, _COLUMNS // 2
    top = side * -(-len(model.views) // across)
    canvas = np.full((top + _ROWS * _CELL, _COLUMNS * _CELL, 3), 32, np.uint8)
    for number in range(len(model.views)):
        preview = drawing.preview(model, number)
        zoom = (side - 8) / max(preview.shape[:2])
        small = cv2.resize(preview, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        y, x = (side * place + 4 for place in divmod(number, across))
        canvas[y : y + small.shape[0], x : x + small.shape[1]] = small

    outline, prior = model.views[0].outline, model.prior
    shapes = prior.sample(_ROWS * _COLUMNS, prior.picture_size, np.random.default_rng(0))
    shapes[:, :2] = 0
    curves = transform(shapes, outline.points)
    curves *= 0.5 * _CELL / np.quantile(np.abs(curves).max(axis=(1, 2)), 0.95)
    for index, curve in enumerate(curves):
        row, column = divmod(index, _COLUMNS)
        placed = 16 * (curve + np.array([(column + 0.5) * _CELL, top + (row + 0.5) * _CELL]))
        colour = drawing.COLOURS[0]
        cv2.polylines(canvas, [placed.astype(np.int32)], outline.closed, colour, 1, cv2.LINE_AA, 4)
    return canvas
