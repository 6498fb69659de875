"""OpenCV's CSRT through some pictures, from a first box. It runs in the peers' environment."""

import sys
import time

import cv2
import numpy as np


def main() -> None:
    cv2.setNumThreads(1)
    job = np.load(sys.argv[1])
    files, box = job["files"].tolist(), job["box"].tolist()
    tracker = cv2.TrackerCSRT_create()
    tracker.init(cv2.imread(files[0]), box)
    boxes, ms = [box], []
    for file in files[1:]:
        image = cv2.imread(file)
        start = time.perf_counter()
        found, box = tracker.update(image)
        ms.append(1000 * (time.perf_counter() - start))
        boxes.append(box if found else (0, 0, 0, 0))
    np.savez(sys.argv[2], boxes=boxes, ms=ms)


if __name__ == "__main__":
    main()
