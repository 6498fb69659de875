import json

import numpy as np
import pytest
from keypoints.badges import pictures, trained

import contour_localiser as cl
from contour_localiser.cli.main import main
from contour_localiser.keypoints import vote_training


@pytest.fixture
def train(tmp_path, capsys):
    """Runs the command on LabelMe files of the badges, and returns its status and its output."""
    for k, (image, outlines) in enumerate(zip(*pictures(), strict=True)):
        cl.write_image(tmp_path / ("labelled" if outlines else "empty") / f"{k}.png", image)
        if outlines:
            shapes = [{"label": "badge", "points": (outlines[0] + 0.5).tolist()}]
            document = {"imagePath": f"{k}.png", "shapes": shapes}
            (tmp_path / "labelled" / f"{k}.json").write_text(json.dumps(document))

    def run(*flags, output="a.model"):
        words = ["train", tmp_path / "labelled", "-o", tmp_path / output, *flags]
        return main(list(map(str, words))), *capsys.readouterr()

    return run


def test_the_command_reports_and_repeats_the_librarys_training(train, tmp_path):
    status, out, err = train("--backgrounds", tmp_path / "empty", "--working-size", 70)
    assert status == 0
    assert "badge on 8 examples and 6 backgrounds" in out
    assert "2 held-out examples" in out
    assert "boosting" in err
    assert "probabilities are rough" in err
    model = cl.load(tmp_path / "a.model")
    assert model.summary()["held_out_found"] > 0.8
    assert model.summary() == trained().summary()
    assert np.allclose(model.detector.weights, trained().detector.weights, atol=1e-3)
    assert cl.read_image(tmp_path / "a.preview.png").std() > 10


def test_bad_input_is_named_before_the_work(train, tmp_path):
    def refusal(*flags, **names):
        status, _, err = train(*flags, **names)
        assert (status, len(err.splitlines())) == (1, 1)
        return err

    assert "it has badge" in refusal("--category", "cat")
    assert "nowhere" in refusal("--backgrounds", tmp_path / "nowhere")
    assert "0.png is among the backgrounds" in refusal("--backgrounds", tmp_path / "labelled")
    assert "it is an input" in refusal(output="labelled/0.png")
    assert "it is an input" in refusal(output="labelled/0.json")
    assert "0.png" in refusal(output="labelled/0.png/a.model")
    for k in range(4):
        (tmp_path / "labelled" / f"{k}.png").unlink()
    assert "missing: 0.png, 1.png, 2.png, 3.png" in refusal()
    for k in range(4):
        (tmp_path / "labelled" / f"{k}.json").unlink()
    assert "at least 5 pictures" in refusal()


def test_an_interrupted_training_leaves_the_old_model(train, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(vote_training, "quick_keypoints", interrupt)
    (tmp_path / "a.model").write_text("old")
    assert train()[0] == 130
    assert (tmp_path / "a.model").read_text() == "old"
