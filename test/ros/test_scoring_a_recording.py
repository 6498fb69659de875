import time

import pytest

pytest.importorskip("rclpy", reason="needs rclpy")
pytest.importorskip("rosbags", reason="needs rosbags")

from footage import labelled_folder, taught, write_bag
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import String

import contour_localiser as cl
from contour_localiser.io.bags.bag import typestore
from contour_localiser.ros.interfaces import LATCHED


def test_what_a_live_node_published_scores_as_the_library_does(rig, tmp_path):
    frames, labels = labelled_folder(tmp_path / "frames")
    model, records = tmp_path / "model", []
    taught().save(model)
    rig.start(models=[str(model)])

    def record(topic, kind, qos=10):
        name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"

        def keep(message):
            stored = typestore().deserialize_cdr(serialize_message(message), name)
            records.append((f"/{topic}", time.time_ns(), stored))

        return rig.node.create_subscription(kind, topic, keep, qos)

    def count(topic):
        return sum(record[0].endswith(topic) for record in records)

    record("image", Image)
    record("localiser/targets", String, LATCHED)
    for topic in ("hypotheses", "outlines"):
        record(f"localiser/{topic}", PointCloud2)
    rig.until(lambda: count("targets"))
    # The player waits for one subscriber only, and discovery of the other can take seconds.
    player = rig.start("player", source=str(frames), rate=5, delay=5)
    rig.until(lambda: count("image") == 8 and player.poll() == 0)

    live = cl.evaluate(write_bag(tmp_path / "bag", records), truth=labels).summary
    direct = cl.evaluate(frames, model, labels).summary
    # A busy machine makes the node drop frames, and each of those may be a miss.
    assert live["dropped_frames"] < 6
    assert live["hit_rate"] >= direct["hit_rate"] - live["dropped_frames"] / 6 - 1e-9
    assert live["precision"] == 1 and live["latency_max_ms"] > 0
    assert live["outline_error_px"] == pytest.approx(direct["outline_error_px"], abs=0.1)
