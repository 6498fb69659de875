import fcntl
import json
import os
import pty
import struct
import subprocess
import sys
import termios
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser.cli.main import main
from contour_localiser.geometry import polygons
from contour_localiser.io.messages import Messages, read_cloud
from contour_localiser.io.videos import writing_video

ROOT = Path(__file__).resolve().parents[2]
SHAPE = np.array([[0, 0], [50, 8], [46, 52], [120, 60], [108, 104], [-6, 96]], float)
PLACES = [(60, 50), (150, 90), None, (90, 110)]


def scene(place):
    noise = np.random.default_rng(1).normal(70, 3, (240, 320, 3))
    image = noise.astype(np.uint8)
    if place:
        image[polygons.fill(np.zeros((240, 320), np.uint8), SHAPE + place) > 0] += 120
    return cv2.GaussianBlur(image, (0, 0), 0.8)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pièces à voir")
    for number, place in enumerate(PLACES):
        cl.write_image(folder / "frames" / f"{number}.png", scene(place))
    shape = {"label": "bracket", "points": (SHAPE + PLACES[0] + 0.5).tolist()}
    (folder / "labels.json").write_text(json.dumps({"shapes": [shape]}))
    model = cl.teach(folder / "frames/0.png", folder / "labels.json", space="similarity")
    model.save(folder / "a.model")
    return folder


