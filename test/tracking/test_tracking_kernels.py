import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from contour_localiser.contour import fitting
from contour_localiser.geometry.dynamics import Dynamics, moves_between
from contour_localiser.geometry.shapes import assemble
from contour_localiser.tracking import memory
from contour_localiser.tracking.motion import Motion

SHAPE = assemble((200, 100), 1.3, 0.7, 0.2 + 0.1j).astype(np.float32)


@given(st.integers(0, 1000))
def test_the_density_of_a_move_is_students_t_round_the_damped_velocity(seed):
    dynamics, velocity = Dynamics(), np.random.default_rng(seed).normal(0, 0.01, 6)
    motion = Motion(dynamics, SHAPE, 50.0, seed)
    motion.advance(SHAPE, 50.0, velocity.astype(np.float32))
    shapes = motion.predict(SHAPE[None], np.ones(1), 30, 1, 0)
    moves, log_densities = motion.weigh(shapes, np.zeros(8, np.float32))
    expected = moves_between(np.tile(SHAPE, (30, 1)), shapes, np.full(30, 50.0))
    assert moves == pytest.approx(expected, abs=1e-5)
    assert moves[0] == pytest.approx(dynamics.persistence * velocity, abs=1e-5)
    misses = (expected - dynamics.persistence * velocity) / dynamics.noise
    plain = (stats.t.logpdf(misses, 3) - stats.t.logpdf(0, 3)).sum(axis=1)
    assert log_densities == pytest.approx(plain, abs=1e-2)


def test_particles_are_resampled_by_their_weights():
    parents = np.tile(SHAPE, (3, 1))
    parents[:, 0] = 0, 1000, 2000
    moved = Motion(Dynamics(), SHAPE, 50.0, 0).predict(parents, np.array([0.2, 0, 0.8]), 200, 1, 0)
    assert np.bincount(np.rint(moved[2:, 0] / 1000).astype(int)).tolist() == [38, 0, 160]


def test_dynamics_are_recovered_from_a_simulation_of_them():
    truth = Dynamics(np.array([0.9, 0.4, 0.7, 0.1, 0.5, 0.0]), 1.5 * Dynamics().noise)
    moves = np.random.default_rng(0).normal(0, truth.noise, (5000, 6))
    for index in range(1, len(moves)):
        moves[index] += truth.persistence * moves[index - 1]
    fitted = Dynamics.fitted(moves[:-1], moves[1:])
    assert fitted.persistence == pytest.approx(truth.persistence, abs=0.04)
    assert fitted.noise == pytest.approx(truth.noise, rel=0.04)
    assert Dynamics.fitted(moves[:0], moves[:0]).noise == pytest.approx(Dynamics().noise)


@given(st.integers(0, 1000))
def test_the_evidence_is_a_mixture_of_visible_and_hidden_runs(seed):
    rng = np.random.default_rng(seed)
    first = rng.uniform(20, 200, (4, 384)).astype(np.float32)
    first[3] = 1
    colours = (first + rng.normal(0, 6, (1, 4, 384))).astype(np.float32)
    colours[:, 3] = 1
    lines = rng.random((2, 9, 64), np.float32)
    lines[:, fitting.SEEN] = rng.random(64) < 0.9
    fits = fitting.Fit(np.zeros((2, 8)), np.ones((2, 4), np.float32), lines, np.zeros((2, 0, 0)))
    seen = memory.Memory(first, fits[:1]).weigh(colours, fits[1:])

    def tones(light, red, blue, _):
        return np.array([1.25 * np.sqrt(light + 4), *(10 * np.array([red, blue]) / (light + 80))])

    slope, even, hidden, cost, other, _ = memory._CONSTANTS
    alike = 1 / (1 + ((tones(*colours[0]) - tones(*first)) ** 2).sum(axis=0))
    sides = np.sort(alike[:256].reshape(2, 2, 64).mean(axis=1), axis=0)
    before, now = lines[:, fitting.STRENGTH] / (1 + cost * lines[:, fitting.OFFSET] ** 2)
    edge = np.minimum((now + 0.05) / (np.maximum(before, 0.3) + 0.05), 1)
    match = np.where(lines[1, fitting.SEEN], edge * sides[1] * (1 - other + other * sides[0]), even)
    runs = np.mean([np.roll(match, shift) for shift in range(-3, 4)], axis=0)
    plain = np.log(hidden + (1 - hidden) * np.exp(slope * (runs - even))).sum() / 7
    assert seen.alike[0] == pytest.approx(alike, abs=1e-4)
    assert seen.log_ratios[0] == pytest.approx(plain, abs=1e-2)
