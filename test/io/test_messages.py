import json

import numpy as np
import pytest

from contour_localiser.errors import InputError
from contour_localiser.finder.results import Detection, Particles, Result
from contour_localiser.io.decoding import decode_image
from contour_localiser.io.messages import (
    OUTPUTS,
    Answer,
    Messages,
    read_cloud,
    read_outlines,
    stamp_ns,
)
from contour_localiser.io.pose_messages import POSE_OUTPUTS

typesys = pytest.importorskip("rosbags.typesys", reason="needs rosbags")
STORE = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
MESSAGES = Messages(STORE.types.__getitem__)
STAMP = 1_700_000_000_123_456_789
SQUARE = np.array([[-5.5, -5.5], [5.5, -5.5], [5.5, 5.5], [-5.5, 5.5]])


def detection(target, u, *deformation):
    shape = np.array([u, 20, 1, 0.1, 0.2, 1, 0, 0, *deformation])
    particles = Particles(np.tile(shape, (4, 1)), np.full(4, 0.25), np.zeros(4, np.intp))
    return Detection("part", target, 0, 0.9, 12.5, shape, SQUARE + shape[:2], True, particles)


def through_cdr(name, *detections, selected=None):
    result = Result(detections, (64, 48), 1.0)
    answer = Answer(MESSAGES.header(STAMP, "eye"), np.zeros((48, 64), np.uint8), result, selected)
    data = STORE.serialize_cdr(getattr(MESSAGES, name)(answer), OUTPUTS[name])
    return STORE.deserialize_cdr(data, OUTPUTS[name])


@pytest.mark.parametrize(
    "name", ["poses", *sorted(OUTPUTS.keys() - POSE_OUTPUTS.keys() - {"detections", "mrf_mask"})]
)
def test_an_empty_result_still_carries_the_header(name):
    header = through_cdr(name).header
    assert (stamp_ns(header), header.frame_id) == (STAMP, "eye")


def test_hypotheses_have_named_fields_and_pad_missing_deformations():
    rows = read_cloud(through_cdr("hypotheses", detection(1, 10), detection(0, 40, 3), selected=1))
    assert rows[["target", "instance", "selected", "u", "d1"]].tolist() == [
        (1, 1, 0, 10, 0),
        (0, 2, 1, 40, 3),
    ]
    assert rows[["probability", "log_discriminant", "a12", "a21"]][0].tolist() == pytest.approx(
        (0.9, 12.5, 0.1, 0.2)
    )


def test_particle_weights_sum_to_one_for_each_instance():
    rows = read_cloud(through_cdr("particles", detection(0, 10), detection(0, 40)))
    assert np.bincount(rows["instance"], rows["weight"]).tolist() == [0, 1, 1]


def test_outlines_masks_and_instances_agree():
    both = detection(0, 10), detection(0, 40)
    outlines = read_outlines(through_cdr("outlines", *both))
    np.testing.assert_allclose(outlines, [found.outline for found in both])
    instances = decode_image(through_cdr("instances", *both))
    assert (instances[20, 10], instances[20, 40]) == (1, 2)
    mask = through_cdr("mask", *both, selected=1)
    assert mask.encoding == "mono8"
    np.testing.assert_array_equal(decode_image(mask), (instances == 2) * 255)


def test_targets_keep_any_name():
    names = ['a "b", c', "größe"]
    assert json.loads(MESSAGES.targets(names).data) == names


def test_a_malformed_cloud_is_refused():
    cloud = through_cdr("hypotheses", detection(0, 10))
    cloud.width = 9
    with pytest.raises(InputError, match="malformed"):
        read_cloud(cloud)
