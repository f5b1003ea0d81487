import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.pages import PATIENCE_MS
from tests.conftest import missing
from tests.servers import LOOPBACK


def launch(playwright):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    flags = ["--disable-quic", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"]
    return playwright.chromium.launch(executable_path=path or missing("chromium"), args=flags)


# Playwright runs an event loop in this thread, so it must be gone before other modules' tests.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1600, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
