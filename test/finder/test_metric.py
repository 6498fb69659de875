from dataclasses import replace

import cv2
import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation.pose_scenes import (
    CAMERA,
    WIDTH,
    chi_squared,
    errors,
    facing,
    outline_at,
    photograph,
    posed,
    projected,
    turn,
)
from contour_localiser.finder.metric import NO_SIZE, add_poses, within_range
from contour_localiser.geometry import polygons
from contour_localiser.geometry.pose import Pose, overall_covariance
from contour_localiser.settings.pose import Constraint

GREY = np.full((480, 640), 70, np.uint8)
BRACKET = scenes.Part.named("bracket")
BOX = np.array([[-75.0, -75], [75, -75], [75, 75], [-75, 75]])
RING = 75 * np.exp(2j * np.pi * np.arange(200) / 200)[:, None].view(float)
SLANTED = posed((400, 200), 0.45, 40, 30, 70)
CHI_99 = 16.8


def taught(part, rng, **changes):
    return cl.teach(*facing(part, GREY, rng), width=WIDTH, **changes)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def finder():
    return cl.Finder(taught(BRACKET, np.random.default_rng(1)))


def seen(finder, part, truth, rng, **keywords):
    return finder.find(photograph(part, truth, GREY, rng)[0], CAMERA, **keywords)


def assert_near(pose, truth, share=0.004, degrees=0.6):
    position, angle = errors(pose, truth)
    assert position < share and angle < degrees


def angle(first, second):
    return np.degrees(np.arccos(min(first @ second, 1)))


def spin_deviation(pose):
    normal = pose.rotation[:, 2]
    return np.sqrt(normal @ pose.covariance[3:, 3:] @ normal)


def test_the_frame_has_x_right_y_up_and_z_to_the_viewer(finder, rng):
    image = scenes.render(GREY, [(BRACKET.seen((380, 200)), BRACKET.colour)], rng)
    pose = finder.find(image, cl.Camera([[600, 0, 320], [0, 600, 240], [0, 0, 1]]))[0].pose
    assert pose.rotation == pytest.approx(np.diag([1, -1, -1]), abs=0.02)
    assert pose.position == pytest.approx([0.048, -0.032, 0.48], abs=1e-3)


def test_poses_are_accurate_and_their_covariance_is_honest(finder, rng):
    chis = []
    for _ in range(25):
        place = rng.uniform((120, 120), (520, 360))
        truth = posed(place, 0.5, rng.uniform(20, 60), *rng.uniform(0, 360, 2))
        [pose] = seen(finder, BRACKET, truth, rng)[0].poses
        assert_near(pose, truth)
        chis.append(chi_squared(pose, truth))
    assert 2 < np.mean(chis) < 9


def test_a_close_part_in_the_corner_follows_the_lens(finder, rng):
    truth = posed((520, 350), 0.24, 25, 100, 10)
    assert_near(seen(finder, BRACKET, truth, rng)[0].pose, truth)


def test_a_resized_image_and_a_stereo_baseline_give_the_same_pose(finder, rng):
    image = cv2.resize(photograph(BRACKET, SLANTED, GREY, rng)[0], (960, 720))
    pose = finder.find(image, replace(CAMERA, centre=(0.1, 0, 0)))[0].pose
    assert_near(pose, replace(SLANTED, position=np.add(SLANTED.position, [0.1, 0, 0])))


def test_both_solutions_stay_until_perspective_separates_them(finder, rng):
    truth = Pose(turn([0.6, 0, 0]) @ np.diag([1, -1, -1]), np.array([0, 0, 80.0]))
    telephoto = cl.Camera([[1e5, 0, 320], [0, 1e5, 240], [0, 0, 1]])
    points = BRACKET.outline * [1, -1] * WIDTH / 150 @ truth.rotation[:, :2].T + truth.position
    image = scenes.render(GREY, [(telephoto.project(points), BRACKET.colour)], rng)
    first, second = poses = finder.find(image, telephoto)[0].poses
    assert 0.9 > first.probability >= second.probability == pytest.approx(1 - first.probability)
    assert angle(first.rotation[:, 2], second.rotation[:, 2]) == pytest.approx(68.8, abs=1)
    assert min(chi_squared(pose, truth) for pose in poses) < CHI_99
    assert overall_covariance(poses)[3, 3] > 0.1


