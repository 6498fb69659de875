import base64
import json
import unicodedata

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import binary_fill_holes

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.polygons import traced
from contour_localiser.io.annotations import read_labels, read_outline
from contour_localiser.io.coco import decode_runs
from contour_localiser.io.pictures import read_image, write_image

# An L along the pixels' edges, in COCO's coordinates, and its mask.
CORNERS = np.array([[10, 8], [30, 8], [30, 24], [50, 24], [50, 40], [10, 40]], float)
MASK = np.zeros((48, 64), np.uint8)
MASK[8:40, 10:30] = MASK[24:40, 10:50] = 1
SQUARE = [[52, 2, 60, 2, 60, 10, 52, 10]]


def coco(name="a.png", size=(64, 48), **note):
    return {
        "images": [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}],
        "annotations": [
            {"image_id": 7, "category_id": 1, "segmentation": [CORNERS.ravel().tolist()], **note}
        ],
        "categories": [{"id": 1, "name": "bracket"}, {"id": 2, "name": "nut"}],
    }


def labelme(name="a.png", **shape):
    shapes = [{"label": "bracket", "points": CORNERS.tolist(), "shape_type": "polygon", **shape}]
    return {"imagePath": name, "imageWidth": 64, "imageHeight": 48, "shapes": shapes}


def saved(folder, document, name="labels.json", encoding="utf-8"):
    (folder / name).write_text(json.dumps(document, ensure_ascii=False), encoding)
    return folder / name


def is_the_l(points):
    apart = polygons.distances(points, CORNERS - 0.5), polygons.distances(CORNERS - 0.5, points)
    return apart[0].max() < 0.01 and apart[1].max() < 0.4


@pytest.fixture
def picture(tmp_path):
    write_image(tmp_path / "a.png", MASK * 200)
    return tmp_path / "a.png"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("document", [coco, labelme])
@pytest.mark.parametrize("name", ["a.png", "A.PNG", "C:\\Users\\Zoë\\a.png", "..\\shots\\a.png"])
def test_polygons_are_read_however_they_were_saved(tmp_path, picture, document, name, encoding):
    path = saved(tmp_path, document(name), encoding=encoding)
    region = read_outline(path, picture)
    assert np.array_equal(region.points, CORNERS - 0.5)
    assert (region.category, region.closed, region.is_box) == ("bracket", True, False)
    [labels] = read_labels(path)
    assert (labels.path, labels.size) == (picture, (64, 48))


def test_accents_match_in_either_unicode_form(tmp_path):
    write_image(tmp_path / "pièce 1.png", MASK)
    path = saved(tmp_path, coco(unicodedata.normalize("NFD", "pièce 1.png")))
    assert is_the_l(read_outline(path, tmp_path / "pièce 1.png").points)
    assert read_labels(path)[0].path == tmp_path / "pièce 1.png"


def test_the_folder_decides_between_equal_names(tmp_path):
    document = coco("left/a.png")
    document["images"].append({"id": 8, "file_name": "right/a.png"})
    document["annotations"].append({"image_id": 8, "segmentation": SQUARE})
    for side in ("left", "right", "other"):
        write_image(tmp_path / side / "a.png", MASK)
    path = saved(tmp_path, document)
    assert read_outline(path, tmp_path / "right/a.png").area == 64
    assert is_the_l(read_outline(path, tmp_path / "left/a.png").points)
    with pytest.raises(InputError, match="several entries"):
        read_outline(path, tmp_path / "other/a.png")


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 70), st.integers(1, 70)), elements=st.integers(0, 1))
)
def test_run_lengths_decode_as_pycocotools_encodes_them(mask):
    encoded = pytest.importorskip("pycocotools.mask").encode(np.asfortranarray(mask))
    assert np.array_equal(decode_runs({**encoded, "counts": encoded["counts"].decode()}), mask)


def test_plain_run_lengths_and_boxes(tmp_path, picture):
    changes = np.flatnonzero(np.diff(np.r_[0, MASK.T.ravel(), 1]))
    runs = {"size": [48, 64], "counts": np.diff(changes, prepend=0).tolist()}
    assert is_the_l(read_outline(saved(tmp_path, coco(segmentation=runs)), picture).points)
    [labels] = read_labels(saved(tmp_path, coco(segmentation=[], bbox=[10, 8, 40, 32])))
    assert labels.is_box == [True]
    assert labels.outlines[0][[0, 2]].tolist() == [[9.5, 7.5], [49.5, 39.5]]


