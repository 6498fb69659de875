"""A flat part at known poses, the cameras that see it, and checks of the poses that come out."""

import cv2
import numpy as np
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import CameraInfo

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation import pose_scenes
from contour_localiser.evaluation.pose_scenes import DISTORTION, MATRIX, WIDTH, errors, posed, turn
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.pose_messages import TF
from contour_localiser.ros.interfaces import LATCHED, MESSAGES, message_type

GREY = np.full((480, 640), 70, np.uint8)
BLANK = cv2.cvtColor(GREY, cv2.COLOR_GRAY2BGR)
PART = scenes.Part.named("bracket")
SLANTED = posed((440, 170), 0.45, 40, 30, 70)
# A level camera on a robot: the optical frame in one with x forward and z up.
LEVEL = Pose(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.array([0.2, 0.05, 0.3]))
# A camera that looks down at the xy plane, a little askew.
ABOVE = Pose(turn([0.05, -0.1, 0.4]) @ np.diag([1.0, -1, -1]), np.array([0.3, -0.1, 0.6]))


def taught(path, **changes):
    picture, outline = pose_scenes.facing(PART, GREY, np.random.default_rng(1))
    cl.teach(picture, outline, **{"name": "bracket", "width": WIDTH} | changes).save(path)
    return str(path)


def photograph(*poses):
    return drawn(*(pose_scenes.outline_at(PART, pose) for pose in poses))


def drawn(*outlines):
    parts = [(outline, PART.colour) for outline in outlines]
    return scenes.render(GREY, parts, np.random.default_rng(0))


def points(pose):
    """The part's outline in the frame that its pose is in, (P, 3)."""
    metres = PART.outline * [1, -1] * WIDTH / np.ptp(PART.outline[:, 0])
    sides = np.roll(metres, -1, axis=0) - metres
    metres = (metres[:, None] + np.arange(8)[:, None] / 8 * sides[:, None]).reshape(-1, 2)
    return metres @ pose.rotation[:, :2].T + pose.position


def info(**changes):
    fields = {"width": 640, "height": 480, "distortion_model": "plumb_bob"}
    fields |= {"k": MATRIX.ravel(), "d": DISTORTION.tolist(), "r": np.eye(3).ravel()}
    fields |= {"p": np.column_stack([MATRIX, np.zeros(3)]).ravel()}
    return CameraInfo(**fields | changes)


def calibrate(rig, topic="camera_info", **changes):
    """Publish a CameraInfo once, latched and with a stamp that no image has."""
    publisher = rig.node.create_publisher(CameraInfo, topic, LATCHED)
    publisher.publish(info(**changes))
    return publisher


def seen_from(camera, pose):
    """A pose in the camera's frame, from both in a third."""
    back = camera.rotation.T
    return Pose(back @ pose.rotation, back @ (pose.position - camera.position))


def broadcaster(rig, static=False):
    """Gives a call that publishes (parent, child, pose) links with a stamp."""
    topic, qos = ("/tf_static", LATCHED) if static else ("/tf", 100)
    publisher = rig.node.create_publisher(message_type(TF), topic, qos)

    def send(*links, stamp=0):
        message = message_type(TF)()
        for parent, child, pose in links:
            link = TransformStamped(header=MESSAGES.header(stamp, parent), child_frame_id=child)
            move, spin = link.transform.translation, link.transform.rotation
            move.x, move.y, move.z = pose.position.tolist()
            spin.x, spin.y, spin.z, spin.w = pose.quaternion.tolist()
            message.transforms.append(link)
        publisher.publish(message)

    return send


def read(message):
    """The Pose in a geometry_msgs Pose or Transform."""
    from scipy.spatial.transform import Rotation

    at = message.position if hasattr(message, "position") else message.translation
    spin = message.orientation if hasattr(message, "position") else message.rotation
    assert abs(np.linalg.norm([spin.x, spin.y, spin.z, spin.w]) - 1) < 1e-9
    rotation = Rotation.from_quat([spin.x, spin.y, spin.z, spin.w]).as_matrix()
    return Pose(rotation, np.array([at.x, at.y, at.z]))


def assert_near(message, truth, share=0.01, degrees=1.5):
    position, angle = errors(read(message), truth)
    assert position < share and angle < degrees, (position, angle)


def arrived(rig, heard, image):
    """Show an image until a new message is in the list `heard`, and return that."""
    count = len(heard)
    rig.until(lambda: rig.ask(image, outputs=["hypotheses"]) and (rig.wait(0.05) or heard[count:]))
    return heard[-1]
