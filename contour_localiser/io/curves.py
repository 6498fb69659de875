"""Read the curves of an SVG or DXF drawing as polylines, with x right and y down."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.io.libraries import needing

MAX_CURVES = 100_000

_STEPS = 32  # Straight pieces for each Bezier curve or arc.
_MOST_NUMBERS = 7  # In one curve of a path: an arc.
_SVG_PIXEL = 0.0254 / 96
_DXF_CURVES = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}
_DXF_GUIDES = re.compile("center|hidden|dash|dot|phantom|acad_iso", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Curve:
    """(P, 2) points, and the names that select them: a layer, or the ids of it and its groups."""

    points: Floats
    names: tuple[str, ...]


def read_svg(path: Path) -> tuple[list[Curve], float | None]:
    """The visible shapes, and metres a unit if the page's size is in mm, cm, in, pt or pc."""
    with needing("svgelements", "reading SVG"):
        import svgelements as svg

    def walk(element: Any, names: tuple[str, ...]) -> Iterator[tuple[Any, tuple[str, ...]]]:
        own = element.values.get("attributes", {})
        label = own.get("{http://www.inkscape.org/namespaces/inkscape}label")
        names += tuple(filter(None, [label or own.get("id")]))
        if isinstance(element, svg.Shape):
            if element.values.get("visibility") not in ("hidden", "collapse"):
                yield element, names
        elif isinstance(element, svg.Group | svg.Use):
            for child in element:
                yield from walk(child, names)

    def painted(colour: Any) -> bool:
        return colour is not None and colour.value is not None and colour.alpha > 0

    def inked(shape: Any) -> bool:
        return painted(shape.stroke) or (painted(shape.fill) and shape.fill != "white")

    _check_count(_svg_count(ElementTree.parse(path).getroot()), path)
    page = svg.SVG.parse(str(path), ppi=96, on_error="raise")
    if not isinstance(page, svg.SVG):
        raise ValueError("it has no <svg> element")
    shapes = [found for child in page for found in walk(child, ())]
    # A shape that shows nothing on white paper is a background or a guide, unless all are so.
    shapes = [(shape, names) for shape, names in shapes if inked(shape)] or shapes
    curves = []
    for shape, names in shapes:
        area = painted(shape.fill) and not painted(shape.stroke)  # A fill closes an open path.
        for part in abs(svg.Path(shape)).as_subpaths():
            pieces = [
                piece.npoint(np.linspace(0, 1, 2 if isinstance(piece, svg.Linear) else _STEPS + 1))
                for piece in part
                if not isinstance(piece, svg.Move)
            ]
            if pieces:
                points = np.vstack(pieces)
                curves.append(Curve(np.vstack([points, points[:1]]) if area else points, names))
    real = re.search(r"(mm|cm|in|pt|pc)\s*$", str(page.values.get("width", "")))
    return curves, _SVG_PIXEL if real else None


def _svg_count(root: ElementTree.Element) -> int:
    """The elements, and at least the curves of their paths, once each `<use>` is a copy.

    The parser makes those copies, and a few lines that use each other can ask for billions.
    """
    named = {f"#{element.get('id')}": element for element in root.iter()}

    @cache
    def count(element: ElementTree.Element) -> int:
        link = element.get("href") or element.get("{http://www.w3.org/1999/xlink}href") or ""
        used = [named[link]] if element.tag.endswith("use") and link in named else []
        numbers = re.subn(r"[0-9.]+", "", element.get("d") or element.get("points") or "")[1]
        return 1 + numbers // _MOST_NUMBERS + sum(map(count, [*element, *used]))

    return count(root)


def read_dxf(path: Path) -> tuple[list[Curve], float | None]:
    """The model space's solid lines, and metres a unit if the file states its units."""
    with needing("ezdxf", "reading DXF"):
        from ezdxf import recover, units
        from ezdxf.path import make_path

    # Editors and some exporters pad lines, and ezdxf would take the padding as part of a name.
    lines = (line.rstrip() + b"\n" for line in path.read_bytes().splitlines())
    document, _ = recover.read(io.BytesIO(b"".join(lines).removeprefix(codecs.BOM_UTF8)))

    @cache
    def count(block: str) -> int:
        """Its entities, with those of each block that it places, and that those place."""
        entities = document.blocks.get(block) or ()
        return sum(1 + (count(e.dxf.name) if e.dxftype() == "INSERT" else 0) for e in entities)

    _check_count(count(document.modelspace().block_record_name), path)
    layers = {layer.dxf.name.casefold(): layer for layer in document.layers}

    def walk(entities: Iterable[Any], outer: str = "0") -> Iterator[Curve]:
        for entity in entities:
            # What a block draws on layer 0 takes the layer that the block is placed on.
            name = outer if entity.dxf.get("layer", "0") == "0" else entity.dxf.layer
            layer, style = layers.get(name.casefold()), entity.dxf.get("linetype", "BYLAYER")
            if layer and (layer.is_off() or layer.is_frozen()):
                continue
            style = layer.dxf.linetype if layer and style.upper() == "BYLAYER" else style
            if entity.dxftype() == "INSERT":
                yield from walk(entity.virtual_entities(), name)
            elif entity.dxftype() in _DXF_CURVES and not _DXF_GUIDES.search(style):
                flat = make_path(entity, segments=4).approximate(_STEPS)
                if points := [(point.x, -point.y) for point in flat]:
                    yield Curve(np.array(points), (name,))

    unit = document.header.get("$INSUNITS", 0)
    metres = units.conversion_factor(unit, units.InsertUnits.Meters) if unit else None
    return list(walk(document.modelspace())), metres


def _check_count(count: int, path: Path) -> None:
    if count > MAX_CURVES:
        raise InputError(f"{path} has over {MAX_CURVES} curves and elements; export the part alone")