def test_a_plane_fixes_the_tilt_of_a_small_part_seen_head_on(finder, rng):
    truth = posed((300, 260), 1.1, 4, 30, 200)
    free = seen(finder, BRACKET, truth, rng)[0]
    assert np.trace(overall_covariance(free.poses)[3:, 3:]) > np.radians(1) ** 2
    for plane in (-3 * truth.rotation[:, 2], (*truth.rotation[:, 2], *truth.position)):
        [pose] = seen(finder, BRACKET, truth, rng, constraint=Constraint(on_plane=plane))[0].poses
        assert_near(pose, truth)


def test_upright_leaves_only_the_heading_free(finder, rng):
    truth = posed((300, 260), 1.1, 4, 30, 20)
    upright = Constraint(upright=truth.rotation[:, 1])
    pose = seen(finder, BRACKET, truth, rng, constraint=upright)[0].pose
    assert angle(pose.rotation[:, 1], truth.rotation[:, 1]) < 0.4


@pytest.mark.parametrize(
    "claim",
    [
        {"on_plane": (0, 0, 1)},
        {"on_plane": (*SLANTED.rotation[:, 2], *SLANTED.position * 1.3)},
        {"upright": SLANTED.rotation[:, 0]},
        {"upright": -SLANTED.rotation[:, 1]},
    ],
)
def test_a_constraint_that_the_image_contradicts_gives_no_pose(finder, rng, claim):
    found = seen(finder, BRACKET, SLANTED, rng, constraint=Constraint(**claim))[0]
    assert found.pose is None and "it is not" in found.no_pose


@pytest.mark.parametrize(("outline", "order"), [(BOX, 4), (BOX * [1, 0.6], 2)])
def test_a_symmetric_part_keeps_its_angle_and_says_that_it_is_unsure(rng, outline, order):
    part = scenes.Part(outline)
    finder, result = cl.Finder(taught(part, rng)), None
    for spin in range(0, 200, 20):
        truth = posed((350, 220), 0.45, 30, 10, spin)
        result = seen(finder, part, truth, rng, previous=result)
        assert_near(result[0].pose, truth)
        spins = np.angle(np.exp(2j * np.pi * np.arange(order) / order))
        assert spin_deviation(result[0].pose) == pytest.approx(np.sqrt(np.mean(spins**2)), rel=0.2)


def test_upright_settles_a_squares_angle(rng):
    part, truth = scenes.Part(BOX), posed((350, 220), 0.45, 30, 10, 170)
    upright = Constraint(upright=truth.rotation[:, 1])
    pose = seen(cl.Finder(taught(part, rng)), part, truth, rng, constraint=upright)[0].pose
    assert_near(pose, truth)
    assert spin_deviation(pose) < 0.01


def test_a_disc_has_two_tilts_and_a_steady_free_angle(rng):
    part = scenes.Part(RING)
    finder, result = cl.Finder(taught(part, rng)), None
    for _ in range(8):
        last, result = result, seen(finder, part, SLANTED, rng, previous=result)
        poses = result[0].poses
        assert len(poses) == 2 and poses[1].probability > 0.05
        assert min(angle(pose.rotation[:, 2], SLANTED.rotation[:, 2]) for pose in poses) < 0.5
        assert spin_deviation(poses[0]) == pytest.approx(np.pi / np.sqrt(3), rel=0.15)
        if last:
            assert_near(poses[0], last[0].pose)
    for claim in ({"on_plane": SLANTED.rotation[:, 2]}, {"upright": SLANTED.rotation[:, 1]}):
        pose = seen(finder, part, SLANTED, rng, constraint=Constraint(**claim))[0].pose
        assert angle(pose.rotation[:, 2], SLANTED.rotation[:, 2]) < 0.5
    assert_near(pose, SLANTED)


