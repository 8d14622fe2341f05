"""The child process that drives the browser, so that a page that hangs can be killed at a time limit.

Its arguments are the server's origin, the output directory, the timeout of one assertion and the browser's program.
It reads two JSON lines from stdin, the assertions and the `KnownSecrets`, and writes one `AssertionOutcome` per line
to stdout, as JSON. It writes unmasked traces only to its working directory.
"""

import contextlib
import json
import shutil
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
lazy from collections.abc import Iterator, Sequence

lazy from playwright.sync_api import Browser, Error, Page, Playwright, Response, sync_playwright

from camel_kit_core.api import ConfiguredValue
from camel_kit_verify.browser.conditions import find_violation
from camel_kit_verify.browser.model import AssertionOutcome, decode_assertions, format_file_stem
from camel_kit_verify.browser.screenshot import save_masked_screenshot
from camel_kit_verify.browser.trace_masking import write_masked_trace
from camel_kit_verify.browser.vocabulary import parse_assertion
from camel_kit_verify.masking.secret_masker import KnownSecrets, SecretMasker
lazy from camel_kit_verify.browser.model import Condition, VisualAssertion

_PROGRAM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_CHANNELS = ("chrome", "msedge")  # Playwright finds these in their standard directories
_BROWSER_ARGUMENTS = ("--disable-gpu", "--disable-quic")
_NETWORK_IDLE_TIMEOUT_MILLISECONDS = 3000
_POLL_INTERVAL_MILLISECONDS = 100
_UNMASKED_TRACE_FILE = "trace.zip"
_DEFAULT_PORTS = frozendict(http=80, https=443)


class BrowserUnavailableError(Exception):
    """No browser could be started. The message is the reason."""


def run_assertions(
    assertions: Sequence[VisualAssertion],
    origin: str,
    output_directory: Path,
    timeout: float,
    program: str,
    *,
    masker: SecretMasker,
) -> Iterator[AssertionOutcome]:
    """Yield the outcome of each of `assertions` on the server at `origin`, each in a new browser context."""
    try:
        with _start_playwright() as playwright, _launch_browser(playwright, program) as browser:
            for index, assertion in enumerate(assertions):
                path_stem = output_directory / format_file_stem(index, assertion)
                yield _run_assertion(browser, assertion, origin, path_stem, timeout, masker=masker)
    except BrowserUnavailableError as error:
        yield from [AssertionOutcome("SKIPPED", str(error))] * len(assertions)


def _start_playwright() -> contextlib.AbstractContextManager[Playwright]:
    try:
        return sync_playwright()
    except ImportError:
        raise BrowserUnavailableError(
            "Playwright is not installed; install Camel-Kit with the extra `browser`"
        ) from None


def _launch_browser(playwright: Playwright, program: str) -> Browser:
    """Start `program` if it is given; otherwise Playwright's Chromium, or else an installed browser."""
    if program and not shutil.which(program):
        raise BrowserUnavailableError(f"the browser {program} is not installed, or is not executable")
    paths = filter(None, map(shutil.which, [program] if program else _PROGRAM_NAMES))
    candidates: list[dict[str, Any]] = [{"executable_path": path} for path in paths]
    if not program:
        candidates = [{}, *candidates, *({"channel": channel} for channel in _CHANNELS)]
    reason = "no browser was found; install Chromium or Chrome, or run `playwright install chromium`"
    for options in candidates:
        try:
            return playwright.chromium.launch(args=_BROWSER_ARGUMENTS, traces_dir=Path.cwd(), **options)
        except Error as error:
            if "executable_path" in options:
                reason = f"the browser {options['executable_path']} did not start: {_format_error(error)}"
    raise BrowserUnavailableError(reason)


