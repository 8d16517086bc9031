"""Opens reports in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


# Playwright holds the event loop of the thread, which tests of other files need.
@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    assert path, "chromium is missing; run ./dev test"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails if a page logs an error or asks for anything but itself."""
    context = browser.new_context(viewport={"width": 1500, "height": 1000})
    opened, requests, errors = set(), set(), []
    context.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda message: errors.append(message.text))

    def open_file(path, fragment=""):
        page = context.new_page()
        opened.add(path.absolute().as_uri())
        page.goto(path.absolute().as_uri() + fragment)
        return page

    yield open_file
    context.close()
    assert (requests, errors) == (opened, [])


@pytest.fixture
def show(open_page, tmp_path):
    """Writes the report of a program, and opens it."""

    def run(program, **options):
        program.report(tmp_path / "report.html", **options)
        return open_page(tmp_path / "report.html")

    return run
