"""The syntax of `visualAssertions`, and their evaluation in Chromium."""

import contextlib
import json
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from camel_kit_core.api import ConfiguredValue
from camel_kit_verify.browser.checks import BrowserChecks
from camel_kit_verify.browser.conditions import find_violation
from camel_kit_verify.browser.model import Condition, VisualAssertion
from camel_kit_verify.browser.parser import parse_visual_assertions
from camel_kit_verify.browser.vocabulary import EXAMPLE_FORMS, parse_assertion
from camel_kit_verify.masking.secret_masker import KnownSecrets
from tests.support import write_files
from tests.support.board import launch_chromium

ENTRY = {"name": "total", "route": "/", "selector": "#total", "assertion": "visible"}
PAGE = """<!doctype html>
<h1 id="title" class="big blue" data-state="held" style="color: #f00">Large  orders <i hidden>secret</i></h1>
<ul><li>one</li><li>two</li><li style="display: none">three</li></ul>
<p id="none" hidden>text</p><p id="clear" style="opacity: 0">text</p>
<p id="left" style="position: absolute; left: -9999px">text</p>
<div style="height: 0; overflow: hidden"><p id="collapsed">text</p></div>
<p id="long" style="width: 30px; overflow: hidden; white-space: nowrap">a long line of text</p>
<button id="save" disabled style="pointer-events: none"><b>Save</b></button>
<input id="password" type="password" value="swordfish">
<input id="quantity" value="10"><input id="agreed" type="checkbox" checked>
<div style="position: relative; margin-top: 2000px"><p id="below">text</p>
<div id="banner" style="position: absolute; inset: 0; background: white; pointer-events: none"></div></div>
<div style="position: fixed; inset: 0; pointer-events: none"></div>
"""
# A selector, an assertion, and the expected violation.
CASES = [
    ("#title", "visible, in the viewport, not covered and not truncated", ""),
    ("#none", "visible", "hidden (not rendered, as with display: none)"),
    ("#clear", "visible", "hidden (opacity: 0)"),
    ("#left", "visible", "hidden (outside the page)"),
    ("#collapsed", "visible", "hidden (clipped by div)"),
    ("li", "visible", "hidden (not rendered, as with display: none) (element 3 of 3)"),
    ("#typo", "hidden and absent and count 0", ""),
    ("#typo", "not covered", "no element matches the selector"),
    ("#title", "hidden", "visible"),
    ("#none", "absent", "count 1"),
    ("#title", 'text "Large orders" and does not contain "secret"', ""),
    ("#title", 'text "Large"', 'text "Large orders"'),
    ("li", 'contains "two" and count at least 3', ""),
    ("li", 'contains "three"', 'text "one", text "two"'),
    ("li", 'does not contain "two"', 'text "two"'),
    ("#clear", 'text "text"', "hidden (opacity: 0)"),
    ("li", "count less than 3", "count 3"),
    ("#title", "attribute data-state held, has attribute class, class big, color is red, font-weight: bold", ""),
    ("#title", "attribute data-state=open", 'attribute data-state "held"'),
    ("#title", "class bi", 'class "big blue"'),
    ("#title", "css color blue", "css color rgb(255, 0, 0)"),
    ("#save", "disabled and not covered", ""),
    ("#save", "enabled", "disabled"),
    ("#quantity", "value 10 and not empty and not focused", ""),
    ("#password", "value 10", 'value "***"'),
    ("#password", "empty", 'text "***"'),
    ("#password", "attribute value 10", 'attribute value "***"'),
    ("#agreed", "unchecked", "checked"),
    ("#below", "not covered", "covered by div#banner"),
    ("#below", "not in the viewport", ""),
    ("#none", "not covered", "hidden (not rendered, as with display: none)"),
    ("#long", "truncated", ""),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Should be visible.", [Condition("visible")]),
        ("toBeVisible()", [Condition("visible")]),
        ("is not visible", [Condition("visible", True)]),
        ("not.toBeHidden", [Condition("visible")]),
        ("does not exist", [Condition("exists", True)]),
        ("toBeInViewport", [Condition("in-viewport")]),
        ("toHaveText('Orders')", [Condition("text", value="Orders")]),
        ("text: all orders", [Condition("text", value="all orders")]),
        ("text is 3 orders", [Condition("text", value="3 orders")]),
        ("contains text Total", [Condition("contains", value="Total")]),
        ('visible and contains "a, b and c"', [Condition("visible"), Condition("contains", value="a, b and c")]),
        ("hasText: Orders", [Condition("text", value="Orders")]),
        ("text doesn't contain 'a'", [Condition("contains", True, value="a")]),
        ("text is not 'a', text is not empty", [Condition("text", True, value="a"), Condition("empty", True)]),
        ("count >= 2", [Condition("count", name=">=", value="2")]),
        ("count=3", [Condition("count", name="==", value="3")]),
        ("has at most 4 elements", [Condition("count", name="<=", value="4")]),
        ('has attribute href="/a"', [Condition("attribute", name="href", value="/a")]),
        ("toHaveAttribute('href', '/a')", [Condition("attribute", name="href", value="/a")]),
        ("css color: rgb(1, 2, 3)", [Condition("css", name="color", value="rgb(1, 2, 3)")]),
    ],
)
def test_parse_assertion_accepts_common_spellings(text, expected):
    assert list(parse_assertion(text)) == expected