@pytest.fixture
def run(inputs, tmp_path, monkeypatch, capsys):
    """Run a command line, in which @ is the folder of inputs, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        try:
            got = main([word.replace("@", str(inputs)) for word in line.split()])
        except SystemExit as stop:
            got = stop.code
        printed = capsys.readouterr()
        assert got == status, printed.err
        return printed

    return run


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def assert_at(outline, place):
    assert polygons.distances(np.array(outline), SHAPE + place).mean() < 1.5


def test_teach_writes_a_model_and_a_preview_that_info_describes(run):
    run("teach @/frames/0.png --outline @/labels.json --width 0.1 --max-tilt 20 -o new/a.model")
    model = cl.load("new/a.model")
    assert (model.name, model.width, model.prior.settings.max_tilt) == ("bracket", 0.1, 20)
    assert np.array_equal(cl.read_image("new/a.preview.png"), cl.preview(model))
    assert "bracket" in run("info new/a.model").out
    assert json.loads(run("info new/a.model --json").out)["name"] == "bracket"


@pytest.mark.parametrize(
    "given",
    [
        "@/frames/0.png --outline mask.png",
        "@/frames/0.png --box 50,46,134,112",
        "@/frames --frame 0 --outline @/labels.json",
        "clip.avi --frame 1 --outline mask.png",
        "cut_out.png",
        "part.svg",
        "--outline part.svg",
    ],
)
def test_each_way_of_teaching_finds_the_object(run, inputs, given):
    if "svg" in given:
        pytest.importorskip("svgelements")
    mask = polygons.fill(np.zeros((240, 320), np.uint8), SHAPE + PLACES[0])
    cl.write_image("mask.png", mask)
    cl.write_image("cut_out.png", np.dstack([scene(PLACES[0]), mask]))
    with writing_video(Path("clip.avi")) as add:
        add(scene(None))
        add(scene(PLACES[0]))
    corners = " ".join(map(str, SHAPE.ravel()))
    Path("part.svg").write_text(
        f'<svg width="9cm" height="9cm"><polygon points="{corners}"/></svg>'
    )
    run(f"teach {given} --space similarity -o a.model")
    [(_, result)] = cl.locate(inputs / "frames/1.png", "a.model")
    assert_at(result[0].outline, PLACES[1])


def test_a_drawn_part_is_found_light_or_dark(tmp_path):
    pytest.importorskip("svgelements")
    corners = " ".join(map(str, SHAPE.ravel()))
    (tmp_path / "part.svg").write_text(f'<svg><polygon points="{corners}"/></svg>')
    finder = cl.Finder(cl.teach(tmp_path / "part.svg", width=0.1, space="similarity"))
    for image in (scene(PLACES[1]), 255 - scene(PLACES[1])):
        [found] = finder.find(image)
        assert_at(found.outline, PLACES[1])


def test_locate_writes_records_masks_and_overlays(run):
    printed = run("locate @/frames --model @/a.model --jsonl a.jsonl --masks m --overlay o")
    assert "Found in 3 of 4 frames" in printed.out and not printed.err
    for number, (record, place) in enumerate(zip(records("a.jsonl"), PLACES, strict=True)):
        assert list(record) == ["frame", "stamp", "ms", "detections"]
        assert (record["frame"], record["stamp"]) == (f"{number}.png", None)
        mask = cl.read_image(f"m/{number}.png")
        drawn = np.abs(cl.read_image(f"o/{number}.jpg") - scene(place).astype(int)).max() > 60
        assert len(record["detections"]) == mask.max() == drawn == bool(place)
        for found in record["detections"]:
            assert (found["name"], found["pose"]) == ("bracket", None)
            assert_at(found["outline"], place)
            assert np.array(found["affine"])[:, :2] == pytest.approx(np.eye(2), abs=0.03)
            assert np.array(found["affine"])[:, 2] == pytest.approx(
                np.argwhere(mask).mean(axis=0)[::-1], abs=1.5
            )


def test_records_on_standard_output_are_nothing_else(run):
    printed = run("locate @/frames -m @/a.model --jsonl - --overlay a.mp4")
    assert len([json.loads(line) for line in printed.out.splitlines()]) == 4
    assert len(cl.open_source("a.mp4")) == 4


def test_a_bag_gives_the_folders_detections_and_a_bag_of_results(run):
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    from contour_localiser.io.bags.bag import Bag, bag_files, typestore

    store = typestore()
    messages = Messages(store.types.__getitem__)
    stamps = [1_700_000_000_000_000_001 + k * 10**8 for k in range(4)]
    with rosbag2.Writer("in", version=8) as writer:
        link = writer.add_connection("/image", "sensor_msgs/msg/Image", typestore=store)
        for stamp, place in zip(stamps, PLACES, strict=True):
            image = messages.image(messages.header(stamp, "optical"), scene(place))
            writer.write(link, stamp, store.serialize_cdr(image, link.msgtype))
    run("locate @/frames -m @/a.model --jsonl folder.jsonl --bag out.mcap")
    run("locate in -m @/a.model --jsonl bag.jsonl --bag out")
    found = [record["detections"] for record in records("bag.jsonl")]
    assert found == [record["detections"] for record in records("folder.jsonl")]

    bag = Bag(Path("out"), bag_files(Path("out")))
    assert [bag.decode(r).data for r in bag.records(["/localiser/targets"])] == ['["bracket"]']
    clouds = [read_cloud(bag.decode(r)) for r in bag.records(["/localiser/hypotheses"])]
    assert [len(cloud) for cloud in clouds] == [1, 1, 0, 1]
    assert clouds[1]["u"][0] == pytest.approx(found[1][0]["affine"][0][2], abs=1e-3)
    assert [frame.stamp_ns for frame in cl.open_source("out", "/localiser/mask")] == stamps
    assert len(cl.open_source("out.mcap", "/localiser/overlay")) == 4
    for existing in ("in", "out"):
        run(f"locate in -m @/a.model --bag {existing}", 1)


def test_an_unreadable_file_or_a_shared_stem_loses_nothing(run):
    cl.write_image("f/a.bmp", scene(PLACES[0]))
    cl.write_image("f/a.png", scene(None))
    Path("f/0.png").write_text("damaged")
    printed = run("locate f -m @/a.model --jsonl a.jsonl --masks m", 1)
    assert "0.png" in printed.err and "1 frame of f could not be read" in printed.err
    assert ["error" in record for record in records("a.jsonl")] == [True, False, False]
    assert (cl.read_image("m/a.png").max(), cl.read_image("m/a.png.png").max()) == (1, 0)


def test_records_beside_the_frames_can_be_written_again(run):
    cl.write_image("f/a.png", scene(None))
    Path("f/found.jsonl").write_text("old")
    run("locate f -m @/a.model --jsonl f/found.jsonl")
    assert records("f/found.jsonl")[0]["frame"] == "a.png"


def test_ctrl_c_keeps_the_results_so_far(run, monkeypatch):
    find, calls = cl.Finder.find, iter(range(9))

    def interrupted(finder, *arguments):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return find(finder, *arguments)

    monkeypatch.setattr(cl.Finder, "find", interrupted)
    run("locate @/frames -m @/a.model --jsonl a.jsonl --overlay a.avi", 130)
    assert len(records("a.jsonl")) == len(cl.open_source("a.avi")) == 2


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("locate @/frames -m @/a.model --masks @/frames", "it is an input"),
        ("locate @/frames -m @/a.model --overlay @/frames", "it is an input"),
        ("locate @/frames/0.png -m @/a.model --masks @/frames", "it is an input"),
        ("locate @/frames/0.png -m @/a.model --overlay link.png", "it is an input"),
        ("locate @/frames -m @/a.model --jsonl @/a.model", "it is an input"),
        ("teach @/frames/0.png --outline @/labels.json -o @/labels.json", "it is an input"),
        ("teach @/frames --frame 0 --box 9,9,99,99 -o @/frames/1.png", "it is an input"),
        ("info @/a.model --preview @/a.model", "it is an input"),
        ("locate @/frames -m @/a.model --jsonl a.mp4 --overlay a.mp4", "another output"),
        ("locate @/frames -m @/a.model --overlay a.png", "a video or a folder"),
        ("locate @/frames -m @/a.model --masks old.jsonl", "not a folder"),
        ("locate @/frames -m @/a.model --jsonl old.jsonl/a", "cannot write"),
        ("locate @/frames -m @/a.model --topic /image", "not a bag"),
        ("locate @/frames -m @/labels.json", "labels.json"),
        ("locate missing.png -m @/a.model", "missing.png"),
        ("locate damaged.png -m @/a.model --jsonl old.jsonl", "damaged.png"),
        ("teach @/frames/0.png -o a.model", "--outline"),
        ("teach @/frames --box 9,9,99,99 -o a.model", "--frame"),
        ("teach @/frames/0.png --outline missing.json -o a.model", "missing.json"),
        ("teach @/frames/0.png --box 9,9,99,99 -o .", "not a file"),
        ("info missing.model", "missing.model"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(run, inputs, line, reason):
    Path("link.png").symlink_to(inputs / "frames/0.png")
    Path("old.jsonl").write_text("old")
    Path("damaged.png").write_text("damaged")

    def files():
        paths = [*inputs.rglob("*"), *Path().rglob("*")]
        return {path: path.is_file() and path.read_bytes() for path in paths}

    before = files()
    [message] = run(line, 1).err.splitlines()
    assert reason in message
    assert files() == before


@pytest.mark.parametrize(
    "line",
    [
        "",
        "locate @/frames",
        "locate @/frames -m @/a.model --min-probability 2",
        "teach -o a.model",
        "teach @/frames/0.png --box 1,2,3 -o a.model",
        "teach @/frames/0.png --box 1,2,3,4 --width 8cm -o a.model",
        "teach @/frames/0.png --box 1,2,3,4 --outline @/labels.json -o a.model",
    ],
)
def test_wrong_usage_is_status_2(run, line):
    assert "usage:" in run(line, 2).err


def test_every_setting_has_a_flag(run):
    for command, group in (("teach", cl.PriorSettings), ("locate", cl.FindSettings)):
        text = run(f"{command} --help").out
        assert all(f"--{name.replace('_', '-')} " in text for name in group.declared())


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "contour_localiser", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "cv2", "scipy", "rclpy", "tqdm"}


def test_a_terminal_shows_progress(inputs):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    command = ["-m", "contour_localiser", "locate", inputs / "frames", "-m", inputs / "a.model"]
    subprocess.run([sys.executable, *command], cwd=ROOT, stderr=terminal, check=True)
    assert b"0/4" in os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)


def test_the_package_exports_what_it_lists_under_one_version():
    assert all(getattr(cl, name).__name__ == name for name in cl.__all__)
    assert cl.__version__ == ElementTree.parse(ROOT / "package.xml").findtext("version")
