"""A first ranking, by edge support and mean colour."""

import numpy as np

from contour_localiser.contour.appearance import INTERIOR


def log_odds(name, scores):
    return scores


def log_discriminants(pyramid, fit, appearance):
    colours = appearance.sample(pyramid, fit.shapes, fit.sizes)
    t = appearance.taught[0]
    d = np.abs(colours[:, :3, -INTERIOR:].mean(axis=2) - t[:3, -INTERIOR:].mean(axis=1)).sum(axis=1)
    return 22 * fit.support - 0.04 * d - appearance.turn_costs(colours)[:, 0] * 0.6 - 13