def test_parse_assertion_accepts_each_suggested_form():
    assert len({parse_assertion(form) for form in EXAMPLE_FORMS}) == len(EXAMPLE_FORMS)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"assertion": "visibel"}, "the closest form is: visible"),
        ({"assertion": "visible and looks good"}, "'looks good' is not in the vocabulary; the forms are"),
        ({"assertion": "text is readable"}, "put the literal value in quotes"),
        ({"assertion": "does not contain errors"}, 'as in not contains "..."'),
        ({"assertion": "not attribute href starts with /"}, "is ambiguous"),
        ({"assertion": 'contains ""'}, "true of any text"),
        ({"assertion": "() => true"}, "not in the vocabulary"),
        ({"selector": None}, "selector must be a text"),
        ({"expected": "10"}, "no key 'expected'"),
        ({"viewport": "phone"}, "such as 420x800"),
        *(
            ({"route": route}, "must be a path on the project's server")
            for route in ("http://localhost/", "//localhost", "/\\localhost", "file:///", "javascript:1")
        ),
    ],
)
def test_parse_visual_assertions_refuses_invalid_entry(fields, cause):
    with pytest.raises(ValueError, match="visual assertion 2") as error:
        parse_visual_assertions([ENTRY, ENTRY | fields])
    assert cause in str(error.value)


def test_parse_visual_assertions_keeps_route_out_of_authority():
    (assertion,) = parse_visual_assertions([ENTRY | {"route": "@orders", "viewport": "420x800"}])
    assert (assertion.route, assertion.viewport_width) == ("/@orders", 420)


@pytest.mark.browser
def test_find_violation_evaluates_each_condition():
    with launch_chromium() as browser:
        page = browser.new_page()
        page.set_content(PAGE)
        actual = [
            (selector, text, "".join(find_violation(page.locator(selector), item) for item in parse_assertion(text)))
            for selector, text, _ in CASES
        ]
    assert actual == CASES


class PageHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hosts.add(self.headers["Host"].partition(":")[0])
        self.send_response({"/": 200, "/redirect": 302}.get(self.path, 404))
        self.send_header("Location", f"http://localhost:{self.server.server_port}/")  # another origin of this server
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve_pages(handler_class, **attributes):
    """Yield the origin of a loopback server that has `attributes`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler_class) as server:
        vars(server).update(attributes)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run_assertions(directory, assertions, origin="", program="", secrets=()):
    checks = BrowserChecks(tuple(VisualAssertion(*fields) for fields in assertions), directory)
    return checks.run_assertions(
        origin, program=program, timeout=0, env=os.environ, mask=str, secrets=KnownSecrets(secrets)
    )


@pytest.mark.browser
def test_run_assertions_passes_no_error_page_redirect_or_invalid_selector(tmp_path):
    assertions = [
        ("error page", "/absent", "#typo", "hidden"),
        ("redirect", "/redirect", "#typo", "hidden"),
        ("selector", "/", "p[", "hidden"),
        ("../expected error", "/absent", "#title", "status 404 and visible"),
    ]
    hosts = set()
    with serve_pages(PageHandler, hosts=hosts) as origin:
        evidence = run_assertions(tmp_path, assertions, origin)
    error_page, redirect, selector, expected_error = evidence.browser_checks
    assert (error_page.status, error_page.reason) == ("FAIL", "the route responded with status 404")
    assert (redirect.status, hosts) == ("FAIL", {"127.0.0.1"})
    assert "left the project's server" in redirect.reason
    assert (selector.status, selector.screenshot_path) == ("SKIPPED", "")
    assert (expected_error.status, expected_error.trace_path) == ("PASS", "browser/04-expected-error.zip")
    assert zipfile.is_zipfile(tmp_path / expected_error.trace_path)


SECRETS = ("lowercase" * 3, "UPPERWORD" * 3)  # of equal length, and with no format that a heuristic detects
SECRET_PAGE = """<!doctype html><link rel="stylesheet" href="/site.css"><body style="font: 16px monospace">
<h1>Orders</h1><p id="key" style="width: 50px">SECRET</p><p><b>HEAD</b><b>TAIL</b></p>
<input value="SECRET"><input type="password" value="typed-password">
<input type="hidden" name="_csrf" value="form-nonce">
<iframe src="/frame?k=SECRET"></iframe><iframe loading="lazy" src="/frame" hidden></iframe><div id="host"></div>
<script>
host.attachShadow({mode: "open"}).innerHTML = "<p>SECRET</p>";
console.log("SECRET");
fetch("/data", {method: "POST", body: "request-body", headers: {Authorization: "header-credential"}})
  .then((response) => response.text());
</script>"""


class SecretPageHandler(PageHandler):
    def do_GET(self):
        path, _, index = self.path.partition("?")[0].partition("/page")
        secret = self.server.secrets[0] = SECRETS[int(index)] if index else self.server.secrets[0]
        content_type, body = {
            "/site.css": ("text/css", "h1 { color: teal } /* SECRET */"),
            "/frame": ("text/html", "<pre>SECRET</pre>"),
            "/data": ("application/json", '["response-body"]'),
        }.get(path, ("text/html", SECRET_PAGE))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Set-Cookie", "sid=cookie-value; HttpOnly")
        self.end_headers()
        self.wfile.write(
            body.replace("SECRET", secret).replace("HEAD", secret[:9]).replace("TAIL", secret[9:]).encode()
        )

    def do_POST(self):
        self.do_GET()


@pytest.mark.browser
def test_screenshot_and_trace_contain_no_secret(tmp_path):
    secrets = (ConfiguredValue("api.token", SECRETS[0]), ConfiguredValue("db.password", SECRETS[1]))
    assertions = [(f"page {index}", f"/page{index}", "#key", "not empty") for index in range(2)]
    with serve_pages(SecretPageHandler, secrets=[""]) as origin:
        first, second = run_assertions(tmp_path, assertions, origin, secrets=secrets).browser_checks

    assert (first.status, second.status) == ("PASS", "PASS")
    # The pages differ only in their secret.
    assert (tmp_path / first.screenshot_path).read_bytes() == (tmp_path / second.screenshot_path).read_bytes()
    with zipfile.ZipFile(tmp_path / first.trace_path) as trace:
        text = "".join(trace.read(name).decode() for name in trace.namelist())  # fails for a screencast frame
        event_types = {json.loads(line)["type"] for line in trace.read("trace.trace").splitlines()}
    private_values = [SECRETS[0], "typed-password", "form-nonce", "header-credential", "cookie-value"]
    assert [value for value in (*private_values, "request-body", "response-body") if value in text] == []
    assert event_types >= {"frame-snapshot", "console"}
    assert all(expected in text for expected in ("Orders", "color: teal", "{{api.token}}", "/data"))


@pytest.mark.browser
def test_run_assertions_skips_without_browser_or_playwright(tmp_path, monkeypatch):
    without_browser = run_assertions(tmp_path, [ENTRY.values()], program="absent-browser")
    monkeypatch.setenv("PYTHONPATH", str(write_files(tmp_path / "path", {"playwright.py": "raise ImportError"})))
    without_playwright = run_assertions(tmp_path, [ENTRY.values()])
    for evidence, cause in ((without_browser, "absent-browser is not installed"), (without_playwright, "the extra")):
        assert (evidence.checks[0].status, evidence.browser_checks[0].status) == ("SKIPPED", "SKIPPED")
        assert cause in evidence.checks[0].reason
