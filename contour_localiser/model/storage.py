"""The model file: a ZIP of plain NumPy arrays, one of which is a JSON header."""

import json
import zipfile
from typing import Any

import numpy as np

from contour_localiser.errors import ModelError, OutputError
from contour_localiser.files import PathLike, expanded, replacing
from contour_localiser.model.model import Model

FORMAT = "contour_localiser model"
VERSION = 1
MAX_BYTES = 512 * 2**20
_MAX_HEADER = 2**22  # Parsed JSON takes many times its size.
_TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 20} MiB"
_FOREIGN = "it is not a contour_localiser model"


def save(model: Model, path: PathLike) -> None:
    """Write the model to exactly this path. A failure leaves an existing file as it was."""
    arrays, values = model.pack()
    header = json.dumps({"format": FORMAT, "version": VERSION, "values": values})
    members: dict[str, Any] = {"header": np.frombuffer(header.encode(), np.uint8), **arrays}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **members)
        if file.tell() > MAX_BYTES:
            raise OutputError(f"cannot write {path}: {_TOO_LARGE}; teach from a smaller picture")


def load(path: PathLike) -> Model:
    """Read a model. Raises ModelError if the file is missing, damaged, foreign or too new."""
    try:
        with expanded(path).open("rb") as file:
            if file.read(2) != b"PK":
                raise ModelError(_FOREIGN)
            with zipfile.ZipFile(file) as archive:
                return _read_model(archive)
    except OSError as error:
        raise ModelError(f"cannot load {path}: {error.strerror or 'it is damaged'}") from error
    except ModelError as error:
        raise ModelError(f"cannot load {path}: {error}") from error
    except zipfile.BadZipFile as error:
        raise ModelError(f"cannot load {path}: it is cut off or damaged") from error
    except Exception as error:  # NumPy parses an array's header as Python, and lets any error out.
        raise ModelError(f"cannot load {path}: it is damaged ({error!r:.120})") from error


def _read_model(archive: zipfile.ZipFile) -> Model:
    def read(name: str) -> np.ndarray:
        with archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    if "header.npy" not in archive.namelist():
        raise ModelError(_FOREIGN)
    members = archive.infolist()
    # zipfile stops at a member's stated size only for these two methods, which are NumPy's.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ModelError("it was packed again, with a method other than Deflate")
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise ModelError(_TOO_LARGE)
    if archive.getinfo("header.npy").file_size > _MAX_HEADER:
        raise ModelError(f"its header is larger than the limit of {_MAX_HEADER >> 20} MiB")
    header = json.loads(read("header.npy").tobytes())
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ModelError(_FOREIGN)
    if header["version"] > VERSION:
        raise ModelError(
            f"it has format version {header['version']}, and this release reads up to {VERSION}; "
            "upgrade contour_localiser"
        )
    arrays = {name.removesuffix(".npy"): read(name) for name in archive.namelist()}
    return Model.unpack({**header["values"], **arrays})
