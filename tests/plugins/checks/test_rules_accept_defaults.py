"""A route that a rule blocks passes once the controller has added its defaults."""

import pytest

from camel_kit_checks.api import run_static_check
from camel_kit_core.bootstrap import create_context
from camel_kit_project.state.sources import AGGREGATION_REPOSITORY_CLASS, build_state_sources
from tests.support import write_files
from tests.support.defaults import FLOW_ID, format_design, format_flow, format_route, open_defaults
from tests.support.routes import ROUTE_PATH, write_project

STRATEGY = "#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"
REPOSITORY = "#class:org.apache.camel.support.processor.idempotent.FileIdempotentRepository"
MAIL_HEADERS = [f"setHeader: {{name: {name}, constant: a}}" for name in ("To", "Bcc", "Subject", "From", "Reply-To")]
AGGREGATE = (
    f"aggregate: {{aggregationStrategy: '{STRATEGY}', correlationExpression: {{constant: a}}, completionSize: 2, "
    "steps: [{log: a}]}"
)
DUPLICATE_FILTER = f"idempotentConsumer: {{header: id, idempotentRepository: '{REPOSITORY}', steps: [{{log: a}}]}}"
SOURCES = [
    "kafka:in",
    "file:in",
    *(f"{scheme}:{{{{host}}}}/in" for scheme in ("ftp", "ftps", "sftp", "smb")),
    *(f"{scheme}:queue:in" for scheme in ("jms", "activemq", "activemq6", "amqp", "sjms", "sjms2")),
]


def find_blocking_rules(root, text):
    write_project(root, text)
    write_files(root, build_state_sources([AGGREGATION_REPOSITORY_CLASS]))
    evidence = run_static_check(
        root, create_context(root), dependencies=False, blocking_harms={ROUTE_PATH: {"loss", "leak"}}
    )
    return [finding.rule for finding in evidence.findings if finding.blocks]


@pytest.mark.parametrize(
    ("source", "steps", "sink"),
    [
        *((source, [], "log:out") for source in SOURCES),
        ("file:in?readLock=changed&antInclude=*.pdf", [], "kafka:out"),
        ("direct:in", MAIL_HEADERS, "smtps://{{host}}"),
        ("direct:in", [], "https://{{host}}/a?authPassword={{env:PW}}&code={{env:API_KEY}}"),
        ("direct:in", [AGGREGATE], "log:out"),
        ("direct:in", [DUPLICATE_FILTER], "log:out"),
    ],
)
def test_harm_rules_accept_route_with_defaults(source, steps, sink, tmp_path):
    text = format_route(source, *steps, f'to: "{sink}"')
    defaults = open_defaults(tmp_path, format_design(format_flow(source, sink)))
    assert find_blocking_rules(tmp_path / "plain", text) != []
    assert find_blocking_rules(tmp_path / "patched", defaults.patch_route(defaults.design.flows[FLOW_ID], text)) == []
