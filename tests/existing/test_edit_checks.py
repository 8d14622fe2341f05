"""The checks of a worker's edit of an in-place route that need no JVM."""

import codecs
import random

import pytest
from attrs import evolve

from camel_kit_core.api import BriefRequest, DesignInput, Refusal, create_context
from camel_kit_core.testing import sample_run, sample_task
from camel_kit_project.layout import PROPERTIES_FILE
from camel_kit_stages.briefs import render_brief
from camel_kit_stages.delivery import complete_files
from camel_kit_stages.design_reader import read_design
from camel_kit_stages.in_place.source_text import apply_answer, decode_source
from camel_kit_stages.workspace_checker import WorkspaceChecker
from camel_kit_verify.verifier import verify_project
from tests.support import write_files
from tests.support.existing_projects import PROJECTS_DIRECTORY, copy_project
from tests.support.stages import build_stage_context

JAVA_FILE = "src/main/java/com/acme/orders/OrderRoutes.java"
XML_FILE = "src/main/resources/camel/tickets.xml"
YAML_FILE = "src/main/resources/camel/legacy.yaml"
REST_FILE = "src/main/java/com/acme/orders/OrderApi.java"
SOURCES = {
    REST_FILE: """\
package com.acme.orders;

public class OrderApi extends org.apache.camel.builder.RouteBuilder {
    public void configure() {
        rest("/orders")
                .get("/{id}").to("bean:orders?method=find")
                .delete("/{id}").to("bean:orders?method=remove");
    }
}
""",
    JAVA_FILE: "// Copyright notice\n"
    + (PROJECTS_DIRECTORY / "main-java" / JAVA_FILE).read_text()
    + '// "ftp:old?password=Qw81kq02Xy"\n',
    XML_FILE: (PROJECTS_DIRECTORY / "spring-xml" / XML_FILE).read_text(),
    YAML_FILE: """\
# The oldest routes.
- route:
    id: legacy
    from:
      uri: direct:legacy
      steps:
        - setBody:
            groovy: "'x'"
        - to: "mock:old?retainFrist=1"
        - log: done
- from:
    uri: direct:other
    steps:
      - log: other
""",
}
FLOWS = {
    REST_FILE: ("find-order", "rest:get:/orders/{id}"),
    JAVA_FILE: ("order-intake", "direct:orders"),
    XML_FILE: ("ticket-triage", "direct:tickets"),
    YAML_FILE: ("legacy", "direct:legacy"),
}


def format_design(flow_id, source, keys):
    return (
        f"```yaml project\nname: orders\n```\n```yaml flow\nid: {flow_id}\ndescription: d\nfrom: {source}\n{keys}\n"
        'to: {audit: "mock:audit"}\nexamples: [{name: e, given: {body: a}, expect: {audit: [{body: a}]}}]\n```\n'
    )


def parse_draft(project, text):
    design_input = DesignInput(text, "design.md", project, save_blob=lambda content: "digest")
    return read_design(design_input, create_context(project))


def inspect_edit(tmp_path, file, *replacements, source=None):
    """Return the rules that block the edit of `file` with `replacements`."""
    flow_id, flow_source = FLOWS[file]
    design = format_design(flow_id, source or flow_source, f"routeFile: {file}")
    base, run, context = tmp_path / "base", sample_run(tmp_path, "builtin"), create_context(tmp_path)
    for root in (base, run.candidate):
        copy_project("main-java", root, SOURCES)
    case = build_stage_context(run=run, base=base, design=design, outline=parse_draft(base, design))
    text = SOURCES[file]
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (run.candidate / file).write_bytes(complete_files(case, flow_id, {file: text}, {}, context)[file])
    case = evolve(case, edit_baselines={flow_id: (base / file).read_bytes()})
    evidence = WorkspaceChecker(case, context).inspect_flows([flow_id], [flow_id])[flow_id]
    return sorted({finding.rule for finding in evidence.findings if finding.blocks})


JAVA_AUDIT = (".to(PRICE)\n", '.to(PRICE)\n                .to("mock:audit")\n')
REST_AUDIT = ("    }\n", '        from("direct:find").to("bean:orders?method=find").to("mock:audit");\n    }\n')
XML_AUDIT = ("    <choice>\n", '    <to uri="mock:audit"/>\n    <choice>\n')
YAML_AUDIT = ("        - log: done\n", "        - log: done\n        - to: mock:audit\n")


