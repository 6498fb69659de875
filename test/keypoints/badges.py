"""A drawn class of objects, and models of it that the tests share."""

from functools import cache

import cv2
import numpy as np

from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import to_complex, to_points
from contour_localiser.keypoints.masks import mask_iou
from contour_localiser.model.training import train
from contour_localiser.settings.keypoints import TrainSettings

BADGE = np.array([[-45, -35], [50, -35], [50, 5], [10, 40], [-45, 40]], float)
SPOTS = np.random.default_rng(0).uniform([-38, -28], [30, 22], (22, 2))
QUICK = TrainSettings(working_size=70, rounds=40)


def scene(seed, placements=(), size=(200, 170)):
    """Clutter, and a spotted badge at each (centre, pose)."""
    rng = np.random.default_rng(seed)
    image = np.full(size[::-1], 120, np.uint8)
    for _ in range(size[0] * size[1] // 900):
        ends = rng.integers(0, size, (2, 2)).tolist()
        cv2.line(image, *ends, int(rng.integers(60, 180)), int(rng.integers(1, 9)), cv2.LINE_AA)
    outlines = []
    for centre, pose in placements:
        outlines.append(to_points(centre + pose * to_complex(BADGE)))
        polygons.fill(image, outlines[-1], 200)
        for k, spot in enumerate(to_points(centre + pose * to_complex(SPOTS))):
            radius = round((2 + k % 4) * abs(pose))
            cv2.circle(image, np.rint(spot).astype(int).tolist(), radius, 30 * (k % 3), -1)
    return cv2.GaussianBlur(image, (0, 0), 0.8), outlines


def pictures(count=8):
    placements = [[(90 + 3 * k + 85j, np.exp(0.7j * k))] for k in range(count)] + [[]] * 6
    return zip(*(scene(k, each) for k, each in enumerate(placements)), strict=True)


def filled(image, outline):
    return polygons.fill(np.zeros_like(image), outline)


def overlap(image, outline, truth):
    return mask_iou(filled(image, outline), filled(image, truth))


@cache
def trained(preset="votes"):
    return train(*pictures(), QUICK.changed(preset=preset), name="badge")
