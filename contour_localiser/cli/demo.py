"""Render a cluttered video, teach from its first frame, track the object, and show the result."""

import argparse
import importlib.util
import itertools
from pathlib import Path
from typing import Any

from contour_localiser.cli import flags
from contour_localiser.cli.console import say

_STORY = (
    "The part was taught from the first frame of a rendered video, and then tracked {route}. "
    "A card hides half of it, and the tracker reports it as occluded. The card then hides all of "
    "it, and the tracker reports no pose. When the card has passed, a search restarts the track."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument(
        "-o",
        "--output",
        type=flags.path,
        default=Path("contour_localiser_demo"),
        metavar="DIR",
        help="Where the page, the model and the frames go. Default: %(default)s.",
    )
    parser.add_argument(
        "--no-ros", action="store_true", help="Use the library even where rclpy is installed."
    )


def run(arguments: argparse.Namespace) -> int:
    """Run the demo, and return the exit status."""
    from contour_localiser import drawing
    from contour_localiser.api.learning import track
    from contour_localiser.cli import demo_nodes
    from contour_localiser.cli.demo_scene import demo_frames
    from contour_localiser.evaluation.report import write_report
    from contour_localiser.evaluation.results import Evaluation
    from contour_localiser.evaluation.scoring import Scorer
    from contour_localiser.io.frames import Frame
    from contour_localiser.io.pictures import write_image
    from contour_localiser.model.teaching import teach

    folder = arguments.output
    model_path, frames, page = folder / "model.npz", folder / "frames", folder / "report.html"
    say("Rendering a cluttered video, and teaching from its first frame.")
    scenes = list(demo_frames())
    for index, scene in enumerate(scenes):
        write_image(frames / f"{index:04d}.jpg", scene.image)
    model = teach(scenes[0].image, (scenes[0].truth or [])[0], name="part")
    model.save(model_path)

    results: dict[int, Any]
    if arguments.no_ros or importlib.util.find_spec("rclpy") is None:
        if not arguments.no_ros:
            say("rclpy is not installed (source ROS 2, or pip install '.[ros]').")
        route = "through the library, without ROS"
        say(f"Tracking {route}.")
        results = dict(enumerate(result for _, result in track(frames, model)))
    else:
        route = "by the player, localiser and tracker nodes, over loopback DDS"
        say(f"The frames are being tracked {route}.")
        results = demo_nodes.track_over_topics(frames, len(scenes), model_path)

    scorer = Scorer("demo", film=True)
    states = {index: found[0].state if found else "lost" for index, found in results.items()}
    for index, scene in enumerate(scenes):
        found = results.get(index)
        frame = Frame(f"{index:04d}", scene.image, index / demo_nodes.RATE)
        scorer.add(frame, found, scene.truth, getattr(found, "ms", None), states.get(index))
    evaluation = Evaluation([scorer.finish()])
    write_report(
        page,
        evaluation,
        title="Lock, occlusion, loss and recovery",
        notes=[_STORY.format(route=route)],
        pictures={"What was taught": drawing.preview(model)},
    )
    for line in evaluation.table():
        say(line)
    spells = itertools.groupby(sorted(states), states.get)
    say("States: " + ", ".join(f"{state} from frame {next(run)}" for state, run in spells))
    say(f"Open {page.resolve()}")
    return 0
