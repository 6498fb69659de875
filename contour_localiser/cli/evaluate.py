"""Score locating, tracking or a node's recording, with or without labels, and write a report."""

import argparse
from dataclasses import asdict
from typing import Any

from contour_localiser.cli import flags
from contour_localiser.cli.console import complain, counted, progress, say
from contour_localiser.settings import FindSettings
from contour_localiser.settings.evaluation import (
    METRICS,
    EvaluationSettings,
    SpreadSettings,
    check_threshold,
)
from contour_localiser.settings.tracking import TrackSettings

_GROUPS = {
    "scoring": EvaluationSettings,
    "many sources": SpreadSettings,
    "search": FindSettings,
    "tracking": TrackSettings,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.epilog = f"The metrics are {', '.join(METRICS)}."
    parser.add_argument(
        "sources",
        type=flags.path,
        nargs="+",
        metavar="SOURCE",
        help="Pictures, folders of them, videos or bags.",
    )
    flags.add_topic(parser)
    for names, metavar, text in (
        (
            ("-m", "--model"),
            "MODEL",
            "A model; repeatable. With none, recorded results are scored.",
        ),
        (("--truth",), "ANNOTATIONS", "Labels of some or all frames: once, or once a source."),
        (("--recorded",), "BAG", "A node's results, if they are not in SOURCE: once a source."),
    ):
        parser.add_argument(
            *names, type=flags.path, action="append", default=[], metavar=metavar, help=text
        )
    parser.add_argument("--track", action="store_true", help="Track, instead of locating.")
    parser.add_argument("--category", help="The labels to use. Default: those of a model's name.")
    parser.add_argument("--node", help="Whose recorded results to score, if a bag has several.")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")

    outputs = parser.add_argument_group("outputs")
    for flag, metavar, text in (
        ("--report", "FILE.html", "One page with the summary, timeline, curves and worst frames."),
        ("--json", "FILE", "Everything in the report, its pictures included."),
        ("--compare", "FILE", "An earlier run's --json, to show side by side."),
    ):
        outputs.add_argument(flag, type=flags.path, metavar=metavar, help=text)
    outputs.add_argument("--label", default="", help="This run's name in a comparison.")
    for flag, example in (("--at-least", "hit_rate=0.95"), ("--at-most", "latency_p95_ms=20")):
        outputs.add_argument(
            flag,
            type=_threshold,
            action="append",
            default=[],
            metavar="METRIC=X",
            help=f"Fail unless the metric is {flag[2:].replace('-', ' ')} X, as in {example}.",
        )
    for title, group in _GROUPS.items():
        flags.add_settings(parser, group, title)


def run(arguments: argparse.Namespace) -> int:
    """Score the sources. The status is 1 if one fails or a threshold is missed."""
    changes: dict[str, Any] = {}
    for group in _GROUPS.values():
        changes |= asdict(flags.read_settings(arguments, group))
    for name, bound in (*arguments.at_least, *arguments.at_most):
        check_threshold(name, bound)

    from contour_localiser.api.evaluating import evaluate
    from contour_localiser.evaluation.report import comparable, write_report
    from contour_localiser.io.destinations import check_destinations

    inputs = [*arguments.sources, *arguments.model, *arguments.truth, *arguments.recorded]
    inputs += [file for path in arguments.truth for file in path.glob("*.json")]
    check_destinations([*inputs, arguments.compare], files=[arguments.report, arguments.json])
    other = comparable(arguments.compare) if arguments.compare else None
    options = ("track", "topic", "category", "recorded", "node", "scheduler", "label")
    evaluation = evaluate(
        arguments.sources,
        arguments.model,
        arguments.truth,
        progress=progress,
        **{name: getattr(arguments, name) for name in options},
        **changes,
    )
    try:
        if arguments.json:
            evaluation.save(arguments.json)
        if arguments.report:
            write_report(arguments.report, evaluation, arguments.compare)
    finally:
        for line in evaluation.table(other):
            say(line)

    failures = [run.failure for run in evaluation.runs if run.failure]
    if unreadable := sum(run.unreadable for run in evaluation.runs):
        failures.append(f"{counted(unreadable, 'frame')} could not be read")
    # Of two thresholds on one metric, the stricter comes last.
    at_least, at_most = sorted(arguments.at_least), sorted(arguments.at_most, reverse=True)
    if unmet := evaluation.unmet(dict(at_least), dict(at_most)):
        failures.append("; ".join(unmet))
    for failure in failures:
        complain("error", failure)
    return 1 if failures else 0


def _threshold(text: str) -> tuple[str, float]:
    name, _, bound = (part.strip() for part in text.partition("="))
    try:
        value = float(bound.removesuffix("%")) / (100 if bound.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like hit_rate=0.95") from None
    return name.replace("-", "_"), value
