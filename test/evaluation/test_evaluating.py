import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from footage import (
    PERIOD,
    START,
    builder,
    camera,
    footage,
    labelled_bag,
    labelled_folder,
    taught,
    untimed,
    write_bag,
    write_coco,
)
from PIL import Image as Picture

import contour_localiser as cl
from contour_localiser.cli.main import main
from contour_localiser.geometry import polygons
from contour_localiser.io.bags.bag import Bag, bag_files
from contour_localiser.io.bags.writing import writing_bag
from contour_localiser.io.messages import Answer, read_cloud

IMAGES, OUTLINES = zip(*footage(), strict=True)


@pytest.fixture(scope="module")
def model():
    return taught()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, model):
    monkeypatch.chdir(tmp_path)
    model.save("m")
    labelled_bag(tmp_path / "bag")

    def run(line, status=0):
        try:
            got = main(line.split())
        except SystemExit as stop:
            got = stop.code
        printed = capsys.readouterr()
        assert got == status, printed.err
        return printed

    return run


def test_a_bag_scores_as_the_same_frames_in_a_folder(tmp_path, model):
    bag, folder = (
        cl.evaluate(source, model, labels).summary
        for source, labels in (labelled_bag(tmp_path / "a"), labelled_folder(tmp_path / "b"))
    )
    assert (bag["hit_rate"], bag["false_alarm_rate"], bag["losses"]) == (1, 0, 1)
    assert bag["outline_error_px"] < 0.5 and bag["latency_p50_ms"] > 0
    timeless = {"recovery_s": None, "recovery_max_s": None}
    assert untimed(bag) | timeless == pytest.approx(untimed(folder), abs=1e-4)


def test_tracking_is_scored_with_its_states(tmp_path, model):
    bag, labels = labelled_bag(tmp_path / "bag", count=16, absent=range(4, 12))
    evaluation = cl.evaluate(bag, model, labels, track=True)
    assert [evaluation.summary[name] for name in ("hit_rate", "losses", "recoveries")] == [1, 1, 1]
    states = evaluation.document["sources"][0]["timeline"]["state"]
    assert (states[3], states[11], states[15]) == ("locked", "lost", "locked")


@pytest.mark.parametrize(
    "name", ["000002", "C:\\x\\000002.JPG", "frame_000002.PNG", f"{START + 2 * PERIOD}.png"]
)
def test_labels_name_a_frame_by_number_or_stamp(tmp_path, model, name):
    bag = write_bag(tmp_path / "bag", camera(IMAGES))
    labels = write_coco(tmp_path / "a.json", {name: OUTLINES[2]}, category="anything")
    summary = cl.evaluate(bag, model, labels).summary
    assert (summary["labelled_frames"], summary["hit_rate"]) == (1, 1)
    assert summary["outline_error_px"] < 0.5


def test_masks_and_labels_of_a_turned_photo_line_up(tmp_path, model):
    for name in ("masked", "turned"):
        (tmp_path / name).mkdir()
    cl.write_image(tmp_path / "masked/Été 1.PNG", IMAGES[0])
    mask = polygons.fill(np.zeros(IMAGES[0].shape[:2], np.uint8), OUTLINES[0][0], 1)
    cl.write_image(tmp_path / "masked/masks/Été 1.png", mask)
    assert cl.evaluate(tmp_path / "masked", model, tmp_path / "masked").summary["hit_rate"] == 1

    exif = Picture.Exif()
    exif[0x0112] = 6  # Stored a quarter turn anticlockwise, and labelled as stored.
    Picture.fromarray(np.rot90(IMAGES[0][..., ::-1])).save(tmp_path / "turned/a.JPG", exif=exif)
    stored = OUTLINES[0][0][:, ::-1] * [1, -1] + [0, 319] + 0.5
    shape = {"label": "bracket", "points": stored.tolist()}
    labels = {"shapes": [shape], "imagePath": "C:\\a.jpg", "imageWidth": 240, "imageHeight": 320}
    (tmp_path / "a.json").write_text(json.dumps(labels), encoding="utf-8-sig")
    summary = cl.evaluate(tmp_path / "turned", model, tmp_path / "a.json").summary
    assert summary["hit_rate"] == 1 and summary["outline_error_px"] < 0.5


def test_labels_of_empty_frames_alone_give_the_false_alarm_rate(tmp_path, model):
    bag = write_bag(tmp_path / "bag", camera(IMAGES))
    labels = write_coco(tmp_path / "a.json", {"000003": [], "000005": []})
    assert cl.evaluate(bag, model, labels).summary["false_alarm_rate"] == 0.5


def test_a_model_that_the_labels_do_not_name_is_not_scored(tmp_path, model, caplog):
    bag, labels = labelled_bag(tmp_path / "bag")
    other = replace(model, name="other")
    assert cl.evaluate(bag, [model, other], labels).runs[0].objects == {"bracket": 6}
    assert "marks no other" in caplog.text
    with pytest.raises(cl.InputError, match="--category"):
        cl.evaluate(bag, [other, replace(model, name="third")], labels)


