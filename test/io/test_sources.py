import resource
from contextlib import ExitStack

import numpy as np
import pytest

from contour_localiser.errors import InputError, OutputError
from contour_localiser.io.pictures import write_image
from contour_localiser.io.sources import Unreadable, open_source
from contour_localiser.io.videos import CODECS, writing_video


def grey(level, size=(48, 64)):
    return np.full((*size, 3), level, np.uint8)


def test_a_folder_is_read_in_natural_order_without_other_files(tmp_path):
    names = ["f1.png", "F2.JPG", "f10.png"]
    for name in names:
        write_image(tmp_path / name, grey(9))
    for name in ("notes.txt", "._f1.png", "Thumbs.db", "old.bag"):
        (tmp_path / name).write_text("other")
    (tmp_path / "sub.png").mkdir()
    source = open_source(tmp_path)
    assert len(source) == 3
    assert [(frame.name, frame.stamp) for frame in source] == [(name, None) for name in names]
    assert source.frame(2).name == "f10.png"


def test_an_unreadable_file_does_not_lose_the_rest(tmp_path, caplog):
    (tmp_path / "1.png").write_text("damaged")
    write_image(tmp_path / "2.png", grey(9))
    assert [frame.name for frame in open_source(tmp_path)] == ["2.png"]
    assert "1.png" in caplog.text
    assert isinstance(next(open_source(tmp_path).entries()), Unreadable)


@pytest.mark.parametrize("suffix", CODECS)
def test_videos_round_trip_with_their_times(tmp_path, suffix):
    path = tmp_path / f"vidéo 12:30{suffix.upper()}"
    with writing_video(path, 20) as add:
        for level in range(5):
            add(grey(50 * level))
    source = open_source(path)
    frames = list(source)
    assert (len(source), source.rate) == (5, 20)
    assert [frame.name for frame in frames[:2]] == ["000000", "000001"]
    assert [frame.stamp for frame in frames] == pytest.approx([0, 0.05, 0.1, 0.15, 0.2])
    assert source.frame(3).image.mean() == pytest.approx(150, abs=5)
    with pytest.raises(InputError, match="no frame 5; it has 5"):
        source.frame(5)


def test_a_video_keeps_frames_of_odd_and_changing_sizes(tmp_path):
    with writing_video(tmp_path / "a.mp4") as add:
        for size in ((47, 63), (200, 90), (1, 1)):
            add(grey(200, size))
    assert [frame.image.shape for frame in open_source(tmp_path / "a.mp4")] == [(48, 64, 3)] * 3


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_a_video_that_does_not_fit_leaves_the_old_one(tmp_path, suffix):
    path, noise = tmp_path / f"a{suffix}", np.random.default_rng(0)
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OutputError, match="disk full"), ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
        add = stack.enter_context(writing_video(path))
        for _ in range(40):
            add(noise.integers(0, 255, (240, 320, 3), np.uint8))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_cut_off_video_gives_its_start_and_says_so(tmp_path, caplog):
    path, noise = tmp_path / "a.avi", np.random.default_rng(0)
    with writing_video(path) as add:
        for _ in range(40):
            add(noise.integers(0, 255, (48, 64, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 10 < len(list(open_source(path))) < 25
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    "name", ["a.png", "a.mp4", "a.txt", "a.bag", "a.db3", "a.mcap", "a.heic", "a"]
)
@pytest.mark.parametrize("content", [None, "", "some text\n" * 500])
def test_what_is_no_source_is_refused_by_name(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"/{name}"):
        list(open_source(tmp_path / name))


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no pictures"):
        open_source(tmp_path)
