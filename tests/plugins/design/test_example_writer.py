"""Writing examples into a design's text."""

import random

import pytest
from attrs import evolve

from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.model import Example, ExampleMessage, MessageBody
from camel_kit_design.revision.example_reader import read_inputs, reparse_example
from camel_kit_design.revision.example_writer import format_json
from camel_kit_design.revision.flow_editor import update_flows
from tests.support import EXAMPLES

DESIGN = """\
```yaml project
name: shop
```
My prose.
```yaml flow
id: intake
examples:
- name: first # kept
  given: {body: a}
  expect: {out: {body: a}}
# about the second
- name: second
  given:
    body: |
      two
      lines
description: Take orders # also kept
from: direct:in
to: {out: "mock:out"}
```
"""
PIECES = [*"\"'\\{}[]:,#&*!|>%@`-? \t\n\r\x00\x7f\x85\u2028\ufeffé😀", "null", "true", "007", "1.0", "```", "a", "<<"]


@pytest.mark.parametrize(
    "path", [path for path in sorted(EXAMPLES.rglob("*.md")) if "yaml flow" in path.read_text()], ids=str
)
def test_format_example_round_trips_documented_examples(path):
    for flow in parse_design(path.read_text()).flows.values():
        assert [reparse_example(example, flow.id).digest for example in flow.examples] == [
            example.digest for example in flow.examples
        ]


def test_update_flows_round_trips_random_texts():
    generator, flow = random.Random(15), parse_design(DESIGN).flows["intake"]
    for _ in range(200):
        text = "".join(generator.choices(PIECES, k=generator.randrange(1, 6)))
        given = (
            ExampleMessage(MessageBody("text", f"x{text}"), {"name": text}),
            ExampleMessage(MessageBody("json", format_json({f"k{text}": [text, 1, None]}))),
        )
        added = Example("added", "intake/added", "", 0, "", given=given)

        parsed = parse_design(update_flows(DESIGN, [evolve(flow, examples=(added,))])).flows["intake"].examples[0]

        assert parsed.given == given


def test_update_flows_keeps_comments_and_existing_examples():
    flow = parse_design(DESIGN).flows["intake"]
    added = Example("third", "intake/third", "", 0, "", given=(ExampleMessage(),), recorded=True)

    text = update_flows(DESIGN, [evolve(flow, examples=(*flow.examples, added), sinks={**flow.sinks, "b": "mock:b"})])

    updated = parse_design(text).flows["intake"]
    assert [example.digest for example in updated.examples[:2]] == [example.digest for example in flow.examples]
    assert updated.examples[2].recorded
    assert updated.sinks == {"out": "mock:out", "b": "mock:b"}
    assert all(part in text for part in ("My prose.", "# kept", "# about the second", "# also kept"))


def test_update_flows_rewrites_block_in_flow_style():
    block = "{id: a, description: d, from: 'direct:a', examples: [{name: e, given: {}}]}"
    text = f"```yaml project\nname: shop\n```\n```yaml flow\n{block}\n```\n"
    flow = parse_design(text).flows["a"]
    added = Example("f", "a/f", "", 0, "", given=(ExampleMessage(),), recorded=True)

    updated = parse_design(update_flows(text, [evolve(flow, examples=(*flow.examples, added))])).flows["a"]

    assert [example.name for example in updated.examples] == ["e", "f"]


def test_example_to_record_is_rejected_with_expectations():
    with pytest.raises(DesignError, match="`record: true` has only inputs"):
        parse_design(DESIGN.replace("# kept", "\n  record: true"))


def test_read_inputs_drops_expectations_and_reports_invalid_examples():
    examples, errors = read_inputs(DESIGN.replace("body: |", "bdy: |"))

    assert [(example.criterion, example.record, example.expect) for example in examples] == [("intake/first", True, {})]
    assert [error.message for error in errors] == ["unknown key `bdy` in a given message"]
