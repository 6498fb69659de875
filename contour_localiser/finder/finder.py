"""Find the targets of some models in a frame."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.finder.classes import JointSearch
from contour_localiser.finder.instances import detect
from contour_localiser.finder.metric import add_poses, within_range
from contour_localiser.finder.results import Detection, Result
from contour_localiser.finder.workers import runner
from contour_localiser.geometry.camera import Camera
from contour_localiser.images import Image, as_image
from contour_localiser.keypoints.evidence import Evidence
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings
from contour_localiser.settings.pose import Constraint

MAX_MODELS = 255
_LEAST_SIDE = 12  # px: no outline can be told in a smaller frame.


class Finder:
    """Searches each frame alone. The same frame and settings always give the same result.

    Settings come as a `FindSettings`, as keywords, or both: `Finder(model, min_probability=0.9)`.
    Calls from several threads take turns; give each thread its own finder to run them at once.
    """

    def __init__(
        self, models: Model | Iterable[Model], settings: FindSettings | None = None, **changes: Any
    ) -> None:
        self.models = tuple(models) if isinstance(models, Iterable) else (models,)
        if not all(isinstance(model, Model) for model in self.models):
            raise InputError(f"a finder takes models from teach, train or load, got {models!r:.80}")
        if not 0 < len(self.models) <= MAX_MODELS:
            raise InputError(f"a finder takes 1 to {MAX_MODELS} models, got {len(self.models)}")
        self.settings = (settings or FindSettings()).changed(**changes)
        self._run = runner(self.settings.threads)
        self._search: JointSearch | None = None
        self._lock = threading.Lock()

    def find(
        self,
        image: Image,
        camera: Camera | None = None,
        constraint: Constraint | None = None,
        previous: Result | None = None,
    ) -> Result:
        """Search a grey (H, W) or blue, green, red (H, W, 3) image.

        camera: gives detections of targets of known size their metric poses.
        constraint, previous: what is known of those poses, and the last frame's result.
        """
        start = time.perf_counter()
        image = as_image(image)
        size = image.shape[1], image.shape[0]
        detections: list[Detection] = []
        evidence: dict[int, Evidence] = {}
        if min(size) >= _LEAST_SIDE:
            models = within_range(self.models, camera, size)
            with self._lock:
                if self._search is None or (self._search.size, self._search.models) != (
                    size,
                    models,
                ):
                    self._search = JointSearch(models, size, self.settings)
                candidates, evidence = self._search.candidates(image, self._run)
                detections = detect(self._search.pyramid, candidates, self.settings)
        result = Result(tuple(detections), size, 1000 * (time.perf_counter() - start), evidence)
        return add_poses(result, image, self.models, camera, constraint, previous)
