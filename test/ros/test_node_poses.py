"""Metric poses on the topics, for each kind of camera. Needs neither tf2 nor vision_msgs."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="needs rclpy")

from geometry_msgs.msg import Point32, PolygonStamped
from ros import posed
from ros.posed import BLANK, SLANTED, assert_near, calibrate, photograph, read
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation import pose_scenes
from contour_localiser.evaluation.pose_scenes import MATRIX, WIDTH
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.messages import OUTPUTS, read_cloud, stamp_ns

IMAGE = photograph(SLANTED)
SINGLE = ("pose", "pose_with_covariance", "transform")
FAR = pose_scenes.posed((330, 240), 2.0, 10, 30, 20)


@pytest.mark.parametrize("node", ["localiser", "tracker"])
def test_each_pose_output_and_no_new_pose_when_nothing_is_found(rig, sized, node):
    calibrate(rig)
    rig.start(models=[sized])
    if node == "tracker":
        rig.start("tracker", models=[sized])
    markers = rig.listen(f"{node}/markers", MarkerArray)
    rig.connect("poses", *SINGLE, node=node)
    rig.until(lambda: len(rig.ask(IMAGE, outputs=["poses"])["poses"].poses))
    answers = rig.ask(IMAGE)
    assert {message.header.frame_id for message in answers.values()} == {"eye"}
    [first], unsure = answers["poses"].poses, answers["pose_with_covariance"].pose
    assert first == answers["pose"].pose == unsure.pose
    assert_near(first, SLANTED)
    assert_near(answers["transform"].transform, SLANTED)
    assert answers["transform"].child_frame_id == f"{rig.namespace[1:]}/{node}/selected"
    covariance = unsure.covariance.reshape(6, 6)
    assert np.linalg.eigvalsh(covariance).min() > 0 and covariance.max() < 1e-3
    rig.status(lambda status: (status["pose"], status["level"]) == ("ok", 0), node)

    clear, line, label = posed.arrived(rig, markers, IMAGE).markers
    assert (clear.action, line.header.frame_id) == (Marker.DELETEALL, "eye")
    assert label.text.startswith("bracket") and line.points[0] == line.points[-1]
    place = read(line.pose)
    drawn = np.array([(at.x, at.y, at.z) for at in line.points]) @ place.rotation.T + place.position
    assert np.linalg.norm(drawn[:, None] - posed.points(SLANTED), axis=2).min(axis=1).max() < 0.01

    rig.until(lambda: not len(rig.find(BLANK)))
    empty = rig.ask(BLANK, outputs=["poses"])["poses"]
    assert len(empty.poses) == 0
    assert [m.action for m in posed.arrived(rig, markers, BLANK).markers] == [Marker.DELETEALL]
    rig.until(lambda: len(rig.ask(IMAGE, outputs=["poses"])["poses"].poses))
    assert not any(rig.heard(name, stamp_ns(empty.header)) for name in SINGLE)


def cameras():
    """Each case's name, its image of the part at SLANTED, and how its CameraInfo differs."""
    seen, zero = posed.points(SLANTED), np.zeros(3)
    rational = np.array([0.3, -0.1, 0.001, 0.0005, 0.02, 0.6, -0.05, 0.01])
    image = posed.drawn(cv2.projectPoints(seen, zero, zero, MATRIX, rational)[0][:, 0])
    yield "rational", image, {"distortion_model": "rational_polynomial", "d": rational.tolist()}
    fish = np.array([-0.05, 0.02, -0.01, 0.003])
    image = posed.drawn(cv2.fisheye.projectPoints(seen[None], zero, zero, MATRIX, fish)[0][0])
    yield "equidistant", image, {"distortion_model": "equidistant", "d": fish.tolist()}
    half = cv2.resize(IMAGE, (320, 240), interpolation=cv2.INTER_AREA)
    yield "resized", half, {}
    yield "binned", half, {"binning_x": 2, "binning_y": 2}
    roi = RegionOfInterest(x_offset=240, y_offset=40, width=400, height=320)
    yield "roi", IMAGE[40:360, 240:], {"roi": roi}
    yield "both", half[20:180, 120:], {"roi": roi, "binning_x": 2, "binning_y": 2}


