"""Fit the evidence network, and the line that calibrates a score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from contour_localiser.contour.evidence import FEATURES, Network
from contour_localiser.evaluation.metrics import HIT_IOU
from contour_localiser.geometry.shapes import Floats

MOST = 64  # Candidates of a frame.
_MEMBERS, _HIDDEN, _STEPS, _BATCH = 3, 24, 3000, 64
_RATE, _DECAY, _JITTER = 0.015, 0.2, 0.25
_WRONG_IOU = 0.6  # Between this and a hit, a candidate counts as neither.
_PRECISION = 40.0  # Log odds that an outline loses for an error of its own size.
_SIGNS = np.array(["-~+".index(name[0]) - 1 for name in FEATURES], np.float32)[:, None]


@dataclass
class Frames:
    """Candidates by frame, as (frames, MOST) arrays; `log_priors` is -inf where there is none.

    errors: the distance to the true outline, in sizes.
    """

    features: Floats
    log_priors: Floats
    overlaps: Floats
    errors: Floats

    @staticmethod
    def join(parts: "list[Frames]") -> "Frames":
        return Frames(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )

    def scores(self, network: Network) -> Floats:
        return network(self.features.reshape(-1, len(FEATURES))).reshape(-1, MOST)

    def first(self, log_discriminants: Floats) -> tuple[Floats, np.ndarray]:
        """Each frame's best score, the prior included, and whether that candidate is a hit."""
        scores = log_discriminants + self.log_priors
        best = np.arange(len(scores)), scores.argmax(axis=1)
        return scores[best], self.overlaps[best] >= HIT_IOU


def _slopes(scores: Floats, overlaps: Floats, errors: Floats) -> Floats:
    """The loss's gradient: accept the best hit, refuse the best miss, rank precise hits first."""
    rows, hits = np.arange(len(scores)), overlaps >= HIT_IOU
    present, slopes = hits.any(axis=1), np.zeros_like(scores)
    right, wrong = np.where(hits, scores, -99), np.where(overlaps < _WRONG_IOU, scores, -99)
    slopes[rows, right.argmax(axis=1)] -= present * expit(-right.max(axis=1))
    slopes[rows, wrong.argmax(axis=1)] += expit(wrong.max(axis=1))
    sloppy = _PRECISION * np.minimum(errors - errors.min(axis=1, keepdims=True), 0.1)
    return slopes + present[:, None] * (softmax(scores, axis=1) - softmax(right - sloppy, axis=1))


def fit_network(frames: Frames) -> Network:
    """The mean of a few networks, as one. A single one's rates vary by a point with its seed."""
    members = [_fit_member(frames, seed) for seed in range(_MEMBERS)]
    columns = [np.vstack([each.weights, each.biases]) * each.outputs / _MEMBERS for each in members]
    linear, convex, concave = np.split(np.stack(columns, axis=1), [1, 1 + _HIDDEN // 2], axis=2)
    rows = len(FEATURES) + 1
    joined = np.hstack([linear.sum(axis=1), convex.reshape(rows, -1), concave.reshape(rows, -1)])
    return Network(joined[:-1], joined[-1], np.ones(joined.shape[1], np.float32))


def _fit_member(frames: Frames, seed: int) -> Network:
    """Adam on batches of frames, with each weight held to its sign."""
    rng = np.random.default_rng(seed)
    listed = frames.features[::3][np.isfinite(frames.log_priors[::3])]
    mean, spread = listed.mean(axis=0), listed.std(axis=0) + 1e-3
    start = 0.06 * rng.standard_normal((len(FEATURES), 1 + _HIDDEN), np.float32)
    network = Network(
        start, np.zeros(1 + _HIDDEN, np.float32), np.full(1 + _HIDDEN, 0.1, np.float32)
    )
    parameters = list(vars(network).values())
    moments = [np.zeros((2, *array.shape), np.float32) for array in parameters]
    batches = (len(frames.features) * rng.random((_STEPS, _BATCH))).astype(int)
    for step, batch in enumerate(batches, 1):
        # One shift for a whole frame stands for a target that is unlike any of those here.
        shift = (
            _JITTER * rng.standard_normal((_BATCH, 1, len(FEATURES)), np.float32) - mean / spread
        )
        inputs = (frames.features[batch] / spread + shift).reshape(-1, len(FEATURES))
        hidden = network.hidden(inputs)
        scores = (hidden @ network.outputs).reshape(_BATCH, MOST) + frames.log_priors[batch]
        slopes = _slopes(
            np.maximum(scores, -99), frames.overlaps[batch], frames.errors[batch]
        ).ravel()
        active = np.abs(slopes) > 1e-3
        inputs, hidden, slopes = inputs[active], hidden[active], slopes[active] / _BATCH
        inner = (hidden != 0) * network.outputs * slopes[:, None]
        rate = _RATE * min(step / 200, 1 - step / (_STEPS + 1))
        gradients = inputs.T @ inner, inner.sum(axis=0), slopes @ hidden
        for array, moment, gradient in zip(parameters, moments, gradients, strict=True):
            moment[0] += 0.1 * (gradient - moment[0])
            moment[1] += max(0.005, 1 / step) * (gradient**2 - moment[1])
            array -= rate * (moment[0] / (np.sqrt(moment[1]) + 1e-6) + _DECAY * array)
        network.weights[network.weights * _SIGNS < 0] = 0
        np.maximum(network.outputs, 0, out=network.outputs)
    scaled = network.weights / spread[:, None]
    return Network(scaled, network.biases - mean @ scaled, network.outputs)


def fit_line(scores: Floats, right: np.ndarray, weights: Floats) -> tuple[float, float]:
    """The slope and intercept that turn scores into log odds, by weighted logistic regression."""
    design, line = np.column_stack([scores, np.ones(len(scores))]), np.zeros(2)
    for _ in range(25):
        chance = expit(design @ line)
        curvature = (design.T * weights * chance * (1 - chance)) @ design
        line += np.linalg.solve(curvature, design.T @ (weights * (right - chance)))
    return float(line[0]), float(line[1])
