"""The main job, written once for the launch tests and the plain-process tests."""

import json

import numpy as np
from ros import staging
from std_msgs.msg import String

from contour_localiser.geometry import polygons
from contour_localiser.io.decoding import decode
from contour_localiser.io.messages import read_cloud, read_outlines
from contour_localiser.ros.interfaces import LATCHED


def finds_loses_and_finds_again(rig, topic="image"):
    """Drive a localiser that has the models leaf and star, in that order."""
    rig.connect("particles", "outlines", "mask", "instances", "overlay", topic=topic)
    for name, target, centre in (("leaf", 0, (200, 300)), (None,) * 3, ("star", 1, (450, 150))):
        answers = rig.ask(staging.frame(*[(name, centre)] * bool(name)))
        assert {message.header.frame_id for message in answers.values()} == {"eye"}
        found, particles = read_cloud(answers["hypotheses"]), read_cloud(answers["particles"])
        mask, outlines = decode(answers["mask"]), read_outlines(answers["outlines"])
        assert mask.shape == decode(answers["overlay"]).shape[:2] == (480, 640)
        assert np.array_equal(mask > 0, decode(answers["instances"]) == 1)
        if name is None:
            assert (len(found), len(particles), len(outlines), mask.any()) == (0, 0, 0, False)
            continue
        assert found[["target", "instance", "selected"]].tolist() == [(target, 1, 1)]
        truth = staging.outline(name, centre)
        assert polygons.distances(outlines[0], truth).mean() < 1
        assert abs(np.count_nonzero(mask) / polygons.signed_area(truth) - 1) < 0.05
        assert len(particles) > 100 and abs(particles["weight"].sum() - 1) < 1e-4
        assert abs(particles["u"] @ particles["weight"] - found["u"][0]) < 2

    targets = rig.listen("localiser/targets", String, LATCHED)
    assert json.loads(rig.until(lambda: targets)[-1].data) == ["leaf", "star"]
