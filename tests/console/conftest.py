import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.visitor import PATIENCE_MS, Visitor
from tests.server import Server

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUIET += ["--disable-gpu"]  # emulating one takes more time than the pages do


@pytest.fixture(scope="package")
def page():
    """One for all the tests: a new one takes Chromium longer than most of them do."""
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs Chromium: put chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    # Playwright holds this thread's event loop, so it must stop before other packages' tests.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page(reduced_motion="reduce")


@pytest.fixture
def tab(page):
    size = page.viewport_size
    yield page
    page.goto("about:blank")
    page.context.clear_cookies()
    page.set_viewport_size(size)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """Behind a path prefix, where an address that forgets it would fail."""
    with Server(tmp_path_factory.mktemp("console"), root_path="/tools/sortal") as server:
        yield server


@pytest.fixture
def stranger(tab, site):
    """Not signed in. The test fails on any error in the browser that it does not take away."""
    with Visitor(tab, site.url + site.settings["root_path"]) as visitor:
        yield visitor
    assert visitor.errors == []


@pytest.fixture
def admin(stranger, site):
    return stranger.sign_in(site.settings["api_key"])
