import re
from pathlib import Path

import pytest

from contour_localiser import scenes, write_image
from contour_localiser.settings import reference

ROOT = Path(__file__).resolve().parents[1]


def test_the_settings_page_is_current():
    assert (ROOT / "docs" / "settings.md").read_text() == reference.page()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_python_page_runs(tmp_path, monkeypatch):
    first, second = scenes.demo_video(2)
    monkeypatch.chdir(tmp_path)
    write_image("part.png", first.image)
    write_image("frame.png", second.image)
    names = {"points": first.outlines[0]}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S):
        exec(code, names)
    assert [found.name for found in names["result"]] == ["part"]
    assert names["mean_centre"] == pytest.approx(names["best"].centre, abs=0.5)
