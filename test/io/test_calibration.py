import numpy as np
import pytest

from contour_localiser.errors import InputError
from contour_localiser.geometry.camera import Camera
from contour_localiser.io.calibration import read_calibration

FILE = """image_width: 640
image_height: 480
camera_name: caméra
camera_matrix:
  rows: 3
  cols: 3
  data: [600.     ,   0.     , 330.5,
           0.     , 610, 235,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.3, 0.1, 1e-05, 0, 0]
projection_matrix:
  rows: 3
  cols: 4
  data: [550, 0, 321, 0, 0, 550, 242, 0, 0, 0, 1, 0]
"""
ECHO = """header: {frame_id: optical}
height: 480
width: 640
distortion_model: plumb_bob
d: [-0.3, 0.1, 1.0e-05, 0.0, 0.0]
k: [600, 0, 330.5, 0, 610, 235, 0, 0, 1]
binning_x: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""
OPENCV = "%YAML:1.0\n---\n" + FILE.replace("matrix:", "matrix: !!opencv-matrix")
CAMERA = Camera([600, 0, 330.5, 0, 610, 235, 0, 0, 1], [-0.3, 0.1, 1e-5, 0, 0], (640, 480))


@pytest.mark.parametrize(
    "data",
    [
        FILE.encode(),
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.encode("utf-16"),
        ECHO.encode(),
        ECHO.replace("\nk:", "\nK:").replace("\nd:", "\nD:").encode(),
        OPENCV.encode(),
    ],
    ids=["ros", "windows", "powershell", "echo", "ros1 echo", "opencv"],
)
def test_each_way_of_saving_gives_the_same_camera(tmp_path, data):
    (tmp_path / "c.yaml").write_bytes(data)
    assert read_calibration(tmp_path / "c.yaml") == CAMERA


def test_rectified_images_take_the_projection_matrix(tmp_path):
    (tmp_path / "c.yaml").write_bytes(FILE.encode())
    expected = Camera([550, 0, 321, 0, 550, 242, 0, 0, 1], size=(640, 480))
    assert read_calibration(tmp_path / "c.yaml", rectified=True) == expected


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "no camera_matrix"),
        (b"[1, 2", "not YAML"),
        (np.random.default_rng(0).bytes(99), "not YAML"),
        (b"[" * 5000, "not YAML"),
        (FILE.replace("610", "six").encode(), "six"),
        (FILE.replace("600.", "0").encode(), "not calibrated"),
        (FILE.replace("distortion_coefficients", "dist").encode(), "no distortion_coefficients"),
        (b" " * (1 << 21), "over 1 MB"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_in_one_line(tmp_path, data, reason):
    (tmp_path / "c.yaml").write_bytes(data)
    with pytest.raises(InputError, match=reason) as error:
        read_calibration(tmp_path / "c.yaml")
    assert "c.yaml" in str(error.value) and "\n" not in str(error.value)
