"""The search's measuring code, set free to follow an instance beyond the model's prior."""

from dataclasses import replace

import numpy as np

from contour_localiser.contour.fitting import Fitter
from contour_localiser.finder.matcher import Matcher
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats, transform
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings, PriorSettings
from contour_localiser.tracking.album import Album

_FAR = 100_000  # px


class FreeMatcher(Matcher):
    """A matcher bound only by the model's shape space, for windows of any size.

    album: the looks that its tracks have shown.
    """

    def __init__(self, model: Model, target: int, view: int) -> None:
        taught = model.prior.settings
        limits = PriorSettings(taught.space, 0.02, 100, max_tilt=80 if taught.max_tilt else 0)
        prior = Prior(limits, model.prior.picture_size)
        super().__init__(replace(model, prior=prior), target, view, (_FAR, _FAR), FindSettings())
        self.fitter = Fitter(self.template, prior, self.size, (-_FAR, -_FAR, _FAR, _FAR))
        self.album = Album()

    def log_prior(self, shapes: Floats) -> Floats:
        """Flat: a track's prior is its dynamics."""
        return np.zeros(shapes.shape[:-1])

    def bent_outline(self, shape: Floats, moves: Floats) -> Floats:
        """The (P, 2) outline under a shape, with its lines first moved by (2, LINES) `moves`."""
        points = self.view.outline.points + (moves @ self.template.lines_to_points).T
        return transform(shape, points, self.template.point_modes)
