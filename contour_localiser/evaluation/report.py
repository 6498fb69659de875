"""The report: one HTML page that needs no other file and no network."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from string import Template
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.evaluation import charts
from contour_localiser.evaluation.gallery import jpeg
from contour_localiser.evaluation.markup import Markup, joined, tag
from contour_localiser.evaluation.results import Evaluation, read_document
from contour_localiser.files import PathLike, replacing
from contour_localiser.images import Image
from contour_localiser.settings.evaluation import METRICS, Metric

Document = Mapping[str, Any]

_HEADLINES = (
    "hit_rate",
    "average_precision",
    "outline_error_px",
    "detection_rate",
    "jitter_px",
    "losses",
    "latency_p50_ms",
)
_BY_SOURCE = ("frames", "hit_rate", "precision", "recall", *_HEADLINES[2:])
_WIDTH = 1140  # px
_OUTLINES = charts.legend([("detection", "key-detection"), ("label", "key-label")])


def write_report(
    path: PathLike,
    evaluation: Evaluation,
    other: Evaluation | PathLike | None = None,
    *,
    title: str = "Evaluation",
    notes: Sequence[str] = (),
    pictures: Mapping[str, Image] | None = None,
) -> None:
    """Write the page.

    other: a second evaluation, or its JSON file, to show side by side.
    notes, pictures: paragraphs of plain text, and pictures by caption, for the top.
    """
    documents: list[Document] = [evaluation.document]
    if other is not None:
        documents.append(other.document if isinstance(other, Evaluation) else comparable(other))
    figures = [
        tag(
            "figure", tag("img", src=charts.data_address(jpeg(image)), alt=""), tag("figcaption", n)
        )
        for n, image in (pictures or {}).items()
    ]
    body = joined(tag("h1", title), (tag("p", note) for note in notes), _body(documents, figures))
    page = Template(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    with replacing(path) as scratch:
        text = page.substitute(title=joined(title), body=body)
        scratch.write_text(text, encoding="utf-8", errors="replace")


def comparable(path: PathLike) -> Document:
    """A saved evaluation, checked by drawing it."""
    document = read_document(path)
    try:
        joined(_body([document], []))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path} is a damaged evaluation ({error!r:.80})") from error
    return document


def _body(documents: Sequence[Document], figures: Sequence[Markup]) -> Iterator[Markup]:
    runs = [(document["label"], f"run{k}") for k, document in enumerate(documents)]
    key = charts.legend(runs) if len(runs) > 1 else Markup()
    yield _columns(documents, [_headlines(document) for document in documents])
    films = [_films(document) for document in documents]
    if any(films) or figures:
        alone = len(documents) == 1
        yield tag("h2", "Video" if any(films) else "Pictures")
        yield _OUTLINES if any(films) else Markup()
        yield Markup() if alone else _columns(documents, films)
        yield tag("div", films[0] if alone else "", figures, class_="films")
    yield tag("h2", "Summary")
    yield _summary(documents)
    for document in documents:
        if len(document["sources"]) > 1:
            yield _sources(document)
    yield tag("h2", "Timeline")
    yield _columns(documents, [_timelines(d, _WIDTH // len(documents)) for d in documents])
    drawn = [
        charts.curve(name, lines)
        for name in charts.CURVES
        if any(lines := [document["curves"].get(name, []) for document in documents])
    ]
    yield joined(tag("h2", "Curves"), key, tag("div", drawn, class_="cards"))
    if any(worst := [_worst(document) for document in documents]):
        yield joined(tag("h2", "Worst frames"), _OUTLINES, _columns(documents, worst))
    if any(document["about"] for document in documents):
        yield tag("h2", "What was run")
        yield _columns(documents, [_about(document) for document in documents])


def _columns(documents: Sequence[Document], contents: Sequence[Markup]) -> Markup:
    if len(documents) == 1:
        return contents[0]
    columns = (
        tag("section", tag("h3", tag("i", class_=f"run{k}"), document["label"]), content)
        for k, (document, content) in enumerate(zip(documents, contents, strict=True))
    )
    return tag("div", columns, class_="columns")


def _headlines(document: Document) -> Markup:
    values, sources = document["summary"], document["sources"]
    tiles = (
        tag("div", tag("b", METRICS[name].shown(values[name])), METRICS[name].title)
        for name in _HEADLINES
        if values.get(name) is not None
    )
    errors = (tag("p", s["error"], class_="error") for s in sources if s["error"])
    warnings = (tag("p", text, class_="warning") for s in sources for text in s["warnings"])
    return joined(tag("div", tiles, class_="tiles"), errors, warnings)


def _summary(documents: Sequence[Document]) -> Markup:
    rows = []
    for name, metric in METRICS.items():
        values = [document["summary"].get(name) for document in documents]
        if any(value is not None for value in values):
            cells = [tag("td", metric.shown(v), class_=_merit(metric, v, values)) for v in values]
            rows.append(tag("tr", tag("th", metric.title, title=name), cells))
    labels = [tag("td", document["label"]) for document in documents]
    head = tag("thead", tag("tr", tag("th"), labels)) if len(labels) > 1 else ""
    half = (len(rows) + 1) // 2
    return tag("div", (tag("table", head, r) for r in (rows[:half], rows[half:])), class_="columns")


def _merit(metric: Metric, value: float | None, values: Sequence[float | None]) -> str | None:
    """Marks the value that beats the other evaluation's by enough to show."""
    others = [v for v in values if v is not None and metric.shown(v) != metric.shown(value)]
    if value is None or not others:
        return None
    return "better" if metric.better * (value - others[0]) > 0 else None


def _sources(document: Document) -> Markup:
    names = [name for name in _BY_SOURCE if document["summary"].get(name) is not None]
    head = tag("tr", tag("th", document["label"]), (tag("td", METRICS[n].title) for n in names))
    rows = (
        tag(
            "tr",
            tag("th", source["name"], " (failed)" if source["error"] else ""),
            (tag("td", METRICS[name].shown(source["summary"].get(name))) for name in names),
        )
        for source in document["sources"]
    )
    return tag("div", tag("table", tag("thead", head), rows), class_="sources")


def _timelines(document: Document, width: int) -> Markup:
    return joined(
        joined(tag("h4", source["name"]), charts.timeline(source["timeline"], width))
        for source in document["sources"]
        if source["timeline"]
    )


def _worst(document: Document) -> Markup:
    return joined(
        joined(tag("h4", s["name"]), tag("div", map(charts.shot, s["worst"]), class_="cards"))
        for s in document["sources"]
        if s["worst"]
    )


def _films(document: Document) -> Markup:
    return joined(
        tag(
            "div",
            tag("div", (charts.shot(entry, hidden=k > 0) for k, entry in enumerate(film))),
            tag("button", "Pause"),
            tag("input", type="range", max=len(film) - 1, value=0, aria_label="Frame"),
            class_="film",
        )
        for source in document["sources"]
        if (film := source["film"])
    )


def _about(document: Document) -> Markup:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {text(item)}" for name, item in value.items())
        return ", ".join(map(text, value)) or "none" if isinstance(value, list) else str(value)

    facts = document["about"].items()
    return tag("dl", (joined(tag("dt", name), tag("dd", text(value))) for name, value in facts))
