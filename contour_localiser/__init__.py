"""Finds objects by their outline.

    import contour_localiser as cl

    model = cl.teach("mug.jpg", "mug.json", name="mug")
    for detection in cl.Finder(model).find(cl.read_image("desk.jpg")):
        print(detection.probability, detection.outline)

Names are imported on first use, so that the command line starts without NumPy or OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contour_localiser.api.evaluating import evaluate as evaluate
    from contour_localiser.api.learning import learn as learn
    from contour_localiser.api.learning import track as track
    from contour_localiser.api.locating import locate as locate
    from contour_localiser.api.teaching import teach as teach
    from contour_localiser.api.training import train as train
    from contour_localiser.drawing import overlay as overlay
    from contour_localiser.drawing import preview as preview
    from contour_localiser.errors import InputError as InputError
    from contour_localiser.errors import LocaliserError as LocaliserError
    from contour_localiser.errors import ModelError as ModelError
    from contour_localiser.errors import OutputError as OutputError
    from contour_localiser.errors import SettingsError as SettingsError
    from contour_localiser.finder.finder import Finder as Finder
    from contour_localiser.finder.results import Detection as Detection
    from contour_localiser.finder.results import Particles as Particles
    from contour_localiser.finder.results import Result as Result
    from contour_localiser.geometry.camera import Camera as Camera
    from contour_localiser.geometry.pose import Pose as Pose
    from contour_localiser.io.annotations import read_labels as read_labels
    from contour_localiser.io.calibration import read_calibration as read_calibration
    from contour_localiser.io.pictures import read_image as read_image
    from contour_localiser.io.pictures import write_image as write_image
    from contour_localiser.io.sources import Frame as Frame
    from contour_localiser.io.sources import open_source as open_source
    from contour_localiser.model.model import Model as Model
    from contour_localiser.model.storage import load as load
    from contour_localiser.model.storage import save as save
    from contour_localiser.settings.keypoints import TrainSettings as TrainSettings
    from contour_localiser.settings.pose import Constraint as Constraint
    from contour_localiser.settings.pose import PlaneSettings as PlaneSettings
    from contour_localiser.settings.search import FindSettings as FindSettings
    from contour_localiser.settings.search import PriorSettings as PriorSettings
    from contour_localiser.settings.tracking import LearnSettings as LearnSettings
    from contour_localiser.settings.tracking import TrackSettings as TrackSettings
    from contour_localiser.tracking.tracker import Tracker as Tracker

__version__ = "0.1.0"

_HOMES = {
    "api.evaluating": ("evaluate",),
    "api.learning": ("learn", "track"),
    "api.locating": ("locate",),
    "api.teaching": ("teach",),
    "api.training": ("train",),
    "drawing": ("overlay", "preview"),
    "errors": ("InputError", "LocaliserError", "ModelError", "OutputError", "SettingsError"),
    "finder.finder": ("Finder",),
    "finder.results": ("Detection", "Particles", "Result"),
    "geometry.camera": ("Camera",),
    "geometry.pose": ("Pose",),
    "io.annotations": ("read_labels",),
    "io.calibration": ("read_calibration",),
    "io.pictures": ("read_image", "write_image"),
    "io.sources": ("Frame", "open_source"),
    "model.model": ("Model",),
    "model.storage": ("load", "save"),
    "settings.keypoints": ("TrainSettings",),
    "settings.pose": ("Constraint", "PlaneSettings"),
    "settings.search": ("FindSettings", "PriorSettings"),
    "settings.tracking": ("LearnSettings", "TrackSettings"),
    "tracking.tracker": ("Tracker",),
}

__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
