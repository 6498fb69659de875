"""Run one node as a process: start-up, spinning and a clean exit."""

import itertools
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from contour_localiser.errors import LocaliserError
from contour_localiser.ros import heap, transport


def run(
    make_node: Callable[[threading.Event], Any], profile: str = transport.RESULTS_PROFILE
) -> int:
    """Spin a node until Ctrl-C, SIGTERM, or the node sets the event that it was made with.

    `make_node` does its own imports, so that a signal during them is a clean exit too. The
    node's `close` is called before it is destroyed. `profile` is the one for Fast DDS.
    Returns the exit status: 1, after one line, if the node raises a LocaliserError.
    """
    stop = threading.Event()
    signals = itertools.count()

    def on_signal(*_: object) -> None:
        # A second signal can interrupt this handler, and the event's lock is not re-entrant.
        if next(signals) == 0 and not stop.is_set():
            stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    # The matrices are tiny, and idle BLAS threads spin on the cores that the search needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    heap.share_among_threads()
    slow_because = transport.use_large_images(profile)
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        print(f"error: {error}; source ROS 2, or pip install '.[ros]'", file=sys.stderr)
        return 1

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node(stop)
        if slow_because:
            node.get_logger().warning(f"large images will be slow on Fast DDS: {slow_because}")
        _spin(node, stop)
    except LocaliserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        rclpy.try_shutdown()
        # A terminal and ros2 launch both send Ctrl-C, and Python drops its handlers as it exits.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
    return 0


def _spin(node: Any, stop: threading.Event) -> None:
    """Signals are seen between callbacks, so each node keeps a timer running."""
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    with ExitStack() as afterwards:
        afterwards.callback(executor.shutdown)
        afterwards.callback(node.destroy_node)
        afterwards.callback(node.close)
        while not stop.is_set():
            try:
                executor.spin_once()
            except UnicodeDecodeError as error:
                node.get_logger().warning(
                    f"dropped a message whose text is not UTF-8: {error}", throttle_duration_sec=5
                )
