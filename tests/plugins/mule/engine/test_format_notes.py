"""The notes on DataWeave's formats reach the right flows, and the engine behaves as they say."""

import json

import pytest

from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.events import Event, Value
from tests.support.mule import write_application

FLOWS = """
<sub-flow name="load"><file:read path="rows.csv"/><flow-ref name="convert"/></sub-flow>
<sub-flow name="convert"><set-payload value="#[output application/xml --- rows: {row: payload}]"/></sub-flow>
<sub-flow name="greet"><set-payload value="hello"/></sub-flow>
"""


def test_flow_has_notes_on_formats_that_it_may_read_or_writes(tmp_path):
    flows = build_plan(write_application(tmp_path, FLOWS)).flows
    notes = "\n".join(flows["convert"].notes)
    assert "RFC 4180" in notes
    assert "empty XML element" in notes
    assert "XML that DataWeave reads" not in notes
    assert "writes CSV" not in notes
    assert flows["greet"].notes == ()


@pytest.mark.parametrize(
    ("media_type", "content", "expected"),
    [
        ("text/csv", 'a,b\n"x""y","x\\"y"\n', [{"a": "x", "b": 'x"y'}]),
        ("text/csv", 'a,b,c\nx\\,y\\\\,"x\\,y",C:\\d\n', [{"a": "x,y\\", "b": "x\\,y", "c": "C:\\d"}]),
        ("text/csv", "a,b\n 1 \n  \n1,2,3\n", [{"a": " 1 "}, {"a": "1", "b": "2", "column_2": "3"}]),
        ("text/xml", "<a><b/><c> </c><d> x </d></a>", {"a": {"b": None, "c": None, "d": " x "}}),
    ],
)
def test_engine_reads_as_notes_say(engine, media_type, content, expected):
    result = engine.evaluate("output application/json --- payload", Event(Value(content.encode(), media_type)), {})
    assert json.loads(result.content) == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("application/csv header=false --- [payload]", ',x\\,\\"\\\\\\\n,4.5\n'),
        (
            "application/xml writeDeclaration=false, indent=false --- a: {b: null, c: [1, 2]}",
            "<a><b/><c>1</c><c>2</c></a>",
        ),
        ('text/plain --- "" ++ payload.c ++ true', "4.5true"),
        ('text/plain --- read("[100.0, 1e3]", "json") joinBy " "', "100 1E+3"),
    ],
)
def test_engine_writes_as_notes_say(engine, output, expected):
    payload = Value(rb'{"a": null, "b": "x,\"\\\n", "c": 4.50}', "application/json")
    assert engine.evaluate(f"output {output}", Event(payload), {}).content.decode() == expected
