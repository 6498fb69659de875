"""Damage good files at random. Each must then be refused in one line, or work.

The tests run a few seeds. For a long campaign, best on kernels built with checks:

    PYTHONPATH=. python test/fuzzing.py TARGET FIRST_SEED LAST_SEED
"""

import base64
import faulthandler
import io
import json
import re
import sys
import tempfile
import traceback
from collections import Counter
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import footage
import numpy as np
import PIL.Image
import pytest
from keypoints import badges

import contour_localiser as cl
from contour_localiser.geometry import polygons
from contour_localiser.io import decoding
from contour_localiser.io.annotations import read_outline
from contour_localiser.io.drawings import read_drawing
from contour_localiser.io.prior_picture import prior_picture

IMAGE, [OUTLINE] = next(footage.footage())
MASK = polygons.fill(np.zeros(IMAGE.shape[:2], np.uint8), OUTLINE)
CAMERA_MATRIX = np.array([[300.0, 0, 160], [0, 300, 120], [0, 0, 1]])
NUMBERS = 0, 1, -1, 2, 3, 0.5, 1e-9, 1e-38, 17, 255, 4000, 65535, 999_999, -999_999, 2**31, 1e300
VALUES = (*NUMBERS, None, True, "", "x", [], [[]], [0, 0], [1e5, 1], {}, np.nan, np.inf)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def with_bytes_changed(rng, data):
    """Mostly near the start, where headers are."""
    data = bytearray(data)
    for _ in range(rng.integers(1, 5)):
        at, length = int(len(data) * rng.random() ** 4), rng.integers(1, 5)
        options = rng.bytes(length), b"\xff" * length, bytes(length), b"", data[at : at + 9]
        data[at : at + length] = pick(rng, options)
    return bytes(data[: rng.integers(len(data) + 1)] if rng.random() < 0.1 else data)


