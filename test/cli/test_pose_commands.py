import json
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.cli.main import main
from contour_localiser.evaluation import pose_scenes
from contour_localiser.io.bags.bag import Bag, bag_files
from contour_localiser.io.calibration import FrameCameras

GREY = np.full((480, 640), 70, np.uint8)
PART = scenes.Part.named("wedge")
TRUTH = pose_scenes.posed((400, 200), 0.45, 40, 30, 70)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pose"), np.random.default_rng(0)
    for number in range(4):
        image, outline = pose_scenes.photograph(PART, TRUTH, GREY, rng)
        cl.write_image(folder / "frames" / f"{number}.png", image)
    shape = {"label": "wedge", "points": (outline + 0.5).tolist()}
    (folder / "labels.json").write_text(json.dumps({"shapes": [shape]}))
    calibration = {
        "image_width": 640,
        "image_height": 480,
        "camera_matrix": {"data": pose_scenes.MATRIX.ravel().tolist()},
        "distortion_coefficients": {"data": pose_scenes.DISTORTION.tolist()},
    }
    (folder / "camera.yaml").write_text(yaml.safe_dump(calibration))
    model = cl.teach(*pose_scenes.facing(PART, GREY, rng), width=pose_scenes.WIDTH)
    model.save(folder / "wedge.model")
    return folder


@pytest.fixture(autouse=True)
def among_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)


def last_pose(line, capsys):
    capsys.readouterr()
    assert main(f"{line} --calibration camera.yaml --jsonl -".split()) == 0
    return json.loads(capsys.readouterr().out.splitlines()[-1])["detections"][0]["pose"]


@pytest.mark.parametrize("command", ["locate", "track"])
def test_records_hold_the_pose(command, capsys):
    pose = last_pose(f"{command} frames -m wedge.model", capsys)
    assert pose["position"] == pytest.approx(TRUTH.position, abs=0.002)
    assert abs(TRUTH.quaternion @ pose["orientation"]) > np.cos(np.radians(0.25))
    assert np.linalg.eigvalsh(np.reshape(pose["covariance"], (6, 6))).min() > 0
    assert (pose["probability"], pose["alternatives"]) == (1, [])


def test_a_result_bag_holds_the_geometry_topics(capsys, tmp_path):
    record = last_pose(f"locate frames -m wedge.model --bag {tmp_path}/out", capsys)
    bag = Bag(tmp_path / "out", bag_files(tmp_path / "out"))
    poses, pose, unsure, link = (
        [bag.decode(entry) for entry in bag.records([f"/localiser/{name}"])][3]
        for name in ("poses", "pose", "pose_with_covariance", "transform")
    )
    move = link.transform.translation
    for at in (poses.poses[0].position, pose.pose.position, unsure.pose.pose.position, move):
        assert [at.x, at.y, at.z] == pytest.approx(record["position"], abs=1e-6)
    assert unsure.pose.covariance == pytest.approx(record["covariance"])
    assert (link.header.frame_id, link.child_frame_id) == ("camera", "localiser/selected")


def test_teaching_at_a_slant_gives_the_right_pose(capsys, tmp_path):
    corners = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) * 0.07
    rectangle = ",".join(map(str, pose_scenes.projected(corners, TRUTH).ravel()))
    line = "teach frames/0.png --outline labels.json --calibration camera.yaml"
    line += f" --rectangle {rectangle} --rectangle-size 0.14,0.14 -o {tmp_path}/m"
    assert main(line.split()) == 0
    pose = last_pose(f"locate frames/1.png -m {tmp_path}/m", capsys)
    assert pose["position"] == pytest.approx(TRUTH.position, abs=0.002)


def test_a_missing_pose_is_explained_once(capsys):
    line = "locate frames -m wedge.model --upright 0,-1,0"
    assert main(line.split()) == 1
    assert "need a camera" in capsys.readouterr().err
    assert main(f"{line} --calibration camera.yaml".split()) == 0
    assert capsys.readouterr().err.count("has no pose: its outline shows that it is not up") == 1


def test_the_calibration_is_not_overwritten(inputs):
    before = (inputs / "camera.yaml").read_bytes()
    line = "locate frames -m wedge.model --calibration camera.yaml --jsonl camera.yaml"
    assert main(line.split()) == 1
    assert (inputs / "camera.yaml").read_bytes() == before


def test_an_uncalibrated_bag_is_searched_with_one_warning(caplog):
    info = SimpleNamespace(width=640, height=480, k=[0] * 9, d=[])
    cameras = FrameCameras(cl.open_source("frames"))
    assert [cameras(cl.Frame("0", GREY, camera_info=info)) for _ in range(3)] == [None] * 3
    assert caplog.text.count("its K is zero") == 1


def test_a_real_bags_camera_info_gives_arucos_pose(shared_data):
    pytest.importorskip("rosbags")
    if not hasattr(pytest.importorskip("cv2.aruco"), "ArucoDetector"):
        pytest.skip("needs OpenCV 4.7")
    pose_markers = pytest.importorskip("benchmarks.pose_markers")

    bag = shared_data / "bags" / "compressed_with_camera_info.bag"
    models = [pose_markers.marker_model(number) for number in pose_markers.MARKERS]
    [(frame, result)] = cl.locate(bag, models)
    markers = pose_markers.reference(frame)
    for number in pose_markers.MARKERS:
        found = next(found for found in result if found.name == str(number))
        position, angle = pose_scenes.errors(found.pose, markers[number][1])
        assert position < 0.02 and angle < 5
