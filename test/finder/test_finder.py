"""The whole search, on rendered scenes whose truth is exact."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation.metrics import iou, outline_error
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import decompose
from contour_localiser.scenes import Part

BRACKET, PETAL = Part.named("bracket"), Part.named("petal", colour=(190, 110, 50))
ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
DISC = Part(60 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), (60, 60, 220))


def scene(*layers, seed=0, size=scenes.VGA):
    rng = np.random.default_rng(seed)
    return scenes.render(scenes.clutter(rng, size), layers, rng)


def taught(part, name="target", **prior):
    outline = part.seen((320, 240))
    return cl.teach(scene((outline, part.colour), seed=99), outline, name=name, **prior)


@pytest.fixture(scope="module")
def bracket():
    return taught(BRACKET, "bracket")


@pytest.fixture(scope="module")
def finder(bracket):
    return cl.Finder(bracket)


@settings(max_examples=15)
@given(st.floats(0.55, 1.8), st.floats(-180, 180), st.floats(0, 55), st.integers(0, 999))
def test_finds_the_part_anywhere_in_the_prior(finder, scale, turn, tilt, seed):
    centre = np.random.default_rng(seed).uniform((200, 190), (440, 290))
    outline = BRACKET.seen(centre, scale, turn, tilt, seed)
    best = finder.find(scene((outline, BRACKET.colour), seed=seed))[0]
    assert outline_error(best.outline, outline) < 0.3
    assert best.centre == pytest.approx(centre, abs=0.6)


def test_affine_maps_the_centred_outline_into_the_frame(finder):
    outline = BRACKET.seen((250.3, 200.7), 1.3, 40)
    [found] = finder.find(scene((outline, BRACKET.colour)))
    assert BRACKET.outline @ found.affine[:, :2].T + found.affine[:, 2] == pytest.approx(
        outline, abs=0.4
    )
    assert np.degrees(decompose(found.shape)[1]) == pytest.approx(40, abs=0.1)
    assert (found.name, found.probability > 0.9, found.log_discriminant > 10) == (
        "bracket",
        True,
        True,
    )


def test_clutter_and_other_parts_are_not_the_target(finder):
    frames = [scene((PETAL.seen((300, 200), turn=60 * k), PETAL.colour), seed=k) for k in range(8)]
    assert not any(map(finder.find, frames))


def test_several_instances_and_models_in_one_pass(bracket):
    truths = [
        BRACKET.seen((130, 130), 0.9, 20),
        BRACKET.seen((480, 340), 1.1, 200, 30),
        PETAL.seen((460, 120)),
    ]
    image = scene(*zip(truths, (BRACKET.colour, BRACKET.colour, PETAL.colour), strict=True))
    result = cl.Finder([bracket, taught(PETAL, "petal")]).find(image)
    matched = [max(result, key=lambda found: iou(found.outline, truth)) for truth in truths]
    assert len(result) == 3
    assert [(found.name, found.target) for found in matched] == [("bracket", 0)] * 2 + [
        ("petal", 1)
    ]
    assert [found.probability for found in result] == sorted(
        (d.probability for d in result), reverse=True
    )
    assert sum(len(found.particles) for found in result) == 500
    instances = result.instances()
    for number, found in enumerate(result, 1):
        area = polygons.signed_area(found.outline)
        assert np.count_nonzero(instances == number) == pytest.approx(area, rel=0.02)
    assert ((result.mask() == 255) == (instances == 1)).all()


@pytest.mark.parametrize(
    "variant",
    [
        [[0, 0], [6.5, 0], [6.5, 3], [6, 3], [4, 5], [4, 9], [1, 9], [0, 7]],
        [[0, 0], [10, 0], [10, 7], [7, 7], [7, 3], [6, 3], [4, 5], [4, 9], [1, 9], [0, 7]],
    ],
    ids=["a piece less", "a piece more"],
)
def test_of_two_taught_variants_only_the_right_one_is_found(bracket, variant):
    other = Part(15 * (np.array(variant) - 4.0))
    finder = cl.Finder([bracket, taught(other, "variant")])
    for turn in range(0, 360, 90):
        for name, part in (("bracket", BRACKET), ("variant", other)):
            image = scene((part.seen((300, 250), 1, turn, 25), part.colour), seed=turn)
            assert [found.name for found in finder.find(image)] == [name]


def test_many_instances(finder):
    places = [(80 + 160 * x, 80 + 160 * y) for x in range(8) for y in range(5)]
    truths = [BRACKET.seen(place, 0.7, 37 * k) for k, place in enumerate(places)]
    result = finder.find(scene(*((truth, BRACKET.colour) for truth in truths), size=(1280, 800)))
    assert len(result) == 40
    assert all(max(iou(found.outline, truth, 64) for found in result) > 0.8 for truth in truths)


@pytest.mark.parametrize("models", [1, 10])
def test_a_frame_full_of_small_parts(bracket, models):
    places = [(46 + 91 * x, 48 + 96 * y) for x in range(7) for y in range(5)]
    truths = [BRACKET.seen(place, 0.45, 37 * k) for k, place in enumerate(places)]
    finder = cl.Finder([bracket, *[taught(PETAL)] * (models - 1)])
    result = finder.find(scene(*((truth, BRACKET.colour) for truth in truths)))
    hits = [max(iou(found.outline, truth, 64) for found in result) > 0.8 for truth in truths]
    assert sum(hits) >= 33


@pytest.mark.parametrize("centre", [(35, 240), (320, 455)])
def test_cut_by_the_border(finder, centre):
    outline = BRACKET.seen(centre, turn=25)
    assert outline_error(finder.find(scene((outline, BRACKET.colour)))[0].outline, outline) < 1


def test_partly_hidden(finder):
    outline = BRACKET.seen((320, 240), turn=100)
    cover = outline[1] + np.array([[-35, -35], [35, -35], [35, 35], [-35, 35]])
    image = scene((outline, BRACKET.colour), (cover, (90, 90, 90)))
    assert iou(finder.find(image)[0].outline, outline) > 0.9


@pytest.mark.parametrize("turn", [60, 240])
def test_two_parts_that_merge_where_they_overlap(finder, turn):
    truths = [BRACKET.seen((260, 240)), BRACKET.seen((385, 225), turn=turn)]
    assert 0.005 < iou(*truths) < 0.12
    result = finder.find(scene(*((truth, BRACKET.colour) for truth in truths)))
    assert len(result) == 2
    assert all(max(iou(found.outline, truth) for found in result) > 0.9 for truth in truths)


@pytest.mark.parametrize("corner", range(0, 6, 2))
def test_a_hidden_arc_does_not_follow_the_edges_of_its_cover(finder, corner):
    outline = BRACKET.seen((320, 240), 1.3, 100)
    spot = polygons.resample(outline, 6)[corner]
    cover = spot + 38 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    [found] = finder.find(scene((outline, BRACKET.colour), (cover, (240, 240, 240))))
    assert outline_error(found.outline, outline) < 0.5


def test_each_of_many_models_still_finds_its_own(bracket):
    others = [taught(Part(PETAL.outline * (1, 1 - k / 20), (20 * k, 200, 50))) for k in range(9)]
    outline = BRACKET.seen((250, 200), 0.8, 200, 45)
    [found] = cl.Finder([*others, bracket]).find(scene((outline, BRACKET.colour)))
    assert found.target == 9
    assert outline_error(found.outline, outline) < 0.3


def test_grey_in_any_container_gives_one_result(finder):
    outline = BRACKET.seen((320, 240), 1.2, 70)
    rng = np.random.default_rng(3)
    dim = scenes.render(scenes.clutter(rng) // 2, [(outline, BRACKET.colour)], rng)
    grey = cv2.cvtColor(dim, cv2.COLOR_BGR2GRAY)
    locked = grey.copy()
    locked.flags.writeable = False
    forms = (grey[..., None], np.dstack([grey] * 3), np.dstack([grey] * 4), grey / 255, locked)
    best = finder.find(grey)[0]
    assert iou(best.outline, outline) > 0.95
    for form in (*forms, grey.astype(np.uint16) << 4, np.asfortranarray(grey)):
        assert finder.find(form)[0].shape == pytest.approx(best.shape)


def test_threads_and_repeats_change_nothing(bracket, finder):
    image = scene((BRACKET.seen((320, 240), turn=10), BRACKET.colour))
    [first] = finder.find(image)
    finder.find(scene(seed=5))
    for again in (finder, cl.Finder(bracket, threads=3)):
        [found] = again.find(image)
        assert found.outline == pytest.approx(first.outline, abs=1e-3)
        assert found.particles.weights == pytest.approx(first.particles.weights, rel=1e-2)


def test_posterior_covers_the_truth_as_often_as_it_claims(finder):
    inside = []
    for seed in range(25):
        centre = np.random.default_rng(seed).uniform(200, 300, 2)
        cloud = finder.find(
            scene((BRACKET.seen(centre, turn=14 * seed), BRACKET.colour), seed=seed)
        )[0].particles
        assert cloud.weights.sum() == pytest.approx(1)
        assert 1 / (cloud.weights**2).sum() > 100
        inside += [
            0.05 < cloud.weights[cloud.shapes[:, k] < centre[k]].sum() < 0.95 for k in range(2)
        ]
    assert 0.7 <= np.mean(inside) < 1


def turn_spread(particles):
    """0 for one rotation, and 1 for any."""
    return 1 - abs(particles.weights @ np.exp(1j * decompose(particles.shapes)[1]))


def test_a_disc_has_any_rotation_until_it_is_marked():
    assert (
        turn_spread(
            cl.Finder(taught(DISC)).find(scene((DISC.seen((200, 200)), DISC.colour)))[0].particles
        )
        > 0.8
    )

    def marked(centre, turn):
        mark = Part(DISC.outline * 0.35 + (30, 0)).seen(centre, turn=turn)
        return scene((DISC.seen(centre), DISC.colour), (mark, (250, 250, 250)), seed=turn)

    found = cl.Finder(cl.teach(marked((320, 240), 0), DISC.seen((320, 240)))).find(
        marked((200, 300), 135)
    )[0]
    assert np.degrees(decompose(found.shape)[1]) == pytest.approx(135, abs=10)
    assert turn_spread(found.particles) < 0.05


def test_open_outline():
    arch = PETAL.seen((320, 240))[100:]
    model = cl.teach(scene((PETAL.seen((320, 240)), PETAL.colour), seed=99), arch, closed=False)
    outline = PETAL.seen((260, 220), 1.2, 30)
    result = cl.Finder(model).find(scene((outline, PETAL.colour)))
    assert not result[0].closed
    assert outline_error(result[0].outline, outline[100:], closed=False) < 0.5
    assert np.count_nonzero(result.mask()) == pytest.approx(
        polygons.signed_area(outline[100:]), rel=0.05
    )


@pytest.mark.parametrize(
    ("prior", "inside", "outside"),
    [
        ({"space": "translation"}, (1, 0), (1, 90)),
        ({"space": "similarity"}, (1.5, 90), (1, 0, 65)),
        ({"space": "affine", "min_rotation": 160, "max_rotation": 200}, (1, 190), (1, 0)),
        ({"min_scale": 0.9, "max_scale": 1.1}, (1.05, 50), (1.7, 50)),
    ],
)
def test_narrow_priors_are_kept(prior, inside, outside):
    model = taught(BRACKET, **prior)
    finder = cl.Finder(model)
    outline = BRACKET.seen((300, 250), *inside)
    [found] = finder.find(scene((outline, BRACKET.colour)))
    assert outline_error(found.outline, outline) < 0.3
    allowed = np.isfinite(model.prior.log_density(found.particles.shapes, scenes.VGA))
    assert found.particles.weights[allowed].sum() == pytest.approx(1)
    outline = BRACKET.seen((300, 250), *outside)
    assert all(
        iou(found.outline, outline) < 0.8 for found in finder.find(scene((outline, BRACKET.colour)))
    )


def test_search_region(bracket):
    image = scene(*((BRACKET.seen(centre), BRACKET.colour) for centre in ((150, 240), (480, 240))))
    [found] = cl.Finder(bracket, region=(400, 200, 200, 100)).find(image)
    assert found.centre == pytest.approx((480, 240), abs=0.5)
    assert not cl.Finder(bracket, region=(700, 0, 50, 50)).find(image)


def test_a_large_photograph_teaches_a_small_camera():
    outline = BRACKET.seen((1000, 750), 6)
    photograph = scenes.render(
        np.full((1500, 2000), 200, np.uint8),
        [(outline, BRACKET.colour)],
        np.random.default_rng(0),
        2,
        2,
    )
    outline, finder = BRACKET.seen((320, 240), 1.2, 50), cl.Finder(cl.teach(photograph, outline))
    assert outline_error(finder.find(scene((outline, BRACKET.colour)))[0].outline, outline) < 0.5


@pytest.mark.parametrize("discriminant", ["contour", "wireframe", "marked"])
def test_the_papers_procedure_under_a_narrow_prior(discriminant):
    model = taught(PETAL, space="translation")
    outline = PETAL.seen((150, 130))
    image = scenes.render(
        np.full((240, 320), 220, np.uint8), [(outline, PETAL.colour)], np.random.default_rng(0)
    )
    result = cl.Finder(model, search="sampling", discriminant=discriminant, min_probability=0).find(
        image
    )
    assert len(result) <= 10
    assert iou(result[0].outline, outline) > 0.95


@given(st.integers(1, 90), st.integers(1, 90), st.booleans(), st.integers(0, 255))
def test_small_noisy_and_blank_frames_are_empty(finder, width, height, blank, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    result = finder.find(np.full_like(noise, seed) if blank else noise)
    assert not result
    assert result.mask().shape == (height, width)


@pytest.mark.parametrize(
    "changes",
    [{}, {"particles": 0}, {"particles": 1}, {"search": "sampling", "discriminant": "contour"}],
)
def test_everything_can_be_listed(bracket, changes):
    for image in (np.zeros((480, 640), np.uint8), scene(), np.zeros((13, 3000), np.uint8)):
        for found in cl.Finder(bracket, min_probability=0, **changes).find(image):
            assert np.isfinite(found.outline).all()
            assert found.particles.weights.sum() == pytest.approx(
                min(changes.get("particles", 1), 1)
            )


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (None, "NumPy array"),
        (np.zeros((0, 5)), "empty"),
        (np.zeros((9, 9, 2)), "shape"),
        (np.full((20, 20), np.nan), "NaN"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit"),
    ],
)
def test_bad_frames_are_refused_by_name(finder, image, reason):
    with pytest.raises(cl.InputError, match=reason):
        finder.find(image)


@pytest.mark.parametrize(("video", "frame"), [("bowl", 395), ("box", 5), ("book_stand", 885)])
def test_finds_real_objects_in_their_videos(shared_data, video, frame):
    folder = shared_data / "desk" / video
    finder = cl.Finder(
        cl.teach(folder / f"{frame:04d}.jpg", folder / "annotations.json"), min_probability=0
    )
    labels = cl.read_labels(folder / "annotations.json")[::30]
    hits = [
        iou(finder.find(cl.read_image(item.path))[0].outline, item.outlines[0]) >= 0.7
        for item in labels
    ]
    assert np.mean(hits) >= 0.85
