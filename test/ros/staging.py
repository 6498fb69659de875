"""Simple drawn frames with objects at known places."""

import cv2
import numpy as np

from contour_localiser.geometry import polygons

TURN = np.linspace(0, 2 * np.pi, 90, endpoint=False)
RADII = {
    "leaf": 55 + 14 * np.cos(2 * TURN) + 10 * np.sin(3 * TURN + 0.6),
    "star": 50 + 15 * np.cos(5 * TURN) + 6 * np.sin(TURN),
}
COLOURS = {"leaf": (40, 190, 230), "star": (210, 70, 40)}


def outline(name, centre):
    return RADII[name][:, None] * np.column_stack([np.cos(TURN), np.sin(TURN)]) + centre


def frame(*objects, size=(640, 480)):
    """A BGR frame with each (name, centre) on a faintly noisy background."""
    image = np.random.default_rng(0).integers(66, 74, (*size[::-1], 3), dtype=np.uint8)
    for name, centre in objects:
        inside = polygons.fill(np.zeros(size[::-1], np.uint8), outline(name, centre))
        image[inside > 0] = COLOURS[name]
    return cv2.GaussianBlur(image, (0, 0), 0.8)


def leaf_at(*centres, **options):
    return frame(*(("leaf", centre) for centre in centres), **options)


def save_models(folder):
    from contour_localiser.model.teaching import teach

    paths = {name: str(folder / f"{name} model.npz") for name in RADII}
    for name, path in paths.items():
        teach(frame((name, (320, 240))), outline(name, (320, 240)), name=name).save(path)
    return paths
