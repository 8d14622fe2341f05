"""An example of a scheduled source that has no `given` fires the source once, if it needs that to test anything."""

import pytest

from camel_kit_design.loader import parse_design
from tests.support.harness import build_design_text

PROJECT = "database: {schema: 'create table orders (id int)'}"


def parse_example(source, fields):
    flow = f"from: '{source}'\nto: {{out: 'file:out'}}\nexamples: [{{name: polls, {fields}}}]"
    [flow] = parse_design(build_design_text(flow, project=PROJECT)).flows.values()
    return flow.examples[0]


@pytest.mark.parametrize("source", ["sql:select id from orders", "timer:poll"])
@pytest.mark.parametrize("fields", ["expect: {out: {body: a}}", "database: {before: {orders: [{id: 1}]}}, expect: {}"])
def test_example_without_given_equals_one_with_an_empty_message(source, fields):
    assert parse_example(source, fields) == parse_example(source, f"given: {{}}, {fields}")


def test_example_that_expects_nothing_at_start_fires_no_timer():
    assert parse_example("timer:poll", "expect: {}").given == ()
