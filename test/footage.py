"""Small rendered videos with exact labels, as folders and as bags."""

import json

import cv2
import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.messages import Messages

SIZE = 320, 240
START, PERIOD = 1_700_000_000_123_456_789, 10**8
PART = scenes.Part.named("bracket", 100)


def footage(count=8, absent=(3, 4), seed=0):
    """Each frame and its outlines."""
    rng = np.random.default_rng(seed)
    background = np.full((*SIZE[::-1], 3), 90, np.uint8)
    for k in range(count):
        outlines = [] if k in absent else [PART.outline + np.array([110 + 3 * k, 100 + seed])]
        yield scenes.render(background, [(o, PART.colour) for o in outlines], rng), outlines


def taught(**changes):
    image, [outline] = next(footage())
    return cl.teach(image, outline, **{"name": "bracket", "space": "similarity"} | changes)


def write_coco(path, outlines_by_name, category="bracket"):
    entries = list(enumerate(outlines_by_name.items()))
    document = {
        "images": [{"id": k, "file_name": name} for k, (name, _) in entries],
        "categories": [{"id": 1, "name": category}],
        "annotations": [
            {"image_id": k, "category_id": 1, "segmentation": [(outline + 0.5).ravel().tolist()]}
            for k, (_, outlines) in entries
            for outline in outlines
        ],
    }
    path.write_text(json.dumps(document))
    return path


def write_bag(path, records):
    """A bag of (topic, time, message)."""
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    links = {}
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        for topic, time, message in records:
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, typestore=typestore())
            writer.write(links[topic], time, typestore().serialize_cdr(message, kind))
    return path


def builder():
    pytest.importorskip("rosbags")
    return Messages(typestore().types.__getitem__)


def camera(images):
    """The records of a camera that took these images."""
    build = builder()
    for k, image in enumerate(images):
        stamp = START + k * PERIOD
        yield "/camera/image", stamp + 5, build.image(build.header(stamp, "optical"), image)


def labelled_bag(path, **options):
    """A bag, and its labels beside it."""
    images, outlines = zip(*footage(**options), strict=True)
    names = {f"{k:06d}.png": found for k, found in enumerate(outlines)}
    return write_bag(path, camera(images)), write_coco(path.with_suffix(".json"), names)


def labelled_folder(path, **options):
    """A folder of pictures, with labels in it."""
    names = {}
    path.mkdir()
    for k, (image, outlines) in enumerate(footage(**options)):
        cv2.imwrite(str(path / f"{k:06d}.png"), image)
        names[f"{k:06d}.png"] = outlines
    return path, write_coco(path / "labels.json", names)


def untimed(summary):
    return {name: value for name, value in summary.items() if not name.startswith("latency")}
