"""The rendered scenes of the speed benchmark, and how a search of them is timed.

The VGA case is one bracket, 150 px wide as taught, at any turn and a tilt of up to 40 degrees, in
clutter. Its model has the default prior.
"""

import time
from collections.abc import Callable, Sequence
from functools import cache

import cv2
import numpy as np

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation.metrics import HIT_IOU, iou
from contour_localiser.geometry import polygons
from contour_localiser.images import Image
from contour_localiser.scenes import VGA, Part, Scene

Size = tuple[int, int]
Row = dict[str, float]
Background = Callable[[np.random.Generator, Size], Image]

PART = Part.named("bracket")
_MOST_FRAMES, _SECONDS = 200, 2.0  # A row ends at either, once each scene has been searched.
_SPOTS = np.random.default_rng(0).uniform(-75, 75, (90, 2))


def blank(rng: np.random.Generator, size: Size) -> Image:
    return np.full(size[::-1], 128, np.uint8)


def texture(rng: np.random.Generator, size: Size) -> Image:
    """Coloured grains about 6 px across, so that every place has edges in every direction."""
    grains = rng.integers(0, 256, (size[1] // 6, size[0] // 6, 3), np.uint8)
    return cv2.resize(grains, size, interpolation=cv2.INTER_CUBIC)


def other_part(number: int) -> Part:
    """A part with an outline and a colour of its own."""
    rng = np.random.default_rng(number)
    corners = rng.integers(6, 12)
    points = rng.uniform(40, 85, corners) * np.exp(2j * np.pi * np.arange(corners) / corners)
    outline = np.column_stack([points.real, points.imag])
    return Part(outline - polygons.centroid(outline), tuple(rng.permutation([40.0, 120, 230])))


@cache
def taught(part: Part = PART, name: str = "bracket", **prior: float) -> cl.Model:
    rng, outline = np.random.default_rng(0), part.seen((320, 240))
    image = scenes.render(scenes.clutter(rng), [(outline, part.colour)], rng)
    return cl.teach(image, outline, name=name, **prior)


def rendered(
    size: Size = VGA,
    instances: int = 1,
    scale: float = 1,
    background: Background = scenes.clutter,
    spotted: bool = False,
    count: int | None = None,
    seed: int = 1,
) -> list[Scene]:
    """Scenes with the bracket, each instance in a cell of its own. Larger scenes are fewer.

    spotted: the bracket has markings, by which a class's keypoints can know it.
    """
    rng = np.random.default_rng(seed)
    across = max(int(np.ceil(np.sqrt(instances * size[0] / size[1]))) - 1, 1)
    grid = np.array([across, max(-(-instances // across), 1)])
    cell = size / grid
    slack = np.maximum(cell / 2 - 105 * scale, 0)
    made = []
    for _ in range(count or int(np.clip(8e6 / np.prod(size), 4, 25))):
        layers, outlines = [], []
        for place in rng.permutation(grid.prod())[:instances]:
            centre = (np.add(divmod(place, across)[::-1], 0.5)) * cell + rng.uniform(-slack, slack)
            pose = centre, scale, rng.uniform(0, 360), rng.uniform(0, 40), rng.uniform(0, 180)
            outlines.append(PART.seen(*pose))
            layers.append((outlines[-1], PART.colour))
            layers += [(spot.seen(*pose), spot.colour) for spot in _spots() if spotted]
        made.append(Scene(scenes.render(background(rng, size), layers, rng), outlines))
    return made


@cache
def _spots() -> list[Part]:
    outline, square = (
        PART.outline.astype(np.float32),
        np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]),
    )
    inside = [spot for spot in _SPOTS if cv2.pointPolygonTest(outline, tuple(spot), True) > 8]
    shades = (20, 20, 20), (250, 250, 250)
    return [Part(spot + (2 + k % 4) * square, shades[k % 2]) for k, spot in enumerate(inside)]


def enlarged(scene: Scene, size: Size) -> Scene:
    """The scene magnified to the height of a frame of this size, and mirrored out to its width."""
    zoom = size[1] / scene.image.shape[0]
    method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    image = cv2.resize(scene.image, None, fx=zoom, fy=zoom, interpolation=method)
    image = cv2.copyMakeBorder(image, 0, 0, 0, size[0] - image.shape[1], cv2.BORDER_REFLECT)
    return Scene(image, [(outline + 0.5) * zoom - 0.5 for outline in scene.outlines])


def searched(search: Callable[[Image], cl.Result], cases: Sequence[Scene]) -> Row:
    """Time a new finder or tracker on the scenes in turn. Its first frame is reported apart."""
    times: list[float] = []
    found: list[bool] = []
    while len(times) <= len(cases) or (len(times) <= _MOST_FRAMES and sum(times) < _SECONDS):
        scene = cases[len(times) % len(cases)]
        start = time.perf_counter()
        result = search(scene.image)
        times.append(time.perf_counter() - start)
        if len(times) <= len(cases):
            found += [
                any(iou(each.outline, truth) >= HIT_IOU for each in result)
                for truth in scene.outlines
            ]
    first, *others = 1000 * np.array(times)
    return {
        "median ms": float(np.median(others)),
        "p99 ms": float(np.percentile(others, 99)),
        "first ms": first,
        "found %": float(np.mean(found)) if found else np.nan,
        "frames timed": len(others),
    }
