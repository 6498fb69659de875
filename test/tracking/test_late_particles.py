import weakref
from dataclasses import replace

import numpy as np
import pytest
from ros import staging

from contour_localiser import Finder, InputError
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.messages import Answer, Messages, read_cloud
from contour_localiser.io.particles import read_sightings
from contour_localiser.tracking.remote import RemoteTracker
from contour_localiser.tracking.tracks import Sighting

MESSAGES = Messages(typestore().types.__getitem__)
FRAMES = [staging.leaf_at((100 + 4 * index + index**2, 240)) for index in range(16)]


@pytest.fixture(scope="module")
def cloud(leaf):
    found = Finder(leaf, particles=20).find(FRAMES[2])
    return MESSAGES.particles(Answer(MESSAGES.header(0, ""), FRAMES[2], found, 0))


def spoiled(cloud, field, value, rows=slice(None)):
    cloud = replace(cloud, data=cloud.data.copy())
    read_cloud(cloud)[field][rows] = value
    return cloud


@pytest.mark.parametrize("arrival", [0, 2, 3, 14])
def test_particles_of_one_frame_give_a_pose_in_the_present_one(leaf, cloud, arrival):
    tracker = RemoteTracker(leaf)
    for index, frame in enumerate(FRAMES):
        if index == arrival:
            tracker.offer(read_sightings(cloud, [leaf], ["leaf"]), 2 / 30)
        result = tracker.update(frame, index / 30)
        assert len(result) == (index >= max(arrival, 2))
        assert tracker.searched or result
    assert result[0].outline[:, 0].max() == pytest.approx(
        staging.outline("leaf", (385, 0))[:, 0].max(), abs=1
    )


def test_particles_of_a_frame_that_is_not_held_start_nothing_on_the_background(leaf, cloud):
    tracker = RemoteTracker(leaf)
    tracker.update(FRAMES[15], 100.0)
    tracker.offer(read_sightings(cloud, [leaf], ["leaf"]), 2 / 30)
    assert not tracker.update(FRAMES[15], 100.1)


@pytest.mark.parametrize("always", [False, True], ids=["on_demand", "continuous"])
def test_only_frames_that_an_answer_may_be_about_are_held(leaf, always):
    tracker, finder, late = RemoteTracker(leaf, search_interval=12), Finder(leaf), 3
    scene = staging.leaf_at((100, 90), size=(240, 180))
    sightings = [Sighting(0, finder.find(scene)[0].particles)]
    frames, asked, taken, take = [], set(), [], tracker._tracks.take
    tracker._tracks.take = lambda *given, exact: taken.append(exact) or take(*given, exact)
    for index in range(45):
        if index - late in asked:
            tracker.offer(sightings, (index - late) / 30)
        frames.append(weakref.ref(image := scene.copy()))
        assert len(tracker.update(image, index / 30)) == (index >= late)
        asked |= {index} if tracker.searched or always else set()
        assert sum(frame() is not None for frame in frames) <= 3 * late
    assert len(taken) > 3 and all(taken)


def test_time_spent_on_the_trackers_behalf_holds_searches_back(leaf):
    def searches(seconds):
        tracker = RemoteTracker(leaf, cpu_share=0.5)
        for index in range(60):
            tracker.update(FRAMES[0], index / 30)
            tracker.spend(seconds)
            yield tracker.searched

    assert all(searches(0)) and sum(searches(0.1)) < 10


def test_targets_are_matched_by_name(leaf, star, cloud):
    assert [found.target for found in read_sightings(cloud, [star, leaf], ["leaf"])] == [1]
    assert read_sightings(cloud, [leaf], ["other"]) == []


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("u", np.nan, "NaN"),
        ("u", 1e30, "outside"),
        ("weight", -1, "weights"),
        ("weight", 0, "weights"),
        ("a11", -1, "mirrored"),
        ("view", 3, "view"),
        ("target", 7, "target 7"),
    ],
)
def test_malformed_particles_are_refused_by_name(leaf, cloud, field, value, reason):
    with pytest.raises(InputError, match=reason):
        read_sightings(spoiled(cloud, field, value), [leaf], ["leaf"])


def test_other_clouds_are_refused(leaf, cloud):
    with pytest.raises(InputError, match="lacks the fields weight"):
        read_sightings(replace(cloud, fields=cloud.fields[:3] + cloud.fields[4:]), [leaf], ["leaf"])
    with pytest.raises(InputError, match="malformed"):
        read_sightings(replace(cloud, data=cloud.data[:50]), [leaf], ["leaf"])
