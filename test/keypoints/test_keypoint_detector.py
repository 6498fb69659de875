import json

import cv2
import numpy as np
import pytest
from keypoints.badges import BADGE, QUICK, filled, pictures, scene, trained

from contour_localiser.errors import InputError, ModelError
from contour_localiser.keypoints.masks import mask_iou
from contour_localiser.keypoints.training import train_detector


@pytest.fixture
def votes():
    return trained().detector.keypoints


@pytest.fixture(params=["votes", "paper"])
def detector(request):
    return trained(request.param).detector.keypoints


def test_several_instances_are_found_at_any_angle_and_scale(votes):
    image, truths = scene(50, [(80 + 90j, 0.75j), (300 + 150j, -1.5), (110 + 240j, 1)], (420, 320))
    proposals = votes.detect(image).proposals
    found = votes.template.outlines(proposals.shapes[proposals.probabilities > 0.5])
    assert len(found) == 3
    for truth in truths:
        assert max(mask_iou(filled(image, each), filled(image, truth)) for each in found) > 0.85
    assert (np.diff(proposals.log_odds) <= 0).all()


def test_clutter_alone_is_not_here(votes):
    for seed in range(60, 65):
        assert (votes.detect(scene(seed)[0]).proposals.probabilities < 0.5).all()


def test_the_mask_and_the_labels_cover_the_object(detector):
    image, [truth] = scene(51, [(130 + 100j, -1j)], (260, 200))
    found = detector.detect(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))
    assert mask_iou(found.mask, filled(image, truth)) > 0.5
    assert (found.labels == (found.keypoints.values_in(filled(image, truth)) > 0)).mean() > 0.75
    assert 0 < found.triangles.max() < len(found.keypoints)
    assert np.hypot(*(found.proposals.shapes[0, :2] - [130, 100])) < 20


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (7, 9, 3), (240, 320)])
def test_blank_and_tiny_frames_give_empty_results(detector, shape):
    found = detector.detect(np.full(shape, 90, np.uint8))
    assert len(found.proposals) == len(found.keypoints) == len(found.triangles) == 0
    assert found.mask.shape == shape[:2]
    assert not found.mask.any()


def test_a_packed_detector_finds_the_same(detector):
    arrays, values = detector.pack()
    image, _ = scene(52, [(100 + 80j, 1)])
    found = detector.unpack({**arrays, **json.loads(json.dumps(values))}).detect(image).proposals
    assert len(found)
    assert np.array_equal(found.shapes, detector.detect(image).proposals.shapes)


def test_every_entry_is_required_and_checked(detector):
    arrays, values = detector.pack()
    for name, array in arrays.items():
        rest = {key: each for key, each in arrays.items() if key != name}
        for bad in (array[None], array.astype(complex), array.astype(str), array.tolist()):
            with pytest.raises(ModelError):
                detector.unpack({**rest, name: bad, **values})
        with pytest.raises(ModelError, match="lacks"):
            detector.unpack({**rest, **values})
    for name in values.keys() - {"verifiers"}:  # A tuple's length is checked by `load`.
        for bad in (None, "text", [1], float("nan"), 10**400):
            with pytest.raises(ModelError):
                detector.unpack({**arrays, **values, name: bad})


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("trees.features", lambda a: a | 128),
        ("trees.thresholds", lambda a: a[:-1]),
        ("trees.leaves", lambda a: a * np.nan),
        ("codebook.starts", lambda a: a + 1),
        ("codebook.starts", lambda a: np.r_[a[:1], -a[1:-1], a[-1:]]),
        ("codebook.starts", lambda a: np.r_[a[:1], np.int32([-(2**31)]), a[2:]]),
        ("codebook.words", lambda a: a[:-1]),
        ("codebook.centres", lambda a: a[:, :64]),
        ("codebook.sources", lambda a: a[:1]),
        ("codebook.votes", lambda a: a * 0),
        ("aligner.steps", lambda a: a[:, 1:]),
        ("template.mean", lambda a: a * 0),
    ],
)
def test_damage_that_would_mislead_a_kernel_is_refused(votes, name, damage):
    arrays, values = votes.pack()
    with pytest.raises(ModelError, match="damaged"):
        votes.unpack({**arrays, f"proposer.{name}": damage(arrays[f"proposer.{name}"]), **values})


def test_bad_examples_are_named():
    images, outlines = map(list, pictures())
    names = [f"{k}.png" for k in range(len(images))]
    with pytest.raises(InputError, match="at least 5 pictures with an object, got 4"):
        train_detector(images[:4], outlines[:4])
    with pytest.raises(InputError, match=r"0\.png: an outline lies outside"):
        train_detector(images, [[BADGE + 900], *outlines[1:]], names=names)
    with pytest.raises(InputError, match=r"0\.png: an outline encloses"):
        train_detector(images, [[BADGE * 0], *outlines[1:]], names=names)
    with pytest.raises(InputError, match="too little texture"):
        train_detector([image * 0 for image in images], outlines, QUICK)
