import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

import yaml
from geometry_msgs.msg import Point32, PolygonStamped
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import DescribeParameters
from ros import staging
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from contour_localiser.geometry import polygons
from contour_localiser.model.storage import load
from contour_localiser.ros.interfaces import LATCHED, MESSAGES
from contour_localiser.settings import FindSettings
from contour_localiser.settings.node import LocaliserSettings
from contour_localiser.settings.pose import Constraint
from contour_localiser.settings.tracking import TrackSettings

CONFIG = Path(__file__).parents[2] / "config" / "localiser.yaml"
DECLARED = LocaliserSettings.declared() | FindSettings.declared() | Constraint.declared()
BOTH = staging.frame(("leaf", (200, 300)), ("star", (450, 150)))


def test_a_manager_drives_the_lifecycle_and_invalid_transitions_fail(rig, models):
    node = rig.start(models=["missing.npz"], autostart=False)
    assert rig.state() == "unconfigured"
    assert not rig.transition(id=Transition.TRANSITION_ACTIVATE)
    assert not rig.transition(label="fly")
    assert not rig.transition(label="configure")
    assert "missing.npz" in rig.logs()
    assert rig.set("models", [models["leaf"]]).successful
    assert rig.transition(id=Transition.TRANSITION_CONFIGURE)
    assert "inactive" in rig.call("localiser/locate", Trigger).message
    assert rig.transition(id=Transition.TRANSITION_ACTIVATE)
    assert not rig.transition(id=Transition.TRANSITION_ACTIVATE)
    rig.connect()
    assert len(rig.find(BOTH)) == 1
    assert rig.transition(label="deactivate")
    unseen = rig.send(BOTH)
    for label in ("cleanup", "configure", "activate"):
        assert rig.transition(label=label)
    assert len(rig.find(BOTH)) == 1 and rig.heard("hypotheses", unseen) is None
    assert rig.transition(label="shutdown")
    assert (rig.state(), node.poll()) == ("finalized", None)


def test_parameters_are_described_checked_and_applied_at_run_time(rig, models):
    rig.start(models=models["leaf"])
    rig.connect()
    targets = rig.listen("localiser/targets", String, LATCHED)
    described = rig.call("localiser/describe_parameters", DescribeParameters, names=list(DECLARED))
    descriptors = {item.name: item for item in described.descriptors}
    assert all(DECLARED[name].help in descriptors[name].description for name in DECLARED)
    assert descriptors["min_probability"].floating_point_range[0].to_value == 1
    assert descriptors["threads"].integer_range[0].from_value == 1

    for name, value, reason in (
        ("min_probability", 2, "from 0 to 1"),
        ("min_probability", 1.5, "range"),
        ("min_probability", None, "needs a value"),
        ("mode", "sometimes", "continuous, on_demand"),
        ("region", [1.0, 2.0], "x, y, width, height"),
        ("models", ["missing.npz"], "missing.npz"),
        ("target", "laef", "not among the models: leaf"),
        ("autostart", False, "read-only"),
    ):
        before, outcome = rig.get(name), rig.set(name, value)
        assert not outcome.successful and reason in outcome.reason
        assert rig.get(name) == before
    assert rig.find(BOTH)["target"].tolist() == [0]

    assert rig.set("models", [models["star"], models["leaf"]]).successful
    rig.until(lambda: targets and json.loads(targets[-1].data) == ["star", "leaf"])
    assert sorted(rig.find(BOTH)["target"]) == [0, 1]
    assert rig.set("region", [0, 0, 320, 480]).successful
    assert rig.find(BOTH)["target"].tolist() == [1]


def test_the_shipped_config_holds_the_defaults():
    values = yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"]
    declared = DECLARED | TrackSettings.declared()
    assert values == {name: declared[name].default for name in values}


def test_a_config_applies_to_a_renamed_node_with_1_for_a_float(rig):
    text = CONFIG.read_text().replace("min_probability: 0.5", "min_probability: 1")
    config = rig.folder / "config.yaml"
    config.write_text(text.replace("lazy:", "lazzy:").replace("name: target", "name: 106"))
    command = [sys.executable, "-m", "contour_localiser.ros.localiser", "--ros-args"]
    command += ["--params-file", config, "-r", "__node:=other", "-r", f"__ns:={rig.namespace}"]
    with subprocess.Popen(command, cwd=rig.folder, stderr=subprocess.PIPE, text=True) as node:
        try:
            assert rig.get("min_probability", "other").double_value == 1
            assert rig.get("teach_name", "other").string_value == "106"
        finally:
            node.terminate()
        assert "did you mean 'lazy'" in node.communicate()[1]


@pytest.mark.parametrize(
    ("executable", "parameters", "reason"),
    [
        ("localiser", {"models": ["missing.npz"]}, "missing.npz"),
        ("localiser", {"threads": 0}, "threads must be from 1"),
        ("player", {}, "set the parameter `source`"),
        ("player", {"source": "missing.mp4"}, "missing.mp4"),
    ],
)
def test_a_bad_start_is_one_line_and_status_1(rig, executable, parameters, reason):
    assert rig.start(executable, **parameters).wait(30) == 1
    last = rig.logs().splitlines()[-1]
    assert last.startswith("error: ") and reason in last and "Traceback" not in rig.logs()


def polygon(points, stamp=0):
    message = PolygonStamped(header=MESSAGES.header(stamp, ""))
    message.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in points]
    return message


def test_teaching_from_a_polygon_and_a_mask(rig):
    folder = rig.folder / "taught"
    rig.start(teach_directory=str(folder), teach_name="../leaf", teach_width=0.1)
    results = rig.listen("localiser/teach/result", String, LATCHED)
    outlines = rig.publisher("localiser/teach/polygon", PolygonStamped)
    masks = rig.publisher("localiser/teach/mask", Image)

    def lesson(publisher, message):
        results.clear()
        publisher.publish(message)
        return json.loads(rig.until(lambda: results)[0].data)

    leaf = staging.outline("leaf", (200, 300))
    assert "no image has arrived" in lesson(outlines, polygon(leaf))["reason"]
    assert "no models" in rig.status()["message"]
    rig.connect()
    assert len(rig.find(BOTH, 10**9)) == 0
    assert len(rig.find(staging.frame(), 2 * 10**9)) == 0
    assert "no longer held" in lesson(outlines, polygon(leaf, 5))["reason"]
    assert not lesson(outlines, polygon([]))["success"]
    assert not folder.exists()

    first = lesson(outlines, polygon(leaf, 10**9))  # The earlier frame, not the blank one.
    assert Path(first["path"]).parent == folder and load(first["path"]).width == 0.1
    assert rig.find(staging.leaf_at((400, 200)))["u"] == pytest.approx([400], abs=6)

    rig.find(BOTH)
    star = polygons.fill(np.zeros((480, 640), np.uint8), staging.outline("star", (450, 150)), 1)
    second = lesson(masks, MESSAGES.image(MESSAGES.header(0, ""), star))
    assert list(rig.get("models").string_array_value) == [second["path"]]
    assert rig.find(BOTH)["u"] == pytest.approx([450], abs=6)
    assert Path(first["path"]).exists()
