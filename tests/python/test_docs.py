"""The manual's examples run, its links lead somewhere, and its reference names every function."""

import re
from pathlib import Path

import pytest

import popgeom as pg

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


# A page runs if its first example makes its own data, which shows in its first import.
RUNNABLE = [
    page
    for page in PAGES
    if examples(page) and examples(page)[0].startswith(("import numpy", "import torch"))
]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), scope)
    assert "pg" in scope


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_names_every_public_name():
    text = (ROOT / "docs/reference.md").read_text()
    assert [name for name in pg.__all__ if f"`pg.{name}" not in text] == []
