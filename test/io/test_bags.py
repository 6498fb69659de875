import shutil
import sqlite3
import tracemalloc

import cv2
import numpy as np
import pytest

from contour_localiser.errors import InputError
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.messages import Messages
from contour_localiser.io.sources import Unreadable, open_source

rosbag1 = pytest.importorskip("rosbags.rosbag1")
rosbag2 = pytest.importorskip("rosbags.rosbag2")
pytest.importorskip("mcap")

START = 1_700_000_000_123_456_789
IMAGES = np.random.default_rng(0).integers(0, 256, (6, 240, 320, 3), np.uint8)


def build(kind, **values):
    return typestore().types[f"sensor_msgs/msg/{kind}"](**values)


def header(index):
    return Messages(typestore().types.__getitem__).header(START + index * 10**8, "optical")


def raw(index, topic="/cam/image_raw"):
    messages = Messages(typestore().types.__getitem__)
    return topic, index, messages.image(header(index), IMAGES[index % len(IMAGES)])


def compressed(index, topic="/cam/image_raw/compressed"):
    data = cv2.imencode(".png", IMAGES[index])[1].ravel()
    return topic, index, build("CompressedImage", header=header(index), format="png", data=data)


def info(index, focal, topic="/cam/camera_info"):
    roi = build("RegionOfInterest", x_offset=0, y_offset=0, height=0, width=0, do_rectify=False)
    sizes = {"height": 240, "width": 320, "binning_x": 0, "binning_y": 0, "roi": roi}
    matrices = {
        name: np.full(size, float(focal)) for name, size in zip("dkrp", (5, 9, 9, 12), strict=True)
    }
    message = build("CameraInfo", header=header(index), distortion_model="", **sizes, **matrices)
    return topic, index, message


def record(path, messages, storage="MCAP", compression="NONE"):
    ros1 = storage == "ROS1"
    if ros1:
        writer = rosbag1.Writer(path)
        if compression != "NONE":
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    links = {}
    with writer:
        for topic, index, message in messages:
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, typestore=typestore(ros1))
            data = typestore().serialize_cdr(message, kind)
            data = typestore().cdr_to_ros1(data, kind) if ros1 else data
            writer.write(links[topic], START + index * 10**8 + 5, data)
    return path


def storage_file(folder):
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


def assert_whole(source):
    frames = list(source)
    assert len(source) == len(IMAGES)
    assert np.array_equal([frame.image for frame in frames], IMAGES)
    assert [frame.stamp_ns for frame in frames] == [START + k * 10**8 for k in range(6)]
    assert (frames[1].name, frames[1].frame_id) == ("000001", "optical")


@pytest.mark.parametrize("message", [raw, compressed])
@pytest.mark.parametrize(
    "form",
    ["SQLITE3 NONE", "SQLITE3 FILE", "SQLITE3 MESSAGE", "ROS1 NONE", "ROS1 LZ4"]
    + [f"MCAP {mode}" for mode in ("NONE", "FILE", "MESSAGE", "STORAGE")],
)
def test_every_form_gives_the_recorded_frames(tmp_path, form, message):
    path = record(tmp_path / "x.bag", map(message, range(6)), *form.split())
    path = path.rename(tmp_path / "essai #1 à 50%.BAG")
    assert_whole(open_source(path))
    if path.is_dir():
        assert_whole(open_source(storage_file(path)))


@pytest.mark.parametrize(
    ("storage", "suffix"), [("SQLITE3", "db3"), ("MCAP", "mcap"), ("ROS1", "bag")]
)
def test_a_split_bag_is_read_in_order_and_survives_a_bad_part(tmp_path, caplog, storage, suffix):
    (tmp_path / "run").mkdir()
    for part in range(3):
        path = record(tmp_path / str(part), [raw(2 * part), raw(2 * part + 1)], storage)
        file = storage_file(path) if path.is_dir() else path
        file.rename(tmp_path / "run" / f"run_{part + 8}.{suffix}")
    assert_whole(open_source(tmp_path / "run"))
    assert not caplog.text
    (tmp_path / "run" / f"run_10.{suffix}").write_bytes(b"")
    assert len(list(open_source(tmp_path / "run"))) == 4
    assert "run_10" in caplog.text


