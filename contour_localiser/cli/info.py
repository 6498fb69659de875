"""Describe a model."""

import argparse
import json

from contour_localiser.cli import flags
from contour_localiser.cli.console import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", type=flags.path, metavar="MODEL", help="A model file.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")
    parser.add_argument(
        "--preview", type=flags.path, metavar="FILE", help="Also draw what was taught."
    )


def run(arguments: argparse.Namespace) -> int:
    """Print the model's facts and warnings."""
    from contour_localiser import drawing
    from contour_localiser.io.destinations import check_destinations
    from contour_localiser.io.pictures import write_image
    from contour_localiser.model.storage import load

    model = load(arguments.model)
    if arguments.preview:
        check_destinations([arguments.model], files=[arguments.preview])
        write_image(arguments.preview, drawing.preview(model))
    facts = model.summary()
    if arguments.json:
        print(json.dumps({**facts, "warnings": model.warnings()}))
        return 0
    rows = [*facts.items(), *(("warning", text) for text in model.warnings())]
    column = max(len(name) for name, _ in rows)
    for name, value in rows:
        say(f"{name.replace('_', ' '):{column}}  {_shown(value)}")
    return 0


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value)) or "-"
    return "-" if value is None else str(value)