def test_the_origin_and_the_x_axis_can_be_taught(rng, tmp_path):
    taught(BRACKET, rng, origin=(370, 215), x_axis=(370, 100)).save(tmp_path / "m")
    pose = seen(cl.Finder(cl.load(tmp_path / "m")), BRACKET, SLANTED, rng)[0].pose
    grasp = SLANTED.position + SLANTED.rotation @ [0.04, 0.02, 0]
    truth = Pose(SLANTED.rotation @ turn([0, 0, np.pi / 2]), grasp)
    assert_near(pose, truth)
    assert chi_squared(pose, truth) < CHI_99


def test_the_width_is_that_of_the_edges_however_loosely_they_were_drawn(rng):
    part = scenes.Part.named("petal")
    image = scenes.render(GREY, [(part.seen((320, 240)), part.colour)], rng)
    model = cl.teach(image, part.seen((320, 240), 1.025), width=WIDTH)
    assert_near(seen(cl.Finder(model), part, SLANTED, rng)[0].pose, SLANTED, 0.006)


def test_the_covariance_allows_for_a_mask_and_for_shaky_clicks(rng):
    image, outline = facing(BRACKET, GREY, rng)
    mask = polygons.fill(np.zeros_like(GREY), outline)
    for place in ({"mask": mask}, {"outline": outline + rng.normal(0, 1, outline.shape)}):
        finder = cl.Finder(cl.teach(image, **place, width=WIDTH, origin=(320, 240)))
        pose = seen(finder, BRACKET, SLANTED, rng)[0].pose
        assert_near(pose, SLANTED, 0.01)
        assert chi_squared(pose, SLANTED) < CHI_99


def test_a_slanted_picture_is_rectified_by_a_rectangle(rng):
    slant = posed((380, 260), 0.4, 45, 20, 25)
    sheet = projected(np.array([[-0.1, 0.07], [0.1, 0.07], [0.1, -0.07], [-0.1, -0.07]]), slant)
    grasp = np.array([0.03, 0.01])
    model = cl.teach(
        photograph(BRACKET, slant, GREY, rng)[0],
        outline_at(BRACKET, slant),
        rectangle=sheet.ravel(),
        rectangle_size=(0.2, 0.14),
        origin=projected(grasp[None], slant)[0],
        camera=CAMERA,
    )
    assert model.width == pytest.approx(WIDTH, rel=0.004)
    assert "rectified" in model.summary()["plane_from"] and not model.plane.warnings()
    truth = replace(SLANTED, position=SLANTED.position + SLANTED.rotation[:, :2] @ grasp)
    assert_near(seen(cl.Finder(model), BRACKET, SLANTED, rng)[0].pose, truth)


def test_a_width_alone_is_stated_as_an_assumption(finder):
    assert "assumed" in finder.models[0].summary()["plane_from"]
    assert any("faces the object" in line for line in finder.models[0].warnings())


def test_a_drawing_has_poses_in_both_shades(tmp_path, rng):
    corner = BRACKET.outline.min(axis=0)
    points = " ".join(f"{x},{y}" for x, y in (BRACKET.outline - corner) * 0.8)
    (tmp_path / "part.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="200mm" '
        f'viewBox="0 0 200 200"><polygon points="{points}"/></svg>'
    )
    pytest.importorskip("svgelements")
    model = cl.teach(tmp_path / "part.svg", origin=(0, 0), distance=(0.3, 1))
    origin = SLANTED.position + SLANTED.rotation[:, :2] @ (corner * [1, -1] * WIDTH / 150)
    for shade in (0, 220):
        part = replace(BRACKET, colour=(shade,) * 3)
        pose = seen(cl.Finder(model), part, SLANTED, rng)[0].pose
        assert_near(pose, replace(SLANTED, position=origin), 0.006)


