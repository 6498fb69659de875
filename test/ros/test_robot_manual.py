"""The pages on poses, tracking and robots run as they are written."""

import re
import signal
import subprocess
from pathlib import Path

import footage
import numpy as np
import pytest
import yaml
from manual import ROOT, blocks, commands, follow

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation import pose_scenes
from contour_localiser.evaluation.pose_scenes import DISTORTION, MATRIX, WIDTH, turn
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.videos import writing_video

PART, GREY = scenes.Part.named("bracket"), np.full((480, 640), 70, np.uint8)
SEEN = Pose(turn([0.3, 0, 0.5]) @ np.diag([1.0, -1, -1]), np.array([0.04, -0.02, 0.6]))
BY_HAND = ("rosdep ", "colcon ", "source ", "alias ", "rviz2 ", "ros2 ", r".* part\.jpg --name ")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The files that the pages name. Gives the grasp point of the tutorial, in metres."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    picture, outline = pose_scenes.facing(PART, GREY, rng)
    labels = {"part.jpg": "part.outline.json", "plate.png": "plate.json", "photo.jpg": "photo.json"}
    for name, label in labels.items():
        cl.write_image(name, picture)
        footage.write_coco(Path(label), {name: [outline]})
    for name in "frame.png", "frames/0.png":
        cl.write_image(name, pose_scenes.photograph(PART, SEEN, GREY, rng)[0])
    lens = {"camera_matrix": MATRIX.ravel(), "distortion_coefficients": DISTORTION}
    lens = {name: {"data": values.tolist()} for name, values in lens.items()}
    Path("camera.yaml").write_text(yaml.safe_dump(lens | {"image_width": 640, "image_height": 480}))
    return np.multiply([300 - 320, 240 - 250], WIDTH / np.ptp(outline[:, 0]))


def test_the_tutorials_commands_and_those_of_troubleshooting(files, capsys):
    follow("docs/tutorial.md", leave_out=BY_HAND)
    [found] = cl.Finder(cl.load("part.npz")).find(cl.read_image("frame.png"), pose_scenes.CAMERA)
    grasp = SEEN.position + SEEN.rotation[:, :2] @ files
    assert found.pose.position == pytest.approx(grasp, abs=0.005)
    assert f"{found.pose.distance:.2f}"[:3] in capsys.readouterr().out
    Path("found.png").unlink()
    follow("docs/troubleshooting.md")
    assert Path("found.png").exists()


def test_the_tutorial_on_a_robot(ros, tmp_path, files):
    pytest.importorskip("tf2_ros", reason="needs tf2_ros")
    from ament_index_python.packages import get_packages_with_prefixes
    from ros import posed
    from ros.rig import Rig

    if not {"contour_localiser", "ros2launch"} <= get_packages_with_prefixes().keys():
        pytest.skip("needs the package built by colcon, and sourced")
    follow("docs/tutorial.md", leave_out=BY_HAND)
    lines = [words for _, code in blocks("docs/tutorial.md") for words in commands(code)]
    launch, echo, *changes, call = (words for words in lines if words[0] == "ros2")
    image, down = cl.read_image("frame.png"), SEEN.rotation.T
    camera = Pose(down, [0.4, 0, 0.75] - down @ SEEN.position)

    def start(words, name):
        log = rig.enter_context((tmp_path / f"{name}.log").open("w"))
        process = rig.enter_context(subprocess.Popen(words, stdout=log, stderr=subprocess.STDOUT))
        rig.callback(process.send_signal, signal.SIGINT)
        rig.processes.append(process)
        return process

    def output(*words):
        process = start(words, "command")
        rig.until(lambda: rig.send(image) and (rig.wait(0.2) or process.poll() == 0), 90)
        return (tmp_path / "command.log").read_text()

    with Rig(tmp_path, "/") as rig:
        posed.calibrate(rig, "/camera/camera_info")
        posed.broadcaster(rig, static=True)(("base_link", "eye", camera))
        start(launch, "launch")
        rig.connect("pose", topic="/camera/image_raw")
        assert "frame_id: base_link" in output(*echo, "--no-daemon")
        for change in changes:
            assert "successful" in output(*change, "--no-daemon", "--spin-time", "5")
        assert "success=True, message='found part" in output(*call)
        grasp = Pose(np.eye(3), np.array([0.4 + files[0], files[1], 0.75]))
        posed.assert_near(rig.ask(image)["pose"].pose, grasp, 0.005, 0.5)


def test_the_pose_page():
    names = follow("docs/pose.md", {"image": cl.read_image("frame.png")})
    position, angle = pose_scenes.errors(names["found"].pose, SEEN)
    assert position < 0.01 and angle < 2
    assert "position" in Path("poses.jsonl").read_text()
    assert "not on the plane" in names["result"][0].no_pose
    assert cl.load("slanted.model").plane.source == "rectified"


def test_the_tracking_page():
    footage.taught().save("mug.npz")
    with writing_video(Path("video.mp4")) as add:
        for image, _ in footage.footage(20, absent=()):
            add(image)
    names = follow("docs/tracking.md")
    assert names["found"].state == "locked"
    assert names["shapes"][:, :2].mean(axis=0) == pytest.approx(names["found"].centre, abs=2)
    assert cl.load("mug_learnt.npz").dynamics


def test_each_message_in_troubleshooting_is_one_that_the_package_gives():
    source = "".join(path.read_text() for path in (ROOT / "contour_localiser").rglob("*.py"))
    tables = re.findall(
        r"^\| Message .*?\n\n", (ROOT / "docs/troubleshooting.md").read_text(), re.S | re.M
    )
    messages = re.findall(r"^\| `+(.*?)`+ \|", "".join(tables), re.M)
    assert len(messages) > 20 and [text for text in messages if text not in source] == []
