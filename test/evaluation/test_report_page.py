import json

import numpy as np
import pytest
from browsing import opened
from footage import footage

from contour_localiser.errors import InputError
from contour_localiser.evaluation.report import write_report
from contour_localiser.evaluation.results import Evaluation
from contour_localiser.evaluation.scoring import Scorer
from contour_localiser.io.bags.recorded import Sighting
from contour_localiser.io.frames import Frame

TEXT = """</script></title><img src=x onerror=alert(1)> "é" $body &amp;"""


def evaluation(name, shift=0, film=False):
    scorer = Scorer(name, film=film)
    for k, (image, truth) in enumerate(footage(12)):
        found = [Sighting(name, 0.6 + k / 40, outline + shift * (k % 3)) for outline in truth]
        scorer.add(Frame(name, image, k / 30), found, truth, 3 + k % 4, name if found else "lost")
    return Evaluation([scorer.finish()], about={name: [name]})


def test_the_page_needs_nothing_else_and_shows_names_as_text(tmp_path):
    picture = {TEXT: np.zeros((8, 8), np.uint8)}
    run = evaluation(TEXT, film=True)
    write_report(tmp_path / "a.html", run, title=TEXT, notes=[TEXT], pictures=picture)
    with opened((tmp_path / "a.html").as_uri()) as page:
        assert page.title() == page.inner_text("h1") == page.inner_text("h4") == TEXT
        assert page.locator("img").count() == 1
        assert page.inner_text("tr:has(th[title=hit_rate]) td") == "100.0%"
        assert page.locator(".timeline rect.right").count() == 1
        assert page.locator("polyline").count() == 6

        shot = page.locator(".cards .shot:has(.detection)").first
        # In one step, since the film above plays on, and its caption can move what is below.
        label, found = shot.locator(".label, .detection").evaluate_all(
            "paths => paths.map(path => path.getBoundingClientRect().toJSON())"
        )
        assert label == pytest.approx(found, abs=12)
        small = shot.bounding_box()["width"]
        shot.click()
        assert shot.bounding_box()["width"] > 3 * small

        page.fill(".film input", "3")
        assert page.inner_text(".film button") == "Play"
        assert "lost; rightly nothing" in page.inner_text(".film .shot:visible")


def test_a_saved_run_stands_beside_another(tmp_path):
    evaluation("before", shift=8).save(tmp_path / "before.json")
    evaluation("after").report(tmp_path / "a.html", tmp_path / "before.json")
    with opened((tmp_path / "a.html").as_uri()) as page:
        assert page.inner_text("tr:has(th[title=hit_rate]) .better") == "100.0%"
        left, right = (line.bounding_box() for line in page.locator(".timeline").all())
        assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
        assert page.locator("polyline.run1").count() == page.locator("polyline.run0").count() == 6
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_foreign_or_damaged_comparison_is_named(tmp_path):
    run = evaluation("run")
    for document, reason in (([1], "not the JSON"), (run.document | {"curves": 3}, "damaged")):
        (tmp_path / "other.json").write_text(json.dumps(document))
        with pytest.raises(InputError, match=reason):
            run.report(tmp_path / "a.html", tmp_path / "other.json")
    assert not (tmp_path / "a.html").exists()
