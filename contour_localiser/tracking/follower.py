"""The search's measuring code, set free to follow one instance."""

from dataclasses import replace

from contour_localiser.contour.fitting import Fitter
from contour_localiser.finder.matcher import Matcher
from contour_localiser.geometry.prior import Prior
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings, PriorSettings

_ANYWHERE = (-1e5, -1e5, 1e5, 1e5)


def free_matcher(model: Model, target: int, view: int, settings: FindSettings) -> Matcher:
    """A matcher bound only by the model's shape space, for windows of any size."""
    taught = model.prior.settings
    limits = PriorSettings(taught.space, 0.02, 100, max_tilt=80 if taught.max_tilt else 0)
    free = replace(model, prior=Prior(limits, model.prior.picture_size))
    size = int(_ANYWHERE[2]), int(_ANYWHERE[3])
    matcher = Matcher(free, target, view, size, settings.changed(region=()))
    matcher.fitter = Fitter(matcher.template, free.prior, size, _ANYWHERE)
    return matcher
