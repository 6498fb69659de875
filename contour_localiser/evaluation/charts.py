"""The report's drawings, as SVG: curves, timelines and frames with their outlines."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from contour_localiser.evaluation.markup import Markup, tag

# Title, x axis, y axis, and whether x is a share.
CURVES = {
    "precision": ("Precision and recall", "recall", "precision", True),
    "hits": ("Hit rate by required overlap", "IoU", "hit rate", True),
    "calibration": ("Calibration", "claimed probability", "share right", True),
    "error": ("Outline error", "pixels", "share of hits within", False),
    "jitter": ("Jitter", "pixels", "share of frames within", False),
    "latency": ("Latency", "milliseconds", "share of frames within", False),
}
_OUTCOMES = {
    "right": "right",
    "missed": "missed",
    "false": "false alarm",
    "found": "found, no label",
    "nothing": "nothing found, no label",
    "dropped": "no answer",
}
_LANES = {"probability": "probability", "error": "error, px", "latency": "latency, ms"}
_STATE_COLOURS = 6


def curve(name: str, lines: Sequence[Sequence[Sequence[float]]]) -> Markup:
    """One chart, with a line of [x, y] points for each evaluation."""
    title, across, up, is_share = CURVES[name]
    top = 1.0 if is_share else _round_up(max(x for line in lines for x, _ in line))

    def place(x: float, y: float) -> tuple[float, float]:
        return 48 + 256.0 * x / top, 180 - 170.0 * y

    parts = []
    for step in range(6):
        x, y = place(top * step / 5, step / 5)
        parts += [
            tag("path", d=f"M48,{y:.1f}H304M{x:.1f},10V180", class_="grid"),
            _text(f"{top * step / 5:g}", x, 195, "middle"),
            _text(f"{step / 5:g}", 42, y + 4, "end"),
        ]
    parts += [_text(across, 176, 213, "middle"), _text(up, -95, 12, "middle", "rotate(-90)")]
    if name == "calibration":
        parts.append(tag("path", d="M48,180L304,10", class_="ideal"))
    for index, line in enumerate(lines):
        points = [place(x, y) for x, y in line]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        parts.append(tag("polyline", points=path, class_=f"line run{index}"))
        if name == "calibration":
            parts += [tag("circle", cx=x, cy=y, r=3.5, class_=f"run{index}") for x, y in points]
    chart = tag("svg", parts, viewBox="0 0 320 220", role="img", aria_label=title)
    return tag("figure", tag("figcaption", title), chart)


def timeline(steps: Mapping[str, Sequence[Any]], width: int) -> Markup:
    """Bands of outcome and state, and a lane for each measure, over the frames' numbers."""
    frames, left = steps["frame"], 88
    pitch = (width - left - 4) / len(frames)
    states = sorted(set(filter(None, steps["state"])))
    styles = {state: f"state{k % _STATE_COLOURS}" for k, state in enumerate(states)}
    parts, y = [], 0
    for lane in ("outcome", "state") if states else ("outcome",):
        parts.append(_text(lane, 0, y + 15))
        for value, group in groupby(range(len(frames)), steps[lane].__getitem__):
            span = list(group)
            style = styles.get(value, "nothing") if lane == "state" else value
            hint = tag("title", f"{_OUTCOMES.get(value, value)}, from frame {frames[span[0]]}")
            box = {"x": left + span[0] * pitch, "y": y, "width": len(span) * pitch, "height": 22}
            parts.append(tag("rect", hint, class_=style, **box))
        y += 30
    for lane, title in _LANES.items():
        known = [(k, value) for k, value in enumerate(steps[lane]) if value is not None]
        if not known:
            continue
        top = 1.0 if lane == "probability" else _round_up(max(value for _, value in known))
        bars = (
            f"M{left + k * pitch:.1f},{y + 44}v{-44 * value / top:.1f}h{pitch:.2f}V{y + 44}Z"
            for k, value in known
        )
        parts += [
            tag("path", d=f"M{left},{y}H{width - 4}M{left},{y + 44}H{width - 4}", class_="grid"),
            tag("path", d="".join(bars), class_="bars"),
            _text(title, 0, y + 30),
            _text(f"{top:g}", left - 5, y + 9, "end"),
        ]
        y += 54
    for k in sorted({len(frames) * tick // 6 for tick in range(6)}):
        parts.append(_text(f"|{frames[k]}", left + k * pitch - 1.5, y + 6))
    parts.append(_text("frame", 0, y + 6))
    used = {text: name for name, text in _OUTCOMES.items() if name in steps["outcome"]}
    chart = tag("svg", parts, viewBox=f"0 0 {width} {y + 12}", role="img", aria_label="Timeline")
    return tag("figure", chart, legend([*used.items(), *styles.items()]), class_="timeline")


def legend(entries: Sequence[tuple[str, str]]) -> Markup:
    """A swatch of each (text, style)."""
    keys = (tag("span", tag("i", class_=style), text) for text, style in entries)
    return tag("p", keys, class_="legend")


def shot(entry: Mapping[str, Any], hidden: bool = False) -> Markup:
    """A frame with its labels and detections, from `Shot.entry`."""
    width, height = entry["size"]
    parts = [tag("image", width=width, height=height, href=data_address(entry["jpeg"]))]
    parts += [tag("path", d=line["path"], class_="label") for line in entry["truth"]]
    parts += [
        tag("path", tag("title", line["label"]), d=line["path"], class_="detection")
        for line in entry["found"]
    ]
    names = ", ".join(line["label"] for line in entry["found"][:3])
    caption = tag(
        "figcaption", tag("b", entry["frame"]), " ", entry["caption"], tag("small", names)
    )
    picture = tag("svg", parts, viewBox=f"0 0 {width} {height}", role="img")
    return tag("figure", picture, caption, class_="shot", hidden="" if hidden else None)


def data_address(jpeg: str) -> str:
    """The address of a picture that is held in the page."""
    return f"data:image/jpeg;base64,{jpeg}"


def _text(text: str, x: float, y: float, anchor: str = "start", turn: str | None = None) -> Markup:
    return tag("text", text, x=x, y=y, text_anchor=anchor, transform=turn)


def _round_up(value: float) -> float:
    """The next of 1, 1.5, 2, 3, 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(max(value, 1e-3)))
    return next(step * power for step in (1, 1.5, 2, 3, 5, 10, 15) if step * power >= value)
