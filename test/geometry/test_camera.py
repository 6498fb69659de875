from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.errors import InputError
from contour_localiser.geometry.camera import Camera, looks_rectified

K = np.array([[600.0, 0, 330], [0, 610, 235], [0, 0, 1]])
P = np.array([[550.0, 0, 321, 0], [0, 550, 242, 0], [0, 0, 1, 0]])
LENSES = {
    "plumb_bob": [-0.3, 0.1, 0.002, -0.001, -0.01],
    "rational_polynomial": [0.5, -0.2, 0.001, 0.002, 0.03, 0.8, -0.1, 0.05],
    "equidistant": [-0.02, 0.01, -0.004, 0.001],
}
POINTS = np.random.default_rng(0).uniform((-0.5, -0.4, 0.9), (0.5, 0.4, 2), (50, 3))


def info(model="plumb_bob", roi=(0, 0, 0, 0), **changes):
    window = dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    fields = {"width": 640, "height": 480, "k": K.ravel(), "p": P.ravel(), "d": LENSES.get(model)}
    fields |= {"binning_x": 0, "binning_y": 0, "roi": SimpleNamespace(**window)}
    return SimpleNamespace(distortion_model=model, **fields | changes)


@pytest.mark.parametrize("model", LENSES)
def test_each_lens_is_opencvs(model):
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected = project(POINTS[:, None], np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0]
    assert Camera.from_info(info(model)).project(POINTS) == pytest.approx(expected[:, 0], abs=1e-3)


@given(st.sampled_from(list(LENSES)), st.floats(-200, 840), st.floats(-150, 630))
def test_rays_invert_pixels_also_outside_the_image(model, x, y):
    camera = Camera.from_info(info(model))
    assert camera.pixels(camera.rays([x, y])) == pytest.approx([x, y], abs=2e-3)


def test_a_point_far_outside_the_view_does_not_fold_back_into_it():
    x = Camera(K, [-0.3]).pixels([[ray, 0] for ray in np.linspace(0, 5, 100)])[:, 0]
    assert (np.diff(x) > 0).all()


def centroid(image):
    moments = cv2.moments(image)
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def test_a_window_binning_and_resizing_move_pixels_as_they_move_the_image():
    point = [0.05, -0.03, 1]
    x, y = Camera.from_info(info()).project(point)
    rows, columns = np.indices((480, 640))
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 200)
    binned = spot[100:340, 200:520].reshape(60, 4, 160, 2).mean(axis=(1, 3))
    camera = Camera.from_info(info(roi=(200, 100, 320, 240), binning_x=2, binning_y=4))
    assert camera.size == (160, 60)
    assert camera.project(point) == pytest.approx(centroid(binned), abs=0.01)
    for size in ((320, 240), (1280, 960), (213, 160)):
        resized = cv2.resize(spot, size, interpolation=cv2.INTER_LINEAR)
        camera = Camera.from_info(info()).for_image(size)
        assert camera.project(point) == pytest.approx(centroid(resized), abs=0.02)


def test_an_image_of_another_shape_is_refused():
    with pytest.raises(InputError, match=r"1280x720 .* 640x480"):
        Camera.from_info(info()).for_image((1280, 720))


def test_a_rectified_window_is_the_raw_one_and_no_other_size_is_guessed_at():
    message = info(roi=(200, 100, 320, 240))
    plain = Camera.from_info(message, rectified=True)
    message.roi.do_rectify = True
    camera = Camera.from_info(message, rectified=True)
    assert camera.for_image((320, 240)).matrix == plain.matrix
    assert plain.matrix[2] == P[0, 2] - 200
    with pytest.raises(InputError, match=r"300x225 .* 320x240, and with do_rectify"):
        camera.for_image((300, 225))
    assert Camera.from_info(message).for_image((160, 120)).size == (160, 120)
    message.roi = SimpleNamespace(x_offset=0, y_offset=0, width=640, height=480, do_rectify=True)
    assert Camera.from_info(message, rectified=True).for_image((320, 240)).size == (320, 240)


def test_a_rectified_image_is_projected_by_p_with_its_baseline():
    stereo = P + np.outer([-550 * 0.12, 0, 0], [0, 0, 0, 1])
    u, v, w = stereo @ np.column_stack([POINTS, np.ones(50)]).T
    camera = Camera.from_info(info(p=stereo.ravel()), rectified=True)
    assert camera.project(POINTS) == pytest.approx(np.column_stack([u / w, v / w]))


@pytest.mark.parametrize("model", ["", "equidistant", "plumb_bob"])
def test_a_message_without_coefficients_is_a_pinhole(model):
    assert Camera.from_info(info(model, d=[])) == Camera(K, size=(640, 480))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"k": np.zeros(9)}, "not calibrated: its K is zero"),
        ({"k": K.T.ravel()}, "by rows"),
        ({"k": K.ravel() * np.nan}, "NaN"),
        ({"k": [1, 2]}, "9 numbers"),
        ({"model": "double_sphere", "d": [0.1]}, "double_sphere"),
        ({"model": "equidistant", "d": [0.1] * 5}, "up to 4"),
        ({"binning_x": 1000}, "size must be positive"),
    ],
)
def test_an_unusable_message_says_why(changes, reason):
    with pytest.raises(InputError, match=reason):
        Camera.from_info(info(**changes))


def test_rectified_topics_are_known_by_name():
    for topic in ("/cam/image_rect", "image_rect_color/compressed", "/zed/rgb/rect/image"):
        assert looks_rectified(topic)
    for topic in ("/cam/image_raw", "/direction/image", "/unrectified/image"):
        assert not looks_rectified(topic)