@given(st.integers(0, 1000))
def test_a_traced_outline_holds_exactly_the_masks_pixels(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(30, 30)), (0, 0), 3)
    mask = noise > np.median(noise)
    borders = [piece.astype(np.float32) for piece in traced(mask)]
    for (y, x), inside in np.ndenumerate(binary_fill_holes(mask)):
        assert any(cv2.pointPolygonTest(b, (x, y), False) > 0 for b in borders) == inside


def test_labelme_shapes(tmp_path, picture):
    def read(**shape):
        return read_outline(saved(tmp_path, labelme(**shape)), picture)

    assert not read(shape_type="linestrip").closed
    assert not read(shape_type=" LineStrip").closed
    assert read(shape_type="rectangle", points=[[50, 40], [10, 8]]).points[0].tolist() == [9.5, 7.5]
    circle = read(shape_type="circle", points=[[30, 24], [36, 32]])
    assert circle.area == pytest.approx(np.pi * 100, rel=0.01)
    patch = base64.b64encode(cv2.imencode(".png", MASK[8:40, 10:50])[1]).decode()
    assert is_the_l(read(shape_type="mask", points=[[10, 8], [49, 39]], mask=patch).points)


def test_several_categories_need_a_choice(tmp_path, picture):
    document = coco()
    document["annotations"].append({"image_id": 7, "category_id": 2, "segmentation": SQUARE})
    path = saved(tmp_path, document)
    with pytest.raises(InputError, match="--category: bracket, nut"):
        read_outline(path, picture)
    with pytest.raises(InputError, match="nothing as 'bolt'"):
        read_labels(path, "bolt")
    assert read_outline(path, picture, "Nut").area == 64
    assert read_outline(path, picture, prefer="nut").area == 64
    assert len(read_labels(path, "bracket")[0].outlines) == 1


def paletted(indices, colours):
    image = PIL.Image.fromarray(indices)
    image.putpalette(np.ravel(colours).tolist())
    return image


def voc():
    grown = cv2.dilate(MASK, np.ones((7, 7), np.uint8))
    return paletted(2 * grown - MASK, [(0, 0, 0), (128, 0, 0), (224, 224, 192)])


