import os

import pytest
from playwright.sync_api import expect

from scripts import driver


@pytest.fixture(scope="module")
def browser():
    if not driver.find_chromium():
        stop = pytest.fail if os.environ.get("RECSCOPE_NEEDS_BROWSER") else pytest.skip
        stop("no Chromium or Chrome was found; install one, or set CHROMIUM to its path")
    expect.set_options(timeout=60_000)
    with driver.chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A new visitor. The test fails if the page asks any other machine for anything."""
    context = browser.new_context(viewport={"width": 1440, "height": 1800})
    context.set_default_timeout(60_000)
    asked = []
    context.on("request", lambda request: asked.append(request.url))
    yield context.new_page()
    context.close()
    assert [url for url in asked if not url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:"))] == []
