"""A Gaussian pyramid, and what is measured in it: blobs, orientations, gradient histograms.

Places and steps are complex, x + iy, in the pixels of the image that was passed in.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("keypoints._features_kernel")

MAX_CELLS = 16
# Brightness is nearly logarithmic, so that an object in shadow keeps its contrast.
TONES = (255 * np.log1p(np.arange(256) / 32) / np.log1p(255 / 32)).astype(np.float32)
_LAYERS = 3  # The kernel counts on this and the next.
_SIGMA = 1.0  # Of an octave's first level, in its pixels.
_BLURS = _SIGMA * 2 ** (np.arange(_LAYERS + 3) / _LAYERS)
_INCREMENTS = np.sqrt(np.diff(_BLURS**2, prepend=0.25))
_SMALLEST_OCTAVE = 10
_CONTRAST = 0.7  # Grey levels of the difference of Gaussians.
_SECOND_PEAK = 0.8
_TILE, _PER_TILE = 24, 11  # Blobs compete within tiles of so many pixels, for so many places.


def _orientation_window() -> NDArray[np.float32]:
    squared = np.add.outer(np.arange(-5, 6) ** 2, np.arange(-5, 6) ** 2).ravel()
    return (np.exp(-squared / (2 * 2.2**2)) * (squared <= 20)).astype(np.float32)


_WINDOW = _orientation_window()


def to_grey(image: Image) -> Image:
    """The (H, W) brightness of a grey or BGR image."""
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


def resized(grey: Image, zoom: float) -> Image:
    """The image whose pixel x' shows (x' + 0.5) / zoom - 0.5. It has at least two pixels a side."""
    missing = [max(int(2 / zoom) + 1 - side, 0) for side in grey.shape]
    if any(missing):
        grey = np.pad(grey, [(0, count) for count in missing], mode="edge")
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=method))


def _ranks(blobs: Floats) -> NDArray[np.intp]:
    """Each blob's rank in its tile, so that clutter elsewhere cannot starve a dim object."""
    x, y = (blobs[:, :2] / _TILE).astype(np.intp).T
    tile = y * (x.max(initial=0) + 1) + x
    order = np.argsort(tile + 1 / (1 + blobs[:, 3] * 2 ** (blobs[:, 2] / _LAYERS)))
    ranks = np.empty(len(blobs), np.intp)
    ranks[order] = np.arange(len(order)) - np.searchsorted(tile[order], tile[order])
    return ranks


class ScaleSpace:
    """The pyramid of a grey image, which is first resized by `zoom`."""

    def __init__(self, grey: Image, zoom: float = 1.0) -> None:
        self.zoom = zoom
        source = cv2.LUT(resized(grey, zoom), TONES)
        shapes = [source.shape]
        while min(shapes[-1]) >= 2 * _SMALLEST_OCTAVE:
            shapes.append(tuple((side + 1) // 2 for side in shapes[-1]))
        self._pixels = np.empty(len(_BLURS) * sum(h * w for h, w in shapes), np.float32)
        self._octaves: list[NDArray[np.float32]] = []
        levels, start = [len(shapes)], 0
        for height, width in shapes:
            octave = self._pixels[start : start + len(_BLURS) * height * width]
            octave = octave.reshape(-1, height, width)
            for layer, sigma in enumerate(_INCREMENTS):
                if layer == 0 and self._octaves:
                    octave[0] = self._octaves[-1][_LAYERS, ::2, ::2]
                else:
                    taps = 2 * int(3 * sigma + 0.5) + 1
                    previous = octave[layer - 1] if layer else source
                    cv2.GaussianBlur(previous, (taps, taps), sigma, dst=octave[layer])
                levels += start, width, height
                start += height * width
            self._octaves.append(octave)
        self._levels = np.array(levels, np.int32)

    def blobs(self, most: int) -> tuple[Complexes, Floats]:
        """Places and scales of each tile's best difference-of-Gaussian extrema, up to `most`."""
        parts = []
        for number, octave in enumerate(self._octaves):
            found = np.empty((octave[0].size // 8 + 1, 4), np.float32)
            found = found[: _kernel.blobs(octave[1:] - octave[:-1], _CONTRAST, found)]
            found[:, :2] *= 2**number
            found[:, 2] += _LAYERS * number
            parts.append(found)
        blobs = np.concatenate(parts).astype(np.float64)
        ranks = _ranks(blobs)
        fitting = int((np.bincount(ranks).cumsum() <= most).sum())
        blobs = blobs[ranks < min(fitting, _PER_TILE)]
        places = (blobs[:, 0] + 1j * blobs[:, 1] + 0.5 + 0.5j) / self.zoom - (0.5 + 0.5j)
        return places, _SIGMA * 2 ** (blobs[:, 2] / _LAYERS) / self.zoom

    def orientations(self, places: Complexes, scales: Floats) -> tuple[NDArray[np.intp], Floats]:
        """One or two main gradient directions for each blob, as (its index, radians)."""
        peaks = np.zeros((len(places), 4), np.float32)
        _kernel.orientations(
            self._pixels, self._levels, self._frames(places, scales), _WINDOW, peaks
        )
        owners, which = np.nonzero(peaks[:, 1::2] > _SECOND_PEAK * peaks[:, 1:2])
        return owners, peaks[owners, 2 * which].astype(np.float64)

    def histograms(
        self, places: Complexes, cells: Complexes, columns: int, rows: int, fineness: int
    ) -> NDArray[np.float32]:
        """(N, rows, columns, 8) mean gradients by direction, in grey levels a sample.

        Grid n is centred on places[n]; cells[n] leads from one cell to the next in its row.
        """
        if not (0 < min(columns, rows) <= max(columns, rows) <= MAX_CELLS and 0 < fineness <= 4):
            raise ValueError(f"no grid of {columns}x{rows} cells with {fineness} samples a cell")
        out = np.zeros((len(places), rows, columns, 8), np.float32)
        frames = self._frames(places, cells / fineness)
        _kernel.histograms(self._pixels, self._levels, frames, fineness, out)
        return out

    def _frames(self, places: Complexes, steps: Complexes | Floats) -> Floats:
        """(N, 4) the grids in working pixels, with no NaN and nothing huge."""
        frames = np.empty((len(places), 2), complex)
        frames[:, 0] = places * self.zoom + (self.zoom - 1) * (0.5 + 0.5j)
        frames[:, 1] = steps * self.zoom
        return np.fmin(np.fmax(frames.view(np.float64), -1e7), 1e7)
