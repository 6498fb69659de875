"""Real ArUco markers, taught from generated pictures, against cv2.aruco with solvePnP."""

import cv2
import numpy as np

from benchmarks.desk_data import DATA
from benchmarks.tables import print_table
from contour_localiser import Finder, Model, open_source, teach
from contour_localiser.finder.results import Detection
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.frames import Frame

MARKERS = (106, 107, 110, 111, 112)
SIDE = 0.14  # m
_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def dictionary() -> "cv2.aruco.Dictionary":
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_1000)


def marker_model(number: int) -> Model:
    picture = np.pad(
        cv2.aruco.generateImageMarker(dictionary(), number, 140), 60, constant_values=255
    )
    return teach(picture, 59.5 + 140 * _SQUARE, name=str(number), width=SIDE)


def reference(frame: Frame) -> dict[int, tuple[np.ndarray, Pose]]:
    """Each marker's centre in pixels and its pose, by ArUco with sub-pixel corners."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, numbers, _ = cv2.aruco.ArucoDetector(dictionary(), parameters).detectMarkers(
        frame.image
    )
    model = np.column_stack([(_SQUARE - 0.5) * [SIDE, -SIDE], np.zeros(4)])
    info, markers = frame.camera_info, {}
    for number, square in zip(np.ravel(numbers), corners, strict=True):
        _, turn, position = cv2.solvePnP(model, square[0], info.k.reshape(3, 3), info.d)
        markers[int(number)] = (
            square[0].mean(axis=0),
            Pose(cv2.Rodrigues(turn)[0], position.ravel()),
        )
    return markers


def compared(found: Detection | None, centre: np.ndarray, truth: Pose) -> dict[str, float]:
    pose = found.pose if found else None
    axes = np.full(3, np.nan) if pose is None else (pose.rotation * truth.rotation).sum(axis=0)
    x, _, z = np.degrees(np.arccos(np.minimum(axes, 1)))
    return {
        "Probability": found.probability if found else 0.0,
        "Centre, px": np.linalg.norm(found.centre - centre) if found else np.nan,
        "ArUco's range, m": truth.distance,
        "Range, % off": 100 * (pose.distance / truth.distance - 1) if pose else np.nan,
        "Normal, deg off": z,
        "x axis, deg off": x,
    }


def main() -> None:
    frame = open_source(DATA / "bags" / "compressed_with_camera_info.bag").frame(0)
    markers, camera = reference(frame), Camera.from_info(frame.camera_info)
    models = [marker_model(number) for number in MARKERS]
    together = Finder(models).find(frame.image, camera)
    rows = {}
    for number, model in zip(MARKERS, models, strict=True):
        alone = Finder(model).find(frame.image, camera)
        for label, result in (("alone", alone), ("with the others", together)):
            first = next((found for found in result if found.name == model.name), None)
            rows[f"{number} {label}"] = compared(first, *markers[number])
    print_table("First detection of each marker, against ArUco", rows)