def _run_assertion(
    browser: Browser, assertion: VisualAssertion, origin: str, path_stem: Path, timeout: float, *, masker: SecretMasker
) -> AssertionOutcome:
    """Evaluate `assertion`, and save its screenshot and its trace as `path_stem` with a suffix."""
    conditions = parse_assertion(assertion.assertion)
    with browser.new_context(
        viewport={"width": assertion.viewport_width, "height": assertion.viewport_height},
        ignore_https_errors=True,
        service_workers="block",
        accept_downloads=False,
    ) as context:
        page = context.new_page()
        if reason := _find_syntax_error(page, assertion.selector, conditions):
            return AssertionOutcome("SKIPPED", reason)
        context.tracing.start(title=assertion.name, snapshots=True)  # screencast frames cannot be masked
        blocked_urls = _restrict_navigation(page, origin)
        try:
            response = page.goto(origin + assertion.route)
            violation = _find_status_violation(response, conditions) or _wait_for_conditions(
                page, assertion.selector, conditions, timeout
            )
        except Error as error:
            violation = f"the page did not load: {_format_error(error)}"
        if blocked_urls:
            violation = f"the page left the project's server for {blocked_urls[0]}"
        context.tracing.stop(path=_UNMASKED_TRACE_FILE)
        with contextlib.suppress(Error):  # a page that has crashed has no screenshot
            save_masked_screenshot(page, path_stem.with_suffix(".png"), masker)
    write_masked_trace(Path(_UNMASKED_TRACE_FILE), path_stem.with_suffix(".zip"), masker.mask_text)
    return AssertionOutcome("FAIL" if violation else "PASS", violation)


def _find_syntax_error(blank_page: Page, selector: str, conditions: Sequence[Condition]) -> str:
    """Return why the browser rejects `selector` or a CSS value of `conditions`, or ""."""
    try:
        blank_page.locator(selector).count()
    except Error as error:
        return f"the selector is not valid: {_format_error(error)}"
    for kind, _, name, value in conditions:
        if kind == "css" and not blank_page.evaluate("([name, value]) => CSS.supports(name, value)", [name, value]):
            return f"{name}: {value} is not valid CSS"
    return ""


def _restrict_navigation(page: Page, origin: str) -> list[str]:
    """Block every document of `page` that is not on `origin`. Return a list that collects the main frame's URLs."""
    blocked_urls: list[str] = []
    session = page.context.new_cdp_session(page)  # `page.route` does not see the target of a redirect
    main_frame_id = session.send("Page.getFrameTree")["frameTree"]["frame"]["id"]

    def handle_request(event: dict[str, Any]) -> None:
        url, request = event["request"]["url"], {"requestId": event["requestId"]}
        with contextlib.suppress(Error):  # the page has cancelled the request
            if _parse_origin(url) == _parse_origin(origin):
                session.send("Fetch.continueRequest", request)
                return
            if event["frameId"] == main_frame_id:
                blocked_urls.append(url)
            session.send("Fetch.failRequest", request | {"errorReason": "BlockedByClient"})

    session.on("Fetch.requestPaused", handle_request)
    session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
    return blocked_urls


def _parse_origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)


def _find_status_violation(response: Response | None, conditions: Sequence[Condition]) -> str:
    """Return "" if `response` has the status that `conditions` name, or else a status below 400."""
    status = response.status if response else 0
    expected_statuses = {condition.value for condition in conditions if condition.kind == "status"}
    is_expected = expected_statuses == {str(status)} if expected_statuses else status < 400
    return "" if is_expected else f"the route responded with status {status}"


def _wait_for_conditions(page: Page, selector: str, conditions: Sequence[Condition], timeout: float) -> str:
    """Return "" once the elements of `selector` meet all `conditions`, or the last violation after `timeout`."""
    # A condition such as `hidden` holds on a page whose scripts have not rendered it yet.
    with contextlib.suppress(Error):
        page.wait_for_load_state("networkidle", timeout=_NETWORK_IDLE_TIMEOUT_MILLISECONDS)
    locator, deadline = page.locator(selector), time.monotonic() + timeout
    while True:
        try:
            violations = (find_violation(locator, condition) for condition in conditions if condition.kind != "status")
            violation = next(filter(None, violations), "")
        except Error as error:  # a navigation interrupts an evaluation
            violation = _format_error(error)
        if not violation or time.monotonic() > deadline:
            return violation
        page.wait_for_timeout(_POLL_INTERVAL_MILLISECONDS)


def _format_error(error: Error) -> str:
    return error.message.partition("\n")[0]


def main(origin: str, output_directory: str, timeout: str, program: str) -> None:
    assertions = decode_assertions(sys.stdin.readline())
    values, public_text = json.loads(sys.stdin.readline())
    masker = SecretMasker(KnownSecrets(tuple(map(ConfiguredValue._make, values)), public_text))
    for outcome in run_assertions(assertions, origin, Path(output_directory), float(timeout), program, masker=masker):
        sys.stdout.write(json.dumps(outcome._asdict()) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
