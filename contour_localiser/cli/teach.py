"""Make a model from one picture, and an outline that is given or clicked."""

import argparse
import math

from contour_localiser.cli import flags
from contour_localiser.cli.console import complain, say
from contour_localiser.settings import PriorSettings
from contour_localiser.settings.pose import PlaneSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "image",
        type=flags.path,
        nargs="?",
        metavar="IMAGE",
        help="A picture; a video or a bag, with --frame; or an SVG or DXF drawing of the part.",
    )
    where = parser.add_argument_group("where the object is (by default, click round it)")
    place = where.add_mutually_exclusive_group()
    place.add_argument(
        "--outline", type=flags.path, metavar="FILE", help="A COCO file, a LabelMe file or a mask."
    )
    place.add_argument(
        "--box", type=_box, metavar="X,Y,W,H", help="A box round the object, in pixels."
    )
    place.add_argument(
        "--no-browser",
        action="store_true",
        help="Only print the address of the page to click in, as over SSH.",
    )
    flags.add_output(parser, "what was taught", ".preview.png")
    parser.add_argument(
        "--name", help="The target's name. Default: the label's category, or the picture's name."
    )
    parser.add_argument(
        "--width",
        type=_metres,
        metavar="METRES",
        help="The outline's extent along x. It also says that the picture faces the object.",
    )
    parser.add_argument(
        "--category",
        help="Which labels to use: a category, a mask's value, a DXF layer or an SVG id.",
    )
    parser.add_argument(
        "--frame", type=_index, metavar="N", help="Which frame of a video, bag or folder, from 0."
    )
    flags.add_topic(parser)
    flags.add_settings(parser, PriorSettings, "how the object may appear")
    flags.add_settings(parser, PlaneSettings, "metric pose")
    flags.add_calibration(parser)


def run(arguments: argparse.Namespace) -> int:
    """Teach, and write the model and its preview."""
    prior = flags.read_settings(arguments, PriorSettings)
    plane = flags.read_settings(arguments, PlaneSettings)

    from contour_localiser import drawing
    from contour_localiser.api.teaching import teach
    from contour_localiser.cli.clicking.asking import ask_outline
    from contour_localiser.io.destinations import check_destinations
    from contour_localiser.io.drawings import is_drawing
    from contour_localiser.io.pictures import write_image

    image, outline = arguments.image, arguments.outline
    if image is None and is_drawing(outline):
        image, outline = outline, None
    if image is None:
        arguments.usage_error("the following arguments are required: IMAGE")
    output, preview = flags.read_output(arguments)
    clicks = output.parent / f"{output.stem}.outline.json"
    written = [output, preview, None if outline or arguments.box else clicks]
    check_destinations([image, outline, arguments.calibration], files=written)
    label, browser = arguments.name or image.stem, not arguments.no_browser

    model = teach(
        image,
        outline,
        box=arguments.box,
        name=arguments.name,
        width=arguments.width,
        category=arguments.category,
        frame=arguments.frame,
        topic=arguments.topic,
        prior=prior,
        plane=plane,
        camera=flags.read_camera(arguments),
        ask=lambda picture: ask_outline(picture, clicks, label, browser),
    )
    write_image(preview, drawing.preview(model))
    model.save(output)
    size = f", {model.width:.4g} m wide" if model.width else ""
    say(f"Taught {model.name}{size}: {output}. Check its outline in {preview}")
    for warning in model.warnings():
        complain("warning", warning)
    return 0


def _box(text: str) -> tuple[float, ...]:
    box = flags.numbers(text)
    if len(box) != 4:
        raise argparse.ArgumentTypeError(f"{text!r} is not four numbers X,Y,W,H")
    return box


def _metres(text: str) -> float:
    try:
        metres = float(text)
    except ValueError:
        metres = math.nan
    if not 0 < metres < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a length in metres, such as 0.085")
    return metres


def _index(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a frame's number, counted from 0")
    return int(text)