MASKS = {
    "0-1.png": lambda: PIL.Image.fromarray(MASK),
    "0-255.PNG": lambda: PIL.Image.fromarray(MASK * 255),
    "bits.png": lambda: PIL.Image.fromarray(MASK > 0),
    "16-bit.png": lambda: PIL.Image.fromarray(MASK.astype(np.uint16)),
    "inverted.png": lambda: PIL.Image.fromarray(255 - MASK * 255),
    "paletted.png": lambda: paletted(MASK, [(0, 0, 0), (0, 0, 128)]),
    "viridis.png": lambda: paletted(MASK, [(68, 1, 84), (253, 231, 37)]),
    "voc.png": voc,
    "alpha.png": lambda: PIL.Image.fromarray(np.dstack([MASK * 0] * 3 + [MASK * 255])),
    "opaque.png": lambda: PIL.Image.fromarray(MASK * 255).convert("RGBA"),
    "soft.png": lambda: PIL.Image.fromarray(cv2.GaussianBlur(MASK * 255, (3, 3), 0.6)),
    "lossy.jpg": lambda: PIL.Image.fromarray(MASK * 255),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_kind_of_mask_gives_the_same_outline(tmp_path, picture, name):
    MASKS[name]().save(tmp_path / name)
    assert is_the_l(read_outline(tmp_path / name, picture).points)


def test_a_numbered_mask_is_instances_in_a_set_and_a_choice_in_teaching(tmp_path):
    numbered = MASK.copy()
    numbered[2:10, 52:60] = 2
    write_image(tmp_path / "images/a.JPG", MASK)
    write_image(tmp_path / "masks/a.png", numbered)
    [labels] = read_labels(tmp_path)
    assert labels.path.name == "a.JPG" and len(labels.outlines) == 2
    with pytest.raises(InputError, match="--category: 1, 2"):
        read_outline(tmp_path / "masks/a.png", labels.path)
    assert is_the_l(read_outline(tmp_path / "masks/a.png", labels.path, "1").points)


def test_folders_of_labelme_files_and_of_marked_masks(tmp_path):
    for number in (10, 2):
        write_image(tmp_path / "json" / f"{number}.png", MASK)
        saved(tmp_path / "json", labelme("name before renaming.png"), f"{number}.json")
        write_image(tmp_path / "masked" / f"{number}.png", MASK)
        write_image(tmp_path / "masked" / f"{number}_mask.png", MASK)
    saved(tmp_path / "json", {"unrelated": True})
    for folder in ("json", "masked"):
        labels = read_labels(tmp_path / folder)
        assert [item.path.name for item in labels] == ["2.png", "10.png"]
        assert all(is_the_l(item.outlines[0]) for item in labels)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_line_up_with_a_turned_photo(tmp_path, orientation):
    photo, exif = tmp_path / "a.jpg", PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(MASK * 255).save(photo, exif=exif)
    [shown] = traced(read_image(photo) > 127)
    as_shown = coco("a.jpg", (48, 64), segmentation=[(shown + 0.5).ravel().tolist()])
    write_image(tmp_path / "stored.png", MASK)
    for path in (
        saved(tmp_path, as_shown, "shown.json"),
        saved(tmp_path, coco("a.jpg"), "stored.json"),
        tmp_path / "stored.png",
    ):
        assert polygons.distances(shown, read_outline(path, photo).points).max() < 0.01


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ([], "neither COCO"),
        (labelme(shape_type="spline"), "shape_type 'spline'"),
        (coco("b.png"), "no entry for a.png"),
        (coco(size=(32, 24)), "labels are for 32x24"),
        (coco(segmentation=[]), "marks no object"),
        (coco(iscrowd=1), "marks no object"),
        (coco(segmentation=[[1, 2, 3]]), r"in a\.png, .* pairs"),
        (coco(segmentation=[[1, 2, 3, None, 5, 6]]), "coordinate is missing"),
        (coco(segmentation={"size": [48, 64], "counts": [5]}), "does not fill"),
        (coco(segmentation={"size": [10**6, 10**6], "counts": [10**12]}), "limit"),
        ({"images": [{"id": 1}]}, "without 'file_name'"),
    ],
)
def test_bad_labels_name_their_fault(tmp_path, picture, document, reason):
    with pytest.raises(InputError, match=reason):
        read_outline(saved(tmp_path, document), picture)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


@settings(max_examples=15)
@given(junk=JUNK)
def test_junk_in_any_field_is_read_or_refused(tmp_path_factory, junk):
    folder = tmp_path_factory.getbasetemp() / "junk" / "labels"
    folder.mkdir(parents=True, exist_ok=True)
    documents = [coco(junk), coco(size=(junk, junk)), labelme(junk), {"images": junk}]
    documents += [coco(**{key: junk}) for key in ("segmentation", "category_id", "iscrowd")]
    documents += [labelme(**{key: junk}) for key in ("points", "label", "shape_type", "group_id")]
    for document in documents:
        try:
            labels = read_labels(saved(folder, document))
        except InputError as error:
            assert "limit" in str(error) or "labels.json" in str(error)
        else:
            assert all(np.isfinite(points).all() for points in labels[0].outlines)


def test_the_public_sets_are_read(shared_data):
    labels = read_labels(shared_data / "classes/face/train")
    assert len(labels) == 214
    assert all(item.path.is_file() and len(item.outlines) == 1 for item in labels)


def test_a_run_length_mask_of_another_size_than_its_picture_is_refused(tmp_path, picture):
    halved = coco(segmentation={"size": [24, 32], "counts": [100, 10, 658]})
    with pytest.raises(InputError, match="mask is 32x24, but the picture 64x48"):
        read_outline(saved(tmp_path, halved), picture)


def test_a_folder_of_labels_without_pictures_is_not_listed_for_each_file(tmp_path, monkeypatch):
    for index in range(30):
        saved(tmp_path, labelme(f"{index:06d}.png"), f"{index:06d}.json")
    listings = []
    for name in "iterdir", "glob":
        real = getattr(type(tmp_path), name)
        monkeypatch.setattr(type(tmp_path), name, lambda *a, f=real: listings.append(a) or f(*a))
    assert len(read_labels(tmp_path)) == 30
    assert len(listings) < 10
