import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from contour_localiser.geometry.pose import Pose, overall_covariance
from contour_localiser.geometry.pose_fitting import (
    LINES,
    Edges,
    Silhouette,
    planar_poses,
    tangent_map,
)

FOCAL = 500
ANGLES = np.arange(LINES) * 2 * np.pi / LINES
turns = st.tuples(st.floats(-0.7, 0.7), st.floats(-0.7, 0.7), st.floats(-3, 3))


def blob(angles):
    radius = 0.1 + 0.02 * np.cos(3 * angles) + 0.015 * np.sin(2 * angles)
    return radius[:, None] * np.column_stack([np.cos(angles), -np.sin(angles)])


def matrix(turn):
    rotation = Rotation.from_euler("zyx", turn[::-1]).as_matrix() * [[1], [-1], [-1]]
    return np.column_stack([rotation, [0.1, -0.05, 0.8]])


def rays(pose, points):
    seen = points @ pose[:, :2].T + pose[:, 3]
    return seen[:, :2] / seen[:, 2:]


def normals(pose):
    tangents = rays(pose, blob(ANGLES + 1e-6)) - rays(pose, blob(ANGLES))
    return tangents[:, ::-1] * [1, -1] / np.linalg.norm(tangents, axis=1, keepdims=True)


def fitted(truth, start, offsets=0.0):
    lines = np.hstack([blob(ANGLES), (blob(ANGLES + 1e-6) - blob(ANGLES)) * 1e7])
    out = normals(truth) / FOCAL
    at = rays(truth, blob(ANGLES)) + np.reshape(offsets, (-1, 1)) * out
    edges = Edges(np.array([at, at + out]), np.zeros(LINES), np.full(LINES, 0.5), 0.3)
    return Silhouette(lines, True, False).fit(edges, start[None], np.arange(LINES)[None]), at


def moved(pose, step):
    rotation = Rotation.from_rotvec(step[3:]).as_matrix() @ pose[:, :3]
    return np.column_stack([rotation, pose[:, 3] + step[:3]])


@given(turns)
def test_both_planar_poses_have_the_same_tangent_map_and_one_is_the_truth(turn):
    truth = matrix(turn)
    poses = planar_poses(*tangent_map(truth))
    assert min(np.abs(pose - truth).max() for pose in poses) < 1e-5
    for pose in poses:
        assert pose[:, :3] @ pose[:, :3].T == pytest.approx(np.eye(3), abs=1e-6)
        assert np.linalg.det(pose[:, :3]) > 0
        assert tangent_map(pose)[1] == pytest.approx(tangent_map(truth)[1])


@given(turns)
def test_a_fit_returns_to_the_truth_despite_stray_edges(turn):
    truth = matrix(turn)
    start = moved(truth, np.array([0.002, -0.002, 0.01, 0.02, -0.02, 0.02]))
    fit, _ = fitted(truth, start, 3.0 * (np.arange(LINES) % 16 == 0))
    assert fit.poses[0, :, 3] == pytest.approx(truth[:, 3], abs=5e-4)
    assert fit.poses[0, :, :3] == pytest.approx(truth[:, :3], abs=0.01)


def test_the_kernels_equations_are_those_of_the_misses_written_out():
    truth = matrix((0.5, 0.2, 1))
    fit, at = fitted(truth, truth, np.random.default_rng(0).normal(0, 0.3, LINES))
    [pose] = fit.poses

    def misses(step):
        return FOCAL * ((at - rays(moved(pose, step), blob(ANGLES))) * normals(pose)).sum(axis=1)

    miss = misses(np.zeros(6))
    jacobian = np.array([(miss - misses(1e-7 * axis)) / 1e-7 for axis in np.eye(6)])
    weights = 0.5 / (1 + (miss / 0.9) ** 2)
    assert fit.misses[0] == pytest.approx(miss, abs=1e-3)
    assert fit.costs[0] == pytest.approx(np.sum(0.5 * 0.81 * np.log1p(miss**2 / 0.81)), rel=1e-3)
    assert fit.systems[0, :6, :6] == pytest.approx(jacobian * weights @ jacobian.T, rel=0.01)
    assert fit.pulls[0] == pytest.approx(jacobian @ weights, rel=0.01, abs=0.1)


@given(turns)
def test_quaternions_are_x_y_z_w(turn):
    rotation = matrix(turn)[:, :3]
    quaternion = Pose(rotation, np.zeros(3)).quaternion
    assert Rotation.from_quat(quaternion).as_matrix() == pytest.approx(rotation, abs=1e-4)
    assert np.linalg.norm(quaternion) == pytest.approx(1)


def test_the_overall_covariance_spans_the_modes():
    other = Rotation.from_rotvec([0.4, 0, 0]).as_matrix()
    poses = [Pose(np.eye(3), np.ones(3), np.eye(6), 0.75), Pose(other, np.ones(3), np.eye(6), 0.25)]
    assert overall_covariance(poses) == pytest.approx(np.diag([1, 1, 1, 1.04, 1, 1]))
