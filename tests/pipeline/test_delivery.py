"""Safe defaults in a run: a whole ship, and the questions about a flow that is already published."""

from pathlib import Path

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.testing import ScriptedAgent
from camel_kit_core.util.files import compute_digest
from camel_kit_core.workshop import DesignInput
from camel_kit_project.checksum_header import add_checksum_header
from camel_kit_stages.delivery import check_published_group, get_blocking_harms
from camel_kit_stages.design_reader import read_design
from tests.support import write_files
from tests.support.defaults import FLOW_ID, format_design, format_flow, format_route, open_defaults
from tests.support.sample_design import list_task_roles

ROUTE_FILE = f"src/main/resources/camel/{FLOW_ID}.camel.yaml"
REPLAY = f"replay:{FLOW_ID}"
WORKER_ROUTE = """\
# The worker's comment.
- onException:
    exception: [java.lang.Exception]
    redeliveryPolicy: {maximumRedeliveries: 1, redeliveryDelay: "100"}
""" + format_route("kafka:{{topic.orders}}", 'removeHeaders: {pattern: "*"}', 'to: "http://{{partner.host}}/orders"')
USER_ROUTE = "- route: {id: user-ping, description: Log a ping, from: {uri: 'direct:ping', steps: [{log: ping}]}}\n"


@pytest.mark.jvm
@pytest.mark.extended
def test_ship_publishes_and_reports_defaults_with_no_fixer(tmp_path):
    design = (Path(__file__).parent / "unsafe-defaults.md").read_text(encoding="utf-8")
    write_files(tmp_path, {"design.md": design, "src/main/resources/camel/user-ping.camel.yaml": USER_ROUTE})
    agent = ScriptedAgent(tmp_path, "claude-native", {ROUTE_FILE: WORKER_ROUTE})
    outcome = agent.ship("design.md", "--ask", "never")
    assert outcome.status == "COMPLETED", outcome
    assert list_task_roles(agent) == ["implementer", "reviewer"]
    route = (tmp_path / ROUTE_FILE).read_text()
    assert route.startswith("# The worker's comment.\n")
    assert "kafka:{{topic.orders}}?groupId=shop.order-relay&autoOffsetReset=earliest&breakOnFirstError=true" in route
    assert "camel.component.http." not in (tmp_path / "src/main/resources/application.properties").read_text()
    report = (tmp_path / "docs/verification-report.md").read_text(encoding="utf-8").replace("\\", "")
    assert "**PASS**: 7 of 7" in report
    assert "a message that always fails holds up those behind it" in report
    defaults = report.partition("## Defaults taken")[2]
    for expected in (
        "order-relay, from: groupId=shop.order-relay",
        "order-relay, partner: responseTimeout=30000",
        "order-relay, partner: httpClient.retryStrategy=",
        "order-relay, redeliveryPolicy: retryAttemptedLogLevel=WARN",
        "mail-send, mail: useHeaderSubject=true",
        "invoice-import, from: readLock=changed",
        "invoice-import, invoices: valueSerializer=",
        "report-pickup, from: move=.camel",
        "report-pickup, from: password=RAW({{sftp.password}})",
        "payment-batch, aggregate: forceCompletionOnStop=true",
        "payment-batch, idempotentConsumer: eager=false",
        "application.properties: camel.main.name=shop",
    ):
        assert expected in defaults


def format_kafka_design(source="kafka:orders", name="shop", **keys):
    return format_design(format_flow(source, "kafka:out", **({"steps": [{"to": "kafka:out"}]} | keys)), name=name)


def read_flow_summary(root, design, declined=()):
    """Return the keys of the design's confirmations, and the text that the run would start the flow's route from."""
    blobs = {}

    def save_blob(content):
        blobs[compute_digest(content)] = content
        return compute_digest(content)

    previous_design = design if (root / "src/test/resources" / FLOW_ID).is_dir() else ""
    summary = read_design(
        DesignInput(design, DESIGN_FILE, root, save_blob, previous_design, declined=declined), create_context(root)
    )
    flow = summary.flows[FLOW_ID]
    route = blobs[(flow.existing_file_digests | flow.derived)[ROUTE_FILE]]
    return [confirmation.key for confirmation in summary.confirmations], route if isinstance(
        route, str
    ) else route.decode()


def publish_route(root, source):
    write_files(root, {ROUTE_FILE: add_checksum_header(ROUTE_FILE, format_route(source, "to: kafka:out"))})


@pytest.mark.parametrize(
    ("published", "designed", "expected"),
    [
        (None, "kafka:orders", []),
        ("kafka:orders", "kafka:orders", [REPLAY]),
        ("kafka:orders", "kafka:orders?groupId=new", [REPLAY]),
        ("kafka:orders?groupId=old", "kafka:orders?groupId=new", [REPLAY]),
        ("kafka:orders?groupId=old", "kafka:orders", [REPLAY]),
        ("kafka:orders?groupId=old", "kafka:orders?groupId=old", []),
        ("kafka:orders", "kafka:orders?autoOffsetReset=latest", []),
        ("kafka:orders", "kafka:other", []),
    ],
)
def test_replay_needs_confirmation_when_published_group_changes(tmp_path, published, designed, expected):
    if published:
        publish_route(tmp_path, published)
    assert read_flow_summary(tmp_path, format_kafka_design(designed))[0] == expected


