"""Time every feature through Python, the command line and the nodes, on rendered scenes.

    python -m benchmarks.speed [SECTION ...]

Run it on a quiet machine. Every search has one thread. "found" is the share of the targets that a
reported detection overlaps with IoU 0.7 or more. A row of few frames has a rough 99th percentile.
"""

import argparse
import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import cv2

from benchmarks import speed_factors as factors
from benchmarks import speed_features as features
from benchmarks.tables import print_table


def nodes() -> None:
    """The nodes' first result, and their times on a 30 Hz camera over loopback DDS."""
    if node := _node_benchmark():
        print_table("Localiser node", {"from its start": {"first result s": node.first_result()}})
        print_table("Frames at 30 Hz", node.streams(seconds=3))


def topics() -> None:
    """What each ROS output costs the localiser node."""
    if node := _node_benchmark():
        print_table("Output subscribed to", node.output_costs(seconds=2))


def _node_benchmark() -> ModuleType | None:
    if find_spec("rclpy") is None:
        print("\nThe nodes are not timed: rclpy is not installed.")
        return None
    return import_module("benchmarks.node")


SECTIONS = {
    section.__name__: section
    for section in (
        *(factors.frames, factors.enlarged, factors.models, factors.instances),
        *(factors.targets, factors.backgrounds, factors.budgets),
        *(features.start, features.teach, features.verbs, features.classes, features.learn),
        *(features.sources, features.outputs, nodes, topics),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:12} {section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="Default: all.")
    chosen = parser.parse_args().sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; choose among {', '.join(SECTIONS)}")
    cv2.setNumThreads(1)
    home = Path.cwd()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)  # The sections keep their files in the current folder.
        try:
            for name in chosen:
                SECTIONS[name]()
        finally:
            os.chdir(home)


if __name__ == "__main__":
    main()
