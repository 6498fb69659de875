import cv2
import numpy as np
import pytest
from ros import staging

from contour_localiser import Camera, Finder, InputError, PriorSettings, SettingsError, Tracker
from contour_localiser.geometry import polygons
from contour_localiser.model.teaching import teach
from contour_localiser.scenes import Part, clutter, render
from contour_localiser.tracking.remote import RemoteTracker
from contour_localiser.tracking.tracks import Sighting
from contour_localiser.tracking.trust import Trust

BLANK = staging.frame()


def error(found, centre, name="leaf"):
    return polygons.distances(found.outline, staging.outline(name, centre)).mean()


def covered(image, left):
    image = image.copy()
    image[:, left:] = 150, 140, 130
    return image


def test_a_locked_track_follows_fast_motion_and_rarely_searches(leaf):
    tracker, searches = Tracker(leaf), 0
    for index in range(40):
        centre = (320 - 200 * np.cos(index / 7), 240 + 100 * np.sin(index / 5) ** 2)
        [found] = tracker.update(staging.leaf_at(centre))
        searches += tracker.searched
        assert (found.id, found.state) == (1, "locked") and error(found, centre) < 0.7
        assert found.particles.weights.sum() == pytest.approx(1)
        assert (
            np.abs(found.particles.weights @ found.particles.shapes[:, :2] - found.centre).max() < 1
        )
    assert searches == 2


def test_occlusion_is_told_from_loss_and_the_id_returns(leaf):
    tracker, whole = Tracker(leaf), staging.leaf_at((300, 240))
    for _ in range(5):
        tracker.update(whole)
    for _ in range(60):
        [found] = tracker.update(covered(whole, 300))
        assert found.state == tracker.state == "occluded" and error(found, (300, 240)) < 1.5
    results = [tracker.update(covered(whole, 100)) for _ in range(25)]
    assert not any(results) and tracker.state == "lost" and tracker.searched
    [found] = tracker.update(staging.leaf_at((500, 100)))
    assert (found.id, found.state) == (1, "locked") and error(found, (500, 100)) < 0.7


def test_instances_keep_their_ids_and_a_newcomer_gets_its_own(leaf, star):
    tracker, seen = Tracker([leaf, star]), set()
    for index in range(45):
        places = [("leaf", (100 + 10 * index, 90)), ("leaf", (540 - 10 * index, 230))]
        places += [("star", (300, 390))] * (index >= 10)
        result = tracker.update(staging.frame(*places))
        seen |= {(found.id, found.name, round(found.centre[1] / 150)) for found in result}
    assert len(result) == len(seen) == len({entry[0] for entry in seen}) == 3
    assert (3, "star", 3) in seen


def test_it_follows_beyond_the_prior():
    rng, part = np.random.default_rng(1), Part.named("bracket", 90)
    background = clutter(rng)
    tracker = None
    for share in np.linspace(0, 1, 50):
        truth = part.seen((320, 240), 3.5**share, 150 * share, 55 * share)
        image = render(background, [(truth, part.colour)], rng)
        narrow = {"max_scale": 1.2, "max_tilt": 10, "min_rotation": -10, "max_rotation": 10}
        tracker = tracker or Tracker(teach(image, truth, prior=PriorSettings(**narrow)))
        assert polygons.distances(tracker.update(image)[0].outline, truth).mean() < 1


def test_it_follows_slow_and_sudden_changes_of_light(leaf):
    tracker, image = Tracker(leaf), staging.leaf_at((300, 240))
    for gain in [*np.linspace(1, 0.45, 20), *[1] * 5]:
        [found] = tracker.update(cv2.convertScaleAbs(image, alpha=gain))
        assert found.id == 1 and error(found, (300, 240)) < 0.7


def test_the_outline_follows_a_bulge_that_no_shape_has(leaf):
    tracker = Tracker(leaf)
    for height in np.linspace(0, 18, 19):
        radii = staging.RADII["leaf"] + height * np.exp(-((staging.TURN - 3) ** 2) / 0.15)
        truth = radii[:, None] * np.column_stack([np.cos(staging.TURN), np.sin(staging.TURN)]) + 200
        image = BLANK.copy()
        image[polygons.fill(np.zeros((480, 640), np.uint8), truth) > 0] = staging.COLOURS["leaf"]
        [found] = tracker.update(cv2.GaussianBlur(image, (0, 0), 0.8))
    assert polygons.distances(truth, found.outline).max() < 2.5