def with_words_changed(rng, data):
    words = re.split(rb"(-?[0-9.]+|[A-Za-z]+)", data)
    for _ in range(rng.integers(1, 4)):
        options = str(pick(rng, (*NUMBERS, "nan", "inf", ""))).encode(), pick(rng, words[1::2])
        words[2 * rng.integers(len(words) // 2) + 1] = pick(rng, options)
    return b"".join(words)


def with_value_changed(rng, value, stop=0.0):
    """A copy of a JSON value, with one part replaced, dropped or repeated."""
    if not value or not isinstance(value, dict | list) or rng.random() < stop:
        return pick(rng, NUMBERS if isinstance(value, int | float) and rng.integers(2) else VALUES)
    value = value.copy()
    key = pick(rng, list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    elif rng.random() < 0.1 and isinstance(value, list):
        value.append(value[key])
    else:
        value[key] = with_value_changed(rng, value[key], 0.15)
    return value


def with_array_changed(rng, array):
    array = array.copy()
    number = np.array(pick(rng, NUMBERS[:-2])).astype(array.dtype)
    axis, kind = rng.integers(array.ndim), rng.integers(8)
    if kind < 4:
        array.flat[rng.permutation(array.size)[: pick(rng, (1, 3, array.size))]] = number
        return array
    if kind == 4:
        return array * number
    if kind == 5:
        return rng.permutation(array.ravel()).reshape(array.shape)
    return with_length(array, axis, pick(rng, (0, 1, 2, abs(array.shape[axis] - 1), 300)))


def with_length(array, axis, length):
    return array.take(range(length), axis, mode="wrap") if array.shape[axis] else array


@cache
def packed(kind):
    """A good model's arrays and values, and a picture of its target."""
    if kind in ("votes", "paper"):
        return *badges.trained(kind).pack(), badges.scene(99, [(100 + 80j, 1)])[0]
    model = footage.taught(width=0.1, space="projective", max_tilt=30)
    if kind == "learnt":
        images = [image for image, _ in footage.footage(30, absent=())]
        model = cl.learn(images, model, keypoints=False)
    return *model.pack(), IMAGE


def model(kind, rng, folder):
    arrays, values, image = packed(kind)
    arrays, how = dict(arrays), rng.random()
    for _ in range(pick(rng, (1, 1, 2)) * (how > 0.05)):
        name = pick(rng, list(arrays))
        if how < 0.35:
            values = with_value_changed(rng, values)
        elif how < 0.85:
            arrays[name] = with_array_changed(rng, arrays[name])
        else:  # Every axis of one length gets another, so that the arrays still agree.
            old, new = pick(rng, arrays[name].shape), pick(rng, (0, 1, 2, 5, 9, 300))
            for other, array in arrays.items():
                for axis in np.flatnonzero(np.equal(array.shape, old)):
                    arrays[other] = with_length(arrays[other], axis, new)
    header = json.dumps({"format": "contour_localiser model", "version": 1, "values": values})
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)
    data = file.getvalue()
    (folder / "model").write_bytes(data if how > 0.05 else with_bytes_changed(rng, data))

    loaded = cl.load(folder / "model")
    json.dumps([loaded.summary(), loaded.warnings()])
    prior_picture(loaded)
    camera = cl.Camera(CAMERA_MATRIX, np.zeros(5), image.shape[1::-1])
    result = cl.Finder(loaded, min_probability=0.01).find(image, camera)
    assert all(0 <= found.probability <= 1 and np.isfinite(found.outline).all() for found in result)
    cl.overlay(image, result, keypoints=True)
    result.instances()
    tracker = cl.Tracker(loaded)
    for step in range(3):
        tracker.update(image, step / 30, camera)


@cache
def encoded_pictures():
    small, files = IMAGE[60:120, 60:140], {}
    for suffix in ".png", ".jpg", ".bmp", ".tif", ".webp", ".ppm", ".jp2":
        files[suffix] = cv2.imencode(suffix, small)[1].tobytes()
    files["deep.png"] = cv2.imencode(".png", np.uint16(257) * np.dstack([small, small[..., 0]]))[1]
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    for name, kind in ("turned.jpg", "JPEG"), ("turned.png", "PNG"), ("turned.tif", "TIFF"):
        PIL.Image.fromarray(small).save(file := io.BytesIO(), kind, exif=exif)
        files[name] = file.getvalue()
    return [(name, bytes(data)) for name, data in files.items()]


def picture(rng, folder):
    name, data = pick(rng, encoded_pictures())
    path = folder / f"picture{name}"
    path.write_bytes(with_bytes_changed(rng, data))
    image = cl.read_image(path)
    assert image.dtype == np.uint8
    read_outline(path, None, size=image.shape[1::-1])  # As a mask.


def message(rng, folder):
    if rng.random() < 0.5:
        form = pick(rng, ("jpeg", "png", "bayer_rggb8; png compressed", "rgb8; compressed rgb8"))
        fields = {"format": form, "data": with_bytes_changed(rng, pick(rng, encoded_pictures())[1])}
    else:
        sizes = 0, 1, 2, 3, 4, 6, 8, 12, 24, 48, 2**32 - 1
        fields = {name: pick(rng, sizes) for name in ("width", "height", "step")}
        fields["data"] = rng.bytes(pick(rng, (fields["step"] * fields["height"] % 9999, 0, 9999)))
        fields |= {"encoding": pick(rng, decoding.ENCODINGS), "is_bigendian": rng.integers(2)}
    image = decoding.decode(SimpleNamespace(**fields))
    assert image.dtype == np.uint8
    assert image.shape[2:] in ((), (3,))


def coco():
    runs = np.diff([0, *np.flatnonzero(np.diff(MASK.ravel("F"))) + 1, MASK.size]).tolist()
    shapes = (
        [OUTLINE.ravel().tolist()],
        {"size": [240, 320], "counts": runs},
        {"size": [240, 320], "counts": "n[2d0l60000000000000000000000000000000000000RnS2"},
        [],
    )
    note = {"image_id": 1, "category_id": 1, "bbox": [60, 50, 120, 110], "iscrowd": 0}
    return {
        "images": [{"id": 1, "file_name": "part.png", "width": 320, "height": 240}],
        "categories": [{"id": 1, "name": "part"}],
        "annotations": [note | {"segmentation": shape} for shape in shapes],
    }


def labelme():
    patch = base64.b64encode(cv2.imencode(".png", MASK)[1]).decode()
    pair = [[70, 60], [100, 90]]
    shapes = (
        {"shape_type": "polygon", "points": OUTLINE.tolist()},
        {"shape_type": "linestrip", "points": OUTLINE[:4].tolist()},
        {"shape_type": "circle", "points": pair},
        {"shape_type": "rectangle", "points": pair},
        {"shape_type": "mask", "points": [[0, 0], [319, 239]], "mask": patch},
    )
    return {
        "shapes": [{"label": "part", "group_id": 1} | shape for shape in shapes],
        **{"imagePath": "part.png", "imageWidth": 320, "imageHeight": 240},
    }


def labels(document, rng, folder):
    path, image = folder / "labels.json", folder / "part.png"
    cl.write_image(image, IMAGE)
    if rng.random() < 0.8:
        path.write_text(json.dumps(with_value_changed(rng, document())))
    else:
        path.write_bytes(with_words_changed(rng, json.dumps(document()).encode()))
    for item in cl.read_labels(path):
        item.mask()
    taught = cl.teach(image, path, space="translation")
    [run] = cl.evaluate(image, taught, path).runs
    assert run.error is None, run.error


SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="100mm" height="80mm" viewBox="0 0 100 80">
<defs><circle id="hole" r="3"/></defs>
<g id="part" transform="translate(2 3) rotate(5)" stroke="black" fill="none">
<path d="M 10 10 L 80 10 A 9 9 0 0 1 89 19 V 40 C 70 45 60 50 50 70 Q 20 70 10 50 Z"/>
<rect x="30" y="20" width="9" height="5" rx="1"/><use href="#hole" x="60" y="25"/>
<polygon points="20,40 30,40 25,50"/></g></svg>"""


@cache
def dxf():
    ezdxf = pytest.importorskip("ezdxf")
    document = ezdxf.new(units=ezdxf.units.MM)
    document.blocks.new("hole").add_circle((0, 0), 3)
    space = document.modelspace()
    space.add_lwpolyline([(80, 0, 0), (0, 0, 0.2), (0, 50, 0), (40, 50, 0)], "xyb")
    space.add_spline([(40, 50), (60, 35), (80, 20)])
    space.add_arc((80, 10), 10, -90, 90)
    space.add_ellipse((20, 20), (5, 0), 0.5)
    space.add_blockref("hole", (50, 20))
    document.write(text := io.StringIO())
    return text.getvalue().encode()


def drawing(suffix, rng, folder):
    pytest.importorskip("svgelements")
    data = SVG if suffix == ".svg" else dxf()
    # Most of a DXF is tables that nothing reads.
    part = re.search(rb"ENTITIES.*?ENDSEC", data, re.S) if rng.random() < 0.7 else None
    good = part[0] if part else data
    change = with_words_changed if rng.random() < 0.8 else with_bytes_changed
    path = folder / f"part{suffix}"
    path.write_bytes(data.replace(good, change(rng, good)))
    assert np.isfinite(read_drawing(path).outline).all()
    cl.teach(path, space="translation")


TARGETS = {
    **{f"{kind}-model": partial(model, kind) for kind in ("taught", "learnt", "votes", "paper")},
    "picture": picture,
    "message": message,
    "coco": partial(labels, coco),
    "labelme": partial(labels, labelme),
    "svg": partial(drawing, ".svg"),
    "dxf": partial(drawing, ".dxf"),
}


def outcome(target, seed, folder):
    """Whether the file "worked" or was "refused". Anything else is raised."""
    try:
        TARGETS[target](np.random.default_rng(seed), folder)
    except cl.LocaliserError as error:
        assert 0 < len(str(error)) < 1000
        return "refused"
    return "worked"


def campaign(target, first, last):
    faulthandler.enable()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(last) + 1):
            print(f"seed {seed}", end="\r", file=sys.stderr)  # The last one, if a kernel crashes.
            faulthandler.dump_traceback_later(300, exit=True)
            try:
                counts[outcome(target, seed, Path(folder))] += 1
            except Exception:
                counts["failed"] += 1
                print(f"{target}, seed {seed}:\n{traceback.format_exc(-2)}")
    print(target, dict(counts))
    return counts["failed"] > 0


if __name__ == "__main__":
    sys.exit(campaign(*sys.argv[1:]))