def test_the_command_prints_writes_and_fails_on_a_threshold(run, tmp_path):
    line = "evaluate bag -m m --truth bag.json --at-least hit_rate=95% --at-most losses=1"
    assert "100.0%" in run(f"{line} --json a.json").out
    printed = run(f"{line} --at-most losses=0 --compare a.json --label new --report a.html", 1)
    assert printed.err.endswith("error: losses is 1, above 0\n") and "new" in printed.out
    assert json.loads((tmp_path / "a.json").read_text())["summary"]["recall"] == 1
    assert "Worst frames" in (tmp_path / "a.html").read_text()
    assert "could not be measured" in run("evaluate bag -m m --at-least hit_rate=0.5", 1).err


@pytest.mark.parametrize(
    ("line", "status", "reason"),
    [
        ("bag -m m --at-least hit_rate=95", 2, "share from 0 to 1"),
        ("bag -m m --at-least hits=1", 2, "unknown metric"),
        ("bag -m m --at-most losses", 2, "not like"),
        ("bag --track", 2, "need --model"),
        ("bag -m m --cpu-share 0.5", 2, "need --track"),
        ("bag", 1, "holds no node's results"),
        ("gone -m m", 1, "cannot read"),
        ("bag ./bag -m m", 1, "twice"),
        ("bag -m m --truth bag.json --json bag.json", 1, "it is an input"),
        ("bag -m m --truth short.json", 1, "named like 000012.png"),
        ("bag -m m --truth bag.json --category cup", 1, "it has bracket"),
        ("bag other -m m --truth bag.json", 1, "which source"),
        ("bag -m m --compare bag.json", 1, "not the JSON"),
    ],
)
def test_a_mistake_is_named(run, tmp_path, line, status, reason):
    write_coco(tmp_path / "short.json", {"0001.jpg": OUTLINES[0]})
    assert reason in run(f"evaluate {line}", status).err.splitlines()[-1]


def test_an_unreadable_frame_fails_the_command_but_the_rest_is_scored(run, tmp_path):
    labelled_folder(tmp_path / "frames")
    (tmp_path / "frames/000001.png").write_bytes(b"")
    assert "1 frame could not be read" in run("evaluate frames -m m --json a.json", 1).err
    assert json.loads((tmp_path / "a.json").read_text())["summary"]["frames"] == 7


def node_records(model, node, dropped=()):
    build, finder = builder(), cl.Finder(model)
    for k, (_, time, image) in enumerate(camera(IMAGES)):
        answer = Answer(image.header, IMAGES[k], finder.find(IMAGES[k]), None)
        for topic in ("hypotheses", "outlines", "mask") * (k not in dropped):
            yield f"{node}/{topic}", time + 250 * 10**6, getattr(build, topic)(answer)
    yield f"{node}/targets", START + 10**9, build.targets(["bracket"])


def test_a_nodes_late_and_missing_answers_are_matched_by_stamp(run, tmp_path, model):
    nodes = [*node_records(model, "/r1/localiser", dropped=[1]), *node_records(model, "/tracker")]
    write_bag(tmp_path / "live", sorted([*camera(IMAGES), *nodes], key=lambda record: record[1]))
    assert "/r1/localiser, /tracker" in run("evaluate live", 1).err
    summary = cl.evaluate("live", truth="bag.json", node="localiser").summary
    assert (summary["dropped_frames"], summary["hit_rate"], summary["precision"]) == (1, 5 / 6, 1)
    assert summary["latency_p50_ms"] == 250 and summary["outline_error_px"] < 0.5
    assert cl.evaluate("live", model).summary["frames"] == 8  # The masks are not a camera.


def test_a_bag_of_results_scores_as_the_search_that_wrote_it(run, tmp_path):
    labelled_folder(tmp_path / "frames")
    for source in ("bag", "frames"):
        run(f"locate {source} -m m --bag {source}.mcap")
        direct = cl.evaluate(source, "m", "bag.json").summary
        recorded = cl.evaluate(source, truth="bag.json", recorded=f"{source}.mcap").summary
        assert untimed(recorded) == pytest.approx(untimed(direct), abs=1e-3)
    alone = cl.evaluate("bag.mcap").summary
    assert (alone["frames"], alone["losses"], alone["latency_p50_ms"]) == (8, 1, None)
    assert "--recorded" in run("evaluate bag.mcap --truth bag.json", 1).err
    assert "no recorded result" in run("evaluate bag --recorded frames.mcap", 1).err


def test_a_result_bags_selection_stays_on_one_instance(tmp_path, model):
    pytest.importorskip("rosbags")
    result = cl.Finder(model).find(IMAGES[0])
    one, shift = result[0], np.array([120, 90])
    shape = np.concatenate([one.centre + shift, one.shape[2:]])
    two = replace(one, shape=shape, outline=one.outline + shift)
    path = tmp_path / "out.mcap"
    with writing_bag(path, ["bracket"], "localiser") as add:
        for ranked in ((one, two), (two, one), (one, two)):
            add(cl.Frame("", IMAGES[0]), replace(result, detections=ranked))
    bag = Bag(path, bag_files(path))
    clouds = [read_cloud(bag.decode(r)) for r in bag.records(["/localiser/hypotheses"])]
    assert [cloud["selected"].tolist() for cloud in clouds] == [[1, 0], [0, 1], [1, 0]]


def test_memory_does_not_grow_with_the_bag(tmp_path, model):
    def peak(count):
        bag = write_bag(tmp_path / f"{count}", camera(IMAGES[k % 8] for k in range(count)))
        tracemalloc.start()
        assert cl.evaluate(bag, model, particles=0).summary["frames"] == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(260) - peak(80) < 10 * IMAGES[0].nbytes
