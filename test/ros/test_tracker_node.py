import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

from rclpy.parameter import Parameter
from ros import posed, scenario, staging
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Empty

from contour_localiser import Finder, load
from contour_localiser.io.messages import Answer
from contour_localiser.ros.interfaces import MESSAGES
from contour_localiser.tracking.tracks import Sighting


def kill(rig, process):
    rig.processes.remove(process)
    process.kill()
    process.wait()


def test_the_pair_locks_recovers_and_survives_either_being_killed(rig, models):
    def start_localiser():
        return rig.start(models=[models["star"], models["leaf"]], mode="on_demand")

    localiser, tracker = start_localiser(), rig.start("tracker", models=[models["leaf"]])
    scenario.locks_loses_and_recovers(rig)

    kill(rig, localiser)
    assert rig.find(staging.leaf_at((505, 120)))["state"].tolist() == [1]
    scenario.tracked(rig, None)
    start_localiser()
    scenario.tracked(rig, (150, 150), patience=60)

    kill(rig, tracker)
    rig.start("tracker", models=[models["leaf"]])
    scenario.tracked(rig, (400, 350), patience=60)


def test_it_asks_only_when_lost_and_drops_bad_particles_with_a_warning(rig, models):
    rig.start("tracker", models=[models["leaf"]], search_interval=0)
    requests = rig.listen("localiser/request", Empty)
    particles = rig.publisher("localiser/particles", PointCloud2)
    rig.connect(node="tracker")
    image = staging.leaf_at((200, 300))
    rig.until(lambda: len(rig.find(image)) or requests)
    found = Finder(load(models["leaf"])).find(image)

    def cloud(stamp, camera):
        return MESSAGES.particles(Answer(MESSAGES.header(stamp, camera), image, found, 0))

    for message, reason in (
        (cloud(rig.send(image), "other"), "of the camera 'other'"),
        (MESSAGES.outlines(Answer(MESSAGES.header(1, "eye"), image, found, 0)), "lacks the fields"),
    ):
        particles.publish(message)
        rig.until(lambda reason=reason: reason in rig.logs())
        assert not len(rig.find(image))
    assert rig.status(node="tracker")["bad_particles"] == "2"

    particles.publish(cloud(rig.send(image), "eye"))
    scenario.tracked(rig, (200, 300))
    rig.wait(0.3)
    requests.clear()
    for _ in range(10):
        rig.find(image)
    assert not requests


def test_the_time_of_its_poses_counts_in_the_trackers_share(rig, sized, monkeypatch):
    from contour_localiser.ros.camera import Shot
    from contour_localiser.ros.tracker_node import TrackerNode

    node = TrackerNode()
    rig.callback(node.destroy_node)
    rig.callback(node.close)
    node.set_parameters([Parameter("models", value=[sized])])
    engine, image, spent = node.loaded.engine, posed.photograph(posed.SLANTED), []
    monkeypatch.setattr(engine, "spend", spent.append)
    monkeypatch.setattr(node.outputs, "wanted", lambda: ["pose"])
    monkeypatch.setattr(node, "published", lambda _, answer: spent.append(answer.result))
    engine.offer([Sighting(0, Finder(engine.models).find(image)[0].particles)], 0.0)
    node._work(Shot(MESSAGES.image(MESSAGES.header(0, "eye"), image), posed.info(), 0.0))
    *seconds, result = spent
    assert result[0].pose and sum(seconds) == pytest.approx(result.ms / 1000)
