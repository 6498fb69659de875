"""Follow models through a folder, a video or a bag, with an id and a state for each instance."""

import argparse

from contour_localiser.cli import flags, replay
from contour_localiser.settings import FindSettings
from contour_localiser.settings.tracking import TrackSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    replay.add_arguments(parser)
    flags.add_settings(parser, TrackSettings, "tracking")
    flags.add_settings(parser, FindSettings, "search")


def run(arguments: argparse.Namespace) -> int:
    """Track through every frame, starting with a search."""
    settings = flags.read_settings(arguments, TrackSettings)
    find = flags.read_settings(arguments, FindSettings)

    from contour_localiser.model.storage import load
    from contour_localiser.tracking.tracker import Tracker

    tracker = Tracker([load(path) for path in arguments.models], settings, find)
    names = [model.name for model in tracker.models]
    return replay.run(
        arguments,
        lambda frame, *posing: tracker.update(frame.image, frame.stamp, *posing),
        names,
        node="tracker",
    )
