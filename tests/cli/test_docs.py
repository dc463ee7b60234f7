"""Links between the pages of the manual, and from the code to them."""

import re

import pytest
from programs import ROOT

PAGES = sorted([ROOT / "README.md", ROOT / "CREDITS.md", *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_pages_that_the_code_names_exist():
    folders = ("bench", "cmake", "data", "kernels", "planner", "reports", "scripts", "tests/sim")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.is_file()]
    # The look-behind leaves out other projects' pages.
    named = {
        (str(file.relative_to(ROOT)), name)
        for file in files
        if file.suffix != ".pyc"
        for name in re.findall(r"(?<![\w/])docs/[\w-]+\.md", file.read_text(encoding="utf-8", errors="replace"))
    }
    assert sorted((file, name) for file, name in named if not (ROOT / name).exists()) == []
