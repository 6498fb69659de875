"""LINE-2D, run by a Python that has OpenCV's contrib modules: `line2d_peer.py JOB RESULT`.

JOB holds the taught picture and outline, the (N, 2, 2) warps, how many times to halve the frames,
the thresholds, and the frames. RESULT gets each frame's time, and its matches as outlines.
"""

import sys
import time

import cv2
import numpy as np

MOST = 200


def shrunk(image: np.ndarray, halvings: int) -> np.ndarray:
    for _ in range(halvings):
        image = cv2.pyrDown(image)
    return image


def build(job: dict) -> tuple[object, list[np.ndarray]]:
    """The detector, and each template's outline relative to its corner."""
    detector = cv2.linemod.Detector([cv2.linemod.ColorGradient.create(10, 63, 55)], [2, 4])
    picture = shrunk(job["picture"], job["halvings"])
    outline = job["outline"] / 2 ** job["halvings"]
    outlines = []
    for warp in job["warps"]:
        placed = outline @ warp.T
        shift = 8 - placed.min(axis=0)
        placed += shift
        size = (placed.max(axis=0) // 8 * 8 + 16).astype(int)
        matrix = np.column_stack([warp, shift])
        warped = cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [np.rint(placed).astype(np.int32)], 255)
        number, box = detector.addTemplate([warped], "target", mask)
        if number >= 0:
            outlines.append(placed - box[:2])
    return detector, outlines


def main(job_path: str, result_path: str) -> None:
    cv2.setNumThreads(1)
    job = dict(np.load(job_path))
    start = time.perf_counter()
    detector, outlines = build(job)
    teaching = time.perf_counter() - start
    times, found = [], np.full((len(job["frames"]), MOST, *job["outline"].shape), np.nan)
    for frame, row in zip(job["frames"], found, strict=True):
        start = time.perf_counter()
        small = shrunk(frame, job["halvings"])
        for threshold in job["thresholds"].tolist():
            if matches := detector.match([small], threshold)[0]:
                break
        times.append(1000 * (time.perf_counter() - start))
        places: list[np.ndarray] = []
        for match in matches:
            outline = (outlines[match.template_id] + (match.x, match.y)) * 2 ** job["halvings"]
            apart = np.ptp(outline, axis=0).min() / 2
            if all(np.hypot(*(outline - other).mean(axis=0)) > apart for other in places):
                places.append(outline)
                row[len(places) - 1] = outline
            if len(places) == min(job["most"], MOST):
                break
    np.savez(result_path, ms=times, outlines=found[:, : job["most"]], teaching=teaching)


if __name__ == "__main__":
    main(*sys.argv[1:])
