"""The `player` executable."""

import sys
import threading
from typing import Any

from contour_localiser.ros.process import run
from contour_localiser.ros.transport import PROFILE


def _make(stop: threading.Event) -> Any:
    from contour_localiser.ros.player_node import Player

    return Player(stop)


def main() -> int:
    """Run the node, and return the exit status."""
    return run(_make, PROFILE)


if __name__ == "__main__":
    sys.exit(main())
