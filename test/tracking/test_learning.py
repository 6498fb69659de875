import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser.cli.main import main
from contour_localiser.evaluation import pose_scenes
from contour_localiser.geometry import polygons
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import assemble, decompose
from contour_localiser.scenes import Part, clutter, render
from contour_localiser.tracking.footage import Footage, Still
from contour_localiser.tracking.learnt_prior import frontal_view, learn_prior
from contour_localiser.tracking.learnt_views import view_of, with_views

SIZE = (320, 240)
PART = Part.named("bracket", 90)


def scene(rng, background, tilt, colour, turn=0, centre=(160, 120)):
    truth = PART.seen(centre, 1, turn, tilt)
    return render(background, [(truth, colour)], rng, noise=3), truth


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A part that is taught at a steep angle, turns to face the camera, and changes colour."""
    folder, rng = tmp_path_factory.mktemp("learning"), np.random.default_rng(3)
    background = clutter(rng, SIZE)
    for index in range(60):
        share = min(index / 40, 1)
        colour = (1 - share) * np.array([40, 120, 230]) + share * np.array([200, 90, 30])
        image, truth = scene(rng, background, 65 * (1 - share), colour, centre=(120 + index, 120))
        cl.write_image(folder / "video" / f"{index}.png", image)
        if not index:
            cl.teach(image, truth, name="part").save(folder / "taught.npz")
    return folder


def test_a_learnt_model_finds_the_later_looks_alone_and_keeps_the_taught_view(folder, capsys):
    video, taught, learnt = (str(folder / name) for name in ("video", "taught.npz", "learnt.npz"))
    assert main(["learn", video, "--model", taught, "-o", learnt]) == 0
    assert "Learnt from" in capsys.readouterr().out
    assert cv2.imread(str(folder / "learnt.prior.png")).std() > 10
    before, after = cl.load(taught), cl.load(learnt)
    assert len(after.views) > 1 and after.dynamics is not None and after.prior.habits is not None
    assert np.array_equal(after.views[0].outline.points, before.views[0].outline.points)

    rng, chances = np.random.default_rng(9), []
    for turn in (0, 20, 150, 270):
        image, truth = scene(rng, clutter(rng, SIZE), 10, (200, 90, 30), turn)
        [found, *_] = cl.Finder(after, min_probability=0).find(image)
        assert found.probability > (0.8 if turn < 45 else 0.1), "a filmed pose is the likelier"
        assert polygons.distances(found.outline, truth).mean() < 1
        old = cl.Finder(before, min_probability=0).find(image)
        chances.append(found.probability - old[0].probability)
    assert np.mean(chances) > 0
    assert cl.Finder(after).find(cl.read_image(folder / "video/0.png"))


def test_a_view_is_added_for_a_new_look_and_keeps_the_meaning_of_a_shape(folder):
    taught = cl.load(folder / "taught.npz")
    frames = ((frame.image, None) for frame in cl.open_source(folder / "video"))
    stills = Footage.tracked(cl.Tracker(taught), frames).stills[::3]
    learnt = with_views(taught, stills, 1)
    assert learnt.views[0] is taught.views[0] and len(learnt.views) == 2
    image, tracked = stills[-1]
    found = cl.Finder(learnt).find(image)[0]
    assert found.view == 1 and found.probability > 0.95
    assert found.affine == pytest.approx(tracked.affine, rel=0.03, abs=0.06)


def test_a_learnt_view_of_a_model_with_a_size_gives_the_true_pose():
    rng, grey = np.random.default_rng(0), np.full((480, 640), 70, np.uint8)
    part = Part.named("bracket")
    taught = cl.teach(*pose_scenes.facing(part, grey, rng), width=pose_scenes.WIDTH)

    def photograph(colour, tilt):
        pose = pose_scenes.posed((340, 220), 0.45, tilt, 30, 20)
        return render(grey, [(pose_scenes.outline_at(part, pose), colour)], rng), pose

    image, _ = photograph((220, 200, 60), 20)
    still = Still(image, cl.Finder(taught, min_probability=0).find(image)[0])
    learnt = replace(taught, views=(*taught.views, view_of(taught, still)))
    image, truth = photograph((220, 200, 60), 40)
    found = cl.Finder(learnt).find(image, pose_scenes.CAMERA)[0]
    position, angle = pose_scenes.errors(found.pose, truth)
    assert found.view == 1 and position < 0.01 and angle < 2


def test_a_video_without_the_object_says_so_and_writes_nothing(folder, tmp_path, capsys):
    for index in range(3):
        cl.write_image(tmp_path / "video" / f"{index}.png", np.full((240, 320), 90, np.uint8))
    arguments = ["--model", str(folder / "taught.npz"), "-o", str(tmp_path / "out.npz")]
    assert main(["learn", str(tmp_path / "video"), *arguments]) == 1
    assert "part was never found, in 3 frames" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["video"]


def test_track_writes_a_record_with_an_id_and_a_state_for_each_frame(folder, tmp_path):
    arguments = ["--model", str(folder / "taught.npz"), "--jsonl", str(tmp_path / "out.jsonl")]
    assert main(["track", str(folder / "video"), *arguments]) == 0
    records = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    firsts = [record["detections"][0] for record in records]
    assert len(firsts) == 60 and {(d["id"], d["state"]) for d in firsts} == {(1, "locked")}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"space": "similarity"},
        {"space": "translation"},
        {"min_rotation": -20, "max_rotation": 40},
    ],
)
def test_a_learnt_prior_samples_from_its_own_density(leaf, changes):
    rng, wide = np.random.default_rng(0), Prior(cl.PriorSettings(**changes), (640, 480))
    seen = assemble(0, np.ones(50), rng.normal(0.3, 0.1, 50), 0.3 * (wide.freedom > 4))
    prior = learn_prior(wide, leaf.views[0].template, seen, np.eye(2), 0.4)
    draws = prior.sample(20_000, (640, 480), rng)
    assert np.isfinite(prior.log_density(draws, (640, 480))).all()
    # The mean of wide / learnt over the learnt prior's draws is the wide prior's whole mass.
    ratios = np.exp(wide.log_density(draws, (640, 480)) - prior.log_density(draws, (640, 480)))
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    if not changes:
        _, turn, skew = decompose(draws)
        assert np.mean((np.abs(turn - 0.3) < 1) & (np.abs(skew - 0.3) < 0.25)) > 0.5


def test_the_wide_part_moves_to_the_frontal_view():
    circle = 50 * np.exp(2j * np.pi * np.arange(60) / 60)
    steep = np.column_stack([circle.real, 0.4 * circle.imag]) + 100
    model = cl.teach(polygons.fill(np.zeros((200, 200), np.uint8), steep), steep)
    seen = np.array([[0, 0, 1, 0, 0, stretch, 0, 0] for stretch in np.linspace(1, 2.5, 40)])
    frontal = frontal_view(model.views[0].template, seen)
    assert frontal[1, 1] / frontal[0, 0] == pytest.approx(2.45, abs=0.1)
    prior = learn_prior(model.prior, model.views[0].template, seen, frontal, 0.4)
    tilted_the_other_way = np.array([100, 100, 0.6, 0, 0, 2.5, 0, 0])
    assert np.isinf(model.prior.log_density(tilted_the_other_way, (200, 200)))
    assert prior.log_density(tilted_the_other_way, (200, 200)) > prior.log_untilted((200, 200)) - 3
