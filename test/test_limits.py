"""Past each limit of docs/limits.md, a command refuses in one line, with little time or memory."""

import io
import json
import re
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from base64 import b64encode
from pathlib import Path

import cv2
import footage
import numpy as np
import pytest

import contour_localiser as cl
from contour_localiser.cli.demo_nodes import loopback_environment
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.bags.source import COMPRESSED

MEMORY, CPU_SECONDS = 700 * 2**20, 20
IMAGE, [OUTLINE] = next(footage.footage())
LOCATE, TEACH = "locate {} -m part.model", "teach part.png --outline {} -o new.model"
MODEL, DRAWING = "info {}", "teach {} -o new.model"


def png(width, height):
    """A small PNG whose header claims this size."""
    data = cv2.imencode(".png", IMAGE)[1].tobytes()
    header = data[12:16] + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg(width, height):
    data = cv2.imencode(".jpg", IMAGE)[1].tobytes()
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]


def written(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return name


def sparse(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)
    return name


def video():
    return written("wide.y4m", b"YUV4MPEG2 W20000 H64 F30:1 Cmono\nFRAME\n" + bytes(20000 * 64))


def raw_bag():
    [(topic, time, message)] = footage.camera([IMAGE])
    message.width = message.height = 60_000
    return footage.write_bag(Path("bag"), [(topic, time, message)])


def compressed_bag():
    header, data = footage.builder().header(1, ""), np.frombuffer(jpeg(30000, 30000), np.uint8)
    message = typestore().types[COMPRESSED](header=header, format="jpeg", data=data)
    return footage.write_bag(Path("bag"), [("/image", 1, message)])


def inflating_bag():
    """Its one message is 2 GiB of zeros, as rosbag2 would compress them."""
    rosbag2, zstandard = map(pytest.importorskip, ("rosbags.rosbag2", "zstandard"))
    packer = zstandard.ZstdCompressor(1).compressobj(2**31)
    data = b"".join(packer.compress(bytes(2**24)) for _ in range(128)) + packer.flush()
    with rosbag2.Writer(Path("bag"), version=8) as writer:
        writer.write(writer.add_connection("/image", COMPRESSED, typestore=typestore()), 1, data)
    return "bag"


def model_with(name, pieces, method=zipfile.ZIP_DEFLATED):
    """The good model, with one member replaced."""
    with (
        zipfile.ZipFile("part.model") as good,
        zipfile.ZipFile("bad.model", "w", method, compresslevel=1) as bad,
    ):
        for other in set(good.namelist()) - {name}:
            bad.writestr(other, good.read(other))
        with bad.open(name, "w") as member:
            for piece in pieces:
                member.write(piece)
    return "bad.model"


def array_header(length):
    header = {"descr": "|u1", "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def coco(segmentation):
    notes = [{"image_id": 1, "segmentation": segmentation}]
    return written("a.json", {"images": [{"id": 1, "file_name": "part.png"}], "annotations": notes})


def labelme_mask():
    shape = {
        "shape_type": "mask",
        "points": [[0, 0]],
        "mask": b64encode(png(30000, 30000)).decode(),
    }
    return written("a.json", {"shapes": [shape]})


def svg(body):
    pytest.importorskip("svgelements")
    return written("a.svg", f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>'.encode())


def svg_of_copies():
    uses = (f'<use href="#g{level}"/>' * 10 for level in range(9))
    groups = "".join(f'<g id="g{level + 1}">{use}</g>' for level, use in enumerate(uses))
    return svg(f'<rect id="g0" width="9" height="9"/>{groups}')


def dxf_of_copies():
    document = pytest.importorskip("ezdxf").new()
    document.blocks.new("0").add_point((0, 0))
    for level in range(1, 10):
        block = document.blocks.new(str(level))
        for _ in range(10):
            block.add_blockref(str(level - 1), (0, 0))
    document.modelspace().add_blockref("9", (0, 0))
    document.saveas("a.dxf")
    return "a.dxf"


PICTURE = "views.0.picture.npy"
CASES = {
    "PNG": (lambda: written("a.png", png(60000, 60000)), LOCATE, "120 million"),
    "JPEG": (lambda: written("a.jpg", jpeg(12000, 11000)), LOCATE, "120 million"),
    "wide PNG": (lambda: written("a.png", png(16385, 1)), LOCATE, "16384 a side"),
    "picture file": (lambda: sparse("a.tif", 2**30 + 1), LOCATE, "1 GiB"),
    "video": (video, LOCATE, "wide.y4m is 20000x64"),
    "raw message": (raw_bag, LOCATE, "60000x60000"),
    "JPEG message": (compressed_bag, LOCATE, "120 million"),
    "inflating message": (inflating_bag, LOCATE, "1 GiB"),
    "inflating model": (lambda: model_with(PICTURE, [bytes(2**24)] * 33), MODEL, "512 MiB"),
    "model's header": (lambda: model_with("header.npy", [bytes(2**23)]), MODEL, "4 MiB"),
    "model's array": (lambda: model_with(PICTURE, [array_header(2**40)]), MODEL, "damaged"),
    "bzip2 model": (lambda: model_with(PICTURE, [b""], zipfile.ZIP_BZIP2), MODEL, "Deflate"),
    "labels file": (lambda: sparse("a.json", 2**30 + 1), TEACH, "1 GiB"),
    "run lengths": (lambda: coco({"size": [10**5] * 2, "counts": [10**10]}), TEACH, "120 million"),
    "LabelMe mask": (labelme_mask, TEACH, "120 million"),
    "outline": (lambda: coco([[1, 2] * 10**6]), TEACH, "1000000 points; the limit is 100000"),
    "scored outline": (
        lambda: coco([[1, 2] * 10**6]),
        "evaluate part.png -m part.model --truth {}",
        "the limit is 100000",
    ),
    "drawing file": (lambda: sparse("a.dxf", 51 * 2**20), DRAWING, "50 MiB"),
    "SVG path": (lambda: svg(f'<path d="M0 0{" 1 2" * 10**6}"/>'), DRAWING, "100000 curves"),
    "SVG of copies": (svg_of_copies, DRAWING, "100000 curves"),
    "DXF of copies": (dxf_of_copies, DRAWING, "100000 curves"),
    "calibration": (
        lambda: sparse("a.yaml", 2**31),
        "locate part.png -m part.model --calibration {}",
        "1 Mi?B",
    ),
    "particles": (lambda: "part.png --particles 100001", LOCATE, "from 0 to 100000"),
    "models": (lambda: "part.png" + " -m part.model" * 255, LOCATE, "1 to 255 models"),
}


@pytest.fixture(scope="module")
def model():
    return footage.taught()


@pytest.fixture(autouse=True)
def good_files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cl.write_image("part.png", IMAGE)
    model.save("part.model")


def capped(line):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    # Each thread of a library reserves memory, so their number must not follow the machine's.
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    return subprocess.run(
        [sys.executable, "-m", "contour_localiser", *line.split()],
        env=loopback_environment() | threads,
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused(case):
    make, command, reason = CASES[case]
    done = capped(command.format(make()))
    *usage, line = done.stderr.splitlines() or [""]
    assert (done.returncode, bool(usage)) in ((1, False), (2, True)), done.stderr
    assert re.search(f"error: .*{reason}", line)
    assert not Path("new.model").exists()


def test_the_most_particles_fit_under_the_cap():
    assert "bracket at" in capped(LOCATE.format("part.png --particles 100000")).stdout


def test_a_mask_of_many_values_fits_under_the_cap():
    values = np.arange(256, dtype=np.uint8).reshape(16, 16).repeat(120, 0).repeat(120, 1)
    for name in "big.png", "mask.png":
        cl.write_image(name, values)
    done = capped("teach big.png --outline mask.png -o new.model")
    assert "choose one with --category: 1, 10," in done.stderr


def test_a_model_that_could_not_be_loaded_is_not_saved(model, monkeypatch):
    monkeypatch.setattr("contour_localiser.model.storage.MAX_BYTES", 1000)
    with pytest.raises(cl.OutputError, match="limit"):
        model.save("new.model")
    assert not Path("new.model").exists()
