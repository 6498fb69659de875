import array

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from ros import staging
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from contour_localiser.io.messages import stamp_ns
from contour_localiser.ros.interfaces import LATCHED, MESSAGES, octets

LEAF = staging.leaf_at((200, 300))


def raw(pixels, encoding, **fields):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    layout = {"height": 480, "width": 640, "step": rows.shape[1]}
    return Image(encoding=encoding, data=octets(rows.ravel()), **layout | fields)


def assert_leaf(found, at=(200, 300)):
    assert len(found) == 1 and np.hypot(found["u"][0] - at[0], found["v"][0] - at[1]) < 6


def test_the_subscription_follows_a_camera_that_restarts_with_other_qos(rig, models):
    rig.start(models=[models["leaf"]])
    for qos, name in ((qos_profile_sensor_data, "best-effort"), (10, "reliable")):
        rig.connect(qos=qos)
        rig.status(lambda status, name=name: status["image_qos"] == name)
        assert_leaf(rig.find(LEAF))
        rig.node.destroy_publisher(rig.images)


@pytest.mark.parametrize(
    ("remap", "topic"),
    [("eye/raw", "eye/raw/compressed"), ("eye/raw/compressed",) * 2, ("eye/jpeg",) * 2],
)
def test_compressed_input_and_the_camera_info_beside_it(rig, models, remap, topic):
    rig.start(models=[models["leaf"]], remaps=[f"image:={remap}"])
    rig.connect(topic=topic, kind=CompressedImage)
    for suffix in ("jpeg", "png"):
        data = octets(cv2.imencode(f".{suffix}", LEAF)[1].ravel())
        assert_leaf(rig.find(CompressedImage(format=suffix, data=data)))
    assert rig.node.count_subscribers(f"{rig.namespace}/eye/camera_info") == 1


def test_camera_info_may_be_missing_uncalibrated_or_latched(rig, models):
    infos = rig.node.create_publisher(CameraInfo, "lens/info", LATCHED)
    infos.publish(CameraInfo())
    rig.start(models=[models["leaf"]], remaps=["camera_info:=lens/info"])
    rig.connect()
    rig.status(lambda status: "K is all zero" in status["camera_info"])
    assert_leaf(rig.find(LEAF))
    infos.publish(CameraInfo(k=[500.0, 0.0, 320.0, 0.0, 500.0, 240.0, 0.0, 0.0, 1.0]))
    rig.status(lambda status: status["camera_info"] == "calibrated")


def test_silence_names_the_topic_the_similar_ones_and_the_large_image_cause(rig, models):
    rig.node.create_publisher(Image, "camera/image_raw", 1)
    rig.start(models=[models["leaf"]], image_timeout=0.2)
    status = rig.status(lambda status: "camera/image_raw" in status["message"])
    assert status["level"] == 1 and f"on {rig.namespace}/image;" in status["message"]
    assert status["camera_info"] == f"none received on {rig.namespace}/camera_info"
    assert status["message"] in rig.logs()
    rig.connect(qos=qos_profile_sensor_data)
    rig.status(lambda status: "config/fastdds_large_images.xml" in status["message"])


def test_odd_frames_are_decoded_and_bad_ones_are_named(rig, models):
    rig.start(models=[models["leaf"]], image_timeout=60)
    rig.connect()
    padded = np.pad(LEAF[..., ::-1].astype(np.uint16) * 256, ((0, 0), (0, 5), (0, 0)))
    assert_leaf(rig.find(raw(padded.astype(">u2"), "rgb16", is_bigendian=1)))
    assert len(rig.find(np.zeros((1, 1), np.uint8))) == 0
    for message, reason in (
        (raw(np.zeros((480, 640), np.uint16), "16UC1"), "'16UC1' is a depth image"),
        (raw(LEAF[:100], "bgr8"), "cut short"),
    ):
        rig.send(message)
        rig.status(lambda status, reason=reason: reason in status["message"])
    named = MESSAGES.image(MESSAGES.header(1, "frame"), LEAF)
    rig.images.publish(serialize_message(named).replace(b"frame", b"fr\xe4me", 1))
    rig.wait(0.2)
    assert_leaf(rig.find(LEAF))
    assert rig.status(lambda status: status["level"] == 0)["failed"] == "2"


def test_each_family_of_encodings_is_searched(rig, models):
    rig.start(models=[models["leaf"]])
    rig.connect()
    grey, rgba = cv2.cvtColor(LEAF, cv2.COLOR_BGR2GRAY), cv2.cvtColor(LEAF, cv2.COLOR_BGR2RGBA)
    y, u, v = np.split(cv2.cvtColor(LEAF, cv2.COLOR_BGR2YUV_I420).ravel(), [307200, 384000])
    y, chroma = y.reshape(480, 640), np.column_stack([u, v]).reshape(240, 640)
    rggb = np.choose(np.tile([[2, 1], [1, 0]], (240, 320)), LEAF.transpose(2, 0, 1))
    for encoding, pixels in {
        "mono8": grey,
        "mono16": grey.astype("<u2") * 256,
        "8UC3": LEAF,
        "rgba8": rgba,
        "bayer_rggb8": rggb,
        "yuv422": np.dstack([chroma.repeat(2, axis=0), y]),
        "yuv422_yuy2": np.dstack([y, chroma.repeat(2, axis=0)]),
        "nv12": np.vstack([y, chroma]),
    }.items():
        assert_leaf(rig.find(raw(pixels, encoding)))


def test_a_jump_back_in_time_or_a_new_size_resets_and_results_go_on(rig, models):
    rig.start(models=[models["leaf"]])
    rig.connect("mask")
    rig.ask(LEAF, 50 * 10**9)
    assert_leaf(rig.find(LEAF, 10**9))
    mask = rig.ask(staging.leaf_at((160, 120), size=(320, 240)), 2 * 10**9)["mask"]
    assert (mask.width, mask.height, any(mask.data)) == (320, 240, True)
    assert rig.status(lambda status: int(status["resets"]) >= 2)["resets"] == "2"


def test_under_overload_the_newest_frame_wins_and_drops_are_counted(rig, models):
    rig.start(models=[models["leaf"]], particles=50_000)
    rig.connect()
    rig.ask(LEAF)
    for _ in range(60):
        last = rig.send(LEAF)
        rig.wait(0.002)
    rig.until(lambda: rig.heard("hypotheses", last))
    stamps = [stamp_ns(message.header) for message in rig.outputs["hypotheses"]]
    assert stamps == sorted(stamps) and len(stamps) < 60
    status = rig.status(lambda s: int(s["received"]) == int(s["answered"]) + int(s["dropped"]))
    assert int(status["dropped"]) > 0


def test_large_fields_are_given_to_rclpy_as_byte_arrays():
    field = octets(LEAF.ravel())
    assert (type(field), field.typecode, field.tobytes()) == (array.array, "B", LEAF.tobytes())
