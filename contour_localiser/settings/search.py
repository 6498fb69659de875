"""Settings of the prior and of the search."""

from dataclasses import dataclass

from contour_localiser.errors import SettingsError
from contour_localiser.settings.declaration import Settings, setting

SHAPE_SPACES = ("translation", "similarity", "affine", "projective")


def _check_region(region: tuple[float, ...]) -> None:
    if region and (len(region) != 4 or min(region[2:]) <= 0):
        raise SettingsError(f"region must be x, y, width, height with a positive size: {region}")


@dataclass(frozen=True)
class PriorSettings(Settings):
    """How a taught target may appear, relative to the taught picture. Stored in the model."""

    space: str = setting(
        "projective",
        "Shape space: what the outline may do. Projective is affine plus perspective.",
        choices=SHAPE_SPACES,
    )
    min_scale: float = setting(
        0.0,
        "Smallest scale. 0 means 0.4, and less in frames smaller than the taught picture.",
        low=0,
        high=100,
    )
    max_scale: float = setting(
        0.0,
        "Largest scale. 0 means 2.5, and more in frames larger than the taught picture.",
        low=0,
        high=100,
    )
    min_rotation: float = setting(
        -180.0, "Least rotation, clockwise in the image.", unit="deg", low=-360, high=360
    )
    max_rotation: float = setting(
        180.0, "Greatest rotation, clockwise in the image.", unit="deg", low=-360, high=360
    )
    max_tilt: float = setting(
        70.0, "Greatest tilt away from the taught view.", unit="deg", low=0, high=80
    )
    region: tuple[float, ...] = setting(
        (), "Where the centroid may lie: x, y, width, height. Empty means anywhere.", unit="px"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_region(self.region)
        low, high = self.scales
        if low > high:
            raise SettingsError(f"min_scale {low} is above max_scale {high}")
        if self.min_rotation > self.max_rotation:
            raise SettingsError(
                f"min_rotation {self.min_rotation} is above max_rotation {self.max_rotation}"
            )

    @property
    def scales(self) -> tuple[float, float]:
        """The range of scale in frames of the taught picture's size."""
        return self.min_scale or 0.4, self.max_scale or 2.5


@dataclass(frozen=True)
class FindSettings(Settings):
    """How a frame is searched."""

    min_probability: float = setting(
        0.5, "Report detections at least this probable.", low=0, high=1
    )
    max_detections: int = setting(100, "Most detections in a frame.", low=1, high=255)
    particles: int = setting(
        500,
        "Posterior particles in a frame, shared among its detections. 0 draws none.",
        low=0,
        high=100_000,
    )
    effort: float = setting(
        1.0,
        "How many places get a close look. 4 finds more partly hidden targets, in twice the time.",
        low=0.25,
        high=16,
    )
    budget: float = setting(
        0.0,
        "Time that a frame's search may take; it then gives its best so far. 0 means no limit.",
        unit="ms",
        low=0,
        high=60_000,
    )
    threads: int = setting(1, "Threads that search one frame.", low=1, high=64)
    seed: int = setting(
        0, "Seed of the random draws, which restart at each frame.", low=0, high=2**32 - 1
    )
    region: tuple[float, ...] = setting(
        (), "Search for centroids in x, y, width, height only. Empty means everywhere.", unit="px"
    )
    search: str = setting(
        "guided",
        "Guided scans the whole prior. Sampling is the paper's: plain draws, refined, top 10.",
        choices=("guided", "sampling"),
    )
    samples: int = setting(1000, "Draws from the prior when sampling.", low=1, high=100_000)
    discriminant: str = setting(
        "marked",
        "What ranks outlines: marked (edges and appearance), or the paper's contour or wireframe.",
        choices=("marked", "contour", "wireframe"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_region(self.region)
