import argparse
import importlib.util
import re

import numpy as np
import pytest

from contour_localiser.cli import demo, demo_nodes, demo_page
from contour_localiser.errors import LocaliserError


def run_demo(folder, capsys):
    parser = argparse.ArgumentParser()
    demo.add_arguments(parser)
    assert demo.run(parser.parse_args(["-o", str(folder)])) == 0
    printed, page = capsys.readouterr().out, (folder / "report.html").read_text()
    hits, frames = map(int, re.search(r"in (\d+) of the (\d+)", printed).groups())
    assert hits >= 0.8 * frames > 0
    assert page.count("<polygon") > hits and "http" not in re.sub(r"base64,[^\"]*", "", page)
    return printed


def test_the_demo_runs_on_real_nodes(tmp_path, capsys):
    pytest.importorskip("rclpy", reason="needs rclpy")
    assert "by the localiser node" in run_demo(tmp_path / "it's: größe", capsys)


def test_without_rclpy_it_says_so_and_uses_the_library(tmp_path, capsys, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *rest: None if name == "rclpy" else find_spec(name, *rest),
    )
    printed = run_demo(tmp_path, capsys)
    assert "rclpy is not installed" in printed and "answered: 90 of 90" in printed


def test_a_node_that_fails_is_reported_in_one_line(tmp_path):
    pytest.importorskip("rclpy", reason="needs rclpy")
    with pytest.raises(LocaliserError, match=r"localiser node ended with 1: .*missing\.npz"):
        demo_nodes.locate_over_topics(tmp_path, 1, tmp_path / "missing.npz")


def test_the_nodes_stay_on_loopback_whatever_the_shell_says(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    environment = demo_nodes.loopback_environment()
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert environment["ROS_LOCALHOST_ONLY"] == "1" and "ROS_STATIC_PEERS" not in environment


def test_names_stay_text_in_the_page(tmp_path):
    scene = argparse.Namespace(image=np.zeros((8, 8, 3), np.uint8), outlines=[])
    found = {0: [{"name": "<b>$x", "probability": 1, "outline": []}]}
    demo_page.write(tmp_path / "page.html", [scene], found, "", {})
    assert "&lt;b&gt;$x" in (tmp_path / "page.html").read_text()
