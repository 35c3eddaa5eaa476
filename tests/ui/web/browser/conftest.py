"""The page, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed. On Debian: apt install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*OFFLINE, "--no-proxy-server"])


@pytest.fixture
def page(browser):
    """A script error or a breach of the security policy fails the test."""
    page, faults = browser.new_context(reduced_motion="reduce").new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    yield page
    assert page.title() != "owned"
    page.context.close()
    assert faults == []
