"""The model file: a ZIP of plain NumPy arrays, one of which is a JSON header."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from contour_localiser.contour.cover import MAX_COARSE, MAX_FINE, Cover
from contour_localiser.contour.template import LINES, MAX_MODES, Template
from contour_localiser.errors import LocaliserError, ModelError
from contour_localiser.files import PathLike, replacing
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.spline import MAX_SPANS, Outline
from contour_localiser.images import MAX_SIDE, as_image
from contour_localiser.model.model import Model, View
from contour_localiser.settings import PriorSettings

FORMAT = "contour_localiser model"
VERSION = 1
MAX_BYTES = 512 * 2**20
MAX_VIEWS = 64


def save(model: Model, path: PathLike) -> None:
    """Write the model to exactly this path. A failure leaves an existing file as it was."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "name": model.name,
        "width": model.width,
        "prior": asdict(model.prior.settings),
        "picture_size": model.prior.picture_size,
        "views": [
            {"closed": view.outline.closed, "edge_share": view.edge_share} for view in model.views
        ],
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    for number, view in enumerate(model.views):
        arrays |= {f"view{number}/{name}": array for name, array in _view_arrays(view).items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def load(path: PathLike) -> Model:
    """Read a model. Raises ModelError if the file is missing, damaged, foreign or too new."""
    try:
        with Path(path).expanduser().open("rb") as file:
            if file.read(2) != b"PK":
                raise ModelError("it is not a contour_localiser model")
            with zipfile.ZipFile(file) as archive:
                return _read_model(archive)
    except OSError as error:
        raise ModelError(f"cannot load {path}: {error.strerror or 'it is damaged'}") from error
    except ModelError as error:
        raise ModelError(f"cannot load {path}: {error}") from error
    except zipfile.BadZipFile as error:
        raise ModelError(f"cannot load {path}: it is cut off or damaged") from error
    except (
        ArithmeticError, EOFError, LocaliserError, LookupError, MemoryError, RuntimeError,
        SyntaxError, TypeError, ValueError, zlib.error,
    ) as error:  # fmt: skip
        raise ModelError(f"cannot load {path}: it is damaged ({error!s:.120})") from error


def _view_arrays(view: View) -> dict[str, np.ndarray]:
    template = view.template
    return {
        "knots": view.outline.knots,
        "control_points": view.outline.control_points,
        "symmetries": template.symmetries,
        "exact": template.exact,
        "offsets": template.offsets,
        "reliability": template.reliability,
        "modes": template.modes,
        "mode_spreads": template.mode_spreads,
        "fine": view.cover.fine,
        "coarse": view.cover.coarse,
        "parents": view.cover.parents,
        "picture": view.picture,
        "centre": view.centre,
    }


class Arrays:
    """The arrays under one prefix of a file. Kernels trust them, so each is checked here."""

    def __init__(self, archive: zipfile.ZipFile, prefix: str) -> None:
        self._archive, self._prefix = archive, prefix

    def raw(self, name: str) -> np.ndarray:
        with self._archive.open(f"{self._prefix}{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def read(
        self, name: str, *shape: int | range, low: float = -1e6, high: float = 1e6, kind: type = float
    ) -> np.ndarray:
        """The array, if each length is the given one or in the given range, and so is each value."""
        array = self.raw(name)
        fits = array.ndim == len(shape) and all(
            length in wanted if isinstance(wanted, range) else length == wanted
            for length, wanted in zip(array.shape, shape, strict=True)
        )
        if not fits or array.dtype.kind not in "biuf" or not ((array >= low) & (array <= high)).all():
            raise ValueError(f"{self._prefix}{name} has a wrong size or value")
        return array.astype(kind)


def _read_model(archive: zipfile.ZipFile) -> Model:
    if "header.npy" not in archive.namelist():
        raise ModelError("it is not a contour_localiser model")
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ModelError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB")
    header = json.loads(Arrays(archive, "").raw("header").tobytes())
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ModelError("it is not a contour_localiser model")
    if header["version"] > VERSION:
        raise ModelError(
            f"it has format version {header['version']}, and this release reads up to {VERSION}; "
            "upgrade contour_localiser"
        )
    width, height = map(int, header["picture_size"])
    metres = None if header["width"] is None else float(header["width"])
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and (metres is None or 0 < metres < np.inf)):
        raise ValueError("a size is out of range")
    if not 0 < len(header["views"]) <= MAX_VIEWS:
        raise ValueError(f"a model has 1 to {MAX_VIEWS} views")
    views = tuple(
        _read_view(Arrays(archive, f"view{number}/"), facts)
        for number, facts in enumerate(header["views"])
    )
    prior = Prior(PriorSettings(**header["prior"]), (width, height))
    return Model(str(header["name"]), views, prior, metres)


def _read_view(arrays: Arrays, facts: dict[str, Any]) -> View:
    closed = bool(facts["closed"])
    knots = arrays.read("knots", range(4, MAX_SPANS + 2), low=0)
    if knots[0] != 0 or (np.diff(knots) < 0).any() or knots[-1] <= knots[-2]:
        raise ValueError("the knots do not rise")
    outline = Outline(knots, arrays.read("control_points", len(knots) + 1 - 2 * closed, 2), closed)
    turns = arrays.read("symmetries", range(1, 65), 2, 2, low=-1e3, high=1e3)
    modes = arrays.read("modes", range(MAX_MODES + 1), LINES, 2)
    template = Template(
        outline,
        turns,
        arrays.read("exact", len(turns), kind=bool),
        arrays.read("offsets", LINES),
        arrays.read("reliability", LINES, low=0, high=1),
        modes,
        arrays.read("mode_spreads", len(modes), low=0),
    )
    fine = arrays.read("fine", range(1, MAX_FINE + 1), 2, 2)
    coarse = arrays.read("coarse", range(1, MAX_COARSE + 1), 2, 2)
    parents = arrays.read("parents", len(fine), 2, low=0, high=len(coarse) - 1, kind=int)
    with np.errstate(all="raise"):
        sizes = outline.size(np.concatenate([fine, coarse, turns / outline.radius]))
        reach = np.abs(np.concatenate([fine, coarse]) @ outline.points.T).max()
    picture = as_image(arrays.raw("picture"))
    if not (np.abs(sizes - 1) < 0.5).all() or reach > 50 or not template.exact[0]:
        raise ValueError("the cover does not fit the outline")
    if min(picture.shape[:2]) < 8:
        raise ValueError("the picture is too small")
    cover = Cover(fine, coarse, parents)
    return View(template, cover, picture, arrays.read("centre", 2), float(facts["edge_share"]))
