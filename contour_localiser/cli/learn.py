"""Improve a model by tracking it through a video of typical motion."""

import argparse

from contour_localiser.cli import flags
from contour_localiser.cli.console import counted, progress, say, stages
from contour_localiser.settings.tracking import LearnSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    flags.add_source(parser)
    parser.add_argument(
        "-m", "--model", type=flags.path, required=True, metavar="MODEL", help="A taught model."
    )
    flags.add_output(parser, "the views and the prior", ".prior.png")
    flags.add_settings(parser, LearnSettings, "learning")


def run(arguments: argparse.Namespace) -> int:
    """Learn, and write the model and a picture of its prior."""
    settings = flags.read_settings(arguments, LearnSettings)

    from contour_localiser.io.destinations import check_destinations
    from contour_localiser.io.pictures import write_image
    from contour_localiser.io.prior_picture import prior_picture
    from contour_localiser.io.sources import open_source
    from contour_localiser.model.storage import load
    from contour_localiser.tracking.learning import learn

    output, preview = flags.read_output(arguments)
    taught, source = load(arguments.model), open_source(arguments.source, arguments.topic)
    # The output may be the model itself, which is then replaced once all has gone well.
    check_destinations([arguments.model], files=[preview])
    check_destinations(source.files, files=[output, preview])
    frames = ((frame.image, frame.stamp) for frame in progress(source, source.length))
    with stages() as report:
        lesson = learn(taught, frames, settings, report)
    model = lesson.model
    write_image(preview, prior_picture(model))
    model.save(output)
    parts = ["a prior", "dynamics", counted(len(model.views) - len(taught.views), "more view")]
    parts += ["a keypoint detector"] * (model.detector is not taught.detector)
    say(f"Learnt from {lesson.confident} of {counted(lesson.frames, 'frame')}: {', '.join(parts)}.")
    say(f"A search alone finds {lesson.after:.0%} of those, against {lesson.before:.0%} before.")
    say(f"Wrote {output}. Its views and samples of its prior are in {preview}")
    return 0
