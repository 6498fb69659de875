"""Whatever a message holds, it gives a result or a LocaliserError."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from ros import staging

import contour_localiser as cl
from contour_localiser.finder.metric import add_poses
from contour_localiser.finder.metric_range import RangedFinder
from contour_localiser.geometry.shapes import FIELDS
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.messages import Answer, Messages, read_cloud
from contour_localiser.io.particles import read_sightings
from contour_localiser.tracking.remote import RemoteTracker

MESSAGES = Messages(typestore().types.__getitem__)
SIZE = 240, 180
IMAGE, OUTLINE = staging.leaf_at((120, 90), size=SIZE), staging.outline("leaf", (120, 90))
WHOLE = st.one_of(st.integers(0, 64), st.sampled_from([255, 480, 2**31, 2**32 - 1]))
ODD = st.one_of(
    st.sampled_from([0, np.nan, np.inf, 1e30]),
    st.builds(lambda sign, power: sign * 10.0**power, st.sampled_from([1, -1]), st.floats(-4, 9)),
)
OFTEN = settings(max_examples=4 * settings.default.max_examples)


@pytest.fixture(scope="module")
def model():
    return cl.teach(IMAGE, OUTLINE, name="leaf", width=0.1, distance=(0.1, 0.5))


@pytest.fixture(scope="module")
def found(model):
    return cl.Finder(model, particles=20).find(IMAGE)


@pytest.fixture(scope="module")
def cloud(found):
    return MESSAGES.particles(Answer(MESSAGES.header(0, ""), IMAGE, found, 0))


def assert_survives(model, cloud):
    try:
        sightings = read_sightings(cloud, [model], ["leaf"])
    except cl.InputError:
        return
    tracker = RemoteTracker(model)
    tracker.offer(sightings, 0.0)
    for stamp in range(3):
        assert all(np.isfinite(d.outline).all() for d in tracker.update(IMAGE, stamp / 30))


@OFTEN
@given(
    st.dictionaries(st.sampled_from(["width", "height", "point_step", "is_bigendian"]), WHOLE),
    st.dictionaries(st.integers(0, 11), st.tuples(st.sampled_from(["offset", "datatype"]), WHOLE)),
    st.sampled_from([0, 1, 2]),
)
def test_any_layout_of_particles(model, cloud, changes, field_changes, copies):
    fields = list(cloud.fields)
    for index, (name, value) in list(field_changes.items())[:2]:
        fields[index] = replace(fields[index], **{name: value})
    assert_survives(model, replace(cloud, fields=fields * copies, **changes))


@OFTEN
@given(st.dictionaries(st.sampled_from(["weight", *FIELDS]), ODD, max_size=4), st.integers(1, 2))
def test_any_values_of_particles(model, cloud, changes, every):
    cloud = replace(cloud, data=cloud.data.copy())
    for name, value in changes.items():
        read_cloud(cloud)[name][::every] = value
    assert_survives(model, cloud)


@OFTEN
@given(
    st.dictionaries(st.sampled_from([0, 1, 2, 4, 5]), ODD, max_size=2),
    st.sampled_from([1e-4, 0.01, 1, 1, 100, 1e5]),
    st.lists(ODD, max_size=8),
    st.sampled_from(["plumb_bob", "rational_polynomial", "equidistant"]),
    st.dictionaries(st.sampled_from(["width", "binning_x", "x_offset"]), WHOLE, max_size=1),
    st.booleans(),
)
def test_any_camera_info(model, found, changes, zoom, d, lens, window, rectified):
    k = np.array([300.0 * zoom, 0, 120, 0, 300 * zoom, 90, 0, 0, 1])
    k[list(changes)] = list(changes.values())
    roi = SimpleNamespace(x_offset=window.get("x_offset", 0), y_offset=0, width=0, height=0)
    fields = {"width": SIZE[0], "height": SIZE[1], "binning_x": 0, "binning_y": 0} | window
    p = np.column_stack([k.reshape(3, 3), [*d[:1], 0, 0, 0][:3]]).ravel()
    info = SimpleNamespace(k=k, d=d, p=p, distortion_model=lens, roi=roi, **fields)
    try:
        camera = cl.Camera.from_info(info, rectified).for_image(SIZE)
    except cl.InputError:
        return
    # A camera that was accepted must not cost the frame its other results.
    RangedFinder(cl.Finder(model)).find(IMAGE, camera)
    [posed] = add_poses(found, IMAGE, [model], camera)
    assert bool(posed.no_pose) != bool(posed.poses)
    assert all(np.isfinite(pose.covariance + pose.distance).all() for pose in posed.poses)


def assert_taught_or_refused(calibrated, **place):
    camera = cl.Camera([300, 0, 120, 0, 300, 90, 0, 0, 1], [-0.2]) if calibrated else None
    try:
        model = cl.teach(IMAGE, **place, width=0.1, camera=camera)
    except cl.LocaliserError:
        return
    assert all(np.isfinite(d.outline).all() for d in cl.Finder(model).find(IMAGE, camera))


@given(st.lists(st.tuples(*[st.floats(-20, 260) | ODD] * 2), max_size=6), st.booleans())
def test_any_polygon(points, calibrated):
    assert_taught_or_refused(calibrated, outline=np.reshape(points, (-1, 2)))


@given(arrays(bool, st.sampled_from([(1, 1), (3, 4), (6, 8), (4, 4)])), st.booleans())
def test_any_mask(blocks, calibrated):
    mask = np.kron(blocks, np.ones([SIZE[1] // len(blocks)] * 2, bool))
    assert_taught_or_refused(calibrated, mask=mask)
