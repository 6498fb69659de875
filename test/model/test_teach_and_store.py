import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contour_localiser as cl
from contour_localiser import scenes
from contour_localiser.evaluation.metrics import outline_error
from contour_localiser.geometry import polygons

PART = scenes.Part.named("wedge", 100)
OUTLINE = PART.seen((120, 100))
IMAGE = scenes.render(
    np.full((200, 240), 190, np.uint8), [(OUTLINE, PART.colour)], np.random.default_rng(0)
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "wedge é.model"
    cl.teach(IMAGE, OUTLINE, name="wedge é", width=0.1, max_tilt=20).save(path)
    return path


def rewritten(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    target = path.with_name("changed.npz")
    np.savez(target, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return target


@pytest.mark.parametrize(
    ("place", "tolerance"),
    [
        ({"outline": OUTLINE}, 0.15),
        (
            {
                "mask": polygons.fill(
                    np.zeros((200, 240), np.uint8), polygons.resample(OUTLINE, 800)
                )
            },
            0.4,
        ),
        ({"box": (*OUTLINE.min(axis=0) - 6, *np.ptp(OUTLINE, axis=0) + 12)}, 1.2),
    ],
)
def test_each_way_of_teaching_gives_the_outline(place, tolerance):
    [found] = cl.Finder(cl.teach(IMAGE, **place, max_tilt=20)).find(IMAGE)
    assert outline_error(found.outline, OUTLINE) < tolerance


def test_a_loose_outline_is_reported_as_it_was_drawn():
    loose = PART.seen((120, 100), 1.04)
    [found] = cl.Finder(cl.teach(IMAGE, loose, max_tilt=20)).find(IMAGE)
    assert found.affine == pytest.approx(np.array([[1, 0, 120], [0, 1, 100]]), abs=0.015, rel=0.003)


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ({"outline": OUTLINE + 200}, "off the 240x200 image"),
        ({"mask": np.zeros((200, 240))}, "mask is empty"),
        ({"mask": np.ones((20, 24))}, "shape"),
        ({"box": (300, 0, 50, 50)}, "off the 240x200 image"),
        ({"box": (0, 0, 0, 50)}, "at least 4 px"),
        ({"outline": OUTLINE, "name": "a\nb"}, "printable"),
    ],
)
def test_bad_teaching_is_refused_by_name(place, reason):
    with pytest.raises(cl.InputError, match=reason):
        cl.teach(IMAGE, **place)


def test_weak_models_warn():
    square = np.array([[10, 10], [30, 10], [30, 30], [10, 30]])
    warnings = " ".join(cl.teach(IMAGE, square).warnings())
    assert all(word in warnings for word in ("clear edge", "small", "symmetric"))
    assert cl.teach(IMAGE, OUTLINE, max_tilt=0).warnings() == []


def test_a_loaded_model_is_the_taught_one(saved):
    loaded, taught = (
        cl.load(saved),
        cl.teach(IMAGE, OUTLINE, name="wedge é", width=0.1, max_tilt=20),
    )
    assert loaded.summary() == taught.summary()
    assert (cl.Finder(loaded).find(IMAGE)[0].shape == cl.Finder(taught).find(IMAGE)[0].shape).all()


def test_a_model_of_format_1_opens_and_finds_its_target(request):
    model = cl.load(request.path.with_name("wedge_format_1.npz"))
    assert (model.name, model.width, model.prior.settings.max_tilt) == (
        "wedge",
        pytest.approx(0.1),
        20,
    )
    assert outline_error(cl.Finder(model).find(IMAGE)[0].outline, OUTLINE) < 0.15


def test_missing_cut_foreign_and_newer_files(saved, tmp_path):
    foreign = io.BytesIO()
    np.savez(foreign, weights=np.ones(3))
    for content, reason in (
        (saved.read_bytes()[:-200], "cut off"),
        (b"", "not a contour_localiser model"),
        (b"\x80\x04pickle", "not a contour_localiser model"),
        (foreign.getvalue(), "not a contour_localiser model"),
        (rewritten(saved, lambda header, _: header.update(version=2)).read_bytes(), "upgrade"),
    ):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(cl.ModelError, match=reason):
            cl.load(tmp_path / "bad")
    with pytest.raises(cl.ModelError, match="No such file"):
        cl.load(tmp_path / "missing")


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr("contour_localiser.model.storage.MAX_BYTES", 1000)
    with pytest.raises(cl.ModelError, match="limit"):
        cl.load(saved)


@settings(max_examples=150)
@given(st.integers(0, 2**31))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_model_with_any_entry_changed_is_refused_or_works(saved, seed):
    rng = np.random.default_rng(seed)

    def change(header, arrays):
        if rng.random() < 0.3:
            name = rng.choice(sorted(header["values"]))
            header["values"][name] = [None, -1, 10**9, "x", [], [1e9, 0], {}, True][rng.integers(8)]
            return
        name = rng.choice(sorted(arrays))
        array, kind = arrays[name].copy(), rng.integers(4)
        if kind == 0 and array.size:
            array.flat[rng.integers(array.size)] = np.array(rng.choice([0, -7, 200, 9e5])).astype(
                array.dtype
            )
        arrays[name] = (
            array,
            array[1:],
            array.astype(np.float32) * np.nan,
            array * array.dtype.type(100),
        )[kind]

    try:
        model = cl.load(rewritten(saved, change))
    except cl.ModelError:
        return
    assert cl.Finder(model).find(IMAGE).size == (240, 200)


def test_a_failed_write_leaves_the_old_model(saved, monkeypatch):
    before, model = saved.read_bytes(), cl.load(saved)

    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "open", full_disk)
    with pytest.raises(cl.OutputError, match="No space"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert not list(saved.parent.glob(".*"))