def test_the_pose_is_right_through_each_lens_and_window(rig, tmp_path):
    infos = calibrate(rig)
    rig.start(models=[posed.taught(tmp_path / "near.npz", distance=(0.3, 0.7))])
    rig.connect("pose")
    assert_near(rig.ask(IMAGE)["pose"].pose, SLANTED)
    for name, image, changes in cameras():
        print(name)
        infos.publish(posed.info(**changes))
        rig.wait(0.3)
        assert_near(rig.ask(np.ascontiguousarray(image))["pose"].pose, SLANTED)
    infos.publish(posed.info())
    rig.wait(0.3)
    beyond = pose_scenes.posed((330, 240), 1.2, 14, 30, 20)
    assert not len(rig.find(photograph(beyond))), "it is beyond the model's range in metres"


def test_the_topics_name_or_the_parameter_says_whether_images_are_rectified(rig, sized):
    new = np.array([[520.0, 0, 315], [0, 520, 245], [0, 0, 1]])
    calibrate(rig, "eye/camera_info", p=np.column_stack([new, np.zeros(3)]).ravel())
    rig.start(models=[sized], remaps=["image:=eye/image_rect"])
    rig.connect("pose", topic="eye/image_rect")
    rectified = cv2.undistort(IMAGE, MATRIX, pose_scenes.DISTORTION, None, new)
    for value, image, shown in (
        ("auto", rectified, "true, by the topic's name"),
        (False, IMAGE, "false, by the parameter"),
        (True, rectified, "true, by the parameter"),
    ):
        assert rig.set("rectified", value).successful
        assert_near(rig.ask(image)["pose"].pose, SLANTED)
        rig.status(lambda status, shown=shown: status["rectified"] == shown)
    assert "auto, true, false" in rig.set("rectified", "maybe").reason


def test_diagnostics_say_why_there_is_no_pose_while_2d_results_go_on(rig, sized, tmp_path):
    rig.start(models=[sized], image_timeout=60)
    rig.connect("poses")

    def explains(reason):
        status = rig.status(lambda s: rig.ask(IMAGE) and reason in s["message"])
        assert status["level"] == 1 and reason in status["pose"] and reason in rig.logs()
        answers = rig.ask(IMAGE)
        assert (len(read_cloud(answers["hypotheses"])), len(answers["poses"].poses)) == (1, 0)

    explains(f"no CameraInfo has arrived on {rig.namespace}/camera_info")
    infos = calibrate(rig, k=np.zeros(9))
    explains("its K is zero")
    infos.publish(posed.info(width=1280, height=720))
    explains("the calibration is for 1280x720")
    infos.publish(posed.info())
    assert rig.set("tf_frame", "eye").successful
    explains("tf_frame cannot be 'eye'")
    assert rig.set("tf_frame", "").successful and rig.set("upright", [0, -1, 0]).successful
    explains("bracket: its outline shows that it is not upright")
    call = rig.call_later("localiser/locate", Trigger)
    rig.until(lambda: rig.ask(IMAGE) and call.done())
    assert call.result().message.endswith("no pose: its outline shows that it is not upright")
    assert rig.set("models", [posed.taught(tmp_path / "plain.npz", width=None)]).successful
    explains("the model has no size")


def test_an_unstamped_slow_camera_info_serves_every_frame(rig, sized):
    rig.start(models=[sized])
    rig.connect("pose")
    late = posed.info()
    late.header.stamp.sec = 7
    rig.publisher("camera_info", CameraInfo).publish(late)
    for _ in range(3):
        assert_near(rig.ask(IMAGE)["pose"].pose, SLANTED)


def test_no_pose_is_fitted_until_an_output_needs_one(rig, sized):
    calibrate(rig)
    rig.start(models=[sized], upright=[0, -1, 0], publish_tf=False, image_timeout=60)
    rig.connect("mask")
    rig.status(lambda status: status["camera_info"] == "calibrated")
    rig.ask(IMAGE)
    call = rig.call_later("localiser/locate", Trigger)
    rig.until(lambda: rig.ask(IMAGE) and call.done())
    # A fit would have found that the part is not upright, and said so.
    assert call.result().success and "no pose" not in call.result().message + rig.logs()
    assert rig.status()["pose"] == "no pose output has a subscriber"


