import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.evaluation import segmentation
from contour_localiser.evaluation.results import Evaluation
from contour_localiser.evaluation.scoring import Scorer
from contour_localiser.geometry import polygons
from contour_localiser.io.bags.recorded import Sighting
from contour_localiser.io.frames import Frame
from contour_localiser.io.regions import Region, box_region
from contour_localiser.settings.evaluation import EvaluationSettings

BLANK = np.zeros((120, 160), np.uint8)
RING = np.exp(2j * np.pi * np.arange(48) / 48)


def disc(x, y=60, radius=20):
    return np.column_stack([x + radius * RING.real, y + radius * RING.imag])


def seen(x, probability=0.9, name="a", **shape):
    return Sighting(name, probability, disc(x, **shape))


def scored(frames, **options):
    """Frames are (detections, labels), a tenth of a second apart."""
    scorer = Scorer("run", **options)
    for k, (found, truth) in enumerate(frames):
        scorer.add(Frame(str(k), BLANK, k / 10), found, truth, ms=k + 1)
    return Evaluation([scorer.finish()])


def mask(*outlines):
    canvas = BLANK.copy()
    for outline in outlines:
        polygons.fill(canvas, outline)
    return canvas


@pytest.mark.parametrize("seed", range(4))
def test_average_precision_is_that_of_pycocotools(seed):
    pytest.importorskip("pycocotools")
    from pycocotools import mask as runs
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    rng = np.random.default_rng(seed)
    frames, notes, claims = [], [], []

    def entry(image, name, outline):
        encoded = runs.encode(np.asfortranarray(mask(outline) // 255))
        return {"image_id": image, "category_id": "ab".index(name), "segmentation": encoded}

    for image in range(30):
        found, truth = [], []
        for _ in range(rng.integers(4)):
            x, y, radius = rng.uniform((5, 40, 12), (150, 80, 30))
            name = "ab"[rng.integers(2)]
            if rng.random() < 0.85:
                truth.append(Region(disc(x, y, radius), name))
            for _ in range(rng.integers(3)):  # Rounded, so that probabilities tie.
                place = rng.normal((x, y, radius), 1.5)
                found.append(Sighting(name, round(rng.random(), 1), disc(*place)))
        found.sort(key=lambda item: -item.probability)
        frames.append((found, truth))
        notes += [entry(image, label.category, label.points) for label in truth]
        claims += [entry(image, f.name, f.outline) | {"score": f.probability} for f in found]

    labels = COCO()
    labels.dataset = {
        "info": {},
        "images": [{"id": k, "height": 120, "width": 160} for k in range(30)],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": [n | {"id": k + 1, "iscrowd": 0, "area": 1} for k, n in enumerate(notes)],
    }
    labels.createIndex()
    reference = COCOeval(labels, labels.loadRes(claims), "segm")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()

    summary = scored(frames, categories=["a", "b"]).summary
    ours = [summary[f"average_precision{level}"] for level in ("", "_50", "_75")]
    assert 0.05 < ours[0] < 0.95
    assert ours == pytest.approx(reference.stats[:3], abs=1e-9)


def test_rates_count_what_they_say():
    summary = scored(
        [
            ([seen(50, radius=21)], [disc(50)]),
            ([seen(120), seen(50, 0.6, radius=21)], [disc(50)]),  # Found, but not first.
            ([], [disc(50)]),
            ([seen(50)], []),
            ([], []),
            ([seen(50)], None),
        ]
    ).summary
    assert (summary["frames"], summary["labelled_frames"]) == (6, 5)
    assert summary["hit_rate"] == pytest.approx(1 / 3)
    assert (summary["precision"], summary["recall"]) == pytest.approx((2 / 4, 2 / 3))
    assert (summary["false_alarm_rate"], summary["detection_rate"]) == pytest.approx((0.5, 4 / 6))
    assert summary["outline_error_px"] == pytest.approx(1, abs=0.02)
    assert summary["calibration_error"] == pytest.approx((abs(2.7 - 1) + abs(0.6 - 1)) / 4)
    assert (summary["latency_p50_ms"], summary["latency_max_ms"]) == (3.5, 6)


def test_each_model_is_scored_against_its_own_labels():
    found = [seen(120, name="unlabelled"), seen(50, name="A"), seen(50, name="b")]
    truth = [Region(disc(50), "a"), Region(disc(120), "b"), Region(disc(90), "other")]
    summary = scored([(found, truth)], categories=["a", "b"]).summary
    assert [summary[name] for name in ("precision", "recall", "hit_rate")] == [0.5, 0.5, 0]


def test_the_papers_metrics_are_those_of_whole_masks():
    frames = [([seen(52), seen(150, radius=14)], [disc(50)]), ([seen(90)], [disc(60)])]
    whole = segmentation.summarise(
        segmentation.compare(mask(*(item.outline for item in found)), mask(*truth))
        for found, truth in frames
    )
    summary = scored(frames).summary
    names = "true_detections", "false_detection_area", "pixel_recall", "pixel_precision"
    assert whole.td == 0.5
    assert [summary[n] for n in names] == [whole.td, whole.fda, whole.recall, whole.precision]


def test_a_label_that_ends_at_the_border_or_is_a_box_is_hit():
    cut = np.clip(disc(0), -0.5, None)
    summary = scored([([seen(0)], [cut])]).summary
    assert summary["hit_rate"] == 1 and summary["outline_error_px"] < 0.1
    summary = scored([([seen(50)], [box_region(disc(50), "")])]).summary
    assert summary["average_precision"] == 1
    assert summary["outline_error_px"] is summary["true_detections"] is None


def test_recovery_runs_from_a_miss_or_a_return_to_the_next_hit():
    kinds = {"h": ([seen(50)], [disc(50)]), "m": ([], [disc(50)]), "-": ([], []), "?": ([], None)}
    summary = scored([kinds[kind] for kind in "hm?mh--h-mh" + "m-hm"]).summary
    assert (summary["recoveries"], summary["unrecovered"]) == (4, 2)  # After 3, 0, 1 and 0 frames.
    assert summary["recovery_frames"] == 0.5
    assert (summary["recovery_s"], summary["recovery_max_s"]) == pytest.approx((0.05, 0.3))


def test_without_labels_there_are_losses_and_jitter():
    summary = scored([([seen(50)] * (kind == "x"), None) for kind in "..xx...x.x.."]).summary
    assert (summary["losses"], summary["longest_loss_frames"]) == (3, 3)
    assert summary["hit_rate"] is summary["precision"] is summary["recoveries"] is None

    def jitter(shake):
        pairs = [
            [seen(30 + 2 * k + shake * (k % 2)), seen(120 + shake * (k % 2))] for k in range(9)
        ]
        # The two objects take turns at being the best, which is no jitter.
        return scored([(p[:: (-1) ** k], None) for k, p in enumerate(pairs)]).summary["jitter_px"]

    assert (jitter(0), jitter(1.5)) == pytest.approx((0, 1.5), abs=1e-3)


def test_a_frame_that_a_node_dropped_is_a_miss_but_no_loss():
    evaluation = scored([([seen(50)], [disc(50)]), (None, [disc(50)]), ([seen(50)], None)])
    summary, [source] = evaluation.summary, evaluation.document["sources"]
    assert source["timeline"]["outcome"] == ["right", "dropped", "found"]
    assert (summary["dropped_frames"], summary["hit_rate"]) == (1, 0.5)
    assert (summary["losses"], summary["detection_rate"]) == (0, 1)


def test_the_worst_frames_come_first_and_are_not_all_of_one_moment():
    frames = [([seen(50)], [disc(50)])] * 200
    frames[20:25] = [([], [disc(50)])] * 5
    frames[90] = [seen(120)], [disc(50)]
    frames[150] = [seen(53)], [disc(50)]
    [run] = scored(frames).runs
    assert [shot["frame"] for shot in run.worst[:3]] == ["90", "20", "150"]
    assert run.worst[0]["caption"].startswith("1 missed, 1 false")


def test_no_picture_is_kept_if_none_is_wanted():
    evaluation = scored([([], [disc(50)])], settings=EvaluationSettings(worst_frames=0))
    assert "jpeg" not in json.dumps(evaluation.document)


def test_a_long_timeline_is_short_and_still_shows_one_miss():
    frames = [([], [disc(50)] if k == 1234 else None) for k in range(3000)]
    [source] = scored(frames).document["sources"]
    assert len(source["timeline"]["outcome"]) == 600
    assert source["timeline"]["outcome"].count("missed") == 1


PLACES = st.lists(st.integers(-60, 220), max_size=3)


@given(st.lists(st.tuples(st.none() | PLACES, st.none() | PLACES), max_size=6))
def test_any_run_gives_plain_json_and_shares_within_bounds(frames):
    evaluation = scored(
        [(a and [seen(x) for x in a], b and [disc(x) for x in b]) for a, b in frames], film=True
    )
    summary = json.loads(json.dumps(evaluation.document, allow_nan=False))["summary"]
    for name in ("hit_rate", "precision", "recall", "average_precision", "calibration_error"):
        assert summary[name] is None or 0 <= summary[name] <= 1
    assert summary["frames"] == len(frames) and evaluation.table()
