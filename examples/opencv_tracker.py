"""Someone else's tracker, restarted from the localiser's topics.

OpenCV's MIL tracker follows a box and cannot tell when it has slipped. So this node asks the
localiser twice a second, and restarts the tracker wherever the answer disagrees with it.

    ros2 run contour_localiser localiser --ros-args -p models:=[mug.npz] -p mode:=on_demand
    python3 opencv_tracker.py

It needs nothing of contour_localiser but its topics, and publishes the box on `box`.
"""

import contextlib
from collections import deque

import cv2
import numpy as np
import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import Empty


class OpenCvTracker(Node):
    def __init__(self) -> None:
        super().__init__("opencv_tracker")
        self.bridge, self.tracker = CvBridge(), None
        self.frames: deque = deque(maxlen=30)  # Each frame's stamp, pixels and tracked box.
        self.boxes = self.create_publisher(RegionOfInterest, "box", 10)
        requests = self.create_publisher(Empty, "localiser/request", 1)
        self.create_timer(0.5, lambda: requests.publish(Empty()))
        self.create_subscription(Image, "image", self.on_image, 1)
        self.create_subscription(Image, "localiser/mask", self.on_mask, 1)

    def on_image(self, message: Image) -> None:
        image = self.bridge.imgmsg_to_cv2(message, "bgr8")
        found, box = self.tracker.update(image) if self.tracker else (False, None)
        self.frames.append((message.header.stamp, image, box if found else None))
        if found:
            x, y, width, height = (max(int(value), 0) for value in box)
            self.boxes.publish(RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height))

    def on_mask(self, message: Image) -> None:
        """The mask is of an earlier frame, so the tracker restarts on that frame."""
        if not self.frames:
            return
        _, image, tracked = min(self.frames, key=lambda held: gap(held[0], message.header.stamp))
        box = cv2.boundingRect(self.bridge.imgmsg_to_cv2(message, "mono8"))
        if not box[2]:
            self.tracker = None
        elif tracked is None or np.abs(np.subtract(box, tracked)).max() > 0.2 * max(box[2:]):
            self.tracker = cv2.TrackerMIL_create()
            try:
                self.tracker.init(image, box)
            except cv2.error:  # MIL needs some background round the box.
                self.tracker = None


def gap(first: object, second: object) -> float:
    return abs(first.sec - second.sec + (first.nanosec - second.nanosec) / 1e9)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(OpenCvTracker())
