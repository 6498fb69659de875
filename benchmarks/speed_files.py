"""Rendered scenes as the files that users have: pictures, labels, videos and bags."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
from rosbags import rosbag1, rosbag2

import contour_localiser as cl
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.bags.source import COMPRESSED
from contour_localiser.io.messages import Messages
from contour_localiser.io.videos import writing_video
from contour_localiser.scenes import Scene

SOURCES = (
    "JPEG folder",
    "PNG folder",
    "MP4 video",
    "MCAP, raw",
    "MCAP, JPEG",
    "SQLite, raw",
    "ROS 1 bag, raw",
)


def write_labels(path: Path, outlines: Mapping[str, Sequence[Floats]]) -> Path:
    """A COCO file of each named frame's outlines."""
    images = [{"id": name, "file_name": name} for name in outlines]
    notes = [
        {"image_id": name, "segmentation": [(outline + 0.5).ravel().tolist()]}
        for name, found in outlines.items()
        for outline in found
    ]
    path.write_text(json.dumps({"images": images, "annotations": notes}))
    return path


def write_labelled(folder: Path, scenes: Iterable[Scene]) -> Path:
    """A folder of JPEGs. Returns the labels that are among them."""
    outlines = {}
    for index, scene in enumerate(scenes):
        cl.write_image(folder / f"{index:06d}.jpg", scene.image)
        outlines[f"{index:06d}.jpg"] = scene.outlines
    return write_labels(folder / "labels.json", outlines)


def camera_messages(images: Iterable[Image], jpeg: bool) -> Iterable[Any]:
    """The images as a 30 Hz camera's messages."""
    builder = Messages(typestore().types.__getitem__)
    for index, image in enumerate(images):
        header = builder.header(10**18 + index * 10**9 // 30, "camera")
        if jpeg:
            data = cv2.imencode(".jpg", image)[1].ravel()
            yield typestore().types[COMPRESSED](header=header, format="jpeg", data=data)
        else:
            yield builder.image(header, image)


def write_bag(path: Path, messages: Iterable[Any], storage: str) -> Path:
    """storage: "MCAP", "SQLITE3" or "ROS1"."""
    store = typestore(ros1=storage == "ROS1")
    if storage == "ROS1":
        writer, serialised = rosbag1.Writer(path), _as_ros1
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        serialised = store.serialize_cdr
    with writer:
        link = None
        for index, message in enumerate(messages):
            link = link or writer.add_connection("/image", message.__msgtype__, typestore=store)
            writer.write(link, index + 1, serialised(message, link.msgtype))
    return path


def _as_ros1(message: Any, kind: str) -> Any:
    return typestore().cdr_to_ros1(typestore().serialize_cdr(message, kind), kind)


def write_source(folder: Path, kind: str, images: Iterable[Image]) -> Path:
    """The images as one of `SOURCES`, inside the folder."""
    path = folder / "".join(filter(str.isalnum, kind))
    if kind.endswith("folder"):
        for index, image in enumerate(images):
            cl.write_image(path / f"{index:06d}.{'png' if 'PNG' in kind else 'jpg'}", image)
        return path
    if kind == "MP4 video":
        with writing_video(path.with_suffix(".mp4")) as add:
            for image in images:
                add(image)
        return path.with_suffix(".mp4")
    messages = camera_messages(images, "JPEG" in kind)
    if kind.startswith("ROS 1"):
        return write_bag(path.with_suffix(".bag"), messages, "ROS1")
    return write_bag(path, messages, "MCAP" if "MCAP" in kind else "SQLITE3")
