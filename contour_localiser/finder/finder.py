"""Find the targets of some models in a frame."""

import math
import threading
import time
from collections.abc import Iterable
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.finder.budget import Budget
from contour_localiser.finder.instances import detect
from contour_localiser.finder.metric import add_poses, within_range
from contour_localiser.finder.results import Detection, Result
from contour_localiser.finder.search import Search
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
    """Searches each frame alone. Without a budget, the same frame always gives the same result.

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
        self._search: Search | None = None
        self._paces: dict[int, float] = {}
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
                spent = time.perf_counter() - start
                search = self._search_for(models, size)
                budget = Budget((self.settings.budget / 1000 or math.inf) - spent)
                candidates, evidence = search.candidates(image, self._run, budget)
                detections = detect(search.pyramid, candidates, self.settings)
        result = Result(tuple(detections), size, 1000 * (time.perf_counter() - start), evidence)
        return add_poses(result, image, self.models, camera, constraint, previous)

    def _search_for(self, models: tuple[Model, ...], size: tuple[int, int]) -> Search:
        if self._search is None or (self._search.size, self._search.models) != (size, models):
            self._search = None  # Free its buffers before the next are made.
            self._search = Search(models, size, self.settings, self._paces)
        return self._search
