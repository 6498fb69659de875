"""Search at the scales that the models' ranges in metres have through a camera."""

from contour_localiser.finder.finder import Finder
from contour_localiser.finder.metric import within_range
from contour_localiser.finder.results import Result
from contour_localiser.geometry.camera import Camera
from contour_localiser.images import Image


class RangedFinder:
    """For callers that fit poses later, if at all. It keeps the buffers of one camera only."""

    def __init__(self, finder: Finder) -> None:
        self.models = finder.models
        self._finder = finder

    def find(self, image: Image, camera: Camera | None) -> Result:
        """The detections that `Finder.find` gives with this camera, without their poses."""
        ranged = within_range(self.models, camera, (image.shape[1], image.shape[0]))
        if ranged != self._finder.models:
            self._finder = Finder(ranged, self._finder.settings)
        return self._finder.find(image)
