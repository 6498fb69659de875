"""Find models in each frame of a picture, a folder, a video or a bag."""

import argparse

from contour_localiser.cli import flags, replay
from contour_localiser.settings import FindSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    replay.add_arguments(parser)
    flags.add_settings(parser, FindSettings, "search")


def run(arguments: argparse.Namespace) -> int:
    """Search every frame, each alone."""
    settings = flags.read_settings(arguments, FindSettings)

    from contour_localiser.finder.finder import Finder
    from contour_localiser.model.storage import load

    finder = Finder([load(path) for path in arguments.models], settings)
    names = [model.name for model in finder.models]
    return replay.run(
        arguments, lambda frame, *posing: finder.find(frame.image, *posing), names, node="localiser"
    )
