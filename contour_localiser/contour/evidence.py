"""The marked discriminant: edges with their marks, and appearance, weighed by a small network.

The network is monotone: better agreement with the taught picture never lowers the score.
`python -m benchmarks.fit_evidence` fits the weights in `evidence.json`.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.appearance import POINTS, RING, Appearance, frame_tones, to_tones
from contour_localiser.contour.fitting import Fit
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import Template
from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._evidence_kernel")

WEIGHTS = Path(__file__).with_name("evidence.json")
PRIOR_AGAINST = 12.0  # Log odds against any one shape: a frame holds about e^12 different ones.

# The features in order, each with the way that it may move the score: up, down or either.
_EDGES = """+tight +loose +near +strong +smooth +aligned +parallel -clutter -uneven -unlike +ratio
    +worst_arc +best_arc +aligned_arc +corners +seen"""
_ZONE = """+lightness +relit +hue +recast +match +against_chance +correlation -texture_gap
    ~texture ~taught_texture"""
_CONTRAST = "+polarity +steady ~step ~taught_step"
_LEAK = "-leak ~taught_leak -new_leak -leaking_arc"
_HIDDEN = "~share ~match ~leak ~sides ~strength -ground_inside -ground_outside"
FEATURES = (
    *_EDGES.split(),
    "-gain",
    "-cast",
    *(
        f"{name}/{zone}"
        for zone in ("in", "deep", "out", "far", "interior")
        for name in _ZONE.split()
    ),
    *(
        f"{name}/{pair}"
        for pair in ("in-out", "in-deep", "deep-far", "out-far")
        for name in _CONTRAST.split()
    ),
    *("+edge_and_inside", "+edge_and_outside", "+edge_against_chance", "+matching_arc"),
    *("+size", "-noise", "-lean"),
    *(f"{name}/{pair}" for pair in ("in-out", "deep-far", "taught-far") for name in _LEAK.split()),
    *(f"{name}/hidden" for name in _HIDDEN.split()),
    *("~coloured", "~taught_edges", "+intricacy"),
)


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer, half of it convex and half concave, beside a linear part.

    weights, biases: (F, 1 + H) and (1 + H,); the first column is the linear part.
    outputs: (1 + H,) how much each column adds.
    """

    weights: Floats
    biases: Floats
    outputs: Floats

    def hidden(self, features: Floats) -> Floats:
        units = features @ self.weights + self.biases
        half = len(self.biases) // 2 + 1
        np.maximum(units[:, 1:half], 0, out=units[:, 1:half])
        np.minimum(units[:, half:], 0, out=units[:, half:])
        return units

    def __call__(self, features: Floats) -> Floats:
        return self.hidden(features) @ self.outputs


@cache
def fitted() -> tuple[Network, list[float]]:
    """The shipped network, and the slope and intercept that calibrate it."""
    stored = json.loads(WEIGHTS.read_text())
    layers = {name: np.array(values, np.float32) for name, values in stored["network"].items()}
    return Network(**layers), stored["calibration"]


def log_odds(discriminant: str, scores: Floats) -> Floats:
    """The calibrated log odds of a target, from log D plus the log prior against an untilted shape.

    The paper's discriminants keep the paper's reading, even odds at D = 1, which is overconfident.
    """
    slope, intercept = fitted()[1] if discriminant == "marked" else (1, 0)
    return slope * scores + intercept


class Evidence:
    """Weighs fits of one template against its taught picture.

    edges: (64,) how well the taught picture's own edges supported each line.
    """

    def __init__(self, template: Template, appearance: Appearance, edges: Floats) -> None:
        self._appearance, self._radius = appearance, template.outline.radius
        normals = template.lines(RING)[2:4]
        bends = np.hypot(*(np.roll(normals, 1, axis=1) - np.roll(normals, -1, axis=1)))
        self._lines = np.array([edges, RING * bends / (bends.sum() + 1e-3)], np.float32)
        x, y = template.lines(RING)[:2] / self._radius
        conic = np.column_stack([x * x, x * y, y * y, x, y])
        off_ellipse = conic @ np.linalg.lstsq(conic, np.ones(RING), rcond=None)[0] - 1
        self._constants = edges.mean(), np.log(off_ellipse.std() + 0.03)

    def features(self, pyramid: Pyramid, fit: Fit) -> tuple[Floats, Floats]:
        """The (N, F) `FEATURES` of a fit that ended on `fitting.LOOK`, with its lines.

        With them come the (N, 64) doubts: how unlike the target each line and its colours are.
        """
        if fit.lines.shape[1:] != (fitting.ALIGNMENT + 1, RING):
            raise InputError(f"evidence needs a fit with {RING} lines, got {fit.lines.shape}")
        coloured = self._appearance.in_colour(pyramid)
        taught = self._appearance.tones[coloured]
        tones = to_tones(self._appearance.sample(pyramid, fit.shapes, fit.sizes), coloured)
        chance = np.empty(POINTS, np.float32)
        frame = pyramid.whole or pyramid
        tint = np.array(frame.tint if coloured else (0, 0), np.float32)
        _kernel.chances(taught, frame_tones(frame, coloured), tint, chance)
        features = np.empty((len(fit), len(FEATURES)), np.float32)
        doubts = np.empty((len(fit), RING), np.float32)
        features[:, -3:] = coloured, *self._constants
        _kernel.features(
            np.ascontiguousarray(fit.lines),
            fit.summaries,
            fit.shapes,
            self._radius,
            tones,
            taught,
            self._lines,
            chance,
            tint,
            self._appearance.nearest,
            features,
            doubts,
        )
        return features, doubts
