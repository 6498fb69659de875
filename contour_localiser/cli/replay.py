"""Run a search over a source and report it: the part of a command that is not the search."""

import argparse
import sys
from array import array
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from contour_localiser.cli import flags
from contour_localiser.cli.console import complain, counted, progress, say
from contour_localiser.errors import InputError
from contour_localiser.settings.pose import Constraint

if TYPE_CHECKING:
    from contour_localiser.finder.results import Result
    from contour_localiser.geometry.camera import Camera
    from contour_localiser.io.frames import Frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the source, the models and the outputs."""
    flags.add_source(parser)
    flags.add_models(parser)
    outputs = parser.add_argument_group("outputs (with none, detections are printed)")
    for flag, metavar, text in (
        ("--jsonl", "FILE", "One JSON record a frame; - is standard output."),
        ("--masks", "DIR", "One PNG a frame: 0 is background, and detection k is k, from 1."),
        ("--overlay", "PATH", "The frames with detections drawn: a picture, a video or a folder."),
        ("--bag", "PATH", "The node's topics as a ROS 2 bag: a new folder, or a .mcap file."),
    ):
        outputs.add_argument(flag, type=flags.path, metavar=metavar, help=text)
    outputs.add_argument(
        "--show-keypoints",
        action="store_true",
        help="Draw a trained class's triangulation and keypoint labels in the overlay.",
    )
    flags.add_calibration(parser)
    flags.add_settings(parser, Constraint, "what is known of metric poses")


def run(
    arguments: argparse.Namespace,
    search: Callable[["Frame", "Camera | None", Constraint], "Result"],
    names: Sequence[str],
    node: str,
) -> int:
    """Search each frame and write the outputs. `names` are the targets'; `node` names the topics.

    An unreadable frame, a source that fails part-way or Ctrl-C is reported once the outputs
    hold every other result so far.
    """
    from contour_localiser.io.calibration import FrameCameras
    from contour_localiser.io.outputs import Destinations, Outputs
    from contour_localiser.io.sources import Frame, open_source

    constraint = flags.read_settings(arguments, Constraint)
    source = open_source(arguments.source, arguments.topic)
    camera = flags.read_camera(arguments, source.topic)
    if constraint and not (camera or source.info_topic):
        raise InputError("--on-plane and --upright need a camera: give --calibration")
    cameras = FrameCameras(source, camera, arguments.rectified)
    wanted = Destinations(arguments.jsonl, arguments.masks, arguments.overlay, arguments.bag)
    stream = sys.stderr if wanted.uses_stdout else sys.stdout
    listing = source.length == 1 or wanted == Destinations()
    times, hits, unreadable = array("f"), 0, 0
    reasons: set[str] = set()
    stop: BaseException | None = None

    inputs = [*arguments.models, *filter(None, [arguments.calibration])]
    with Outputs(wanted, source, inputs, names, node, arguments.show_keypoints) as outputs:
        try:
            for entry in progress(source.entries(), source.length):
                if not isinstance(entry, Frame):
                    complain("warning", entry.reason)
                    outputs.skip(entry)
                    unreadable += 1
                    continue
                result = search(entry, cameras(entry), constraint)
                outputs.write(entry, result)
                times.append(result.ms)
                hits += bool(result)
                for reason in _without_pose(result) - reasons:
                    complain("warning", reason)
                    reasons.add(reason)
                for line in _lines(entry.name, result) if listing else ():
                    say(line, stream)
        except (InputError, KeyboardInterrupt) as error:
            if not times:
                raise
            stop = error

    if source.length != 1:
        median = sorted(times)[len(times) // 2]
        say(f"Found in {hits} of {counted(len(times), 'frame')}; median {median:.1f} ms.", stream)
    if stop:
        raise stop
    if unreadable:
        raise InputError(f"{counted(unreadable, 'frame')} of {source.path} could not be read")
    return 0


def _without_pose(result: "Result") -> set[str]:
    return {f"{found.name} has no pose: {found.no_pose}" for found in result if found.no_pose}


def _lines(frame: str, result: "Result") -> list[str]:
    return [
        f"{frame}: {found.name} at ({found.centre[0]:.1f}, {found.centre[1]:.1f}), "
        f"probability {found.probability:.2f}"
        + (
            ", position ({:.4f}, {:.4f}, {:.4f}) m".format(*found.pose.position)
            if found.pose
            else ""
        )
        for found in result
    ] or [f"{frame}: nothing found"]
