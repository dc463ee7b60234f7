import shutil

import pytest
from playwright.sync_api import sync_playwright
from visitor import Visitor


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """The page has no catalog of the user's, so the native programs get none either."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUPLAN_CATALOG_DIR", str(tmp_path / "catalog"))
    monkeypatch.delenv("GPUBENCH_DATA_DIR", raising=False)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def new_visitor(browser):
    """Each has a browser profile of its own. None may meet a script error, or see the page ask for anything."""
    visitors = []

    def make(**options):
        visitors.append(Visitor(browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options})))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.page.context.close()
        assert visitor.problems == []


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()
