from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.board import launch_chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that must log no error, and send requests only to the board."""
    errors, hosts = [], set()
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        yield page
    assert (errors, len(hosts)) == ([], 1)
