import re
from pathlib import Path

import pytest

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
