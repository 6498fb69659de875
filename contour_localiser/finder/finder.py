"""Find the targets of some models in a frame."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.finder.instances import detect
from contour_localiser.finder.results import Result
from contour_localiser.finder.search import Search
from contour_localiser.finder.workers import runner
from contour_localiser.images import Image, as_image
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings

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
            raise InputError(f"a finder takes models from teach or load, got {models!r:.80}")
        if not 0 < len(self.models) <= MAX_MODELS:
            raise InputError(f"a finder takes 1 to {MAX_MODELS} models, got {len(self.models)}")
        self.settings = (settings or FindSettings()).changed(**changes)
        self._run = runner(self.settings.threads)
        self._search: Search | None = None
        self._lock = threading.Lock()

    def find(self, image: Image) -> Result:
        """Search a grey (H, W) or blue, green, red (H, W, 3) image."""
        start = time.perf_counter()
        image = as_image(image)
        size = image.shape[1], image.shape[0]
        detections = []
        if min(size) >= _LEAST_SIDE:
            with self._lock:
                if self._search is None or self._search.size != size:
                    self._search = Search(self.models, size, self.settings)
                candidates = self._search.candidates(image, self._run)
                detections = detect(self._search.pyramid, candidates, self.settings)
        return Result(tuple(detections), size, 1000 * (time.perf_counter() - start))
