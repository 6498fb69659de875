"""The image work that every model shares: a pyramid, its gradients and its edges."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from contour_localiser.images import Image
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._pyramid_kernel")

Job = Callable[[], Any]
Runner = Callable[[Iterable[Job]], list[Any]]

_NO_EDGES = np.zeros((0, 1), np.int32)
_BAND = 100_000  # Pixels in one job.
_LEAST_CONTRAST, _LIGHT_GAIN, _QUIET_GAIN = 6.0, 0.3, 1.0


def run_in_turn(jobs: Iterable[Job]) -> list[Any]:
    """The `Runner` for one thread."""
    return [job() for job in jobs]


def has_colour(image: Image) -> bool:
    """False for a grey image, also when it is stored in three channels."""
    if image.ndim == 2:
        return False
    sparse = image[:: len(image) // 32 + 1, :: image.shape[1] // 32 + 1]
    return not sparse[..., 0].tobytes() == sparse[..., 1].tobytes() == sparse[..., 2].tobytes()


class Pyramid:
    """Octaves of a frame, each half the size of the last. It is refilled for each frame.

    Pixel (x, y) of octave k is centred on ((x + 0.5) 2^k - 0.5, ...) of the frame.

    table: (octaves, 3) each octave's first pixel in the flat arrays, its width and its height.
    whole: if this is the pyramid of a crop, a small one of its whole frame.
    tint: the frame's mean red less green and blue less yellow, over its mean brightness. It may
        be the colour of the light, or of the things in view.
    pixels: the octaves' colour planes, flat.
    gradients: Sobel (gx, gy) of the strongest channel as two int16 a pixel, from octave `finest`,
        which a whole fill brings down to `sharpest`.
    contrast: (octaves,) the gradient at which an edge counts half; it follows exposure and noise.
    edges: for each octave from `finest_edges`, (H, W + 9) rows of a count and then that many
        thinned edge pixels, as x << 8 | strength << 4 | orientation in sixteenths of a half turn.
    """

    def __init__(
        self, size: tuple[int, int], finest: int = 0, finest_edges: int = 99, octaves: int = 99
    ) -> None:
        self.size = size
        self.count = min(max(min(size).bit_length() - 3, 1), octaves)
        sizes = [(size[0] >> octave, size[1] >> octave) for octave in range(self.count)]
        starts = np.cumsum([0] + [width * height for width, height in sizes])
        self.table = np.column_stack([starts[:-1], sizes]).astype(np.int32)
        self.finest = self.sharpest = min(finest, finest_edges, self.count - 1)
        self.channels, self.tint = 3, (0.0, 0.0)
        self.whole: Pyramid | None = None
        self.pixels = np.empty(3 * starts[-1] + 64, np.uint8)
        self.gradients = np.empty(starts[-1], np.int32)
        self.contrast = np.ones(self.count, np.float32)
        self._noise_gain = _QUIET_GAIN * 0.6 ** np.arange(self.count)
        self.edges = [
            np.empty((height, width + 9), np.int32) if octave >= finest_edges else _NO_EDGES
            for octave, (width, height) in enumerate(sizes)
        ]
        self._planes = [
            self.pixels[3 * start : 3 * (start + width * height)].reshape(3, height, width)
            for start, width, height in self.table.tolist()
        ]

    @classmethod
    def of(cls, image: Image) -> "Pyramid":
        """A pyramid of one image, with gradients at every octave and no edge lists."""
        return cls((image.shape[1], image.shape[0])).fill(image)

    def planes(self, octave: int) -> Image:
        """The (channels, H, W) pixels of an octave."""
        return self._planes[octave][: self.channels]

    def fill(self, image: Image, run: Runner = run_in_turn) -> "Pyramid":
        """Take a frame of this pyramid's size, as `as_image` gives it."""
        self.load(image)
        self.sharpen(self.sharpest, run)
        return self

    def load(self, image: Image) -> None:
        """The first half of `fill`: take the pixels, and leave the gradients for `sharpen`."""
        self.channels = 3 if has_colour(image) else 1
        rows = np.require(image, requirements=["C", "W"]).reshape(self.size[1], -1)
        _kernel.split(rows, rows.shape[1] // self.size[0], self.planes(0))
        for octave in range(1, self.count):
            _kernel.halve(self.planes(octave - 1), self.planes(octave))
        top = self.planes(self.count - 1)
        means = (top.sum(axis=(1, 2)) / top[0].size).tolist()
        blue, green, red = means * (3 // self.channels)
        grey = (blue + green + red) / 3
        self.tint = (red - green) / (grey + 1), (blue - (red + green) / 2) / (grey + 1)
        light = _LEAST_CONTRAST + _LIGHT_GAIN * grey
        self.contrast[:] = light + _kernel.quiet_level(self.planes(0)) * self._noise_gain
        self.finest = self.count

    def sharpen(self, finest: int, run: Runner = run_in_turn) -> None:
        """Compute the gradients and edges that are missing, down to an octave."""
        jobs = []
        for octave in range(finest, self.finest):
            _, height, width = self.planes(octave).shape
            step = -(-height // (1 + height * width // _BAND))
            jobs += [
                partial(self._band, octave, top, min(top + step, height))
                for top in range(0, height, step)
            ]
        run(jobs)
        self.finest = finest

    def _band(self, octave: int, top: int, bottom: int) -> None:
        start, width, height = self.table[octave].tolist()
        _kernel.find_edges(
            self.planes(octave),
            top,
            bottom,
            self.contrast[octave],
            self.gradients[start : start + width * height].reshape(height, width),
            self.edges[octave],
            np.zeros((4, 3 * (width + 64)), np.int16),
        )
