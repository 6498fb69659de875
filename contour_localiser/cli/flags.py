"""Flags that several commands share, and those that derive from the settings."""

import argparse
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from contour_localiser.files import expanded
from contour_localiser.settings import Setting, Settings

if TYPE_CHECKING:
    from contour_localiser.geometry.camera import Camera

Group = TypeVar("Group", bound=Settings)


def path(text: str) -> Path:
    """A path argument. The shell leaves `--model=~/mug.model` unexpanded."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return expanded(text)


def numbers(text: str) -> tuple[float, ...]:
    """A list as people type it: 1,2,3 or "1 2 3" or "[1, 2, 3]"."""
    try:
        values = tuple(map(float, re.split(r"\s*[,;]\s*|\s+", text.strip(" ()[]"))))
    except ValueError:
        values = (math.nan,)
    if not all(map(math.isfinite, values)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers, such as 10,20,64,48")
    return values


def add_source(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE and `--topic`."""
    parser.add_argument(
        "source", type=path, metavar="SOURCE", help="A picture, a folder of them, a video or a bag."
    )
    add_topic(parser)


def add_topic(parser: argparse.ArgumentParser) -> None:
    """Add `--topic`."""
    parser.add_argument("--topic", help="A bag's image topic, if it has several.")


def add_models(parser: argparse.ArgumentParser) -> None:
    """Add `--model`, whose paths are collected in `models`."""
    parser.add_argument(
        "-m",
        "--model",
        dest="models",
        type=path,
        action="append",
        required=True,
        metavar="MODEL",
        help="A model file. Repeat the flag to search for several in one pass.",
    )


def add_output(parser: argparse.ArgumentParser, drawn: str, suffix: str) -> None:
    """Add `--output` for a new model, and `--preview` for a picture of what is `drawn`."""
    parser.add_argument(
        "-o", "--output", type=path, required=True, metavar="MODEL", help="The file to write."
    )
    parser.add_argument(
        "--preview",
        type=path,
        metavar="FILE",
        help=f"Where to draw {drawn}. Default: the output's name with the suffix {suffix}.",
    )
    parser.set_defaults(preview_suffix=suffix)


def read_output(arguments: argparse.Namespace) -> tuple[Path, Path]:
    """The paths of the new model and of its picture."""
    output = arguments.output
    return output, arguments.preview or output.parent / (output.stem + arguments.preview_suffix)


def add_calibration(parser: argparse.ArgumentParser) -> None:
    """Add `--calibration` and `--rectified`."""
    section = parser.add_argument_group("camera")
    section.add_argument(
        "--calibration", type=path, metavar="YAML", help="The camera's ROS calibration file."
    )
    section.add_argument(
        "--rectified",
        action=argparse.BooleanOptionalAction,
        help="Whether the images are rectified. Default: only on a topic like image_rect.",
    )


def read_camera(arguments: argparse.Namespace, topic: str | None = None) -> "Camera | None":
    """The camera of `--calibration`, if that was given, for the images of a bag's topic."""
    if arguments.calibration is None:
        return None
    from contour_localiser.geometry.camera import looks_rectified
    from contour_localiser.io.calibration import read_calibration

    named = looks_rectified(topic or arguments.topic or "")
    rectified = named if arguments.rectified is None else arguments.rectified
    return read_calibration(arguments.calibration, rectified)


def add_settings(parser: argparse.ArgumentParser, group: type[Settings], title: str) -> None:
    """Add a flag for each of the group's settings."""
    section = parser.add_argument_group(title)
    for name, declared in group.declared().items():
        flag = "--" + name.replace("_", "-")
        section.add_argument(flag, default=None, help=_help(declared), **_parsing(declared))


def read_settings(arguments: argparse.Namespace, group: type[Group]) -> Group:
    """The group's settings, with the values of the flags that were given."""
    given = {name: getattr(arguments, name) for name in group.declared()}
    return group(**{name: value for name, value in given.items() if value is not None})


def _parsing(declared: Setting) -> dict[str, Any]:
    kind = type(declared.default)
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if kind is tuple:
        return {"type": numbers, "metavar": "A,B,..."}
    if declared.choices:
        return {"choices": declared.choices}
    return {"type": kind, "metavar": declared.unit.upper() or {int: "N", float: "X"}.get(kind)}


def _help(declared: Setting) -> str:
    default = declared.default
    shown = f"{default:g}" if isinstance(default, float) else str(default)
    text = declared.help if default in ((), "") else f"{declared.help} Default: {shown}."
    return text.replace("%", "%%")
