"""The `tracker` executable."""

import sys
import threading
from typing import Any

from contour_localiser.ros.process import run


def _make(stop: threading.Event) -> Any:
    from contour_localiser.ros.tracker_node import TrackerNode

    return TrackerNode()


def main() -> int:
    """Run the node, and return the exit status."""
    return run(_make)


if __name__ == "__main__":
    sys.exit(main())
