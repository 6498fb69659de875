"""The main job, written once for the launch tests and the plain-process tests."""

import json
import math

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


def tracked(rig, centre, patience=30):
    """Show a leaf, or nothing, until the tracker's answer says just that. Returns its rows."""
    image = staging.leaf_at(centre) if centre else staging.frame()

    def answer():
        rows = rig.find(image)
        rig.wait(0.02)
        right = (
            len(rows) == 1 and math.dist(centre, rows[["u", "v"]][0]) < 8
            if centre
            else not len(rows)
        )
        return [rows] if right else None

    return rig.until(answer, patience)[0]


def locks_loses_and_recovers(rig, topic="image"):
    """Drive a tracker and an on-demand localiser that have the model leaf."""
    states = rig.listen("tracker/state", String, LATCHED)
    rig.connect("mask", "particles", topic=topic, node="tracker")
    assert tracked(rig, (200, 300))[["id", "state", "selected"]].tolist() == [(1, 1, 1)]
    for x in range(205, 260, 5):
        answers = rig.ask(staging.leaf_at((x, 300)))
        assert abs(read_cloud(answers["hypotheses"])["u"][0] - x) < 8
        assert decode(answers["mask"])[300, x] == 255
        assert abs(read_cloud(answers["particles"])["weight"].sum() - 1) < 1e-4
    tracked(rig, None)
    rig.until(lambda: states[-1].data == "lost")
    assert tracked(rig, (500, 120))["id"].tolist() == [1]
    rig.until(lambda: states[-1].data == "locked")
