"""Render a cluttered video, teach from its first frame, find the object in it, and show that."""

import argparse
import importlib.util
import statistics
from pathlib import Path
from typing import Any

_HIT_IOU = 0.7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("contour_localiser_demo"),
        metavar="DIR",
        help="where the page, the model and the frames go (default: %(default)s)",
    )
    parser.add_argument(
        "--no-ros", action="store_true", help="use the library even where rclpy is installed"
    )


def run(arguments: argparse.Namespace) -> int:
    """Run the demo, and return the exit status."""
    from contour_localiser.cli import demo_nodes, demo_page
    from contour_localiser.io.pictures import write_image
    from contour_localiser.model.teaching import teach
    from contour_localiser.scenes import demo_video

    folder = arguments.output.expanduser()
    model_path, frames, page = folder / "model.npz", folder / "frames", folder / "report.html"
    print("Rendering a cluttered video, and teaching from its first frame.", flush=True)
    scenes = list(demo_video())
    for index, scene in enumerate(scenes):
        write_image(frames / f"{index:04d}.jpg", scene.image)
    teach(scenes[0].image, scenes[0].outlines[0], name="part").save(model_path)

    if arguments.no_ros or importlib.util.find_spec("rclpy") is None:
        if not arguments.no_ros:
            print("rclpy is not installed (source ROS 2, or pip install '.[ros]').")
        route = "through the library, without ROS"
        print(f"Searching each frame {route}.", flush=True)
        found = _locate_in_library(frames, model_path)
    else:
        route = "by the localiser node, with the player node as its camera, over loopback DDS"
        print(f"The frames are being searched {route}.", flush=True)
        found = demo_nodes.locate_over_topics(frames, len(scenes), model_path)

    figures = _figures(scenes, found)
    demo_page.write(page, scenes, found, route, figures)
    for name, value in figures.items():
        print(f"  {name}: {value}")
    print(f"Open {page.resolve()}")
    return 0


def _locate_in_library(frames: Path, model: Path) -> dict[int, list[dict[str, Any]]]:
    from contour_localiser.finder.finder import Finder
    from contour_localiser.io.sources import open_source
    from contour_localiser.model.storage import load

    finder = Finder(load(model))
    return {
        index: [
            {"name": hit.name, "probability": hit.probability, "outline": hit.outline.tolist()}
            for hit in finder.find(frame.image)
        ]
        for index, frame in enumerate(open_source(frames))
    }


def _figures(scenes: list[Any], found: dict[int, list[dict[str, Any]]]) -> dict[str, str]:
    """Score each answered frame's first detection against the outlines that were rendered."""
    import numpy as np

    from contour_localiser.evaluation.metrics import iou, outline_error

    in_view = [index for index in found if index < len(scenes) and scenes[index].outlines]
    errors = []
    for index in in_view:
        for detection in found[index][:1]:
            outline = np.array(detection["outline"])
            hits = [truth for truth in scenes[index].outlines if iou(outline, truth) >= _HIT_IOU]
            errors += [outline_error(outline, truth) for truth in hits[:1]]
    return {
        "Frames answered": f"{len(found)} of {len(scenes)}",
        "Object found": f"in {len(errors)} of the {len(in_view)} that show it",
        "Median outline error": f"{statistics.median(errors):.2f} px" if errors else "none found",
    }
