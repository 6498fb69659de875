"""TF, against the real tf2_ros."""

from importlib.util import find_spec

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

from rclpy.time import Time
from ros import posed
from ros.posed import ABOVE, BLANK, SLANTED, assert_near, broadcaster, calibrate, photograph

from contour_localiser.evaluation import pose_scenes
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.messages import stamp_ns
from contour_localiser.io.pose_messages import TF
from contour_localiser.ros.interfaces import message_type

HAS_TF2 = find_spec("tf2_ros") is not None
needs_tf2 = pytest.mark.skipif(not HAS_TF2, reason="needs tf2_ros")
IMAGE = photograph(SLANTED)
SECOND = 10**9


@pytest.mark.skipif(HAS_TF2, reason="needs tf2_ros to be absent")
def test_a_look_up_without_tf2_ros_names_the_package(rig, sized):
    calibrate(rig)
    rig.start(models=[sized])
    rig.connect("pose")
    refusal = rig.set("output_frame", "base_link")
    assert not refusal.successful and "tf2_ros_py" in refusal.reason
    assert rig.ask(IMAGE)["pose"].header.frame_id == "eye"


@needs_tf2
def test_frames_are_named_and_can_be_switched_off(rig, sized):
    import tf2_ros

    buffer = tf2_ros.Buffer()
    rig.callback(tf2_ros.TransformListener(buffer, rig.node).unregister)
    heard, other = rig.listen("/tf", message_type(TF)), pose_scenes.posed((170, 320), 0.5, 30, 0, 0)
    calibrate(rig)
    rig.start(models=[sized])
    rig.connect()
    posed.arrived(rig, heard, IMAGE)
    links = posed.arrived(rig, heard, photograph(SLANTED, other)).transforms
    own = f"{rig.namespace[1:]}/localiser/"
    names = [link.child_frame_id for link in links]
    assert names == [own + name for name in ("bracket_1", "bracket_2", "selected")]
    at = Time.from_msg(links[0].header.stamp)
    rig.until(lambda: buffer.can_transform("eye", names[2], at))
    assert_near(buffer.lookup_transform("eye", names[2], at).transform, SLANTED)

    assert rig.set("tf_frame", "/part").successful and rig.set("tf_prefix", "seen_").successful
    assert "cannot be 'part'" in rig.set("output_frame", "part").reason
    links = posed.arrived(rig, heard, IMAGE).transforms
    assert [link.child_frame_id for link in links] == ["seen_bracket_1", "part"]
    silent = [stamp_ns(rig.ask(BLANK)["hypotheses"].header)]
    assert rig.set("publish_tf", False).successful
    silent.append(stamp_ns(rig.ask(IMAGE)["hypotheses"].header))
    assert rig.set("publish_tf", True).successful
    posed.arrived(rig, heard, IMAGE)
    assert not {stamp_ns(message.transforms[0].header) for message in heard} & set(silent)


@needs_tf2
def test_the_output_frame_is_resolved_at_the_images_stamp(rig, sized):
    calibrate(rig)
    rig.start(models=[sized], tf_timeout=2, image_timeout=60)
    rig.connect("poses", "pose_with_covariance")
    plain = rig.ask(IMAGE, SECOND)["pose_with_covariance"].pose.covariance.reshape(6, 6)
    send, broken = broadcaster(rig), Pose(np.eye(3), np.full(3, np.nan))
    assert rig.set("output_frame", "moving").successful
    rig.status(lambda s: rig.send(IMAGE, 2 * SECOND) and "does not join 'eye' to" in s["message"])
    assert len(rig.ask(IMAGE, 3 * SECOND, ["poses"])["poses"].poses) == 0

    def camera(x):
        return "moving", "eye", Pose(ABOVE.rotation, ABOVE.position + np.array([x, 0, 0]))

    # The second start is a bag's loop, far behind what tf2 holds.
    for start in (100 * SECOND, 10 * SECOND):
        rig.ask(BLANK, start, ["poses"])
        send(("", "", ABOVE), ("moving", "eye", broken), stamp=start)
        send(camera(0), stamp=start)
        rig.wait(0.2)
        stamp = rig.send(IMAGE, start + SECOND // 4)
        rig.until(lambda stamp=stamp: rig.heard("hypotheses", stamp))
        assert not rig.heard("poses", stamp), "the pose waits for TF, and the pixels do not"
        send(camera(1), stamp=start + SECOND)
        unsure = rig.until(lambda stamp=stamp: rig.heard("pose_with_covariance", stamp))
        assert unsure.header.frame_id == "moving"
        found = posed.seen_from(camera(0.25)[2], posed.read(unsure.pose.pose))
        assert np.less(pose_scenes.errors(found, SLANTED), (0.01, 1.5)).all()
        both = np.kron(np.eye(2), ABOVE.rotation)
        assert unsure.pose.covariance == pytest.approx((both @ plain @ both.T).ravel(), abs=1e-9)

    rig.status(lambda s: rig.send(IMAGE, 50 * SECOND) and "not at the image's stamp" in s["pose"])
    assert rig.heard("pose_with_covariance", 50 * SECOND) is None
    rig.processes[0].terminate()
    assert rig.processes[0].wait(20) == 0 and "Traceback" not in rig.logs()


@needs_tf2
def test_constraints_are_given_in_a_tf_frame(rig, sized):
    calibrate(rig)
    broadcaster(rig, static=True)(("table", "eye", ABOVE))
    rig.start(models=[sized], constraint_frame="table", on_plane=[0.0, 0.0, 1.0, 0.0, 0.0, -0.4])
    rig.connect("pose")
    lying = posed.seen_from(ABOVE, Pose(pose_scenes.turn([0, 0, 1]), np.array([0.35, -0.1, -0.4])))
    image = photograph(lying)
    found = rig.ask(image)["pose"]
    assert found.header.frame_id == "eye"
    assert_near(found.pose, lying, degrees=1)
    assert rig.set("on_plane", [0.0, 0.0, 1.0, 0.0, 0.0, 0.0]).successful
    rig.status(lambda status: rig.send(image) and "not on the plane" in status["message"])


@needs_tf2
def test_a_lazy_node_is_not_woken_by_its_own_listener(rig, sized):
    from sensor_msgs.msg import Image

    rig.start(models=[sized], lazy=True, output_frame="base_link")
    rig.images = rig.publisher("image", Image)
    assert (
        rig.status(lambda status: rig.send(IMAGE) and status["received"] != "0")["answered"] == "0"
    )
