"""Make a model of a class of objects from labelled pictures."""

import argparse

from contour_localiser.cli import flags
from contour_localiser.cli.console import complain, counted, say, stages
from contour_localiser.settings.keypoints import TrainSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "annotations",
        type=flags.path,
        metavar="ANNOTATIONS",
        help="A COCO or LabelMe file, or a folder of those or of pictures with masks.",
    )
    flags.add_output(parser, "the mean example", ".preview.png")
    parser.add_argument(
        "--backgrounds",
        type=flags.path,
        metavar="DIR",
        help="Pictures without the class. They make false detections rarer.",
    )
    parser.add_argument("--category", help="Which labels to use: a category, or a mask's value.")
    parser.add_argument("--name", help="The target's name. Default: the labels' category.")
    flags.add_settings(parser, TrainSettings, "training")


def run(arguments: argparse.Namespace) -> int:
    """Train, write the model and its preview, and report on the held-out part."""
    settings = flags.read_settings(arguments, TrainSettings)

    from contour_localiser import drawing
    from contour_localiser.api.training import train
    from contour_localiser.files import replacing
    from contour_localiser.io.annotations import read_labels
    from contour_localiser.io.destinations import check_destinations
    from contour_localiser.io.pictures import write_image

    output, preview = flags.read_output(arguments)
    labels = read_labels(arguments.annotations, arguments.category)
    inputs = [arguments.annotations, arguments.backgrounds, *(item.path for item in labels)]
    if arguments.annotations.is_dir():
        inputs += arguments.annotations.rglob("*.json")
    check_destinations(inputs, files=[output, preview])
    with replacing(output) as scratch, stages() as progress:
        scratch.touch()  # A folder that cannot be written to should not cost a training.
        model = train(
            labels, arguments.backgrounds, name=arguments.name, settings=settings, progress=progress
        )
        model.save(scratch)
    write_image(preview, drawing.preview(model))

    assert model.detector is not None
    report = model.detector.report
    say(
        f"Trained {model.name} on {counted(report.examples, 'example')} and "
        f"{counted(report.backgrounds, 'background')}: {output}. Check its outline in {preview}"
    )
    say(
        f"In views of {counted(report.held_out, 'held-out example')}: {report.found:.1%} found, "
        f"with mean IoU {report.iou:.2f} (the MRF's mask: {report.mask_iou:.2f}); "
        f"a false detection in {report.false_alarms:.1%} of all views."
    )
    for warning in model.warnings():
        complain("warning", warning)
    return 0