def test_replay_needs_confirmation_when_component_group_changes(tmp_path):
    publish_route(tmp_path, "kafka:orders")
    properties = tmp_path / "src/main/resources/application.properties"
    properties.write_text("camel.component.kafka.group-id=mine\n")
    assert read_flow_summary(tmp_path, format_kafka_design())[0] == []
    assert read_flow_summary(tmp_path, format_kafka_design("kafka:orders?groupId=new"))[0] == [REPLAY]


@pytest.mark.parametrize(
    ("published", "designed", "expected"),
    [
        ("kafka:orders?groupId=shop.order-copy", "kafka:orders", [REPLAY]),
        ("kafka:orders?groupId=shop.order-copy", "kafka:orders?groupId=shop.order-copy", []),
        ("kafka:orders?groupId=shop.order-copy", "kafka:orders?autoOffsetReset=latest", []),
        ("kafka:orders?groupId=shop.order-copy", "kafka:other", []),
        ("kafka:orders?groupId=user-group", "kafka:orders", []),
    ],
)
def test_replay_needs_confirmation_when_published_flow_is_renamed(tmp_path, published, designed, expected):
    old_route = format_route(published, "to: kafka:out").replace(FLOW_ID, "order-copy")
    write_files(tmp_path, {ROUTE_FILE.replace(FLOW_ID, "order-copy"): old_route})
    assert read_flow_summary(tmp_path, format_kafka_design(designed))[0] == expected
    if expected:
        keys, route = read_flow_summary(tmp_path, format_kafka_design(designed), declined=(REPLAY,))
        assert keys == []
        assert "groupId=shop.order-relay&autoOffsetReset=latest" in route


def test_declined_replay_and_group_last_over_later_ships(tmp_path):
    publish_route(tmp_path, "kafka:orders")
    keys, route = read_flow_summary(tmp_path, format_kafka_design(), declined=(REPLAY,))
    assert keys == []
    assert "groupId=shop.order-relay&autoOffsetReset=latest" in route
    write_files(tmp_path, {ROUTE_FILE: route})
    assert read_flow_summary(tmp_path, format_kafka_design(name="renamed")) == ([], route)


def test_edited_route_gets_defaults_only_with_confirmation(tmp_path):
    edited = "# My note.\n" + format_route("kafka:orders", "to: kafka:out")
    write_files(tmp_path, {ROUTE_FILE: edited})
    keys, route = read_flow_summary(tmp_path, format_kafka_design())
    assert keys == [REPLAY, f"defaults:{FLOW_ID}"]
    assert route.startswith("# My note.\n")
    assert "breakOnFirstError=true" in route


def test_edited_route_is_unchanged_when_no_rule_blocks_it(tmp_path):
    edited = format_route("timer:tick", 'to: "http://{{host}}/a"')
    write_files(tmp_path, {ROUTE_FILE: edited})
    assert read_flow_summary(tmp_path, format_design(format_flow("timer:tick", "http://{{host}}/a"))) == ([], edited)


def test_shipped_route_is_upgraded_only_with_approved_replay(tmp_path):
    route = format_route("kafka:orders", "to: kafka:out")
    write_files(tmp_path, {ROUTE_FILE: route, f"src/test/resources/{FLOW_ID}/note.txt": ""})
    design = format_design(format_flow("kafka:orders", "kafka:out"))
    assert read_flow_summary(tmp_path, design)[0] == [REPLAY, f"defaults:{FLOW_ID}"]
    assert read_flow_summary(tmp_path, design, declined=(REPLAY,)) == ([], route)


def test_design_error_names_line_of_lossy_source(tmp_path):
    design = format_kafka_design("kafka:orders?breakOnFirstError=false")
    [error] = read_design(DesignInput(design, DESIGN_FILE, tmp_path, compute_digest), create_context(tmp_path))
    assert "breakOnFirstError=false" in design.splitlines()[error.line - 1]
    assert "delivery: at-most-once" in error.fix


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("groupId=shop.order-relay&autoOffsetReset=earliest", []),
        ("groupId=other.order-relay&autoOffsetReset=earliest", ["groupId"]),
    ],
)
def test_worker_cannot_change_published_group(tmp_path, query, expected):
    base, workspace = tmp_path / "base", tmp_path / "candidate"
    publish_route(base, "kafka:orders?groupId=shop.order-relay&autoOffsetReset=earliest")
    publish_route(workspace, f"kafka:orders?{query}")
    defaults = open_defaults(base, format_kafka_design())
    findings = check_published_group(defaults, defaults.design.flows[FLOW_ID], workspace)
    assert [finding.fix.split()[1] for finding in findings] == expected


@pytest.mark.parametrize(("keys", "expected"), [({}, {"leak", "loss"}), ({"delivery": "at-most-once"}, {"leak"})])
def test_loss_rules_do_not_block_at_most_once_flow(tmp_path, keys, expected):
    design = open_defaults(tmp_path, format_kafka_design(**keys)).design
    assert get_blocking_harms(design, design.flows.values()) == {ROUTE_FILE: expected}
