"""Chromium under Playwright, for the page's tests and benchmarks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP = {"width": 1366, "height": 768}
PATIENCE = 180_000
"""Milliseconds to wait for anything: a first job may have to compile the likelihood."""
# Chromium otherwise calls home at every start.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*_OFFLINE, "--disable-gpu"])
        yield browser
        browser.close()


def open_page(browser: Browser, url: str, token: str | None = None) -> Page:
    """A tab in a browser profile of its own. With a token, it follows the link that `openshut serve` prints."""
    context = browser.new_context(viewport=LAPTOP, base_url=url)
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    if token:
        page.goto(f"/#token={token}")
        page.get_by_role("button", name="Sign out").wait_for()
    return page
