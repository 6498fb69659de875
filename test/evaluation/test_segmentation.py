import numpy as np
import pytest

from contour_localiser.errors import InputError
from contour_localiser.evaluation.segmentation import compare, summarise


def box(left, right):
    mask = np.zeros((10, 100), np.uint8)
    mask[:, left:right] = 255
    return mask


def test_a_true_detection_is_forgiven_its_spill_but_not_a_stray_piece():
    overlap = compare(box(10, 44) | box(90, 92), box(10, 40))
    assert overlap.detected
    assert (overlap.shared, overlap.false, overlap.background) == (300, 20, 660)


def test_an_overlap_of_exactly_a_half_is_a_miss_whose_spill_is_false():
    overlap = compare(box(0, 40), box(0, 20))
    assert not overlap.detected
    assert overlap.false == 200


def test_areas_are_pooled_over_images():
    truth = box(0, 20)
    scores = summarise(compare(mask, truth) for mask in (truth, box(10, 50), box(0, 0)))
    assert scores.td == pytest.approx(1 / 3)
    assert scores.fda == pytest.approx(300 / 2400)
    assert scores.recall == pytest.approx(300 / 600)
    assert scores.precision == pytest.approx(300 / 600)
    assert scores.iou == pytest.approx(1.2 / 3)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="one shape"):
        compare(box(0, 1), box(0, 1).T)
    with pytest.raises(InputError, match="no images"):
        summarise([])