def test_a_range_in_metres_sets_the_range_of_scale(finder, rng):
    far, model = posed((300, 200), 1.9, 10, 0, 0), taught(BRACKET, rng, distance=(1.5, 2.5))
    assert_near(seen(cl.Finder(model), BRACKET, far, rng)[0].pose, far, 0.02, 30)
    [ranged] = within_range([model], CAMERA, (640, 480))
    assert ranged.prior.scales((640, 480)) == pytest.approx((0.192 / 1.3, 0.32 * 1.3), rel=0.01)
    assert within_range([model], replace(CAMERA), (640, 480)) == (ranged,)
    assert within_range(finder.models, CAMERA, (640, 480)) == finder.models


def test_without_a_size_a_plane_or_edges_there_is_a_reason_and_no_pose(finder, rng):
    image, [model] = photograph(BRACKET, SLANTED, GREY, rng)[0], finder.models
    result = finder.find(image)
    assert result[0].pose is None
    assert add_poses(result, image, [replace(model, plane=None)], CAMERA)[0].no_pose == NO_SIZE
    assert "clear edge" in add_poses(result, GREY, [model], CAMERA)[0].no_pose
    other = taught(scenes.Part.named("wedge"), rng).views
    learnt = replace(result, detections=(replace(result[0], view=1),))
    models = [replace(model, views=model.views + other)]
    assert "another outline" in add_poses(learnt, image, models, CAMERA)[0].no_pose


def test_any_shape_in_any_image_gives_a_finite_pose_or_a_reason(finder, rng):
    result = seen(finder, BRACKET, SLANTED, rng)
    for _ in range(60):
        size = tuple(rng.integers(12, 300, 2).tolist())
        image = rng.integers(0, 256, size[::-1], np.uint8)
        shape = np.r_[rng.uniform(-50, 350, 2), rng.normal(0, 10 ** rng.uniform(-2, 1), 4), 0, 0]
        outline = BRACKET.outline @ shape[2:6].reshape(2, 2).T + shape[:2]
        wild = cl.Result((replace(result[0], shape=shape, outline=outline),), size, 0)
        [found] = add_poses(wild, image, finder.models, replace(CAMERA, size=None))
        assert bool(found.no_pose) != bool(found.poses)
        assert all(np.isfinite(pose.covariance + pose.distance).all() for pose in found.poses)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"origin": (1, 2)}, "needs a width"),
        ({"width": 0.1, "origin": (1, 2, 3)}, "origin must be x, y"),
        ({"width": 0.1, "origin": (9, 9), "x_axis": (9, 9)}, "on the origin"),
        ({"width": 0.1, "distance": (2, 1)}, "nearest first"),
        ({"width": 0.1, "distance": (1, 2), "min_scale": 1}, "not both"),
        ({"rectangle": (0, 0, 9, 0, 9, 9, 0, 9)}, "together"),
        ({"rectangle": (0, 0, 0, 99, 99, 99, 99, 0), "rectangle_size": (1, 1)}, "clockwise"),
        ({"rectangle": (0, 0, 99, 0, 0, 99, 99, 99), "rectangle_size": (1, 1)}, "clockwise"),
        ({"rectangle": (0, 0, 99, 0, 99, 99, 0, 99), "rectangle_size": (1, 0.01)}, "steeply"),
        ({"rectangle": (0, 0, 99, 0, 60, 50, 40, 50), "rectangle_size": (1, 1)}, "horizon"),
    ],
)
def test_teaching_refuses_a_plane_that_makes_no_sense(changes, reason):
    with pytest.raises(cl.LocaliserError, match=reason):
        cl.teach(GREY, BRACKET.seen((320, 240)), **changes)


def test_the_covariance_holds_in_close_ups_of_a_curved_part(rng):
    part = scenes.Part.named("petal")
    finder = cl.Finder(taught(part, rng))
    truths = [posed((320, 240), 0.21, 15, *rng.uniform(0, 360, 2)) for _ in range(12)]
    chis = [chi_squared(seen(finder, part, truth, rng)[0].pose, truth) for truth in truths]
    assert 1.5 < np.median(chis) < 7  # That of six degrees of freedom is 5.3.
