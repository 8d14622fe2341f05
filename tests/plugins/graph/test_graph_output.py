"""The output formats, the designer's excerpt, and what none of them may show."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from camel_kit_core.api import create_context
from camel_kit_graph.analysis.impact import analyze_impact
from camel_kit_graph.builder import build_graph
from camel_kit_graph.output.excerpt import MAX_SOURCE_LENGTH, format_excerpt
from camel_kit_graph.output.html import format_html
from camel_kit_graph.output.json import format_json
from camel_kit_graph.output.mermaid import format_mermaid
from camel_kit_graph.output.text import format_limited_text, format_text
from tests.support.board import launch_chromium
from tests.support.graph_projects import (
    JAVA_FILE,
    PROPERTIES_FILE,
    YAML_FILE,
    format_builder,
    format_routes,
    write_large_project,
)

MARKUP = '</script><img/src=x>"]-->x;%%`a`'
MARKUP_ROUTES = {YAML_FILE: format_routes(**{MARKUP: f"timer:a log:{MARKUP} direct:b", "b": "direct:b"})}


@pytest.fixture(scope="module")
def large_graph(tmp_path_factory):
    root = write_large_project(tmp_path_factory.mktemp("large"), 250)
    return build_graph(root, create_context(root))


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser, tmp_path):
    """Return a function that opens a graph's page, which must log no error and request nothing else."""
    errors, urls, path = [], set(), tmp_path / "graph.html"

    def write_and_open(graph, impact=None):
        path.write_text(format_html(graph, impact), encoding="utf-8")
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("console", errors.append)
        page.on("request", lambda request: urls.add(request.url.partition("#")[0]))
        page.goto(path.as_uri())
        return page

    with browser.new_context() as context:
        yield write_and_open
    assert (errors, urls) == ([], {path.as_uri()})


@pytest.mark.parametrize("formatter", [format_text, format_json, format_mermaid, format_html, format_excerpt])
def test_output_has_no_secret_or_git_ignored_value(create_graph, formatter):
    statements = (
        'from("sftp://ann:hunter1@host/in?password=hunter2&delay=5").routeId("a")\n'
        '.process(exchange -> client.setPassword("hunter3"))\n'
        '.to("https://host/{{api.token}}?a={{db.password:hunter4}}", "{{mail.uri}}", "kafka:{{local.topic}}")\n'
        '.to("https://host/{{hook}}", "{{ftp.uri}}", "kafka:{{public.topic}}");'
    )
    files = {
        ".gitignore": "config/\nlocal.camel.yaml\n",
        JAVA_FILE: format_builder(statements),
        "src/main/resources/camel/local.camel.yaml": format_routes(b="file:hunter kafka:hunter"),
        PROPERTIES_FILE: "api.token=hunter\nmail.uri=smtp://mail?password=hunter\nhook=hunter7Xq91LmZ0\n"
        "ftp.uri=ftp://ann:hunter@host\npublic.topic=orders\n",
        "config/application.properties": "local.topic=hunter\nhunter\n",
    }
    text = formatter(create_graph(files), "" if formatter is format_excerpt else None)
    assert "hunter" not in text
    assert "public.topic" in text if formatter is format_excerpt else "kafka:orders" in text


def test_mermaid_labels_contain_no_markup(create_graph):
    text = format_mermaid(create_graph(MARKUP_ROUTES), None)
    labels = re.findall(r'"([^"]*)"', text)
    assert MARKUP in [re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label) for label in labels]
    assert not any(re.search(r"[<>\]`%]", label) for label in labels)
    assert 'r0 -->|"direct:b"| r1' in text


def test_limited_text_falls_back_to_findings_and_index(large_graph):
    text = format_limited_text(large_graph, None, 3000)
    assert len(text) <= 3000
    assert all(
        part in text for part in ("250 routes in 4 modules", "Dead routes", "audit.camel.yaml: audit", "`focus`")
    )


@pytest.mark.parametrize(
    "request_text",
    [
        "Change `online-payment-store`: also write to Kafka.",
        "When an online payment is stored, also write it to Kafka.",
        "Add a header to what arrives at direct:online-payment-store.",
    ],
)
def test_excerpt_shows_source_and_beans_that_request_concerns(large_graph, request_text):
    text = format_excerpt(large_graph, request_text)
    assert '.routeId("online-payment-store")' in text
    assert "class OnlinePaymentService" in text
    assert "export-claim.xsd" not in text
    assert len(text) <= MAX_SOURCE_LENGTH + 5_000  # the documented limit of the index


def test_excerpt_shows_small_project_whole(create_graph):
    text = format_excerpt(create_graph({JAVA_FILE: format_builder('from("timer:a").log("Hello");')}), "Unrelated")
    assert "route `routes-timer-a` (it has no id)" in text
    assert '.log("Hello")' in text


def test_excerpt_shows_only_requested_route_of_long_file(create_graph):
    statements = "\n".join(
        f'from("timer:t{index}").routeId("r-{index}")\n.log("step {index}");' for index in range(500)
    )
    graph = create_graph({JAVA_FILE: format_builder(statements, members="int limit = 7;")})
    text = format_excerpt(graph, "Change r-321.")
    assert re.findall(r'"step (\d+)"', text) == ["321"]
    assert "int limit = 7;" in text
    assert "[lines 3 to 644 are not shown]" in text


@pytest.mark.browser
def test_page_shows_route_text_as_text(create_graph, open_page):
    graph = create_graph(MARKUP_ROUTES)
    page = open_page(graph, analyze_impact(graph, MARKUP))
    expect(page.locator(".node.subject strong")).to_have_text(MARKUP)
    expect(page.locator("#details")).to_contain_text(f"log:{MARKUP}")
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.browser
def test_page_of_large_project_is_grouped_and_works_by_keyboard(large_graph, open_page):
    page = open_page(large_graph)
    expect(page.locator(".node")).to_have_count(37)
    page.keyboard.press("/")
    page.keyboard.type("retail-order-enrich")
    page.keyboard.press("Enter")
    expect(page.locator(".node.subject:focus strong")).to_have_text("retail-order-enrich")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_have_text("retail-order-intake")
    page.keyboard.press("Escape")
    page.get_by_label("Group by").select_option("nothing")
    boxes = page.locator(".node").evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect().toJSON())")
    assert len(boxes) == 250
    columns = sorted((round(box["left"]), box["top"], box["bottom"]) for box in boxes)
    assert all(above[0] != below[0] or above[2] <= below[1] for above, below in pairwise(columns))
