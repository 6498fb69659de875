"""The effort, and the time budget on a clock that only the tests move."""

import itertools

import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation.metrics import iou
from contour_localiser.finder import budget as budgets
from contour_localiser.finder.search import Search

PART = scenes.Part.named("bracket")


def scene(*outlines):
    rng = np.random.default_rng(0)
    return scenes.render(scenes.clutter(rng), [(each, PART.colour) for each in outlines], rng)


@pytest.fixture(scope="module")
def model():
    return cl.teach(scene(PART.seen((320, 240))), PART.seen((320, 240)))


def test_steps_stop_before_the_one_that_would_end_late(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(budgets, "perf_counter", lambda: now[0])
    cases = [(-1, 0, 1), (6.5, 0, 2), (7.5, 0, 3), (7.5, 1, 2), (14.5, 99, 3), (np.inf, 99, 4)]
    for seconds, reserve, expected in cases:
        taken = 0
        for work in budgets.Budget(seconds).within([(w, w) for w in (1, 2, 4, 8)], reserve):
            now[0], taken = now[0] + work, taken + 1
        assert taken == expected


def test_a_short_budget_gives_up_the_smallest_targets_first(model, monkeypatch):
    large, small = PART.seen((200, 240), 1.8, 30), PART.seen((520, 120), 0.42, 70)
    image, ticks = scene(large, small), itertools.count()
    monkeypatch.setattr(budgets, "perf_counter", lambda: next(ticks) / 1000)
    seen = []
    for ms in (0.001, *range(10, 400, 15), 60_000):
        result = cl.Finder(model, budget=ms).find(image)
        seen.append(tuple(any(iou(d.outline, o) > 0.8 for d in result) for o in (large, small)))
    assert list(dict.fromkeys(seen)) == [(False, False), (True, False), (True, True)]


@pytest.mark.parametrize("search", ["guided", "sampling"])
def test_a_budget_that_is_not_used_up_changes_nothing(model, search):
    image = scene(PART.seen((300, 200), 1.1, 50))
    free, bound = (
        cl.Finder([model, model], budget=ms, search=search, min_probability=0).find(image)[0]
        for ms in (0, 60_000)
    )
    assert bound.outline == pytest.approx(free.outline, abs=0.05)


def test_effort_sets_how_many_shapes_are_judged(model):
    image, counts = scene(PART.seen((200, 300), turn=70)), []
    for effort in (0.25, 1, 4, 16):
        settings = cl.FindSettings(effort=effort)
        [candidates], _ = Search((model,), scenes.VGA, settings).candidates(image)
        counts.append(len(candidates.fit))
        [found] = cl.Finder(model, settings).find(image)
        assert iou(found.outline, PART.seen((200, 300), turn=70)) > 0.95
    assert (np.divide(counts[1:], counts[:-1]) > 2).all()
