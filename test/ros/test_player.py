import re
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

from rclpy.qos import qos_profile_sensor_data
from rclpy.utilities import get_rmw_implementation_identifier
from ros import staging
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from contour_localiser.io.decoding import decode
from contour_localiser.io.messages import read_cloud, stamp_ns
from contour_localiser.io.sources import open_source
from contour_localiser.ros import transport


@pytest.fixture
def frames(tmp_path):
    (tmp_path / "frames").mkdir()
    for index in range(4):
        cv2.imwrite(str(tmp_path / f"frames/{index}.png"), staging.leaf_at((100 + 50 * index, 200)))
    return str(tmp_path / "frames")


def test_a_folder_is_played_whole_and_in_order(rig, frames):
    player = rig.start("player", source=frames, rate=10, stamps="source", publish_clock=True)
    times = rig.listen("/clock", Clock)
    images = rig.listen("image", Image)
    rig.until(lambda: len(images) == 4)
    assert [stamp_ns(image.header) for image in images] == [0, 10**8, 2 * 10**8, 3 * 10**8]
    for image, frame in zip(images, open_source(frames), strict=True):
        np.testing.assert_array_equal(decode(image), frame.image)
    rig.until(lambda: times and times[-1].clock == images[-1].header.stamp)
    assert player.wait(20) == 0


def test_large_best_effort_frames_reach_the_localiser(rig, frames, models):
    rig.start(models=[models["leaf"]])
    player = rig.start("player", source=frames, loop=True, reliable=False)
    found = rig.listen("localiser/hypotheses", PointCloud2)
    rig.until(lambda: len(found) > 12)
    assert all(len(read_cloud(cloud)) == 1 for cloud in found)
    if "fastrtps" in get_rmw_implementation_identifier() and not transport.use_large_images():
        # A process holds a lock file for each segment that it owns.
        locks = [str(fd.resolve()) for fd in Path(f"/proc/{player.pid}/fd").iterdir()]
        segments = [Path(name[:-3]) for name in locks if re.fullmatch(r"/dev/shm/.*_el", name)]
        assert max(path.stat().st_size for path in segments) >= 2**25


def test_a_bag_keeps_its_stamps_and_camera_info(rig, shared_data):
    pytest.importorskip("rosbags", reason="needs rosbags")
    bag = shared_data / "bags" / "compressed_with_camera_info.bag"
    frame = next(iter(open_source(bag)))
    infos = rig.listen("eye/camera_info", CameraInfo)
    images = rig.listen("eye/image", Image, qos_profile_sensor_data)
    rig.start("player", ["image:=eye/image"], source=str(bag), stamps="source", loop=True)
    rig.until(lambda: infos and images)
    assert (stamp_ns(images[0].header), images[0].header.frame_id) == (
        frame.stamp_ns,
        frame.frame_id,
    )
    np.testing.assert_array_equal(infos[0].k, frame.camera_info.k)
