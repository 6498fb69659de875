"""Measure edges on an outline that a lens has bent, with the contour search's own code."""

import math
import threading
from functools import lru_cache

import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import LINES, Template
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.pose_fitting import Edges
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.settings import PriorSettings

FINEST = 0.8  # px between samples.
_REACH = 4
_GRAIN = 32  # px: crops come in few sizes, so that their pyramids can be used again.
_IN_PLACE = np.array([[0, 0, 1, 0, 0, 1, 0, 0]], np.float32)
_OUT = np.array([0.0, 1.0])[:, None]


@lru_cache(maxsize=3)
def _pyramid(size: tuple[int, int], finest: int, octaves: int, thread: int) -> Pyramid:
    return Pyramid(size, finest, octaves=octaves)


@lru_cache(maxsize=256)
def _fitter(template: Template, thread: int) -> fitting.Fitter:
    rigid = Template(template.outline, template.symmetries, template.exact)
    return fitting.Fitter(rigid, Prior(PriorSettings(), (1, 1)), (1, 1), (-1, -1, 1, 1))


class Crop:
    """The part of a frame around an outline. A thread can use only its latest crop.

    spacing: the distance between samples, in pixels, that suits the outline's size.
    markings: whether to build the coarse octaves too, which only the inside is read from.
    """

    def __init__(self, image: Image, outline: Floats, size: float, markings: bool = False) -> None:
        self.spacing = max(FINEST, size / 100)
        margin = 0.15 * size + 8
        corner, sides = [], []
        for along, most in zip(outline.T.tolist(), image.shape[1::-1], strict=True):
            low, high = max(min(along) - margin, 0), min(max(along) + margin, most)
            sides.append(min((int(max(high - low, 0)) // _GRAIN + 1) * _GRAIN, most))
            corner.append(min(int(low), most - sides[-1]))
        (left, top), (width, height) = corner, sides
        self.corner = np.array(corner, np.float64)
        finest = max(int(self.spacing / 2).bit_length() - 1, 0)
        coarsest = size if markings else self.spacing
        octaves = max(math.ceil(math.log2(coarsest)), 1) + 1
        self.pyramid = _pyramid((width, height), finest, octaves, threading.get_ident())
        self.pyramid.fill(image[top : top + height, left : left + width])

    def measure(
        self, template: Template, places: Floats, trust: Floats, spacing: float, camera: Camera
    ) -> Edges:
        """The edges near lines, given as (2, LINES, 2) pixels: each one's, and one just after."""
        fitter = _fitter(template, threading.get_ident())
        points, ahead = places.view(np.complex128)[..., 0]
        normals = (ahead - points) * -1j
        normals /= np.abs(normals) + 1e-12
        rows = np.empty((5, LINES), np.float32)
        rows[:2] = np.clip(places[0] - self.corner, -1e6, 1e6).T
        rows[2], rows[3], rows[4] = normals.real, normals.imag, trust
        step = fitting.Step(max(template.outline.radius / spacing, 1), _REACH, 0, smooth=True)
        schedule = fitting.Schedule(LINES, step)
        fit = fitter.fit(self.pyramid, _IN_PLACE, schedule, lines=True, points=rows)
        lines = fit.lines[0]
        edges = points + (lines[fitting.OFFSET] + _OUT) * normals
        weights = trust * lines[fitting.SEEN] * lines[fitting.STRENGTH] ** 4
        rays = camera.rays(edges[..., None].view(np.float64))
        return Edges(rays, lines[fitting.OFFSET], weights, float(fit.noises[0]))
