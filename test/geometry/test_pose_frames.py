import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from contour_localiser.finder.metric import constraint_from
from contour_localiser.geometry.pose import Pose
from contour_localiser.settings.pose import Constraint

seeds = given(st.integers(0, 2**32 - 1))
quick = settings(max_examples=25, derandomize=True, deadline=None)


def any_pose(rng):
    root = rng.normal(size=(6, 6))
    return Pose(
        Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.normal(size=3), root @ root.T
    )


@quick
@seeds
def test_a_quaternion_of_any_length_is_read_as_scipy_reads_it(seed):
    quaternion = np.random.default_rng(seed).normal(size=4)
    rotation = Pose.from_quaternion(quaternion, (0, 0, 0)).rotation
    assert rotation == pytest.approx(Rotation.from_quat(quaternion).as_matrix())


@quick
@seeds
def test_a_change_of_frame_keeps_the_mahalanobis_distance(seed):
    rng = np.random.default_rng(seed)
    pose, other, camera = any_pose(rng), any_pose(rng), any_pose(rng)
    distances = [
        first.step_to(second) @ np.linalg.solve(first.covariance, first.step_to(second))
        for first, second in ((pose, other), (pose.within(camera), other.within(camera)))
    ]
    assert distances[0] == pytest.approx(distances[1], rel=1e-4)


@quick
@seeds
def test_a_constraint_that_holds_in_one_frame_holds_in_the_cameras(seed):
    rng = np.random.default_rng(seed)
    seen, camera = any_pose(rng), any_pose(rng)
    there = seen.within(camera)
    claim = Constraint((*there.rotation[:, 2], *there.position), tuple(there.rotation[:, 1]))
    moved = constraint_from(claim, camera)
    assert moved.on_plane == pytest.approx((*seen.rotation[:, 2], *seen.position))
    assert moved.upright == pytest.approx(seen.rotation[:, 1])
    parallel = constraint_from(Constraint(claim.on_plane[:3]), camera)
    assert (parallel.on_plane, parallel.upright) == (pytest.approx(moved.on_plane[:3]), ())
