"""Hard conditions: each spoils a frame, given its target's outline and a generator."""

from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.desk_data import desk
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.model.segmentation import outline_of_mask

Condition = Callable[[Image, Floats, np.random.Generator], Image]


def scaled(image: Image, gain: float | Floats | tuple[float, ...]) -> Image:
    return np.clip(image * np.float32(gain) + 0.5, 0, 255).astype(np.uint8)


def grey(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def noisy(image: Image, sigma: float, rng: np.random.Generator) -> Image:
    return scaled(image + sigma * rng.standard_normal(image.shape, np.float32), 1)


def smeared(image: Image, length: int, angle: float) -> Image:
    line = np.zeros((length, length), np.float32)
    line[length // 2] = 1
    turn = cv2.getRotationMatrix2D((length // 2, length // 2), angle, 1)
    line = cv2.warpAffine(line, turn, line.shape)
    return cv2.filter2D(image, -1, line / line.sum())


def compressed(image: Image, quality: int) -> Image:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)


def cover_of(outline: Floats, share: float, rng: np.random.Generator, area: float = 1) -> Floats:
    """A square, centred on the outline, that hides this share of its length, or of its `area`."""
    ring = polygons.resample(outline, 200)
    centre = ring[rng.integers(len(ring))]
    corner = np.floor(ring.min(axis=0))
    inside = polygons.fill(
        np.zeros(np.ptp(ring, axis=0).astype(int)[::-1] + 2, np.uint8), ring - corner
    )
    half = min(
        np.quantile(np.abs(points - centre).max(axis=1), most)
        for points, most in ((ring, share), (np.argwhere(inside)[:, ::-1] + corner, area))
    )
    return centre + half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def look_alike(outline: Floats, more: bool, rng: np.random.Generator) -> Floats:
    """The outline with a piece more or less, over 15 to 30% of its length."""
    corner = outline.min(axis=0) - np.ptp(outline, axis=0).max()
    side = int(3 * np.ptp(outline, axis=0).max())
    body, piece = (
        polygons.fill(np.zeros((side, side), np.uint8), ring - corner) > 0
        for ring in (outline, cover_of(outline, rng.uniform(0.15, 0.3), rng, area=0.3))
    )
    return outline_of_mask(body | piece if more else body & ~piece) + corner


def patched(image: Image, outline: Floats, share: float, rng: np.random.Generator) -> Image:
    """Hide a share of the outline behind a patch of another scene: shelves, without any target."""
    shelves = cv2.resize(desk("hexagon").image(1)[:230, :340], image.shape[1::-1])
    hidden = polygons.fill(np.zeros(image.shape[:2], np.uint8), cover_of(outline, share, rng))
    return np.where(hidden[..., None] > 0, shelves, image)


def erased(image: Image, outline: Floats) -> float:
    """The share of an outline that has lost its edge: all within 3 px is clipped, or nearly."""
    darkest = cv2.erode(grey(image), np.ones((7, 7), np.uint8))
    x, y = np.clip(polygons.resample(outline, 200), 0, np.subtract(darkest.shape[::-1], 1)).T
    return float((darkest[y.astype(int), x.astype(int)] >= 240).mean())


CONDITIONS: dict[str, Condition] = {
    "as recorded": lambda image, outline, rng: image,
    "exposure x0.5": lambda image, outline, rng: scaled(image, 0.5),
    "exposure x2": lambda image, outline, rng: scaled(image, 2),
    "red x1.3, blue x0.7": lambda image, outline, rng: scaled(image, (0.7, 1, 1.3)),
    "grey": lambda image, outline, rng: grey(image),
    "noise of 15": lambda image, outline, rng: noisy(image, 15, rng),
    "motion blur of 9 px": lambda image, outline, rng: smeared(image, 9, rng.uniform(0, 180)),
    "JPEG quality 15": lambda image, outline, rng: compressed(image, 15),
    "a quarter hidden": lambda image, outline, rng: patched(image, outline, 0.25, rng),
}


def spoiled(image: Image, rng: np.random.Generator) -> Image:
    """A frame under a random mix of lighting, blur, noise and compression."""
    if rng.random() < 0.4:
        image = scaled(image, 2 ** rng.uniform(-1.2, 1.1))
    if rng.random() < 0.3:
        image = scaled(
            image, np.exp(rng.normal(0, 0.25) * np.array([-1, 0, 1]) + rng.normal(0, 0.05, 3))
        )
    if rng.random() < 0.15:
        image = smeared(image, int(rng.choice([5, 7, 9, 11])), rng.uniform(0, 180))
    if rng.random() < 0.15:
        image = noisy(image, rng.uniform(3, 18), rng)
    if rng.random() < 0.1:
        image = compressed(image, int(rng.integers(12, 50)))
    return grey(image) if rng.random() < 0.25 else image