@pytest.mark.parametrize(
    ("file", "replacements", "expected_rules"),
    [
        (REST_FILE, [("method=find", "method=findOpen")], []),
        (REST_FILE, [("method=remove", "method=cancel")], ["spec-other-route"]),
        (REST_FILE, [('"bean:orders?method=find"', '"direct:find"'), REST_AUDIT], []),
        (JAVA_FILE, [], []),
        (YAML_FILE, [], []),
        (JAVA_FILE, [JAVA_AUDIT], []),
        (XML_FILE, [XML_AUDIT], []),
        (YAML_FILE, [YAML_AUDIT], []),
        (JAVA_FILE, [(".end();", '.end()\n                .to("mock:audit");')], []),
        (JAVA_FILE, [(".strip()", ".trim()")], []),
        (
            JAVA_FILE,
            [(".to(PRICE)", '.filter(header("a"))\n                    .to(PRICE)\n                .end()')],
            [],
        ),
        (
            XML_FILE,
            [('<to uri="mock:backlog"/>', '<filter>\n<header>a</header>\n   <to uri="mock:backlog"/>\n</filter>')],
            [],
        ),
        (
            YAML_FILE,
            [
                (
                    "        - log: done",
                    "        - filter:\n            header: a\n            steps:\n              - log: done",
                )
            ],
            [],
        ),
        (JAVA_FILE, [JAVA_AUDIT, ("Priced: ", "Price: ")], ["spec-other-route"]),
        (XML_FILE, [XML_AUDIT, ("Review the", "Read the")], ["spec-other-route"]),
        (YAML_FILE, [("      - log: other\n", "      - log: other\n      - log: more\n")], ["spec-other-route"]),
        (JAVA_FILE, [JAVA_AUDIT, ("    ", "  ")], ["spec-reformatted"]),
        (JAVA_FILE, [JAVA_AUDIT, ("// Copyright notice\n", "")], ["spec-reformatted"]),
        (
            JAVA_FILE,
            [JAVA_AUDIT, ('\n                .routeId("order-intake")', '.routeId("order-intake")')],
            ["spec-reformatted"],
        ),
        (XML_FILE, [XML_AUDIT, ('"mock:urgent"', "'mock:urgent'")], ["spec-reformatted"]),
        (YAML_FILE, [YAML_AUDIT, ("# The oldest routes.\n", "")], ["spec-reformatted"]),
        (JAVA_FILE, [(".to(PRICE)", '.to(PRICE).to("mock:elsewhere")')], ["spec-sink"]),
        (JAVA_FILE, [('constant("bulk")', 'constant("password=Zx81kq02Lm")')], ["literal-secret"]),
        (JAVA_FILE, [('constant("bulk")', 'constant("password=***")')], ["literal-secret"]),
        (JAVA_FILE, [('"order-intake"', '"renamed"')], ["spec-id"]),
        (XML_FILE, [("    <choice>\n", "    <setBody><groovy>1</groovy></setBody>\n    <choice>\n")], ["unsafe-code"]),
        (YAML_FILE, [("        - log: done\n", "        - log: done\n        - log: ${bdy}\n")], ["simple-function"]),
    ],
)
def test_inspection_blocks_only_faults_of_edit(tmp_path, file, replacements, expected_rules):
    assert inspect_edit(tmp_path, file, *replacements) == expected_rules


def test_inspection_requires_option_that_design_states(tmp_path):
    assert inspect_edit(tmp_path / "old", JAVA_FILE, source="direct:orders?timeout=5") == ["spec-option"]
    edit = ("direct:orders", "direct:orders?timeout=5")
    assert "spec-option" not in inspect_edit(tmp_path / "new", JAVA_FILE, edit, source="direct:orders?timeout=5")


@pytest.mark.parametrize(
    ("flow_id", "source", "keys", "expected"),
    [
        ("order-intake", "direct:new", "", f"write `id: order-intake` and `routeFile: {JAVA_FILE}`"),
        ("new-id", "timer:heartbeat?period=5", "", "write `id: heartbeat-route-timer-heartbeat` and `routeFile: "),
        ("new-id", "direct:new", f"files: [{JAVA_FILE}]", f"a flow with its id and `routeFile: {JAVA_FILE}`"),
        ("order-intake", "direct:orders", "routeFile: src/main/java/Orders.java", f"write `routeFile: {JAVA_FILE}`"),
        ("orders", "direct:orders", f"routeFile: {JAVA_FILE}", "one of its routes: `order-intake`, `order-price`"),
    ],
)
def test_design_check_names_route_file(tmp_path, flow_id, source, keys, expected):
    [error] = parse_draft(copy_project("main-java", tmp_path), format_design(flow_id, source, keys))
    assert expected in error.fix


