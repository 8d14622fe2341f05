"""The scenario `hostile-text` fails a route that takes message text for syntax, and passes one that rejects it."""

import json

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.resilience import ORDERS_DATABASE, run_scenario

pytestmark = NEEDS_MAVEN

UNMARSHAL = {"unmarshal": {"json": {}}}
MARSHAL = {"marshal": {"json": {}}}
NOTE_TEMPLATE = {"setBody": {"simple": '{"note": "${header.note}"}'}}
NOTE_EXAMPLE = {"given": {"headers": {"note": "hello"}}, "expect": {"reply": {"body": {"note": "hello"}}}}


def run_hostile_text(harness, steps, example, *, source="direct:start", project="", **sinks):
    flow = {"from": source, "to": sinks, "steps": steps, "examples": [{"name": "one", **example}]}
    text = "\n".join(f"{key}: {json.dumps(value)}" for key, value in flow.items() if value)
    design = build_design_text(text, project=project)
    assert harness.get_failures(design) == {}
    return run_scenario(harness, design, "hostile-text")


def set_body(expression):
    return {"setBody": {"simple": expression}}


@pytest.mark.parametrize(
    ("steps", "description"),
    [
        ([NOTE_TEMPLATE], "the reply got malformed JSON"),
        ([NOTE_TEMPLATE, UNMARSHAL, MARSHAL], "a document that the route built could not be parsed"),
    ],
    ids=["sent", "parsed again"],
)
def test_json_built_from_text_fails(harness, steps, description):
    result = run_hostile_text(harness, steps, NOTE_EXAMPLE)
    assert result.status == "FAIL"
    assert f"header note of the input, {description}" in result.reason
    assert "`marshal`" in result.fix


@pytest.mark.parametrize(
    "steps",
    [
        [set_body("${map('note',${header.note})}"), MARSHAL],
        [{"validate": {"simple": "${header.note} regex '\\w+'"}}, NOTE_TEMPLATE],
        [set_body("${map('note',${header.note})}"), {"validate": {"simple": "${header.note} == 'hello'"}}, MARSHAL],
    ],
    ids=["marshalled", "validated", "rejected as a Map"],
)
def test_route_that_escapes_or_rejects_the_text_passes(harness, steps):
    assert run_hostile_text(harness, steps, NOTE_EXAMPLE).status == "PASS"


def test_value_that_selects_the_branch_hides_no_other(harness):
    branch = {"filter": {"simple": "${body[kind]} == 'memo'", "steps": [set_body("<memo>${body[text]}</memo>")]}}
    given = {"body": {"kind": "memo", "author": "Ada", "text": "hello"}}
    example = {"given": given, "expect": {"reply": {"body": "<memo>hello</memo>"}}}
    result = run_hostile_text(harness, [UNMARSHAL, branch], example)
    assert "appended to field text of the input, the reply got malformed XML" in result.reason


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ({"toD": "sql:insert into orders (id) values ('${body}')"}, "FAIL"),
        (
            {
                "pipeline": {
                    "steps": [set_body("insert into orders (id) values ('${body}')"), {"to": "jdbc:dataSource"}]
                }
            },
            "FAIL",
        ),
        ({"to": "sql:insert into orders (id) values (:#${body})"}, "PASS"),
        ({"to": "sql:insert into orders (id, state) values ('A', :#${body})"}, "PASS"),
    ],
    ids=["toD", "jdbc", "parameter", "too long for its column"],
)
def test_sql_built_from_text_fails(harness, step, status):
    example = {"given": {"body": "A"}, "database": {"after": {"orders": [{"id": "A"}]}}}
    sink = step.get("to") or ("sql:insert into orders*" if "toD" in step else "jdbc:dataSource")
    result = run_hostile_text(harness, [step], example, project=ORDERS_DATABASE, store=sink)
    assert (result.status, ":#name" in result.fix) == (status, status == "FAIL"), result


ENCODED_ID = {"beanType": "java.net.URLEncoder", "method": "encode(String.class ${header.id}, String.class 'UTF-8')"}


@pytest.mark.parametrize(
    ("steps", "path", "status"),
    [
        ([{"toD": "http://crm/customers/${header.id}"}], "/customers/c7", "FAIL"),
        (
            [{"setHeader": {"name": "CamelHttpQuery", "simple": "id=${header.id}"}}, {"to": "http://crm/customers/"}],
            "/customers/?id=c7",
            "FAIL",
        ),
        (
            [{"setHeader": {"name": "CamelHttpPath", "method": ENCODED_ID}}, {"to": "http://crm/customers/"}],
            "/customers/c7",
            "PASS",
        ),
    ],
    ids=["toD", "query", "encoded path"],
)
def test_text_pasted_into_a_uri_fails(harness, steps, path, status):
    example = {"given": {"headers": {"id": "c7"}}, "expect": {"crm": {"path": path}}}
    result = run_hostile_text(harness, steps, example, crm="http://crm/customers/*")
    assert (result.status, "URLEncoder" in result.fix) == (status, status == "FAIL"), result


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        ("${body.trim()}", "FAIL"),
        ("${exchange.getMessage().getBody().trim()}", "PASS"),
        ("${header.note.trim()}", "FAIL"),
        ("${exchange.getMessage().getHeader('note').trim()}", "PASS"),
    ],
)
def test_method_call_that_resolves_a_placeholder_fails(harness, expression, status):
    example = {"given": {"body": " a", "headers": {"note": " a"}}, "expect": {"reply": {"body": "a"}}}
    result = run_hostile_text(harness, [set_body(expression)], example)
    assert (result.status, "${exchange.getMessage().getBody().trim()}" in result.fix) == (status, status == "FAIL"), (
        result
    )


@pytest.mark.parametrize(
    ("body", "expression", "label"),
    [
        ("x", "${file:name.noext}", "the file name"),
        ("<a><b>n</b></a>", "${header.text}", "element b"),
        ("count;name\n1;n\n", "${body.split(';')[2].trim()}", "column 2"),
    ],
    ids=["file name", "XML", "CSV"],
)
def test_text_of_a_file_gets_hostile_characters(harness, body, expression, label):
    read_element = [{"setHeader": {"name": "text", "xpath": {"expression": "/a/b", "resultType": "String"}}}]
    steps = [
        {"convertBodyTo": {"type": "String"}},
        *(read_element if body.startswith("<") else ()),
        set_body(f"<name>{expression}</name>"),
        {"to": "file:out"},
    ]
    example = {"given": {"file": "n.txt", "body": body}, "expect": {"out": {"body": "<name>n</name>"}}}
    result = run_hostile_text(harness, steps, example, source="file:in", out="file:out")
    assert f"appended to {label} of the input" in result.reason


def test_reply_of_a_service_gets_hostile_characters(harness):
    steps = [{"to": "http://crm/names"}, UNMARSHAL, set_body('{"note": "${body[name]}"}')]
    example = {
        "given": {},
        "replies": {"crm": {"body": {"name": "Ada"}}},
        "expect": {"crm": {"path": "/names"}, "reply": {"body": {"note": "Ada"}}},
    }
    assert "field name of the reply of crm" in run_hostile_text(harness, steps, example, crm="http://crm/names").reason