def test_a_second_tilt_widens_the_covariance_and_a_plane_removes_it(rig, tmp_path):
    calibrate(rig)
    rig.start(models=[posed.taught(tmp_path / "far.npz", distance=(1, 3))])
    markers = rig.listen("localiser/markers", MarkerArray)
    rig.connect("pose_with_covariance")
    image = photograph(FAR)
    free = rig.ask(image)["pose_with_covariance"].pose
    assert "alternatives" in [marker.ns for marker in posed.arrived(rig, markers, image).markers]
    assert rig.set("on_plane", FAR.rotation[:, 2].tolist()).successful
    held = rig.ask(image)["pose_with_covariance"].pose
    assert_near(held.pose, FAR, degrees=1)
    assert free.covariance[21::7].sum() > 10 * held.covariance[21::7].sum()


def test_both_tilts_are_entries_of_a_3d_detections_results(rig, tmp_path):
    pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    calibrate(rig)
    rig.start(
        models=[posed.taught(tmp_path / "off centre.npz", origin=(360, 260), distance=(0.4, 3))]
    )
    rig.connect("pose", "detections_3d")
    answers = rig.ask(photograph(FAR))
    [found] = answers["detections_3d"].detections
    first, second = found.results
    assert first.pose.pose == answers["pose"].pose
    assert {first.hypothesis.class_id, second.hypothesis.class_id} == {"bracket"}
    assert first.hypothesis.score >= second.hypothesis.score > 0
    total = first.hypothesis.score + second.hypothesis.score
    assert total == pytest.approx(read_cloud(answers["hypotheses"])["probability"][0])
    assert pose_scenes.errors(read(first.pose.pose), read(second.pose.pose))[1] > 10

    box = rig.ask(IMAGE)["detections_3d"].detections[0].bbox
    centre = read(box.center)
    inside = (posed.points(SLANTED) - centre.position) @ centre.rotation
    size = np.array([box.size.x, box.size.y, box.size.z])
    assert inside.max(axis=0) == pytest.approx(size / 2, abs=0.003)
    assert inside.min(axis=0) == pytest.approx(-size / 2, abs=0.003)
    assert len(rig.ask(BLANK, outputs=["detections_3d"])["detections_3d"].detections) == 0


def test_a_squares_angle_stays_put_and_its_freedom_is_in_the_covariance(rig, tmp_path):
    square = scenes.Part(np.array([[-75.0, -75], [75, -75], [75, 75], [-75, 75]]), (40, 190, 230))
    rng = np.random.default_rng(0)
    cl.teach(*pose_scenes.facing(square, posed.GREY, rng), width=WIDTH).save(
        tmp_path / "square.npz"
    )
    calibrate(rig)
    rig.start(models=[str(tmp_path / "square.npz")])
    rig.connect("pose_with_covariance")
    for spin in range(0, 100, 20):
        truth = pose_scenes.posed((340, 220), 0.45, 35, 30, spin)
        image = pose_scenes.photograph(square, truth, posed.GREY, rng)[0]
        unsure = rig.ask(image)["pose_with_covariance"].pose
        assert_near(unsure.pose, truth, degrees=2)
        normal = truth.rotation[:, 2]
        assert normal @ unsure.covariance.reshape(6, 6)[3:, 3:] @ normal > 1


def test_a_model_taught_over_a_topic_has_its_lens_undone(rig):
    calibrate(rig)
    rig.start(teach_width=WIDTH, teach_directory=str(rig.folder))
    rig.connect("pose")
    rig.status(lambda status: status["camera_info"] == "calibrated")
    facing = Pose(np.diag([1.0, -1, -1]), np.array([0.16, 0.1, 0.45]))
    outline, polygon = pose_scenes.outline_at(posed.PART, facing), PolygonStamped()
    polygon.polygon.points = [Point32(x=x, y=y) for x, y in outline.tolist()]
    rig.find(photograph(facing))
    rig.publisher("localiser/teach/polygon", PolygonStamped).publish(polygon)
    assert_near(rig.ask(IMAGE)["pose"].pose, SLANTED)


def test_the_rviz_config_shows_topics_that_the_nodes_have():
    config = yaml.safe_load((Path(__file__).parents[2] / "config/localiser.rviz").read_text())
    groups = [item for item in config["Visualization Manager"]["Displays"] if "Displays" in item]
    assert [group["Name"] for group in groups] == ["Localiser", "Tracker"]
    for group in groups:
        for display in group["Displays"]:
            _, node, output = display["Topic"]["Value"].split("/")
            assert node == group["Name"].lower()
            kind = OUTPUTS[output].rpartition("/")[2].removesuffix("Stamped")
            assert display["Class"] == f"rviz_default_plugins/{kind}"
