"""An evaluation's results: as numbers, as a table, as JSON, and against thresholds."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.evaluation import summary
from contour_localiser.evaluation.runs import Run
from contour_localiser.files import PathLike, replacing
from contour_localiser.io.paths import reading
from contour_localiser.settings.evaluation import METRICS, check_threshold

FORMAT = "contour_localiser evaluation 1"
_FAULTS = ("unreadable_frames", "dropped_frames", "unrecovered")  # Printed if there are any.
_BY_SOURCE = ("frames", "hit_rate", "detection_rate", "losses", "latency_p50_ms")


class Evaluation:
    """The scored sources.

    label: its name beside another in a report.
    about: what was run, as JSON values.
    """

    def __init__(
        self, runs: Sequence[Run], label: str = "", about: Mapping[str, Any] | None = None
    ) -> None:
        self.runs, self.about = tuple(runs), dict(about or {})
        self.label = label or runs[0].name

    @cached_property
    def summary(self) -> summary.Summary:
        """Each metric over the frames of all sources; None if it could not be measured."""
        return summary.summarise(self.runs)

    @cached_property
    def document(self) -> dict[str, Any]:
        """Everything that the report shows, as JSON values."""
        return {
            "format": FORMAT,
            "label": self.label,
            "summary": self.summary,
            "about": self.about,
            "curves": summary.curves(self.runs),
            "sources": [
                {
                    "name": run.name,
                    "error": run.failure,
                    "warnings": run.warnings,
                    "summary": summary.summarise([run]),
                    "timeline": summary.timeline(run),
                    "worst": run.worst,
                    "film": run.film,
                }
                for run in self.runs
            ],
        }

    def save(self, path: PathLike) -> None:
        """Write `document`."""
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(self.document, allow_nan=False) + "\n", encoding="utf-8")

    def report(self, path: PathLike, other: "Evaluation | PathLike | None" = None) -> None:
        """Write the HTML page, beside another evaluation or its JSON file if one is given."""
        from contour_localiser.evaluation.report import write_report

        write_report(path, self, other)

    def unmet(
        self,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> list[str]:
        """One line for each threshold that is missed. A metric without a value misses it."""
        lines = []
        for bounds, sign, side in ((at_least, 1, "below"), (at_most, -1, "above")):
            for name, bound in (bounds or {}).items():
                check_threshold(name, bound)
                value = self.summary[name]
                if value is None:
                    lines.append(f"{name} could not be measured")
                elif sign * (value - bound) < -1e-12:
                    lines.append(f"{name} is {value:.6g}, {side} {bound:g}")
        return lines

    def table(self, other: Mapping[str, Any] | None = None) -> list[str]:
        """The main metrics as lines of text, beside those of another evaluation's `document`."""
        columns = [self.summary, *([other["summary"]] if other else [])]
        rows = [["", self.label, other["label"]]] if other else []
        for name, metric in METRICS.items():
            values = [column.get(name) for column in columns]
            measured = metric.brief and any(value is not None for value in values)
            if measured or (name in _FAULTS and any(values)):
                rows.append([metric.title, *map(metric.shown, values)])
        if len(self.runs) == 1:
            return _aligned(rows)
        sources = [["Source", *(METRICS[name].title for name in _BY_SOURCE), ""]]
        for source in self.document["sources"]:
            cells = (METRICS[name].shown(source["summary"][name]) for name in _BY_SOURCE)
            sources.append([source["name"], *cells, "failed" if source["error"] else ""])
        return [*_aligned(sources), "", *_aligned(rows)]


def read_document(path: PathLike) -> dict[str, Any]:
    """The `document` that an evaluation saved."""
    with reading(path) as file:
        try:
            document = json.loads(file.read_bytes())
            if document["format"] == FORMAT:
                return document
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
    raise InputError(f"{path} is not the JSON that `evaluate --json` writes")


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, others)]).rstrip()
        for name, *cells in rows
    ]
