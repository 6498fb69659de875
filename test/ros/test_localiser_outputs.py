import signal

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

from geometry_msgs.msg import Pose
from rclpy.qos import qos_profile_sensor_data
from ros import scenario, staging
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from contour_localiser.io.decoding import decode
from contour_localiser.io.messages import OUTPUTS, read_cloud

LEAF, BLANK = staging.leaf_at((200, 300)), staging.frame()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_main_job_then_a_clean_exit_in_mid_stream(rig, models, number):
    node = rig.start(models=list(models.values()))
    scenario.finds_loses_and_finds_again(rig)
    names = [name for name, _ in rig.node.get_topic_names_and_types()]
    assert not any(name.endswith("initialpose") for name in names)
    for _ in range(3):
        rig.send(LEAF)
        node.send_signal(number)
    assert node.wait(20) == 0
    assert "Traceback" not in rig.logs()


def test_the_selection_stays_on_its_instance_and_follows_target(rig, models):
    rig.start(models=list(models.values()))
    rig.connect("mask")
    hidden = staging.leaf_at((150, 300), (450, 300))
    hidden[230:262, 130:230] = 70  # Its neighbour now ranks first.
    rig.ask(staging.leaf_at((150, 300)))
    answers = rig.ask(hidden)
    assert read_cloud(answers["hypotheses"])["selected"].tolist() == [0, 1]
    assert decode(answers["mask"])[300, [150, 450]].tolist() == [255, 0]

    assert rig.set("target", "star").successful
    mask = decode(rig.ask(staging.frame(("leaf", (150, 300)), ("star", (450, 150))))["mask"])
    assert (mask[300, 150], mask[150, 450]) == (0, 255)


def test_empty_masks_can_be_withheld_and_best_effort_subscribers_match(rig, models):
    rig.start(models=[models["leaf"]], publish_empty_masks=False)
    best_effort = rig.listen("localiser/outlines", PointCloud2, qos_profile_sensor_data)
    rig.connect("mask", "instances")
    rig.ask(LEAF)
    assert len(rig.find(BLANK)) == 0
    rig.ask(LEAF)
    assert all(decode(m).any() for m in rig.outputs["mask"] + rig.outputs["instances"])
    assert rig.until(lambda: best_effort)


def test_lazy_mode_searches_only_for_a_subscriber(rig, models):
    rig.start(models=[models["leaf"]], lazy=True)
    rig.images = rig.publisher("image", Image)
    status = rig.status(lambda status: rig.send(LEAF) and status["received"] != "0")
    assert (status["answered"], status["skipped"]) == ("0", status["received"])
    rig.connect()
    assert len(rig.find(LEAF)) == 1


def test_an_output_without_subscribers_is_not_built(rig, monkeypatch):
    from contour_localiser.finder.results import Result
    from contour_localiser.io.answer import Answer
    from contour_localiser.ros.interfaces import MESSAGES
    from contour_localiser.ros.outputs import Outputs

    outputs = Outputs(rig.node)
    heard = rig.listen("~/outlines", PointCloud2)
    assert rig.until(outputs.wanted) == ["outlines"]
    for name in OUTPUTS.keys() - {"outlines"} | {"tf"}:
        monkeypatch.setattr(MESSAGES, name, lambda _, name=name: pytest.fail(f"built {name}"))
    answer = Answer(MESSAGES.header(1, ""), BLANK, Result((), (640, 480), 0), None)
    outputs.publish(answer, True, lambda _: pytest.fail("fitted a pose"))
    assert rig.until(lambda: heard)


def test_on_demand_mode_searches_once_for_each_request_or_call(rig, models):
    rig.start(models=[models["leaf"]], mode="on_demand", locate_timeout=20)
    rig.connect()
    requests = rig.publisher("localiser/request", Empty)
    assert rig.status(lambda s: rig.send(LEAF) and s["skipped"] != "0")["answered"] == "0"
    rig.wait(0.2)
    requests.publish(Empty())
    rig.wait(0.2)
    assert len(rig.find(LEAF)) == 1
    unasked = rig.send(LEAF)
    rig.wait(0.3)

    for image, success, reply in ((BLANK, False, "not found"), (LEAF, True, "found leaf at (")):
        calls = [rig.call_later("localiser/locate", Trigger) for _ in range(2)]
        rig.wait(0.3)
        assert not any(call.done() for call in calls), "only a later frame may answer"
        assert len(rig.find(image)) == success
        for call in calls:
            rig.until(call.done)
            assert call.result().success == success and call.result().message.startswith(reply)
    assert rig.heard("hypotheses", unasked) is None

    assert rig.set("locate_timeout", 0.2).successful
    reply = rig.call("localiser/locate", Trigger)
    assert not reply.success and "no result in 0.2 s" in reply.message


def test_vision_msgs_detections(rig, models):
    pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    rig.start(models=[models["leaf"]])
    rig.connect("detections")
    [found] = rig.ask(LEAF)["detections"].detections
    truth, box = staging.outline("leaf", (200, 300)), found.bbox
    assert found.results[0].hypothesis.class_id == "leaf"
    assert found.results[0].hypothesis.score > 0.5
    assert found.results[0].pose.pose == Pose(), "pixels have no place in a Pose"
    assert (box.size_x, box.size_y) == pytest.approx(np.ptp(truth, axis=0), abs=2)
    middle = (truth.min(axis=0) + truth.max(axis=0)) / 2
    assert (box.center.position.x, box.center.position.y) == pytest.approx(middle, abs=1)
    assert len(rig.ask(BLANK)["detections"].detections) == 0


def test_a_frame_that_arrives_during_the_search_for_a_request_is_not_searched(rig, models):
    rig.start(models=[models["leaf"]], mode="on_demand", search="sampling", samples=20_000)
    rig.connect()
    requests = rig.publisher("localiser/request", Empty)
    rig.status(lambda status: rig.send(LEAF) and status["skipped"] != "0")
    requests.publish(Empty())
    rig.until(lambda: (rig.send(LEAF), rig.wait(0.02)) and rig.outputs["hypotheses"])
    rig.wait(1)
    assert rig.status()["answered"] == "1"
