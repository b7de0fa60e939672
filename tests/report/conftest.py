import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    names = filter(None, [os.environ.get("CHROMIUM"), "chromium", "chromium-browser"])
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        message = "needs Chromium: put `chromium` on the PATH, or name the program in $CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page's bytes with the network off. Any console error or request fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 700})
    faults = []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("console", lambda line: line.type == "error" and faults.append(line.text))
    context.on("request", lambda request: request.url.startswith("http") and faults.append(request))

    def visit(content):
        (tmp_path / "page.html").write_bytes(content)
        tab = context.new_page()
        tab.goto((tmp_path / "page.html").as_uri())
        tab.frames[-1].wait_for_selector("#notice", state="hidden")
        return tab

    yield visit
    context.close()
    assert not faults
