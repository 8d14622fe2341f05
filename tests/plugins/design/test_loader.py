"""Parsing valid designs, and their digests."""

import json
import re
import subprocess
import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_design.loader import DesignError, is_design, load_design, parse_design
from camel_kit_design.model import (
    ContainerService,
    ErrorPolicy,
    ExampleMessage,
    MessageBody,
    RestartAction,
    StubbedError,
    WaitAction,
)
from camel_kit_syntax.yaml_writer import dump_yaml
from tests.support import EXAMPLES, REPOSITORY, write_files
from tests.support.designs import FLOW, PROJECT, format_design_text

ORDERS = (EXAMPLES / "orders" / "design-spec.md").read_text(encoding="utf-8")


def parse_flow(flow):
    return parse_design(format_design_text(flow)).flows["order-intake"]


def parse_body(yaml):
    return parse_flow(FLOW.replace("given: {body: {id: 1}}", f"given:\n      body: {yaml}")).examples[0].given[0].body


def compute_digests(text):
    return {flow.id: flow.digest for flow in parse_design(text).flows.values()}


def test_parser_reads_orders_example():
    design = parse_design(ORDERS)
    routing = design.flows["order-routing"]
    assert design.properties["customers.host"] == "localhost:8081"
    assert design.flows["order-intake"].calls == ("order-routing",)
    assert routing.on_error == (ErrorPolicy(retries=2, delay_millis=100, dead_letter="dead"),)
    assert routing.section.startswith("## Flow: order-routing\n")
    assert "Flow:" not in design.project_section
    example = routing.examples[3]
    assert (example.criterion, example.slug) == ("order-routing/service stays down", "service-stays-down")
    assert "service stays down" in ORDERS.split("\n")[example.line - 1]
    assert example.replies == {"customers": (ExampleMessage(status=503),)}
    assert example.expect["customers"] == (ExampleMessage(method="GET", path="/customers/c7", times=3),)


def test_parser_reads_every_field_of_example():
    flow = parse_flow(
        FLOW.partition("examples:")[0].replace("kafka:{{topic.in}}", "file:in")
        + textwrap.dedent("""\
        examples:
          - name: 404
            given: [{bodyBase64: AP8=, file: a.bin, times: 2}, {wait: 1h30m}, {restart: true}, {bodyFile: ./in/a.csv}]
            replies: {out: [{error: reset}, {error: {type: java.io.IOException, message: full}}]}
            expect:
              out: {method: get, path: /a?b=c:d, key: 7, headers: {n: 1, price: 1.50, ok: true, day: 2024-01-01}}
              reply: {status: 201}
              error: true
            unordered: out
            properties: {size: 010}
            database: {before: {orders: [{id: 1, total: 10.50, note: null}]}, after: {orders: []}}
            filesAfter: [.done/a.bin]
        """)
    )
    example = flow.examples[0]
    binary = ExampleMessage(MessageBody("binary", "AP8="), file="a.bin")
    assert example.name == "404"
    assert example.given == (
        binary,
        binary,
        WaitAction(5_400_000),
        RestartAction(),
        ExampleMessage(MessageBody("file", "in/a.csv")),
    )
    assert [reply.error for reply in example.replies["out"]] == [
        StubbedError("reset"),
        StubbedError("full", "java.io.IOException"),
    ]
    headers = {"n": 1, "price": "1.50", "ok": True, "day": "2024-01-01"}
    assert example.expect == {"out": (ExampleMessage(method="GET", path="/a?b=c:d", key="7", headers=headers),)}
    assert (example.reply, example.error, example.unordered) == (ExampleMessage(status=201), True, ("out",))
    assert example.properties == {"size": "010"}
    assert example.rows_before == {"orders": ({"id": 1, "total": 10.5, "note": None},)}
    assert example.rows_after == {"orders": ()}
    assert example.files_after == (".done/a.bin",)


@pytest.mark.parametrize(
    "services", ["[{name: db, image: postgres:17, ports: 5432}]", "{db: {image: postgres:17, ports: [5432]}}"]
)
def test_parser_reads_project_block(services):
    project = (
        f"{PROJECT}runtime: Quarkus\ncamelVersion: 4.17.0\nservices: {services}\ndatabase: {{schema: db/schema.sql}}\n"
    )
    design = parse_design(format_design_text(project=project))
    assert (design.runtime, design.runtime_stated, design.camel_version) == ("quarkus", True, "4.17.0")
    assert design.services == (ContainerService("db", "postgres:17", ("5432",)),)
    assert (design.schema, design.schema_file) == ("", "db/schema.sql")


@pytest.mark.parametrize(
    ("yaml", "kind", "text"),
    [
        ("{a: 1.10, b: 12345678901234567890.5, c: 1e3}", "json", '{"a":1.10,"b":12345678901234567890.5,"c":1e3}'),
        (
            "[no, off, 2024-01-01, 1_000, 12:30, True, ~, '1']",
            "json",
            '["no","off","2024-01-01","1_000","12:30",true,null,"1"]',
        ),
        ("{<<: {a: 1, b: 1}, b: 2}", "json", '{"a":1,"b":2}'),
        ("<a>1</a>", "xml", "<a>1</a>"),
        ("<a>cut off", "text", "<a>cut off"),
        ("1.0", "text", "1.0"),
        ('""', "text", ""),
        ('"${x} {{y}} citrus:f()"', "text", "${x} {{y}} citrus:f()"),
        ("|\n        ```\n        fenced\n        ```", "text", "```\nfenced\n```\n"),
    ],
)
def test_parser_preserves_body_text(yaml, kind, text):
    assert parse_body(yaml) == MessageBody(kind, text)