@pytest.mark.parametrize("seed", range(40))
def test_answer_keeps_bytes_of_unchanged_lines(tmp_path, seed):
    generator = random.Random(seed)
    bom, encoding = generator.choice(
        [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"", "latin-1"), (codecs.BOM_UTF16_BE, "utf-16-be")]
    )
    newlines = generator.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    texts = [f"  line {index} caf\xe9{generator.choice(['', ' '])}" for index in range(generator.randint(2, 9))]
    lines = [text + generator.choice(newlines) for text in texts]
    lines[-1] = generator.choice([texts[-1], lines[-1], lines[-1] + newlines[0]])
    path = tmp_path / "Routes.java"
    path.write_bytes(bom + "".join(lines).encode(encoding))
    index = generator.randrange(len(texts) - 1)
    answer = generator.choice(
        [
            "\n".join(text.rstrip() for text in [*texts[: index + 1], "new \xe9", *texts[index + 1 :]]) + "\n",
            f"<<<<<<< old\n{texts[index].rstrip()}\n=======\n{texts[index]}\nnew \xe9\n>>>>>>> new\n",
        ]
    )

    content = apply_answer(decode_source(path.read_bytes(), path), answer, path.name, lambda text: text)

    assert content in [
        bom + "".join([*lines[: index + 1], f"new \xe9{newline}", *lines[index + 1 :]]).encode(encoding)
        for newline in newlines
    ]


def test_answer_gets_masked_secrets_back(tmp_path):
    path = tmp_path / "routes.xml"
    source = decode_source(b'<a uri="ftp:x?password=hunter2"/>\n<b/>\n<c uri="ftp:y?password=hunter2"/>\n', path)
    answer = '<a uri="ftp:x?password=***"/>\n<b/>\n<c uri="ftp:z?password=***&amp;a=1"/>\n'
    content = apply_answer(source, answer, path.name, lambda text: text.replace("hunter2", "***"))
    assert content == answer.replace("***", "hunter2").encode()


@pytest.mark.parametrize(
    ("name", "expected"), [("Routes.java", b"\\u20ac\\ud83d\\ude00"), ("routes.xml", b"&#8364;&#128512;")]
)
def test_answer_escapes_characters_that_encoding_lacks(tmp_path, name, expected):
    source = decode_source(b"\xe9\n", tmp_path / "routes.xml")
    assert apply_answer(source, "\xe9\n\u20ac\U0001f600\n", name, lambda text: text) == b"\xe9\n" + expected + b"\n"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("<<<<<<< old\na\n=======\nc\n>>>>>>> new\n", "occur 2 times"),
        ("<<<<<<< old\nx\n=======\nc\n>>>>>>> new\n", "occur 0 times"),
        ("<<<<<<< old\nb\n=======\nc\n", "each edit needs the lines"),
    ],
)
def test_edit_is_refused_unless_it_applies_once(tmp_path, answer, expected):
    with pytest.raises(Refusal, match=expected):
        apply_answer(decode_source(b"a\nb\na\n", tmp_path / "a.yaml"), answer, "a.yaml", lambda text: text)


def test_verify_reports_old_fault_of_in_place_route_as_suggestion(tmp_path):
    route = SOURCES[JAVA_FILE].replace('"mock:standard"', '"mock:${header.lane}"')
    design = format_design(*FLOWS[JAVA_FILE], f"routeFile: {JAVA_FILE}")
    write_files(tmp_path, {JAVA_FILE: route, "docs/design-spec.md": design, PROPERTIES_FILE: "orders.bulk-quantity=1"})
    evidence = verify_project(tmp_path, create_context(tmp_path))
    assert (evidence.checks[0].id, evidence.checks[0].status) == ("static", "PASS")
    assert evidence.checks[0].reason == "the faults in existing routes are listed as suggestions"
    assert any(
        finding.rule in {"dynamic-uri", "unevaluated-expression"} and not finding.blocks
        for finding in evidence.findings
    )


def test_brief_shows_own_route_of_large_file_with_its_bean_and_no_secret(tmp_path):
    other_routes = "".join(
        f'  <route id="r{index}">\n    <from uri="direct:r{index}"/>\n    <log message="{"x" * 600}"/>\n  </route>\n'
        for index in range(100)
    )
    text = SOURCES[XML_FILE].replace("</routes>", f"{other_routes}</routes>")
    files = {XML_FILE: text.replace("mock:urgent", "ftp:host?password=Qw81kq02Xy")}
    base, run = copy_project("spring-xml", tmp_path / "base", files), sample_run(tmp_path, "builtin")
    copy_project("spring-xml", run.candidate, files)
    design = format_design(*FLOWS[XML_FILE], f"routeFile: {XML_FILE}")
    case = build_stage_context(run=run, base=base, design=design, outline=None)
    task = sample_task(run, "fixer", flow="ticket-triage", files=(XML_FILE,))

    brief = render_brief(case, BriefRequest(task), create_context(tmp_path))

    assert '<to uri="ftp:host?password=***"/>' in brief
    assert "(the route r99 is not shown)" in brief
    assert "public String addPrefix" in brief
    assert f"=== file {XML_FILE}\n<<<<<<< old\n" in brief
    assert len(brief) < 10_000
