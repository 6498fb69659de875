from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.finder.selection import PATIENCE_FRAMES, Selector

FRAME = 33_000_000


def at(u, name="part", id=None):
    centre = np.array([u, 100.0])
    outline = centre + np.outer([-1, 1], [30, 30])
    return SimpleNamespace(name=name, id=id, centre=centre, outline=outline)


@given(st.lists(st.permutations([0, 100, 200]), min_size=1), st.floats(-25, 25))
def test_the_choice_survives_any_reranking_of_moving_instances(rankings, speed):
    selector = Selector()
    for step, ranking in enumerate(rankings):
        index = selector.select([at(u + speed * step) for u in ranking], "", step * FRAME)
        assert ranking[index] == rankings[0][0]


def test_a_brief_miss_selects_nothing_and_a_long_one_moves_on():
    selector = Selector()
    assert selector.select([at(0), at(100)], "", 0) == 0
    assert selector.select([at(100)], "", FRAME) is None
    assert selector.select([at(100), at(2)], "", 2 * FRAME) == 1
    choices = [selector.select([at(100)], "", 2 * FRAME) for _ in range(PATIENCE_FRAMES + 1)]
    assert choices == [None] * PATIENCE_FRAMES + [0]


def test_a_much_later_frame_does_not_wait_for_a_lost_instance():
    selector = Selector()
    selector.select([at(0), at(100)], "", 0)
    assert selector.select([at(100)], "", 10**9) == 0


def test_a_lone_object_may_jump_or_give_way_to_another_model():
    selector = Selector()
    frames = [[at(0)], [at(400)], [], [at(200, "other")]]
    assert [selector.select(found, "", k * FRAME) for k, found in enumerate(frames)] == [
        0,
        0,
        None,
        0,
    ]


def test_the_target_restricts_the_choice_at_once():
    selector, both = Selector(), [at(0, "a"), at(100, "b")]
    assert [selector.select(both, target, 0) for target in ("a", "b", "c")] == [0, 1, None]


def test_a_track_stays_selected_when_another_takes_its_place():
    selector = Selector()
    assert selector.select([at(0, id=1), at(100, id=2)], "", 0) == 0
    assert selector.select([at(10, id=2), at(90, id=1)], "", FRAME) == 1
    assert selector.select([at(10, id=2)], "", 2 * FRAME) is None
