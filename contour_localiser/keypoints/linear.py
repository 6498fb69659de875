"""Regularised linear fits. Each returns weights whose last row is the constant term."""

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.shapes import Floats


def apply(weights: Floats, features: Floats) -> Floats:
    """The linear function of (N, D) features."""
    return features @ weights[:-1] + weights[-1]


def sigmoid(values: Floats) -> Floats:
    """1 / (1 + exp(-values)), without overflow."""
    return 0.5 + 0.5 * np.tanh(values / 2)


def fit_ridge(features: Floats, targets: Floats, penalty: float) -> Floats:
    """Minimise the mean squared error of (N, T) targets plus penalty * |weights|^2."""
    mean = features.mean(axis=0)
    centred = features - mean
    gram = (centred.T @ centred).astype(np.float64) + penalty * len(features) * np.eye(len(mean))
    weights = np.linalg.solve(gram, centred.T @ targets.astype(centred.dtype))
    return np.vstack([weights, targets.mean(axis=0) - mean @ weights])


def fit_logistic(features: Floats, positive: NDArray[np.bool_], penalty: float) -> Floats:
    """Minimise the summed log loss plus penalty * |weights|^2 / 2.

    The targets are Platt's, a little short of 0 and 1, so that a few well-separated examples do
    not claim certainty.
    """
    from scipy.optimize import minimize

    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    mean = features.sum(axis=0) / max(len(features), 1)
    centred = features - mean

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = apply(weights.astype(centred.dtype), centred).astype(np.float64)
        errors = sigmoid(scores) - targets
        slope = np.append(
            errors.astype(centred.dtype) @ centred + penalty * weights[:-1], errors.sum()
        )
        value = (np.logaddexp(0, scores) - targets * scores).sum()
        return value + penalty * (weights[:-1] ** 2).sum() / 2, slope

    start = np.zeros(len(mean) + 1)
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    weights[-1] -= mean @ weights[:-1]
    return weights
