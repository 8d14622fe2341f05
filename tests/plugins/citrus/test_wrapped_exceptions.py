"""An `onError` entry that names an exception takes precedence over a catch-all that matches the exception's cause."""

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.resilience import ORDERS_DATABASE, POSTGRESQL_DATABASE
from tests.support.servers import NEEDS_POSTGRESQL

pytestmark = NEEDS_MAVEN

INSERT = "sql:insert into orders (id) values ('A')"
INSERT_STEP = f'{{to: "{INSERT}"}}'
SPLIT_STEP = f"{{split: {{tokenize: {{token: ','}}, stopOnException: true, steps: [{INSERT_STEP}]}}}}"
NAMED_ENTRY = "{exception: org.springframework.dao.DataAccessException, deadLetter: rejected}"
FLOW = f"""
from: kafka:in
to: {{orders: "{INSERT}", partner: "http://partner/orders", rejected: "kafka:rejected", dead: "kafka:dead"}}
onError: [{NAMED_ENTRY}, OTHER_ENTRY]
steps: [STEP, {{to: "http://partner/orders"}}]
examples:
  - name: duplicate key
    given: {{body: a}}
    database: {{before: {{orders: [{{id: A}}]}}, after: {{orders: [{{id: A}}]}}}}
    expect: {{rejected: {{body: a}}}}
  - name: broken database connection
    given: {{body: a}}
    replies: {{orders: {{error: connection reset}}}}
    expect: {{orders: {{times: 1}}, rejected: {{body: a}}}}
  - name: other exception
    given: {{body: a}}
    replies: {{partner: {{status: 400}}}}
    database: {{after: {{orders: [{{id: A}}]}}}}
    expect: {{partner: {{times: 1}}, OTHER_OUTCOME}}
"""
# The second entry of `onError`, and what it does with an HTTP 400. Retries by status add a handler for Throwable.
CATCH_ALL = ("{deadLetter: dead}", "dead: {body: a}")
STATUS_RETRIES = ("{status: 503, retries: 1, delay: 1ms, deadLetter: dead}", "error: true")


def build_flow(other_entry, step=INSERT_STEP):
    return FLOW.replace("OTHER_ENTRY", other_entry[0]).replace("OTHER_OUTCOME", other_entry[1]).replace("STEP", step)


@pytest.mark.parametrize(
    ("flow", "project"),
    [
        pytest.param(build_flow(CATCH_ALL), ORDERS_DATABASE, id="catch-all"),
        pytest.param(build_flow(CATCH_ALL, SPLIT_STEP), ORDERS_DATABASE, id="split", marks=pytest.mark.extended),
        pytest.param(
            build_flow(STATUS_RETRIES),
            POSTGRESQL_DATABASE,
            id="throwable-postgresql",
            marks=[pytest.mark.extended, NEEDS_POSTGRESQL],
        ),
    ],
)
def test_named_wrapper_exception_takes_precedence_over_catch_all(harness, flow, project):
    assert harness.get_failures(build_design_text(flow, project=project)) == {}
