from dataclasses import replace

import cv2
import numpy as np
import pytest
from keypoints.badges import QUICK, filled, overlap, pictures, scene, trained

import contour_localiser as cl
from contour_localiser.geometry import polygons
from contour_localiser.keypoints.masks import mask_iou
from contour_localiser.model.detector import in_frame
from contour_localiser.model.training import train, with_detector

THREE = scene(50, [(80 + 90j, 0.75j), (300 + 150j, -1.5), (110 + 240j, 1)], (420, 320))
BRACKET = np.array([[0, 0], [40, 6], [37, 42], [96, 48], [86, 83], [-5, 77]], float)


def test_each_instance_gets_an_outline_on_its_edges_and_a_posterior():
    image, truths = THREE
    result = cl.Finder(trained()).find(image)
    assert len(result) == 3
    for truth in truths:
        found = max(result, key=lambda each: overlap(image, each.outline, truth))
        assert polygons.distances(found.outline, truth).mean() < 1
        assert found.particles.weights.sum() == pytest.approx(1)
        mean = found.particles.weights @ found.particles.shapes
        assert mean[:2] == pytest.approx(found.centre, abs=1)


def test_clutter_and_a_plain_silhouette_are_not_the_class():
    finder = cl.Finder(trained())
    assert not any(finder.find(scene(seed)[0]) for seed in range(60, 65))
    image, [truth] = scene(65, [(100 + 85j, 1)])
    assert finder.find(image)
    assert not finder.find(cv2.GaussianBlur(polygons.fill(image, truth, 200), (0, 0), 0.8))


def test_a_region_keeps_only_the_instances_inside_it():
    [found] = cl.Finder(trained(), region=(200, 0, 220, 320)).find(THREE[0])
    assert overlap(THREE[0], found.outline, THREE[1][1]) > 0.9
    assert not cl.Finder(trained(), region=(900, 0, 20, 20)).find(THREE[0])


@pytest.mark.parametrize("preset", ["votes", "paper"])
def test_a_saved_class_gives_its_mask_and_triangulation(preset, tmp_path):
    trained(preset).save(tmp_path / "badge.model")
    image, [truth] = scene(51, [(130 + 100j, 1)], (260, 200))
    result = cl.Finder(cl.load(tmp_path / "badge.model"), min_probability=0.01).find(image)
    first = cl.Finder(trained(preset), min_probability=0.01).find(image)
    assert np.array_equal(result[0].outline, first[0].outline)
    assert overlap(image, result[0].outline, truth) > 0.5
    assert mask_iou(result.mrf_mask(), filled(image, truth)) > 0.5
    assert not result.mrf_mask(1).any()
    drawn = cl.overlay(image, result, keypoints=True).astype(int)
    red = (drawn != cl.overlay(image, result)).any(axis=2) & (drawn[..., 2] > drawn[..., 0] + 100)
    assert red[filled(image, truth) > 0].sum() > 0.5 * red.sum() > 0


@pytest.mark.parametrize("shape", [(1, 1), (13, 900), (240, 320, 3)])
def test_blank_frames_give_nothing(shape):
    result = cl.Finder(trained(), min_probability=0).find(np.full(shape, 90, np.uint8))
    assert not result
    assert not result.mrf_mask().any()


def test_classes_and_taught_models_mix():
    image, [truth] = scene(52, [(90 + 90j, 1j)], (360, 200))
    outline = BRACKET + np.array([230, 60])
    image = cv2.GaussianBlur(polygons.fill(image, outline, 10), (0, 0), 0.6)
    models = [trained(), cl.teach(image, outline, name="bracket")]
    result = cl.Finder(models, threads=2).find(image)
    best = {found.target: found for found in reversed(result)}
    assert (best[0].name, best[1].name, list(result.evidence)) == ("badge", "bracket", [0])
    assert overlap(image, best[0].outline, truth) > 0.9
    assert overlap(image, best[1].outline, outline) > 0.9


def test_a_taught_model_with_a_detector_uses_both_kinds_of_proposal():
    images, truths = (each[:8] for each in pictures())
    model = cl.teach(images[0], truths[0][0], space="similarity")
    outlines = [[cl.Finder(model).find(image)[0].outline] for image in images]
    joined, report = with_detector(model, images, outlines, settings=QUICK)
    assert not joined.is_class
    assert report.found > 0.8
    image, [truth] = scene(53, [(100 + 80j, -0.9j)])
    # One draw from the prior finds nothing, which leaves the votes.
    assert not cl.Finder(model, search="sampling", samples=1).find(image)
    [voted] = cl.Finder(joined, search="sampling", samples=1).find(image)
    assert overlap(image, voted.outline, truth) > 0.95
    assert voted.affine == pytest.approx(cl.Finder(model).find(image)[0].affine, abs=0.5)
    deaf = replace(joined.detector, weights=np.r_[np.zeros(5), -50.0])
    found = cl.Finder(replace(joined, detector=deaf)).find(np.dstack([image] * 3))
    assert overlap(image, found[0].outline, truth) > 0.95


def test_a_wide_frame_lowers_the_odds_unless_it_shows_many_objects():
    doubtful = np.array([0.5, -1.0, -30.0])
    assert in_frame(doubtful, 1500) == pytest.approx(doubtful)
    assert in_frame(doubtful[:1], 20_000) == pytest.approx(0.5 - np.log(10))
    assert in_frame(np.r_[doubtful, [9.0] * 10], 20_000)[:3] == pytest.approx(doubtful)


def test_boxes_alone_train_a_class():
    scenes = [scene(k, [(90 + 3 * k + 85j, 0.8 + 0.05 * k)]) for k in range(6)]
    boxes = []
    for _, [outline] in scenes:
        (left, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
        boxes.append([np.array([[left, top], [right, top], [right, bottom], [left, bottom]])])
    model = train([image for image, _ in scenes], boxes, QUICK)
    image, [truth] = scene(54, [(100 + 85j, 1j)])
    [found] = cl.Finder(model).find(image)
    assert overlap(image, found.outline, truth) > 0.8
