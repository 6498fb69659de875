import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser import PriorSettings, SettingsError
from contour_localiser.geometry import shapes
from contour_localiser.geometry.prior import Prior

VGA = (640, 480)


def prior(**changes):
    return Prior(PriorSettings(**changes), VGA)


@given(st.floats(0.1, 9), st.floats(-3, 3), st.floats(0, 80), st.floats(0, 6))
def test_decompose_gives_the_scale_and_tilt_of_the_singular_values(scale, turn, tilt, direction):
    skew = np.tan(np.radians(tilt) / 2) ** 2 * np.exp(1j * direction)
    shape = shapes.assemble((3, 4), scale, turn, skew)
    assert shapes.decompose(shape) == pytest.approx((scale, turn, skew))
    singular = np.linalg.svd(shapes.linear_part(shape), compute_uv=False)
    assert singular == pytest.approx([scale, scale * np.cos(np.radians(tilt))])


@given(st.integers(0, 2**31))
def test_compose_applies_the_inner_map_first(seed):
    rng = np.random.default_rng(seed)
    shape, inner, points = (
        rng.normal(size=8) * ([1] * 6 + [0.01] * 2),
        rng.normal(size=(2, 2)),
        rng.normal(size=(5, 2)),
    )
    expected = shapes.transform(shape, points @ inner.T)
    assert shapes.transform(shapes.compose(shape, inner), points) == pytest.approx(expected)


def test_default_prior_is_wide():
    draws = prior().sample(20_000, VGA, np.random.default_rng(0))
    scale, turn, skew = shapes.decompose(draws)
    tilt = np.degrees(2 * np.arctan(np.sqrt(np.abs(skew))))
    assert (scale.min(), scale.max(), tilt.max()) == pytest.approx((0.4, 2.5, 70), rel=0.01)
    assert np.ptp(turn) == pytest.approx(2 * np.pi, rel=0.01)
    assert np.ptp(draws[:, :2], axis=0) == pytest.approx(VGA, rel=0.01)


def test_density_is_that_of_the_samples():
    """The mean of 1 / f over draws is the volume that they come from."""
    known = prior(min_rotation=150, max_rotation=210, region=(100, 50, 200, 100))
    draws = known.sample(50_000, VGA, np.random.default_rng(1))
    volume = 200 * 100 * np.log(2.5 / 0.4) * np.radians(60) * np.pi * known.max_skew**2
    assert np.exp(-known.log_density(draws, VGA)).mean() == pytest.approx(volume, rel=0.02)


@pytest.mark.parametrize(
    "parts",
    [
        ((700, 9), 1, 0, 0),
        ((9, 9), 3, 0, 0),
        ((9, 9), 1, 1, 0),
        ((9, 9), 1, 0, 0.6),
        ((9, 9), 1, 0, 9),
    ],
)
def test_density_is_zero_outside(parts):
    assert (
        prior(min_rotation=-40, max_rotation=40).log_density(shapes.assemble(*parts), VGA)
        == -np.inf
    )


@pytest.mark.parametrize(("space", "free"), [("translation", 2), ("similarity", 4), ("affine", 6)])
def test_shape_spaces_have_their_dimension(space, free):
    draws = prior(space=space).sample(100, VGA, np.random.default_rng(0))
    assert np.linalg.matrix_rank(draws - draws.mean(axis=0), 1e-6) == free
    assert np.isfinite(prior(space=space).log_density(draws, VGA)).all()


def test_open_scale_bounds_follow_the_resolution_and_given_ones_do_not():
    assert prior().scales((160, 120)) == pytest.approx((0.1, 2.5))
    assert prior().scales((1280, 720)) == pytest.approx((0.4, 5))
    assert prior(min_scale=0.9, max_scale=1.1).scales((160, 120)) == (0.9, 1.1)


@pytest.mark.parametrize(
    "changes",
    [
        {"min_scale": 2, "max_scale": 1},
        {"max_tilt": 89},
        {"space": "rigid"},
        {"region": (1, 2, 3)},
        {"max_tilt": np.nan},
        {"tilt": 3},
    ],
)
def test_bad_priors_name_the_setting(changes):
    with pytest.raises(SettingsError, match=next(iter(changes))):
        PriorSettings().changed(**changes)
