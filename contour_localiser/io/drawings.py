"""Turn an SVG or DXF drawing of a part into an outline, its real width and a picture to teach."""

import logging
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from contour_localiser.errors import InputError, LocaliserError
from contour_localiser.files import PathLike
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.io.curves import Curve, read_dxf, read_svg
from contour_localiser.io.paths import folded, reading

logger = logging.getLogger(__name__)

MAX_BYTES = 50 * 2**20

_READERS = {".svg": read_svg, ".dxf": read_dxf}
_GRID = 3000  # Cells across the drawing. Gaps of about a cell between curves are bridged.
_PICTURE = (640, 480)
_EXTENT = 200  # The part's longer side in the picture, so the default prior spans 80 to 500 px.
_OVERSAMPLING = 4
_SHEETS = np.array([(210, 297), (297, 420), (420, 594), (594, 841), (841, 1189), (216, 279)]) / 1e3


@dataclass(frozen=True, eq=False)
class Part:
    """A drawn part: a picture of it, its (P, 2) outline there, and its width in metres if known."""

    picture: Image
    outline: Floats
    width: float | None


def is_drawing(path: PathLike | None) -> bool:
    """Whether the path names an SVG or DXF file."""
    return path is not None and Path(path).suffix.lower() in _READERS


def read_drawing(path: PathLike, layer: str | None = None, width: float | None = None) -> Part:
    """The silhouette of the drawing's part, or of what is on one layer or under one id.

    `width`, in metres, overrides the drawing's units.
    """
    curves, unit = _read(path)
    if not curves:
        raise InputError(f"{path} is damaged, or has no visible lines or curves")
    names = ", ".join(sorted({name for curve in curves for name in curve.names})[:20])
    advice = f"choose with --category: {names}" if "," in names else "export the part alone"
    if layer is not None:
        curves = [curve for curve in curves if folded(layer) in map(folded, curve.names)]
        if not curves:
            raise InputError(f"{path} has no layer or id {layer!r}; it has {names or 'none'}")
    lines = [curve.points for curve in curves]
    loops = _silhouettes(lines)
    if not loops:
        raise InputError(f"{path} has no closed outline; check it for gaps")
    area = abs(polygons.signed_area(loops[0]))
    if len(loops) > 1 and abs(polygons.signed_area(loops[1])) > area / 10:
        raise InputError(f"{path} shows several separate outlines; {advice}")

    outline, extent = loops[0], np.ptp(loops[0], axis=0)
    if unit and layer is None and len(lines) > 4 and area > 0.99 * extent.prod():
        margins = _SHEETS - np.sort(extent) * unit
        if ((margins > -0.001) & (margins < 0.031)).all(axis=1).any() and "," in names:
            raise InputError(
                f"the outermost outline in {path} looks like a sheet's border; {advice}"
            )
    if width is None and unit is None:
        logger.warning("%s states no real units; pass --width for a metric pose", path)
    elif width is None and unit:
        width = float(f"{extent[0] * unit:.6g}")
    return _rendered(outline, lines, width)


def _read(path: PathLike) -> tuple[list[Curve], float | None]:
    with reading(path) as file:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a drawing")
    try:
        curves, unit = _READERS[file.suffix.lower()](file)
    except LocaliserError:
        raise
    except Exception as error:  # Both libraries let their parsers' errors through.
        kind = file.suffix[1:].upper()
        raise InputError(f"{path} is not valid {kind}: {error or type(error).__name__}") from error
    if not all(np.isfinite(curve.points).all() for curve in curves):
        raise InputError(f"{path} has coordinates that are not finite")
    return curves, unit


def _silhouettes(lines: list[Floats]) -> list[Floats]:
    """The outer boundaries of what the lines enclose, largest first.

    CAD programs export an outline as loose lines and arcs, in any order, some twice, and crossed
    by others. Drawing them all on a grid joins them, whatever their order.
    """
    vertices = np.vstack(lines) if lines else np.zeros((1, 2))
    cell = np.ptp(vertices, axis=0).max() / _GRID
    if not cell:
        return []
    origin = vertices.min(axis=0) - 8 * cell
    grid = np.zeros(np.ceil(np.ptp(vertices, axis=0)[::-1] / cell).astype(int) + 17, np.uint8)
    cv2.polylines(
        grid, [np.rint((line - origin) / cell).astype(np.int32) for line in lines], False, (1,)
    )
    square = np.ones((3, 3), np.uint8)
    borders, _ = cv2.findContours(
        cv2.dilate(grid, square), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    cv2.drawContours(grid, borders, -1, (1,), cv2.FILLED)
    # Take the growth back, and with it any line that sticks out and encloses nothing.
    solid = cv2.dilate(cv2.erode(grid, square, iterations=3), square, iterations=2)
    borders, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    ranked = sorted(borders, key=cv2.contourArea, reverse=True)[:2]
    large = [border for border in ranked if cv2.contourArea(border) > 30**2]
    corners = [cv2.approxPolyDP(border, 1.0, True)[:, 0] * cell + origin for border in large]
    return [_snapped(points, vertices, 4 * cell) for points in corners]


def _snapped(points: Floats, vertices: Floats, reach: float) -> Floats:
    """Move points onto the drawing's own vertices where those are near, so that sizes are exact."""
    from scipy.spatial import KDTree

    distance, nearest = KDTree(vertices).query(points)
    points = np.where((distance < reach)[:, None], vertices[nearest], points)
    return points[(points != np.roll(points, 1, axis=0)).any(axis=1)]


def _rendered(outline: Floats, lines: list[Floats], width: float | None) -> Part:
    """The part in light grey on dark, with each closed curve inside it as a hole."""
    middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
    scale = _EXTENT / np.ptp(outline, axis=0).max()

    def placed(points: Floats) -> Floats:
        return (points - middle) * scale + np.subtract(_PICTURE, 1) / 2

    def paint(points: Floats, grey: int) -> None:
        polygons.fill(canvas, (placed(points) + 0.5) * _OVERSAMPLING - 0.5, grey)

    canvas = np.full(np.multiply(_PICTURE[::-1], _OVERSAMPLING), 60, np.uint8)
    paint(outline, 190)
    for line in lines:
        closed = np.linalg.norm(line[0] - line[-1]) * scale < 0.1 and len(line) > 3
        if closed and polygons.distances(line[:: len(line) // 4], outline).min() * scale > 1:
            paint(line, 60)
    picture = as_image(cv2.resize(canvas, _PICTURE, interpolation=cv2.INTER_AREA))
    return Part(picture, placed(outline), width)
