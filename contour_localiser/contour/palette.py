"""The target's colours as a histogram, to tell the scan where its inside could be."""

import numpy as np

from contour_localiser.geometry.shapes import Floats

BINS = 512  # Brightness, redness and blueness, in eight steps each.
# (Share, spread of log brightness, spread of hue in steps): the same light, and quite another.
_LIGHTS = ((0.6, 0.25, 0.45), (0.4, 0.7, 1.1))


def hue_steps() -> np.ndarray:
    """(32, 128) the step of an opponent colour, by brightness / 8 and (difference + 256) / 4."""
    brightness, difference = 8 * np.arange(32)[:, None] + 4, 4 * np.arange(128) - 254
    return np.clip(_hue(difference, brightness) + 0.5, 0, 7).astype(np.uint8)


def brightness_steps() -> np.ndarray:
    """(256,) the step of each grey level."""
    return np.minimum(8 * ((np.arange(256) + 0.5) / 256) ** 0.7, 7).astype(np.uint8)


def _hue(difference: np.ndarray, brightness: np.ndarray) -> Floats:
    """An opponent colour on a scale that is fine near grey, which is 3 to 4."""
    return 3.5 + 2.0 * np.arcsinh(difference / (brightness + 30) / 0.2)


def palette(colours: Floats, coloured: bool) -> Floats:
    """(BINS,) the chance of each bin inside the target, from (3, N) taught colours.

    Without colour, in the picture or in the frames, only brightness counts.
    """
    brightness, steps = colours[0], np.arange(8)
    levels = np.log(np.arange(512) + 8.0)
    in_step = brightness_steps()[np.minimum(np.arange(512), 255), None] == steps
    total = np.zeros((8, 8, 8))
    for share, light, hue in _LIGHTS:
        near = np.exp(-0.5 * ((levels - np.log(brightness + 8)[:, None]) / light) ** 2 - levels)
        axes = [near @ in_step]
        for difference in colours[1:3]:
            gap = (steps - np.clip(_hue(difference, brightness), 0, 7)[:, None]) / hue
            axes.append(np.exp(-0.5 * gap**2) if coloured else np.tile(steps == 0, (len(gap), 1)))
        total += share * np.einsum(
            "ni,nj,nk->ijk", *(a / a.sum(axis=1, keepdims=True) for a in axes)
        )
    return (total.ravel() / len(brightness)).astype(np.float32)


def maybe_tinted(plain: Floats, red: float, blue: float) -> Floats:
    """A palette under the light that it was taught in, or else under one with these hues more."""
    steps = np.arange(8)
    brightness = 256 * ((steps[:, None] + 0.5) / 8) ** (1 / 0.7)
    differences = 0.2 * np.sinh((steps - 3.5) / 2) * (brightness + 30)
    # For each brightness, how each step of a hue spreads over the steps that the tint takes it to.
    reds, blues = (
        np.maximum(1 - np.abs(np.clip(moved, 0, 7)[..., None] - steps), 0)
        for moved in (_hue(differences + hue * brightness, brightness) for hue in (red, blue))
    )
    tinted = reds.transpose(0, 2, 1) @ plain.reshape(8, 8, 8) @ blues
    return ((plain + tinted.ravel()) / 2).astype(np.float32)
