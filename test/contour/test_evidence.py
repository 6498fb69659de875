import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.contour import evidence, fitting
from contour_localiser.contour.appearance import to_tones
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.finder.matcher import Matcher
from contour_localiser.geometry.shapes import assemble

NAMES = [name[1:] for name in evidence.FEATURES]


def test_shipped_weights_are_monotone():
    network = evidence.fitted()[0]
    signs = np.array(["-~+".index(name[0]) - 1 for name in evidence.FEATURES])
    assert (network.weights * signs[:, None] >= 0).all()
    assert (network.outputs >= 0).all()


@pytest.mark.parametrize("gains", [(0.7, 1, 1.3), (1.25, 1, 0.75)])
def test_the_colour_of_the_light_is_not_held_against_the_target(gains):
    rng, part = np.random.default_rng(0), scenes.Part.named("petal", colour=(170, 170, 170))
    outline = part.seen((320, 240))
    image = scenes.render(np.full((480, 640, 3), 90, np.uint8), [(outline, part.colour)], rng)
    model = cl.teach(image, outline)
    view, shapes = model.views[0], assemble([(320, 240)], [1], [0], [0])
    matcher = Matcher(model, 0, 0, scenes.VGA, cl.FindSettings())
    painted = scenes.render(image, [(outline, np.multiply(part.colour, gains))], rng, 0, 0)
    hues = []
    for frame in ((image * gains).astype(np.uint8), painted):
        pyramid = Pyramid.of(frame)
        features, _ = view.evidence.features(pyramid, matcher.judge(pyramid, shapes).fit)
        hues.append(features[0, NAMES.index("hue/interior")])
    assert hues[0] > 0.8
    assert hues[1] < 0.15


def test_features_are_what_their_names_say():
    rng, part = np.random.default_rng(0), scenes.Part.named("petal")
    outline = part.seen((320, 240))
    taught, frame = (
        scenes.render(scenes.clutter(rng), [(outline, scenes.clutter(rng))], rng) for _ in range(2)
    )
    model = cl.teach(taught, outline, max_tilt=0)
    view, pyramid = model.views[0], Pyramid.of(frame)
    matcher = Matcher(model, 0, 0, scenes.VGA, cl.FindSettings())
    fit = matcher.judge(pyramid, assemble([(321, 240)], [1], [0], [0])).fit
    found = dict(zip(NAMES, view.evidence.features(pyramid, fit)[0][0], strict=True))

    miss, strength = fit.lines[0, fitting.OFFSET] / fit.spacings[0], fit.lines[0, fitting.STRENGTH]
    ratios = 0.3 + 3 * strength / (1 + miss**2) / (fit.lines[0, fitting.CLUTTER] + 0.3)
    here = np.sqrt(view.appearance.sample(pyramid, fit.shapes, fit.sizes)[0, 0] + 4)
    there = np.sqrt(view.appearance.taught[0, 0] + 4)
    covariance = np.cov(here[256:], there[256:], bias=True) + 0.2 * np.eye(2)
    steps = [
        (tones[:64] - tones[128:192]) / (np.abs(tones[:64] - tones[128:192]) + 0.5)
        for tones in (here, there)
    ]
    tones = to_tones(view.appearance.sample(pyramid, fit.shapes, fit.sizes), True)[0, :3]
    leaks = [
        1 / (1 + [0.25, 66.7, 66.7] @ (each[:, :64] - each[:, 128:192]) ** 2)
        for each in (tones, view.appearance.tones[True][:3])
    ]
    expected = {
        "leak/in-out": leaks[0].sum() / 65,
        "new_leak/in-out": np.maximum(leaks[0] - leaks[1], 0).sum() / 65,
        "share/hidden": 0,
        "tight": (strength / (1 + 2 * miss**2)).sum() / 65,
        "ratio": np.log(ratios).sum() / 65,
        "seen": 1,
        "lightness/deep": np.mean(1 / (1 + (here - there)[64:128] ** 2 / 2)),
        "correlation/interior": covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]),
        "taught_texture/interior": np.log(covariance[1, 1]),
        "polarity/in-out": steps[0] @ steps[1] / 65,
        "size": np.log(fit.sizes[0] / 40),
        "coloured": 1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("cover", "like_ground"), [((90, 90, 90), 1), ((240, 240, 240), 0)])
def test_a_cover_is_told_from_a_missing_piece(cover, like_ground):
    rng, ground = np.random.default_rng(0), np.full((480, 640, 3), 90, np.uint8)
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    disc = (320, 240) + 70 * np.column_stack([np.cos(angles), np.sin(angles)])
    model = cl.teach(scenes.render(ground, [(disc, (40, 120, 230))], rng), disc)
    box = np.array([[355, 150], [450, 150], [450, 330], [355, 330]])
    pyramid = Pyramid.of(scenes.render(ground, [(disc, (40, 120, 230)), (box, cover)], rng))
    matcher = Matcher(model, 0, 0, scenes.VGA, cl.FindSettings())
    shown = np.float32(matcher.template.lines(64)[:1] < 33)
    shapes, look = assemble([(320, 240)], [1], [0], [0]), fitting.Schedule(64, fitting.LOOK)
    fit = matcher.fitter.fit(pyramid, shapes, look, lines=True, shown=shown)
    found = dict(zip(NAMES, matcher.view.evidence.features(pyramid, fit)[0][0], strict=True))
    share = 1 - shown.mean()
    assert found["share/hidden"] == pytest.approx(share)
    assert found["sides/hidden"] > 0.8 * share
    assert found["ground_inside/hidden"] == pytest.approx(like_ground * share, abs=0.06)
