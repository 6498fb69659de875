import argparse
import importlib.util
import re

import pytest

from contour_localiser.cli import demo, demo_nodes
from contour_localiser.errors import LocaliserError


def run_demo(folder, capsys):
    parser = argparse.ArgumentParser()
    demo.add_arguments(parser)
    assert demo.run(parser.parse_args(["-o", str(folder)])) == 0
    printed, page = capsys.readouterr().out, (folder / "report.html").read_text()
    assert re.search(r"States: .*locked.*occluded.*lost.*locked", printed), printed
    assert "Lock, occlusion, loss and recovery" in page and "data:image/jpeg" in page
    return printed


def test_the_demo_runs_on_real_nodes(tmp_path, capsys):
    pytest.importorskip("rclpy", reason="needs rclpy")
    assert "localiser and tracker nodes" in run_demo(tmp_path / "it's: größe", capsys)


def test_without_rclpy_it_says_so_and_uses_the_library(tmp_path, capsys, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *rest: None if name == "rclpy" else find_spec(name, *rest),
    )
    printed = run_demo(tmp_path, capsys)
    assert (
        "rclpy is not installed" in printed
        and float(re.findall(r"Hit rate +([\d.]+)", printed)[0]) > 90
    )


def test_a_node_that_fails_is_reported_in_one_line(tmp_path):
    pytest.importorskip("rclpy", reason="needs rclpy")
    with pytest.raises(LocaliserError, match=r"er node ended with 1: .*missing\.npz"):
        demo_nodes.track_over_topics(tmp_path, 1, tmp_path / "missing.npz")


def test_the_nodes_stay_on_loopback_whatever_the_shell_says(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    environment = demo_nodes.loopback_environment()
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert environment["ROS_LOCALHOST_ONLY"] == "1" and "ROS_STATIC_PEERS" not in environment
