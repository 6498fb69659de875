import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs rclpy")
pytest.importorskip("cv_bridge", reason="needs cv_bridge")

from ros import staging
from sensor_msgs.msg import Image, RegionOfInterest

EXAMPLE = Path(__file__).parents[2] / "examples" / "opencv_tracker.py"


def test_an_opencv_tracker_is_started_and_restarted_from_the_topics(rig, models):
    rig.start(models=[models["leaf"]], mode="on_demand")
    command = [sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:={rig.namespace}"]
    example = rig.enter_context(subprocess.Popen(command))
    rig.callback(example.send_signal, signal.SIGINT)
    rig.processes.append(example)
    boxes = rig.listen("box", RegionOfInterest)
    rig.images = rig.publisher("image", Image)

    def box_is_on(image, x, y):
        rig.send(image)
        rig.wait(0.15)
        return boxes and (
            abs(boxes[-1].x_offset + boxes[-1].width / 2 - x) < 15
            and abs(boxes[-1].y_offset + boxes[-1].height / 2 - y) < 15
        )

    for centre in ((150, 150), (480, 330)):
        image = staging.leaf_at(centre)
        rig.until(lambda image=image, centre=centre: box_is_on(image, *centre))
