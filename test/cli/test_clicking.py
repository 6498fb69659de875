import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from browsing import opened
from hypothesis import given
from hypothesis import strategies as st

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.cli.clicking.server import ClickServer
from contour_localiser.cli.main import main
from contour_localiser.evaluation.metrics import outline_distances

CORNERS = scenes.Part.named("bracket", 200).outline + np.array([300, 230])
PETAL = scenes.Part.named("petal", 240).outline + np.array([300, 230])
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")


def picture(outline):
    rng = np.random.default_rng(2)
    return scenes.render(scenes.clutter(rng) // 2, [(outline, (60, 150, 240))], rng)


@contextmanager
def teaching(folder, *flags, **environment):
    """Run `teach` with no outline. Yields its process and the page's address."""
    cl.write_image(folder / "part.png", picture(CORNERS))
    command = [sys.executable, "-m", "contour_localiser", "teach", "part.png", "-o", "m", *flags]
    environment = os.environ | {"PYTHONPATH": str(Path(cl.__file__).parents[1])} | environment
    options = {"cwd": folder, "env": environment, "text": True, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--space", "similarity"], **options) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\S+", process.stderr.readline())[0]
        finally:
            process.kill()


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page.evaluate("drawing")


def on_screen(page, point):
    box = page.locator("canvas").bounding_box()
    x, y = page.evaluate("toScreen", list(map(float, point)))
    return box["x"] + x, box["y"] + y


def click(page, point, **options):
    page.mouse.click(*on_screen(page, point), **options)
    return settled(page)


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=3)
    page.mouse.up()
    return settled(page)


def test_rough_clicks_teach_the_true_outline(tmp_path):
    rough = CORNERS + np.random.default_rng(0).uniform(-2, 2, CORNERS.shape)
    with teaching(tmp_path, "--no-browser") as (process, address), opened(address) as page:
        settled(page)
        assert page.is_disabled("#teach")
        for corner in rough[:4]:
            click(page, corner)
        assert len(click(page, (30, 30))["points"]) == 5
        page.keyboard.press("Control+z")
        assert len(settled(page)["points"]) == 4

        before, place = page.evaluate("view.zoom"), on_screen(page, (300, 230))
        page.mouse.move(*place)
        page.mouse.wheel(0, -250)
        page.wait_for_function("before => view.zoom > 1.5 * before", arg=before)
        assert on_screen(page, (300, 230)) == pytest.approx(place, abs=1)
        for corner in rough[4:]:
            drawing = click(page, corner)
        assert outline_distances(np.array(drawing["spline"]), CORNERS).mean() < 0.5
        assert len(drawing["normals"]) == 48

        page.keyboard.press("Enter")
        page.wait_for_selector("text=Sent.")
        assert process.wait(60) == 0
    [found] = cl.Finder(cl.load(tmp_path / "m")).find(picture(CORNERS))
    assert found.closed and outline_distances(found.outline, CORNERS).mean() < 0.5
    assert (tmp_path / "m.preview.png").exists()
    again = cl.teach(tmp_path / "part.png", tmp_path / "m.outline.json", space="similarity")
    points = [model.views[0].outline.points for model in (again, cl.load(tmp_path / "m"))]
    assert again.name == "part" and outline_distances(*points).max() < 0.2


def test_points_can_be_edited_and_the_outline_left_open():
    with ClickServer(picture(CORNERS)) as server, opened(server.address) as page:
        settled(page)
        page.uncheck("#snap")
        for corner in ((100, 100), (300, 100), (100, 300), (300, 300)):
            click(page, corner)
        assert "crosses itself" in page.inner_text("#status") and page.is_disabled("#teach")
        click(page, (100, 300), button="right")
        drag(page, (300, 300), (320, 340))
        drag(page, (200, 100), (200, 60))
        drag(page, (500, 400), (460, 380))  # Only moves the picture.
        page.uncheck("#closed")
        expected = [(100, 100), (200, 60), (300, 100), (320, 340)]
        np.testing.assert_allclose(settled(page)["points"], expected, atol=1)
        page.click("#teach")
        page.wait_for_selector("text=Sent.")
        outline, closed = server.outcomes.get(timeout=30)
        assert not closed
        np.testing.assert_allclose(outline[[0, -1]], expected[::3], atol=1)


def test_the_users_browser_is_opened_and_cancelling_writes_nothing(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)
    with teaching(tmp_path, BROWSER=str(browser)) as (process, address), opened(address) as page:
        settled(page)
        page.click("#cancel")
        page.wait_for_selector("text=Cancelled.")
        assert process.wait(30) == 1 and "cancelled" in process.stderr.read()
    assert (tmp_path / "opened").read_text().strip() == address
    assert not (tmp_path / "m").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_says_what_to_pass(tmp_path, monkeypatch, capsys):
    for name in DISPLAYS:
        monkeypatch.delenv(name, raising=False)
    cl.write_image(tmp_path / "a.png", picture(CORNERS))
    assert main(["teach", str(tmp_path / "a.png"), "-o", str(tmp_path / "m")]) == 1
    assert re.search("no display.*--outline.*--box", capsys.readouterr().err)


@pytest.mark.parametrize("scale", [1, 6])
def test_a_few_clicks_follow_a_curved_edge(scale):
    image = cv2.resize(picture(PETAL), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    rough = PETAL[::24] + np.random.default_rng(1).uniform(-3, 3, (10, 2))
    with ClickServer(image) as server:
        clicks = [[*(point + 0.5) * scale - 0.5, 7 * scale] for point in rough]
        outline, _ = server.trace({"clicks": clicks, "closed": True})[1]
    errors = outline_distances((outline + 0.5) / scale - 0.5, PETAL)
    assert errors.mean() < 0.4 and errors.max() < 2.5


@pytest.fixture(scope="module")
def server():
    with ClickServer(np.full((60, 80), 128, np.uint8)) as running:
        yield running


def test_only_the_secret_address_answers_and_a_bad_request_ends_nothing(server):
    def status(address, body=None):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address, body):
                return 200
        except urllib.error.HTTPError as error:
            return error.code

    root, empty = server.address.replace(f"{server.token}/", ""), b'{"clicks": [], "closed": true}'
    assert server.server_address[0] == "127.0.0.1" and len(server.token) >= 32
    assert status(server.address + "picture.png") == 200
    assert status(root) == status(root + "x/picture.png") == status(root + "cancel", empty) == 404
    for body in (b"", b"[]", b'{"clicks": [[1, NaN, 0]], "closed": true}'):
        assert status(server.address + "teach", body) == 400
    assert status(server.address + "teach", empty) == 200 and server.outcomes.empty()


@given(st.lists(st.tuples(*[st.floats(-50, 150)] * 2, st.sampled_from([0, 8])), max_size=6))
def test_any_clicks_give_a_drawing_and_stay_put_where_there_is_no_edge(server, clicks):
    drawing, outline = server.trace({"clicks": clicks, "closed": True})
    inside = np.clip(np.reshape(clicks, (-1, 3))[:, :2], -0.5, (79.5, 59.5))
    points = json.loads(json.dumps(drawing, allow_nan=False))["points"]
    np.testing.assert_allclose(np.reshape(points, (-1, 2)), inside)
    assert ("spline" in drawing) == (outline is not None)
