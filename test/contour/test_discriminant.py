"""The kernels against the equations of MacCormick and Blake, written out plainly."""

from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm, poisson

from contour_localiser.contour import discriminant
from contour_localiser.contour.discriminant import CLUTTER, LENGTH, MISSED, SIGMA, Features
from contour_localiser.contour.pyramid import Pyramid

HALF = LENGTH / 2
error = norm(0, SIGMA).pdf
lines = st.lists(st.floats(-HALF + 0.1, HALF - 0.1), max_size=6).map(sorted)


def features(*innovations):
    table = np.zeros((len(innovations), 64))
    for row, line in zip(table, innovations, strict=True):
        row[: len(line)] = line
    return Features(table, np.array([len(line) for line in innovations], np.int32))


def equation_2(innovations, rate):
    count = len(innovations)

    def arrangement(a, inner, outer):
        rho = poisson.pmf(inner, rate * (HALF + a))
        orders = factorial(inner) / (HALF + a) ** inner * factorial(outer) / (HALF - a) ** outer
        return error(a) * orders * rho

    visible = sum(arrangement(v, k - 1, count - k) for k, v in enumerate(innovations, 1))
    ends = [-HALF, *innovations, HALF]
    undetected = sum(
        quad(arrangement, ends[j], ends[j + 1], (j, count - j))[0] for j in range(count + 1)
    )
    return (MISSED * undetected + (1 - MISSED) * visible) / (factorial(count) / LENGTH**count)


@given(lines.filter(lambda line: not line or line[-1] < HALF - 2), st.floats(0.01, 0.2))
def test_contour_kernel_is_equation_2(innovations, rate):
    [found] = discriminant.contour_log_ratios(features(innovations), np.array([rate]))
    assert found == pytest.approx(np.log(equation_2(innovations, rate)), abs=0.01)


@given(lines)
def test_wireframe_kernel_is_the_simpler_discriminant(innovations):
    expected = (MISSED * CLUTTER + sum(map(error, innovations))) / CLUTTER
    [found] = discriminant.wireframe_log_ratios(features(innovations))
    assert found == pytest.approx(np.log(expected), abs=1e-5)


def test_discriminant_is_the_likelihood_ratio_of_the_generative_process():
    """Among lines of which half hold a target, those with ratio D hold D targets to 1 clutter."""
    rng, rate, most, count = np.random.default_rng(0), 0.04, 12, 150_000

    def target_line():
        a = rng.normal(0, SIGMA)
        while abs(a) >= HALF:
            a = rng.normal(0, SIGMA)
        inner = rng.uniform(-HALF, a, rng.poisson(rate * (HALF + a)))
        outer = rng.uniform(a, HALF, rng.integers(most + 1))
        return np.sort(np.concatenate([inner, [a] * (rng.random() > MISSED), outer]))

    def log_ratios(drawn):
        # Up to `most` features, a uniform count is the paper's pi = 1 exactly.
        kept = [line for line in drawn if len(line) <= most]
        return discriminant.contour_log_ratios(features(*kept), np.array([rate]))

    targets = log_ratios(target_line() for _ in range(count))
    clutter = log_ratios(
        np.sort(rng.uniform(-HALF, HALF, rng.integers(most + 1))) for _ in range(count)
    )
    bins = np.arange(-3, 2.1, 0.5)
    expected = np.histogram(clutter, bins, weights=np.exp(clutter))[0]
    assert expected.min() > 200
    assert np.histogram(targets, bins)[0] == pytest.approx(expected, rel=0.1)


def test_detector_finds_steps_and_the_interior_model_counts_those_inside():
    image = np.full((60, 100), 50, np.uint8)
    image[:, 38:] = 120
    image[:, 44:] = 60
    image[:, 51:] = 200
    image[:, 62:] = 205  # Too faint.
    outward, inward = [50, 30, 1, 0], [50, 30, -1, 0]
    found = discriminant.detect_features(Pyramid.of(image), np.array([outward, inward]).T[None])
    assert found.counts.tolist() == [3, 3]
    assert found.innovations[0, :3] == pytest.approx([-12.5, -6.5, 0.5], abs=0.05)
    rates = discriminant.interior_rates(found)
    assert rates[0] == 2 / HALF
    assert 0 < rates[1] < 1 / HALF
