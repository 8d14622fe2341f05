"""`bodyParts`, `variables`, the mapping form of `expect.error`, and called flows in `replies` and `expect`."""

import random

import pytest
from attrs import evolve

from camel_kit_design.expectations import find_empty_expectations
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.model import ExampleMessage, ExpectedError, MessageBody
from camel_kit_design.revision.example_reader import reparse_example
from camel_kit_design.revision.example_writer import build_value

DESIGN = """\
```yaml project
name: shop
```
```yaml flow
id: intake
description: Take orders
from: direct:intake
to: {out: "mock:out"}
calls: [pricing]
examples:
- {name: first, given: {body: a}, KEYS}
```
```yaml flow
id: pricing
description: Price an order
from: direct:pricing
examples:
- {name: first, given: {body: a}, expect: {reply: {body: a}}}
```
"""


def parse_flow(keys):
    return parse_design(DESIGN.replace("KEYS", keys)).flows["intake"]


def test_parser_keeps_value_types_and_writer_round_trips():
    example = parse_flow("""
      replies: {pricing: {variables: {price: 9.50, code: "7", tags: [a], missing: null}}},
      expect: {out: {bodyParts: {"$.items[0].id": A-1}}, error: {type: java.io.IOException, message: full}}
    """).examples[0]

    assert example.replies["pricing"][0].variables == {
        "price": MessageBody("json", "9.50"),
        "code": MessageBody("text", "7"),
        "tags": MessageBody("json", '["a"]'),
        "missing": MessageBody("json", "null"),
    }
    assert example.expect["out"][0].body_parts == {"$.items[0].id": MessageBody("text", "A-1")}
    assert (example.error, example.expected_error) == (True, ExpectedError("java.io.IOException", "full"))
    assert reparse_example(example, "intake").digest == example.digest


def test_writer_round_trips_random_values():
    generator, example = random.Random(17), parse_flow("expect: {}").examples[0]
    scalars = [None, True, 0, -1.5, "", "null", "007", "1", "true", "@present@", "<a/>", "a: b", "é\n"]
    for _ in range(100):
        first, second = generator.choices(scalars, k=2)
        value = build_value(generator.choice([first, [first, second], {str(first): {"k": second}}]))
        reply = ExampleMessage(body_parts={"$['a b'][-1]": value}, variables={"name": value})

        assert reparse_example(evolve(example, reply=reply), "intake").reply == reply


def test_unchecked_sink_has_replies_without_expectation():
    example = parse_flow("replies: {out: {body: a}}, unchecked: out").examples[0]

    assert example.unchecked == reparse_example(example, "intake").unchecked == ("out",)


def test_zero_times_means_no_message():
    assert parse_flow("expect: {pricing: {times: 0}, out: {times: 0}}").examples[0].expect == {"pricing": (), "out": ()}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("expect: {out: {bodyParts: {id: 1}}}", "`id` in `bodyParts` is not a supported path"),
        ('expect: {out: {bodyParts: {"$..id": 1}}}', "is not a supported path"),
        ('expect: {out: {bodyParts: {"/s:Envelope": 1}}}', "is not a supported path"),
        ('expect: {out: {bodyParts: {"/a/b[0]": 1}}}', "is not a supported path"),
        ('expect: {out: {bodyParts: {"/a": [1]}}}', "selects XML text"),
        ('expect: {out: {bodyParts: {"/a": 1, "$.a": 1}}}', "both JSON and XML"),
        ('expect: {out: {variables: {"global:a": 1}}}', "not the name of an exchange variable"),
        ("expect: {out: {times: 0, body: a}}", "`times` must be a whole number from 1"),
        ("expect: {out: {level: INFO}}", "`out` is not a `log:` sink"),
        ("expect: {out: {level: NOTICE}}", "`level` is not in the right form"),
        ("expect: {error: {}}", "`error` in `expect` is empty"),
        ("expect: {error: {type: Timeout}}", "`type` is not in the right form"),
        ("expect: {prcing: {}}", "`prcing` in `expect` is not a name"),
        ("unchecked: [pricing]", "`pricing` in `unchecked` is not a name"),
        ("unchecked: [out], expect: {out: {}}", "`out` is in `unchecked` and in `expect`"),
        ("replies: {out: {body: a}}", "`out` is in `replies` but not in `expect`"),
        ('replies: {pricing: {bodyParts: {"$.a": 1}}}', "unknown key `bodyParts`"),
    ],
)
def test_parser_rejects_invalid_keys(keys, message):
    with pytest.raises(DesignError) as raised:
        parse_flow(keys)

    assert [message in finding.message and bool(finding.fix) for finding in raised.value.findings] == [True]


@pytest.mark.parametrize(
    ("message", "has_gap"),
    [
        ('{bodyParts: {"$.id": "@present@"}}', False),
        ("{variables: {total: 5}}", False),
        ('{bodyParts: {"$.id": "@ignore@"}, variables: {total: "@ignore@"}}', True),
    ],
)
def test_gap_check_counts_body_parts_and_variables_as_content(message, has_gap):
    design = parse_design(DESIGN.replace("KEYS", f"expect: {{out: {message}}}"))

    assert bool(list(find_empty_expectations(design, design.flows["intake"], "plan"))) == has_gap
