from pathlib import Path

import footage
import pytest

import contour_localiser as cl
from contour_localiser.cli.main import main
from contour_localiser.files import replacing


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    path = tmp_path / "part.model"
    path.touch(0o600)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_tilde_is_the_home_folder_only_where_it_names_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    image, outlines = next(footage.footage())
    cl.write_image("~draft.png", image)
    footage.write_coco(Path("~draft.json"), {"~draft.png": outlines})
    cl.teach("~draft.png", "~draft.json").save("~/part.model")
    assert main(["locate", "~draft.png", "--model=~/part.model"]) == 0
    assert "~draft.png: bracket at" in capsys.readouterr().out
    assert cl.evaluate("~draft.png", "home/part.model", "~draft.json").summary["hit_rate"] == 1


def test_a_loop_of_links_is_an_error_of_ours(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(cl.OutputError), replacing(tmp_path / "loop" / "a") as scratch:
        scratch.touch()


def test_a_damaged_bag_is_read_through_and_reported_once(tmp_path, capsys):
    bag, _ = footage.labelled_bag(tmp_path / "run")
    (bag / "run_1.mcap").write_bytes(b"")
    footage.taught().save(tmp_path / "part.model")
    assert main(["locate", str(bag), "-m", str(tmp_path / "part.model")]) == 0
    assert capsys.readouterr().err.count("skipped a part of the bag") == 1


def test_running_out_of_memory_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr("contour_localiser.cli.info.run", lambda _: bytearray(2**60))
    assert main(["info", "part.model"]) == 1
    assert "not enough memory" in capsys.readouterr().err
