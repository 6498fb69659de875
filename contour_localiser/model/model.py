"""A target: its views, its prior, and what else has been learnt of it."""

from dataclasses import dataclass

import numpy as np

from contour_localiser.errors import InputError
from contour_localiser.files import PathLike
from contour_localiser.geometry.dynamics import Dynamics
from contour_localiser.geometry.plane import Plane
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.symmetry import ROUND
from contour_localiser.model.detector import Detector
from contour_localiser.model.view import View
from contour_localiser.stored import Stored

MAX_VIEWS = 64
MAX_NAME = 200
_SMALL_RADIUS = 20  # px
_FEW_EDGES = 0.5


def check_name(name: object) -> None:
    """Refuse what cannot be a target's name."""
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"a name is 1 to {MAX_NAME} printable characters, got {name!r:.80}")


@dataclass(frozen=True, eq=False)
class Model(Stored):
    """What is known of a target.

    plane: the metric plane of the first view, if the target's size is known.
    dynamics: how the target moves, if that has been learnt.
    detector: finds the target by its keypoints, if one has been trained.
    """

    name: str
    views: tuple[View, ...]
    prior: Prior
    plane: Plane | None = None
    dynamics: Dynamics | None = None
    detector: Detector | None = None

    def __post_init__(self) -> None:
        self._require(isinstance(self.name, str), "its name is not text")
        self._require(0 < len(self.views) <= MAX_VIEWS, f"it needs 1 to {MAX_VIEWS} views")
        if self.detector:
            self._require(self.detector.view < len(self.views), "its detector's view is missing")

    @property
    def is_class(self) -> bool:
        """Whether this is a trained class, whose outline is searched for only where votes fall."""
        return bool(self.detector and self.detector.alone)

    @property
    def width(self) -> float | None:
        """The taught outline's extent along x in metres, if known."""
        return self.plane.width if self.plane else None

    def save(self, path: PathLike) -> None:
        """Write the model's file. A failure leaves an existing file as it was."""
        from contour_localiser.model.storage import save

        save(self, path)

    def summary(self) -> dict[str, object]:
        """The facts that `info` prints."""
        view, settings = self.views[0], self.prior.settings
        extent = np.ptp(view.outline.points, axis=0)
        turns = len(view.template.turns)
        return {
            "name": self.name,
            "outline": "closed" if view.outline.closed else "open",
            "size_px": [round(float(side), 1) for side in extent],
            "width_m": self.width,
            **(self.plane.summary() if self.plane else {}),
            "control_points": len(view.outline.control_points),
            "symmetry": "round" if turns == ROUND else f"{turns}-fold" if turns > 1 else "none",
            "edge_share": None if self.is_class else round(view.edge_share, 2),
            "colour": view.appearance.coloured,
            "views": len(self.views),
            "learnt": self.prior.habits is not None,
            "shape_space": settings.space,
            "scale": list(self.prior.scales(self.prior.picture_size)),
            "rotation_deg": [settings.min_rotation, settings.max_rotation],
            "max_tilt_deg": settings.max_tilt,
            "region": list(settings.region) or None,
            "cover_shapes": sum(len(view.cover.fine) for view in self.views),
            "deformation_modes": len(view.template.modes),
            "detector": self.detector.preset if self.detector else None,
            **(self.detector.report.summary() if self.detector else {}),
        }

    def warnings(self) -> list[str]:
        """What makes this model weak, one line each."""
        if self.detector and self.detector.alone:
            return self.detector.report.warnings()
        view, warnings = self.views[0], []
        if view.edge_share < _FEW_EDGES:
            warnings.append(
                f"only {view.edge_share:.0%} of the outline lies on a clear edge; "
                "check the outline, or teach against a background of another colour"
            )
        if view.outline.radius < _SMALL_RADIUS:
            warnings.append(
                f"the outline is small, about {2 * view.outline.radius:.0f} px across; "
                "teach from a closer picture"
            )
        if len(view.template.turns) > 1:
            warnings.append(
                f"the outline is symmetric ({self.summary()['symmetry']}), "
                "so only the markings inside it can tell its rotation"
            )
        return warnings + (self.plane.warnings() if self.plane else [])