def test_an_object_that_leaves_by_the_border_is_followed_and_then_lost(leaf):
    tracker = Tracker(leaf)
    for x in range(150, -200, -10):
        result = tracker.update(staging.leaf_at((x, 240)))
        assert error(result[0], (x, 240)) < 1.5 if x >= 10 else x > -110 or not result


def test_dropped_frames_are_bridged_by_their_stamps(leaf):
    tracker = Tracker(leaf, search_interval=0)
    for index in (0, 1, 2, 3, 4, 5, 9, 10, 14):
        centre = (90 + 25 * index - 12 * (index > 0), 240)
        [found] = tracker.update(staging.leaf_at(centre), index / 30)
        assert error(found, centre) < 0.7 and tracker.searched == (index == 0)


def test_a_new_size_or_an_earlier_stamp_starts_afresh(leaf):
    tracker = Tracker(leaf)
    assert tracker.update(staging.leaf_at((200, 200)), 5.0)[0].id == 1
    assert tracker.update(staging.leaf_at((200, 200)), 4.0)[0].id == 2
    assert tracker.update(staging.leaf_at((100, 100), size=(333, 211))[..., 2], 4.1).size == (
        333,
        211,
    )
    assert not tracker.update(np.zeros((3, 3), np.uint8))


def test_the_same_frames_give_the_same_results_with_or_without_stamps(leaf):
    frames = [staging.leaf_at((200 + 9 * index, 200)) for index in range(6)]
    first, second = Tracker(leaf), Tracker(leaf)
    for index, frame in enumerate(frames):
        a, b = first.update(frame)[0], second.update(frame, 1.7e9 + index / 10)[0]
        assert np.array_equal(a.outline, b.outline)


def test_a_track_on_something_that_the_model_disowns_is_dropped(leaf, star):
    image = staging.frame(("star", (300, 240)))
    [other] = Finder(star).find(image)
    for probability, frames in ((None, 0), (0.7, 3)):
        tracker = RemoteTracker(leaf)
        tracker.offer([Sighting(0, other.particles, probability)], 0.0)
        results = [tracker.update(image, index / 30) for index in range(10)]
        assert not any(results[frames:]) and tracker.state == "lost"


def test_a_proven_track_outlasts_low_scores_but_not_a_recognised_rival():
    trust = Trust(6, 6)
    for score in [6] * 5 + [-8] * 200:
        trust.observe(score, 1, whole=True)
    assert trust.log_odds > 1
    for _ in range(6):
        trust.contest(5)
        trust.observe(-8, 3, whole=True)
    assert trust.log_odds < 0


def test_a_track_that_only_the_album_knows_is_proven_until_a_rival_shows():
    trust = Trust(-3, -3)
    trust.confirm()
    for _ in range(200):
        trust.observe(-3, 1, whole=True)
    assert trust.proven and not trust.earned
    trust.contest(5)
    assert not trust.proven


def test_a_camera_gives_tracks_their_metric_poses():
    rng, part = np.random.default_rng(0), Part.named("wedge", 120)
    background, camera = clutter(rng), Camera([[600, 0, 320], [0, 600, 240], [0, 0, 1]])
    tracker = None
    for scale in (1, 1.04, 1.08, 1.12):
        truth = part.seen((320, 240), scale)
        image = render(background, [(truth, part.colour)], rng)
        tracker = tracker or Tracker(teach(image, truth, width=0.1))
        position = tracker.update(image, camera=camera)[0].pose.position
        assert position[2] == pytest.approx(0.5 / scale, rel=0.01)


def test_bad_input_is_named(leaf):
    with pytest.raises(SettingsError, match="cpu_share"):
        Tracker(leaf, cpu_share=0)
    with pytest.raises(SettingsError, match="unknown setting 'speed'"):
        Tracker(leaf, speed=1)
    with pytest.raises(InputError, match="stamp"):
        Tracker(leaf).update(BLANK, float("nan"))