@pytest.mark.parametrize("storage", ["MCAP", "ROS1"])
def test_each_frame_has_its_own_cameras_latest_info(tmp_path, storage):
    messages = [
        raw(0),
        info(1, 500),
        info(1, 9, "/other/camera_info"),
        raw(2),
        info(3, 600),
        raw(4),
    ]
    frames = open_source(record(tmp_path / "x.bag", messages, storage))
    assert [frame.camera_info.k[0] for frame in frames] == [500, 500, 600]


def test_several_image_topics_are_listed(tmp_path):
    path = record(tmp_path / "x", [raw(0), compressed(1, "/rear/image/compressed"), info(1, 500)])
    for topic in (None, "/nowhere"):
        with pytest.raises(InputError, match="/cam/image_raw, /rear/image/compressed"):
            open_source(path, topic)
    [frame] = open_source(path, "rear/image")
    assert np.array_equal(frame.image, IMAGES[1]) and frame.camera_info is None


def test_a_bad_message_costs_one_frame(tmp_path):
    messages = [raw(0), raw(1), raw(2)]
    messages[1][2].encoding = "32FC1"
    entries = list(open_source(record(tmp_path / "x", messages)).entries())
    assert [isinstance(entry, Unreadable) for entry in entries] == [False, True, False]
    assert "depth" in entries[1].reason


def cut(file, share):
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])


@pytest.mark.parametrize("compression", ["NONE", "STORAGE", "FILE"])
def test_a_cut_off_mcap_gives_its_start_and_says_so(tmp_path, caplog, compression):
    path = record(tmp_path / "x", map(raw, range(30)), "MCAP", compression)
    (path / "metadata.yaml").unlink()
    cut(storage_file(path), 0.6)
    frames = list(open_source(path))
    assert 5 <= len(frames) < 30
    assert all(np.array_equal(frame.image, IMAGES[k % 6]) for k, frame in enumerate(frames))
    assert caplog.text.count("cut off") == 1


@pytest.mark.parametrize(
    ("storage", "repair"), [("ROS1", "rosbag reindex '"), ("SQLITE3", "recover")]
)
def test_other_cut_off_bags_name_their_repair(tmp_path, storage, repair):
    path = record(tmp_path / "my run.bag", map(raw, range(6)), storage)
    cut(storage_file(path) if path.is_dir() else path, 0.6)
    with pytest.raises(InputError, match=f"cut off.*{repair}"):
        list(open_source(path))


def test_messages_left_in_a_journal_are_reported(tmp_path, caplog):
    path = record(tmp_path / "x", map(raw, range(6)), "SQLITE3")
    database = sqlite3.connect(storage_file(path), isolation_level=None)
    database.execute("PRAGMA journal_mode=WAL")
    database.execute("INSERT INTO messages SELECT NULL, topic_id, timestamp, data FROM messages")
    shutil.copytree(path, tmp_path / "unplugged")
    database.close()
    assert_whole(open_source(tmp_path / "unplugged"))
    assert "wal_checkpoint" in caplog.text


@pytest.mark.parametrize("form", ["MCAP", "SQLITE3", "ROS1", "cut MCAP"])
def test_memory_does_not_grow_with_the_bag(tmp_path, form):
    path = record(tmp_path / "x.bag", map(raw, range(200)), form.split()[-1])
    if "cut" in form:
        cut(storage_file(path), 0.99)
    tracemalloc.start()
    count = sum(1 for _ in open_source(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count > 190 and peak < 50 * IMAGES[0].nbytes


def test_the_public_bags_open(shared_data):
    bags = shared_data / "bags"
    [frame] = open_source(bags / "compressed_with_camera_info.bag")
    assert (frame.camera_info.height, frame.camera_info.width) == frame.image.shape[:2]
    with pytest.raises(InputError, match="several image topics") as refusal:
        open_source(bags / "two_cameras.bag")
    for topic in str(refusal.value).rpartition(": ")[2].split(", "):
        ros1 = list(open_source(bags / "two_cameras.bag", topic))
        mcap = list(open_source(bags / "two_cameras_ros1.mcap", topic))
        assert ros1 and np.array_equal([f.image for f in ros1], [f.image for f in mcap])
