"""Build HTML and SVG in which every plain string is text."""

import html
from collections.abc import Iterable


class Markup(str):
    """What `tag` made, which is not escaped again."""


def tag(name: str, *children: "str | Iterable[str]", **attributes: object) -> Markup:
    """An element. In an attribute's name `_` stands for `-`, and a last one is dropped."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(_plain(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{pairs}>{joined(*children)}</{name}>")


def joined(*children: "str | Iterable[str]") -> Markup:
    """Text and elements, one after another."""
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    return Markup("".join(p if isinstance(p, Markup) else html.escape(p) for p in parts))


def _plain(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)
