"""Finds objects by their outline.

    import contour_localiser as cl

    model = cl.teach("mug.jpg", "mug.json", name="mug")
    for detection in cl.Finder(model).find(cl.read_image("desk.jpg")):
        print(detection.probability, detection.outline)

Names are imported on first use, so that the command line starts without NumPy or OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from contour_localiser.errors import (
    InputError,
    LocaliserError,
    ModelError,
    OutputError,
    SettingsError,
)

if TYPE_CHECKING:
    from contour_localiser.api.locating import locate
    from contour_localiser.api.teaching import teach
    from contour_localiser.drawing import overlay, preview
    from contour_localiser.finder.finder import Finder
    from contour_localiser.finder.results import Detection, Particles, Result
    from contour_localiser.io.annotations import read_labels
    from contour_localiser.io.pictures import read_image, write_image
    from contour_localiser.io.sources import Frame, open_source
    from contour_localiser.model.model import Model
    from contour_localiser.model.storage import load, save
    from contour_localiser.settings import FindSettings, PriorSettings

__version__ = "0.1.0"

_HOMES = {
    "api.evaluating": ("evaluate",),
    "api.learning": ("learn", "track"),
    "api.locating": ("locate",),
    "api.teaching": ("teach",),
    "api.training": ("train",),
    "geometry.camera": ("Camera",),
    "tracking.tracker": ("Tracker",),
    "drawing": ("overlay", "preview"),
    "finder.finder": ("Finder",),
    "finder.results": ("Detection", "Particles", "Result"),
    "io.annotations": ("read_labels",),
    "io.pictures": ("read_image", "write_image"),
    "io.sources": ("Frame", "open_source"),
    "model.model": ("Model",),
    "model.storage": ("load", "save"),
    "settings": ("FindSettings", "PriorSettings"),
}

__all__ = [
    "Detection",
    "FindSettings",
    "Finder",
    "Frame",
    "InputError",
    "LocaliserError",
    "Model",
    "ModelError",
    "OutputError",
    "Particles",
    "PriorSettings",
    "Result",
    "SettingsError",
    "load",
    "locate",
    "open_source",
    "overlay",
    "preview",
    "read_image",
    "read_labels",
    "save",
    "teach",
    "write_image",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
