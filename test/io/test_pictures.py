import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from contour_localiser.errors import InputError, OutputError
from contour_localiser.io.pictures import read_image, read_layout, write_image

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_read_as_a_viewer_shows_it(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"photo{suffix}", PIL.Image.Exif()
    exif[0x0112] = orientation
    picture = PIL.Image.fromarray(PIXELS[..., 0]).convert("RGB")
    picture.save(path, exif=exif, quality=100) if suffix != ".tif" else picture.save(
        path, exif=exif
    )
    picture.info["exif"] = exif.tobytes()
    shown = np.asarray(PIL.ImageOps.exif_transpose(picture), int)
    assert np.abs(read_image(path) - shown).mean() < 3
    assert read_layout(path).size == shown.shape[1::-1]


@pytest.mark.parametrize("scale", [257, 16, 4])
def test_sixteen_bit_files_keep_their_contrast(tmp_path, scale):
    cv2.imwrite(str(tmp_path / "deep.png"), PIXELS.astype(np.uint16) * scale)
    assert np.array_equal(read_image(tmp_path / "deep.png"), PIXELS)


@pytest.mark.parametrize("alpha", [0, 128, 255])
def test_an_even_alpha_changes_nothing(tmp_path, alpha):
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([PIXELS, np.full((20, 30), alpha, np.uint8)]))
    assert np.array_equal(read_image(tmp_path / "a.png"), PIXELS)


@pytest.mark.parametrize(("grey", "backdrop"), [(20, 255), (240, 0)])
def test_a_cut_out_lies_on_a_backdrop_that_shows_it(tmp_path, grey, backdrop):
    cut_out = np.dstack([PIXELS, np.zeros((20, 30), np.uint8)])
    cut_out[5:15, 5:15] = grey, grey, grey, 255
    cv2.imwrite(str(tmp_path / "a.png"), cut_out)
    image = read_image(tmp_path / "a.png")
    assert (image[5:15, 5:15] == grey).all() and (image[:, 15:] == backdrop).all()


def test_odd_names_round_trip(tmp_path):
    path = tmp_path / "pièce détachée" / "Vue N°1.PNG"
    write_image(path, PIXELS)
    assert np.array_equal(read_image(path), PIXELS)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.7])
def test_a_cut_off_picture_is_refused(tmp_path, suffix, share):
    whole = cv2.imencode(suffix, np.tile(PIXELS, (8, 8, 1)))[1].tobytes()
    (tmp_path / f"cut{suffix}").write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(InputError, match=r"cut\..*damaged"):
        read_image(tmp_path / f"cut{suffix}")


def test_a_jpeg_with_a_phones_trailer_is_whole(tmp_path):
    (tmp_path / "a.jpg").write_bytes(cv2.imencode(".jpg", PIXELS)[1].tobytes() + b"motion photo")
    assert read_image(tmp_path / "a.jpg").shape == PIXELS.shape


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    for side in (12_000, 60_000):
        (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
        with pytest.raises(InputError, match="120 million"):
            read_image(tmp_path / "huge.pgm")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "old.xyz").write_text("old")
    with pytest.raises(OutputError, match="format"):
        write_image(tmp_path / "old.xyz", PIXELS)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
