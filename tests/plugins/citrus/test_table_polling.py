"""A scheduled flow gets the process scenarios if it polls a table and marks the rows."""

import pytest

from camel_kit_citrus.resilience.derivation import derive_scenarios
from camel_kit_design.loader import parse_design
from tests.support.defaults import FLOW_ID, format_design, format_flow

SELECT = "sql:select id from outbox where state = 'NEW'"
UPDATE = "sql:update outbox set state = 'SENT' where id = :#id"
SCHEMA = {"database": {"schema": "create table outbox (id int, state varchar(9))"}}


@pytest.mark.parametrize(
    ("source", "statements", "project", "is_polling"),
    [
        ("timer:poll", [SELECT, UPDATE], SCHEMA, True),
        ("cron:poll?schedule=0+*+*+*+*+?", [SELECT, "sql:DELETE FROM public.Outbox WHERE id = :#id"], SCHEMA, True),
        ("timer:poll", ["sql:update outbox set state = 'SENT' returning id"], SCHEMA, True),
        ("timer:poll", [SELECT], SCHEMA, False),
        ("timer:poll", [UPDATE], SCHEMA, False),
        ("timer:poll", [SELECT, "sql:update totals set amount = 0"], SCHEMA, False),
        ("timer:poll", [SELECT, UPDATE], {}, False),
        ("direct:start", [SELECT, UPDATE], SCHEMA, False),
    ],
)
def test_process_scenarios_apply_to_scheduled_flow_that_marks_polled_rows(source, statements, project, is_polling):
    sinks = {"out": "kafka:out"} | {f"statement-{index}": uri for index, uri in enumerate(statements)}
    design = parse_design(format_design(format_flow(source, to=sinks), **project))
    names = {scenario.name for scenario in derive_scenarios(design, design.flows[FLOW_ID])}
    source_names = {"kill:out", "stop:out", "downtime", "poison"}
    assert names & source_names == (source_names - {"poison"} if is_polling else set())