@pytest.mark.parametrize(
    ("written", "expected_path"),
    [
        ("map.xsl", "src/main/resources/map.xsl"),
        ("xslt\\map.xsl", "src/main/resources/xslt/map.xsl"),
        ("com/acme/Rate.java", "src/main/java/com/acme/Rate.java"),
        ("./src/main/resources/a.xsd", "src/main/resources/a.xsd"),
    ],
)
def test_parser_resolves_relative_file_to_class_path(written, expected_path):
    assert parse_flow(f"{FLOW}files: ['{written}']\n").files == (expected_path,)


def test_example_slugs_are_unique_and_portable():
    names = ["A b", "a-B", "a b 2", "注文", "返品", "CON", "x" * 300, "x" * 301, "../up"]
    examples = "".join(f"  - {{name: {name}, given: {{}}}}\n" for name in names)
    slugs = [example.slug for example in parse_flow(FLOW + examples).examples]
    assert len(set(slugs)) == len(names) + 1
    assert all(re.fullmatch(r"[a-z0-9-]{1,90}", slug) and slug != "con" for slug in slugs)


LAYOUTS = {
    "byte order mark": lambda text: f"\ufeff{text}",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "tildes": lambda text: text.replace("```", "~~~"),
    "long fences": lambda text: text.replace("```", "`````"),
    "letter case": lambda text: text.replace("yaml flow", " YML  Flow ").replace("yaml project", "Yaml PROJECT"),
    "indented": lambda text: re.sub(r"(?s)```yaml.*?```", lambda block: textwrap.indent(block[0], "    "), text),
    "quoted": lambda text: re.sub(r"(?s)```yaml.*?```", lambda block: textwrap.indent(block[0], "> "), text),
    "title above": lambda text: f"---\ntitle: Orders\n---\nOrders\n======\n\n{text}",
    "blank lines and comments": lambda text: text.replace("\nexamples:", "\n\n# why\nexamples:  "),
    "rewrapped prose": lambda text: text.replace("or more take", "or more\ntake"),
    "a list of one": lambda text: text.replace("calls: [order-routing]", "calls: order-routing"),
    "another unit": lambda text: text.replace("100ms", "100"),
    "no final line break": str.rstrip,
    "a sample in a wider fence": lambda text: f"````markdown\n```yaml flow\nid: sample\n```\n````\n{text}",
    "a flow in a comment": lambda text: f"<!--\n```yaml flow\nid: old\n```\n-->\n{text}",
    "an unused property": lambda text: text.replace("  topic.orders:", "  other: 1\n  topic.orders:"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_flow_digest_ignores_formatting(layout):
    text = LAYOUTS[layout](ORDERS)
    assert text != ORDERS
    assert is_design(text)
    assert compute_digests(text) == compute_digests(ORDERS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("retries: 2", "retries: 3"),
        ("999.99", "999.98"),
        ("1000 or more", "2000 or more"),
        ("orders-dead", "orders-lost"),
    ],
)
def test_flow_digest_changes_only_for_edited_flow(old, new):
    before, after = compute_digests(ORDERS), compute_digests(ORDERS.replace(old, new))
    assert [flow_id for flow_id in before if before[flow_id] != after[flow_id]] == ["order-routing"]


def test_is_design_rejects_requirements():
    assert not is_design((EXAMPLES / "orders" / "requirements.md").read_text(encoding="utf-8"))
    assert not is_design("Write a `yaml flow` block.\n```yaml\nflow: 1\n```\n")


def test_load_design_reads_design_file_if_present(tmp_path):
    assert load_design(tmp_path) is None
    assert load_design(write_files(tmp_path, {"docs/design-spec.md": ORDERS})).name == "order-intake"


def test_parser_accepts_samples_in_manual():
    design = parse_design((REPOSITORY / "docs" / "design-spec.md").read_text(encoding="utf-8"))
    assert list(design.flows) == ["order-intake", "order-storage", "invoice-import"]


def test_loader_imports_no_slow_library():
    code = (
        "import sys, camel_kit_design.loader; print(*{'jinja2', 'cattrs', 'markdown_it', 'click'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


TEXTS = st.text(max_size=12) | st.sampled_from(
    ["no", "1.0", "null", "~", "007", "a: b", "{{x}}", "```", " a\n", "a\n\n"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=3))
def test_dump_yaml_round_trips_any_data(data):
    written = "\n" + textwrap.indent(dump_yaml(data), " " * 8, lambda _: True)
    assert json.loads(parse_body(written).text) == data


@settings(max_examples=200)
@given(st.integers(0, len(ORDERS)), st.integers(0, 40), st.text("\n\t :-{}[]&*!|>'\"#`~,?\\\0é0a", max_size=4))
def test_parser_accepts_or_reports_lines_for_corrupted_design(offset, length, noise):
    text = ORDERS[:offset] + noise + ORDERS[offset + length :]
    try:
        findings = () if parse_design(text).flows else [None]
    except DesignError as error:
        findings = error.findings
    assert all(1 <= finding.line <= text.count("\n") + 1 and finding.fix for finding in findings)
