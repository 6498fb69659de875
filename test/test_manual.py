"""The pages that need no ROS run as they are written, on small rendered files."""

import json
import shutil
from pathlib import Path

import cv2
import footage
import numpy as np
import pytest
from keypoints import badges
from manual import follow

import contour_localiser as cl
from contour_localiser.cli.main import main
from contour_localiser.geometry import polygons
from contour_localiser.io.bags.bag import Bag, bag_files
from contour_localiser.io.videos import writing_video
from contour_localiser.model import training

# Of these, clicking is tested with a browser, and `ros2 bag record` with the nodes.
LEFT_OUT = ("make ", "pip ", "ros2 ", "colcon ", r"contour-localiser teach \S+\.jpg -o \S+$")
BOX = 210, 140, 160, 120
TRAINED = {}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def one_training(monkeypatch):
    """Every page trains on the same pictures, so the first training's model serves them all."""

    def train(pictures, outlines, settings, *, name, real=training.train, **others):
        key = len(pictures), settings, name
        if key not in TRAINED:
            TRAINED[key] = real(pictures, outlines, settings, name=name, **others)
        return TRAINED[key]

    monkeypatch.setattr(training, "train", train)


def photograph(*names):
    """Save the first frame of the footage under each name, and return its outline."""
    image, [outline] = next(footage.footage())
    for name in names:
        cl.write_image(name, image)
    return outline


def film(name, count):
    with writing_video(Path(name)) as add:
        for image, _ in footage.footage(count, absent=()):
            add(image)


def labelled_class(folder, backgrounds):
    names = {}
    for index, (image, outlines) in enumerate(zip(*badges.pictures(), strict=True)):
        cl.write_image(f"{folder if outlines else backgrounds}/{index}.png", image)
        names |= {f"{index}.png": outlines} if outlines else {}
    footage.write_coco(Path(folder, "annotations.json"), names, "face")


def messages(name):
    bag = Bag(Path(name), bag_files(Path(name)))
    return [(record.topic, record.time, bag.decode(record)) for record in bag.records(bag.topics)]


def records(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_the_readme(capsys):
    footage.taught().save("cup.npz")
    film("video.mp4", 4)
    follow("README.md", leave_out=LEFT_OUT)
    assert "Found in 4 of 4 frames" in capsys.readouterr().out
    assert len(cl.open_source("found.mp4")) == 4


def test_the_command_line_page(one_training):
    ezdxf = pytest.importorskip("ezdxf")
    outline = photograph("mug.jpg", "desk.jpg", "part.png")
    footage.write_coco(Path("mug.json"), {"mug.jpg": [outline]}, "mug")
    cl.write_image("part_mask.png", polygons.fill(np.zeros(footage.SIZE[::-1], np.uint8), outline))
    drawing = ezdxf.new(units=ezdxf.units.MM)
    drawing.modelspace().add_lwpolyline(footage.PART.outline, close=True)
    drawing.saveas("bracket.dxf")
    film("typical.mp4", 30)
    labelled_class("faces", "backgrounds")
    # Frame 120 shows the dock. Those between are too small to search, which keeps this quick.
    mug, speck = cl.read_image("mug.jpg"), np.zeros((8, 8), np.uint8)
    dock = np.full((300, 420, 3), 90, np.uint8)
    cv2.fillPoly(dock, [np.add(BOX[:2], [(9, 9), (150, 20), (120, 110), (30, 80)])], (200, 90, 30))
    footage.write_bag(Path("run"), footage.camera([mug, mug, *[speck] * 118, dock]))
    shutil.move("run/run.mcap", "run.mcap")
    footage.write_coco(Path("labels.json"), {"000000.png": [outline]}, "mug")

    names = follow("docs/command-line.md", leave_out=LEFT_OUT)
    assert [found["name"] for found in records("found.jsonl")[0]["detections"]] == ["mug"]
    assert cl.read_image("masks/000120.png").max() == 1
    assert cl.load("bracket.model").width == pytest.approx(0.1, rel=0.01)
    assert cl.load("face.model").is_class
    assert cl.load("learnt.model").dynamics
    assert Path("mug.preview.png").exists()
    assert names["frame"].name == "000120"


def test_the_python_page():
    names = follow("docs/python.md", {"points": photograph("part.png", "frame.png")})
    assert [found.name for found in names["result"]] == ["part"]
    assert names["mean_centre"] == pytest.approx(names["best"].centre, abs=0.5)


def test_the_evaluation_page():
    for name in "dock", "old", "new":
        footage.taught().save(f"{name}.model")
    bag, labels = footage.labelled_bag(Path("run"), absent=())
    labels.rename("labels.json")
    for name in "run.mcap", "bags/monday.mcap", "bags/tuesday.mcap":
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(bag / "run.mcap", name)
    outlines = {
        f"{day}/{index:06d}.png": found
        for day in ("monday", "tuesday")
        for index, (_, found) in enumerate(footage.footage(absent=()))
    }
    footage.write_coco(Path("week.json"), outlines)
    assert main(["locate", "run.mcap", "-m", "dock.model", "--bag", "results"]) == 0
    footage.write_bag(Path("live"), [*messages("run.mcap"), *messages("results")])

    names = follow("docs/evaluation.md", leave_out=LEFT_OUT)
    assert names["evaluation"].summary["hit_rate"] == 1
    assert Path("to_label/000000.png").exists()
    assert all(Path(f"{name}.html").exists() for name in ("report", "both", "live", "all"))


def test_the_keypoints_page(one_training):
    footage.taught().save("mug.model")
    labelled_class("faces", "rooms")
    for name in "scene.jpg", "photos/1.jpg":
        cl.write_image(name, badges.scene(99, [(100 + 80j, 1)])[0])
    names = follow("docs/keypoints.md", leave_out=LEFT_OUT)
    assert [found.name for found in names["result"]] == ["face"]
