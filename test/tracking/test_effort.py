import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.settings.tracking import TrackSettings
from contour_localiser.tracking.clock import Clock
from contour_localiser.tracking.effort import Effort


def searched(effort, frames, lost=False, doubt=False):
    return np.flatnonzero([effort.search_due(1 / 30, lost, doubt) for _ in range(frames)]).tolist()


def test_searches_are_rare_when_locked_prompt_in_doubt_and_constant_when_lost():
    effort = Effort(TrackSettings(search_interval=20))
    assert searched(effort, 45) == [19, 39]
    assert searched(effort, 24, doubt=True) == [0, 2, 6, 14, 23]
    assert searched(effort, 3, lost=True) == [0, 1, 2]


@given(st.floats(0.05, 0.9), st.floats(0.002, 0.2))
def test_the_share_caps_the_time_spent(share, cost):
    effort, spent = Effort(TrackSettings(cpu_share=share)), 0
    for _ in range(900):
        seconds = 0.001 + cost * effort.search_due(1 / 30, True, False)
        effort.spend(seconds)
        spent += seconds
    assert 0.9 * min(30 * share, 900 * cost) <= spent <= 31 * share + cost + 0.01


def test_a_share_that_tracking_alone_exceeds_still_leaves_some_searches():
    effort, searches = Effort(TrackSettings(cpu_share=0.01)), 0
    for _ in range(3000):
        searches += effort.search_due(1 / 30, True, False)
        effort.spend(0.001)
    assert 15 <= searches <= 60


def test_the_clock_counts_in_the_cameras_own_period():
    clock = Clock()
    stamps = (7.0, 7.1, 7.21, 7.3, 7.6, 7.6, 2.0, None)
    assert [clock.tick(stamp)[1] for stamp in stamps] == [1, 1, 1, 1, 3, 1, 0, 1]
