"""The scenarios that kill or stop the application's process pass correct routes, and fail those that lose a message."""

import json
import subprocess

import pytest

from camel_kit_citrus.resilience.plan import get_plan_path
from camel_kit_citrus.resilience.results import parse_scenario_result
from camel_kit_maven.tools import find_java
from camel_kit_project.defaults.components.files import build_repository_beans
from camel_kit_project.state.sources import AGGREGATION_REPOSITORY_CLASS, build_state_sources
from tests.support import write_files
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.resilience import ORDERS_DATABASE, POSTGRESQL_DATABASE, assert_all_pass, run_scenario
from tests.support.servers import NEEDS_POSTGRESQL

pytestmark = NEEDS_MAVEN
extended = pytest.mark.extended

POST = "{to: 'http://partner/orders'}"
TO_TEXT = "{convertBodyTo: {type: String}}"
LATEST = "#class:org.apache.camel.processor.aggregate.UseLatestAggregationStrategy"
RETRIES = "onError: {retries: 5, delay: 1m}"
KEY_STORE = f"beans: {json.dumps(build_repository_beans('seen'))}"
JMS_FACTORY = """
beans:
  - name: factory
    type: org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory
    properties: {brokerURL: "tcp://127.0.0.1:1"}
"""
DATABASE = "database: {schema: 'create table orders (id varchar(40))'}"
DATA_SOURCE = """
properties:
  camel.beans.dataSource: "#class:com.zaxxer.hikari.HikariDataSource"
"""
both_databases = pytest.mark.parametrize(
    "project",
    [
        pytest.param(ORDERS_DATABASE, id="h2"),
        pytest.param(POSTGRESQL_DATABASE, id="postgresql", marks=NEEDS_POSTGRESQL),
    ],
)


def run_process_scenarios(harness, text, *, kinds=None, settings=(), **options):
    """Return the result of each process scenario of the design `text`, by `flow/name`. Only `kinds` run, if given."""
    design, root = harness.write_project(text, **options)
    plan_paths = [get_plan_path(flow_id) for flow_id in design.flows]
    for path in (root / plan_path for plan_path in plan_paths if kinds):
        plan = json.loads(path.read_bytes())
        plan["scenarios"] = [scenario for scenario in plan["scenarios"] if scenario["kind"] in kinds]
        path.write_text(json.dumps(plan), encoding="utf-8")
    reports = harness.send_request(root, ",".join(plan_paths), settings)
    return {name.removeprefix("trial-run/"): parse_scenario_result(report) for name, report in reports.items()}


def build_relay(*steps, source="file:in", keys="", given="{file: a1.txt, body: A}", project=""):
    """Return a design whose flow posts its input with `steps`."""
    flow = f"""
from: "{source}"
to: {{partner: "http://partner/orders"}}
{keys}
steps: [{", ".join(steps)}]
examples:
  - {{name: one, given: {given}, expect: {{partner: {{body: A}}}}}}
"""
    return build_design_text(flow, project=project)


def build_splitter(*steps, body, source="file:in", sink="file:out?fileName=parts.txt&fileExist=Append"):
    flow = f"""
from: "{source}"
to: {{out: "{sink}"}}
steps: [{", ".join(steps).replace("SEND", f"steps: [{{to: '{sink}'}}]")}]
examples:
  - {{name: one, given: {{file: parts.dat, body: {json.dumps(body)}}}, expect: {{out: {{times: 2}}}}}}
"""
    return build_design_text(flow)


def count_starts(result):
    return sum(event.startswith("The application starts") for event in result.timeline)


def test_correct_flow_survives_kills_and_stops_in_shared_processes(harness):
    flow = f"""
from: file:in
to: {{partner: "http://partner/orders", archive: "file:archive"}}
{RETRIES}
steps: [{TO_TEXT}, {POST}, {{setBody: {{constant: A}}}}, {{to: "file:archive"}}]
examples:
  - {{name: one, given: {{file: a1.txt, body: A}}, expect: {{partner: {{body: A}}, archive: {{body: A}}}}}}
"""
    results = run_process_scenarios(harness, build_design_text(flow))
    assert set(results) == {"kill:partner", "kill:archive", "stop:partner", "stop-retrying:partner", "downtime"}
    assert_all_pass(results)
    assert results["kill:archive"].counts == (1, 2, 1, 0, 0, 0)
    assert count_starts(results["kill:archive"]) == 4
    assert "on the class path of the tests, not a packaged jar" in results["downtime"].timeline[0]


@pytest.mark.parametrize(
    "step",
    [
        pytest.param("{wireTap: {uri: 'http://partner/orders'}}", id="wireTap"),
        pytest.param(
            f"{{aggregate: {{correlationExpression: {{constant: a}}, completionTimeout: 60000,"
            f" aggregationStrategy: '{LATEST}', steps: [{POST}]}}}}",
            id="aggregator",
            marks=extended,
        ),
    ],
)
def test_kill_fails_route_that_acknowledges_before_delivery(harness, step):
    result = run_process_scenarios(harness, build_relay(TO_TEXT, step), kinds=["kill"])["kill:partner"]
    assert (result.status, result.counts.lost) == ("FAIL", 1)
    acknowledgement = result.timeline.index("The route trial-run ends, so its source acknowledges the message")
    assert acknowledgement < result.timeline.index("The application gets SIGKILL")


@extended
def test_file_repository_keeps_batch_that_completes_on_its_first_message(harness):
    sources = build_state_sources([AGGREGATION_REPOSITORY_CLASS])
    root = write_files(harness.directory / "state", sources)
    javac = [find_java().with_name("javac"), "-proc:none", "-d", harness.directory / "classes"]
    subprocess.run([*javac, "-cp", harness.class_path, *sources], cwd=root, check=True)
    beans = f"beans: {json.dumps(build_repository_beans('batches', AGGREGATION_REPOSITORY_CLASS, suffix=''))}"
    options = "correlationExpression: {constant: a}, completionSize: 1, aggregationRepository: batches"
    step = f"{{aggregate: {{{options}, aggregationStrategy: '{LATEST}', steps: [{POST}]}}}}"
    text = build_relay(f"{{split: {{tokenize: {{token: ','}}, steps: [{step}]}}}}", project=beans)
    results = [run_scenario(harness, text, "outage:partner"), *run_process_scenarios(harness, text).values()]
    assert [(result.status, result.counts) for result in results] == [("PASS", (1, 1, 0, 0, 0, 0))] * 4, results


@pytest.mark.parametrize(("eager", "expected"), [("true", "FAIL"), pytest.param("false", "PASS", marks=extended)])
def test_kill_fails_idempotent_key_that_is_stored_before_delivery(harness, eager, expected):
    options = f"header: CamelFileName, idempotentRepository: seen, eager: {eager}"
    step = f"{{idempotentConsumer: {{{options}, steps: [{POST}]}}}}"
    results = run_process_scenarios(harness, build_relay(step, project=KEY_STORE), kinds=["kill"])
    result = results["kill:partner"]
    assert (result.status, result.counts.lost) == (expected, int(expected == "FAIL")), result


@extended
def test_combined_failure_is_attributed_to_its_scenario(harness):
    results = run_process_scenarios(harness, build_relay(POST, source="file:in?preMove=.taken"))
    statuses = {name: result.status for name, result in results.items()}
    assert statuses == {"kill:partner": "FAIL", "stop:partner": "PASS", "downtime": "PASS"}


@extended
def test_stop_counts_file_that_source_sets_aside_as_dead_letter(harness):
    text = build_relay(POST, source="file:in?moveFailed=.failed", keys=RETRIES)
    result = run_process_scenarios(harness, text, kinds=["stop-retrying"])["stop-retrying:partner"]
    assert (result.status, result.counts.dead_lettered, result.counts.lost) == ("PASS", 1, 0), result


def test_stop_fails_route_that_keeps_retrying(harness):
    change = ("allowRedeliveryWhileStopping: false", "allowRedeliveryWhileStopping: true")
    results = run_process_scenarios(
        harness, build_relay(POST, keys=RETRIES), kinds=["stop-retrying"], change=change, settings=["stopTimeout=3"]
    )
    result = results["stop-retrying:partner"]
    assert (result.status, result.reason) == ("FAIL", "The application was still running 3 s after SIGTERM.")
    assert "allowRedeliveryWhileStopping" in result.fix


@extended
def test_kill_fails_exactly_once_flow_that_inserts_row_twice(harness):
    flow = """
from: file:in
delivery: exactly-once
to: {orders: "sql:insert into orders values (:#${body})", archive: "file:archive"}
steps: [{convertBodyTo: {type: String}}, {to: "sql:insert into orders values (:#${body})"}, {to: "file:archive"}]
examples:
  - name: one
    given: {file: a1.txt, body: A}
    expect: {archive: {body: A}}
    database: {after: {orders: [{id: A}]}}
"""
    results = run_process_scenarios(harness, build_design_text(flow, project=DATABASE + DATA_SOURCE), kinds=["kill"])
    assert results["kill:orders"].status == "PASS"
    assert results["kill:archive"].status == "FAIL"
    assert "table orders has 2 rows, not 1" in results["kill:archive"].reason


def test_independent_flows_share_their_processes(harness):
    flows = [
        f"""
id: relay-{name}
from: file:in-{name}
to: {{out-{name}: "file:out-{name}"}}
steps: [{{to: "file:out-{name}"}}]
examples: [{{name: one, given: {{file: a.txt, body: {name}}}, expect: {{out-{name}: {{body: {name}}}}}}}]
"""
        for name in ("north", "south", "west")
    ]
    results = run_process_scenarios(harness, build_design_text(*flows))
    assert len(results) == 9
    assert_all_pass(results)
    assert len({result.timeline for result in results.values()}) == 1
    assert count_starts(results["relay-west/downtime"]) == 3


@extended
@pytest.mark.parametrize(
    "source",
    [
        "jms:orders?acknowledgementModeName=CLIENT_ACKNOWLEDGE",
        "sftp://user@host/in?password=RAW({{env:SFTP_PASSWORD}})&delete=true",
        "kafka:orders?groupId=a&autoOffsetReset=earliest&breakOnFirstError=true",
        "imap://mail.example?username=shop&password=RAW({{env:MAIL_PASSWORD}})",
    ],
    ids=["jms", "sftp", "kafka", "imap"],
)
def test_server_keeps_message_across_kill_stop_and_downtime(harness, source):
    given = "{file: a1.txt, body: A}" if "ftp" in source else "{body: A}"
    text = build_relay(POST, source=source, given=given, project=JMS_FACTORY if "jms" in source else "")
    assert_all_pass(run_process_scenarios(harness, text))


def build_row_relay(step, project):
    """Return a design whose flow polls a table, and posts each new row's id with `step`."""
    flow = f"""
from: "sql:select id from orders where state = 'NEW'?onConsume=update orders set state = 'SENT' where id = :#id"
to: {{partner: "http://partner/orders"}}
steps: [{{setBody: {{simple: "${{body[id]}}"}}}}, {step}]
examples:
  - name: one
    given: {{}}
    expect: {{partner: {{body: A}}}}
    database: {{before: {{orders: [{{id: A, state: NEW}}]}}, after: {{orders: [{{id: A, state: SENT}}]}}}}
"""
    return build_design_text(flow, project=project)


@extended
@both_databases
def test_sql_source_keeps_row_across_kill_stop_and_downtime(harness, project):
    results = run_process_scenarios(harness, build_row_relay(POST, project))
    assert set(results) == {"kill:partner", "stop:partner", "downtime"}
    assert_all_pass(results)


@extended
@both_databases
def test_kill_fails_sql_source_that_updates_row_before_delivery(harness, project):
    text = build_row_relay("{wireTap: {uri: 'http://partner/orders'}}", project)
    result = run_process_scenarios(harness, text, kinds=["kill"])["kill:partner"]
    assert (result.status, result.counts.lost) == ("FAIL", 1), result


SELECT_ROW = "sql:select id from orders where state = 'NEW' order by id limit 1?outputType=SelectOne"
MARK_ROW = "sql:update orders set state = 'SENT' where id = :#id"
MARK = f'{{to: "{MARK_ROW}"}}'


def build_table_poller(*steps, given="[{}, {}]"):
    """Return a design whose timer selects one new row on each event, and runs `steps` with its id as the body."""
    flow = f"""
from: timer:poll?period=60000&delay=60000
to: {{partner: "http://partner/orders", select: "{SELECT_ROW}", mark: "{MARK_ROW}"}}
steps:
  - to: "{SELECT_ROW}"
  - filter:
      simple: "${{body}} != null"
      steps: [{{setHeader: {{name: id, simple: "${{body}}"}}}}, {", ".join(steps)}]
examples:
  - name: two rows
    given: {given}
    expect: {{partner: [{{body: A}}, {{body: B}}]}}
    database:
      before: {{orders: [{{id: A, state: NEW}}, {{id: B, state: NEW}}]}}
      after: {{orders: [{{id: A, state: SENT}}, {{id: B, state: SENT}}]}}
"""
    return build_design_text(flow, project=ORDERS_DATABASE)


@extended
@pytest.mark.parametrize("given", ["[{}, {}]", "[{wait: 150s}]"], ids=["events", "wait"])
def test_table_poller_keeps_rows_across_kill_stop_and_downtime(harness, given):
    results = run_process_scenarios(harness, build_table_poller(POST, MARK, given=given))
    assert set(results) == {"kill:partner", "kill:mark", "stop:partner", "downtime"}
    assert_all_pass(results)


@extended
def test_kill_fails_table_poller_that_marks_row_before_delivery(harness):
    result = run_process_scenarios(harness, build_table_poller(MARK, POST), kinds=["kill"])["kill:partner"]
    assert (result.status, result.counts.lost) == ("FAIL", 1), result
    assert "only after every send" in result.fix


@extended
def test_downtime_fails_kafka_source_that_starts_at_latest_offset(harness):
    text = build_relay(POST, source="kafka:orders?groupId=a", given="{body: A}")
    result = run_process_scenarios(harness, text, kinds=["downtime"])["downtime"]
    assert (result.status, result.counts.lost) == ("FAIL", 1), result


@extended
@pytest.mark.parametrize(
    "source",
    ["kafka:orders?groupId=a&autoOffsetReset=earliest", "jms:orders?acknowledgementModeName=CLIENT_ACKNOWLEDGE"],
)
def test_kill_waits_for_asynchronous_acknowledgement(harness, source):
    project = JMS_FACTORY if "jms" in source else ""
    text = build_relay("{wireTap: {uri: 'http://partner/orders'}}", source=source, given="{body: A}", project=project)
    result = run_process_scenarios(harness, text, kinds=["kill"])["kill:partner"]
    assert (result.status, result.counts.lost) == ("FAIL", 1), result


LINES = "first line of the journal\nsecond line of the journal, which has the usual length of such a line"
ITEMS = "<order id='1'><item>bolt of the usual size</item><item>nut of the usual size</item></order>"


@pytest.mark.parametrize(
    ("step", "body", "expected"),
    [
        ('{split: {tokenize: {token: "\\n"}, streaming: true, SEND}}', LINES, "PASS"),
        ('{split: {tokenize: {token: "\\n"}, streaming: false, SEND}}', LINES, "FAIL"),
        pytest.param(
            "{split: {tokenize: {token: item, xml: true}, streaming: true, SEND}}", ITEMS, "PASS", marks=extended
        ),
        pytest.param("{split: {xpath: /order/item, streaming: true, SEND}}", ITEMS, "FAIL", marks=extended),
    ],
    ids=["streamed lines", "lines", "streamed XML", "XPath"],
)
def test_large_file_passes_only_when_split_streams(harness, step, body, expected):
    result = run_process_scenarios(harness, build_splitter(step, body=body), kinds=["large-file"])["large-file"]
    assert result.status == expected, result
    if expected == "FAIL":
        assert result.reason == "The application ran out of memory on a file of 100 MB, with a heap of 96 MB."
        assert "streaming: true" in result.fix
        assert any(event.endswith(" split starts") for event in result.timeline)


GROUPED_BODIES = "#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"
SPLIT_LINES = 'tokenize: {token: "\\n"}, streaming: true'


def build_aggregating_split(completion):
    options = f"correlationExpression: {{constant: a}}, aggregationStrategy: '{GROUPED_BODIES}', {completion}"
    return f"{{split: {{{SPLIT_LINES}, steps: [{{aggregate: {{{options}, SEND}}}}]}}}}"


@extended
@pytest.mark.parametrize(
    ("step", "status", "reason"),
    [
        (f"{{split: {{{SPLIT_LINES}, aggregationStrategy: '{GROUPED_BODIES}', SEND}}}}", "FAIL", "with a heap of"),
        (f"{{split: {{{SPLIT_LINES}, aggregationStrategy: '{LATEST}', SEND}}}}", "PASS", ""),
        (
            build_aggregating_split("completionPredicate: {simple: '${exchangeProperty.CamelSplitComplete}'}"),
            "FAIL",
            "with a heap of",
        ),
        (build_aggregating_split("completionTimeout: 5000"), "FAIL", "with a heap of"),
        (build_aggregating_split("completionSize: 100, completionTimeout: 5000"), "PASS", ""),
        (
            build_aggregating_split("completionPredicate: {simple: '${exchangeProperty.CamelAggregatedSize} > 99'}"),
            "PASS",
            "unless it completes earlier, which is not proven",
        ),
    ],
    ids=["all parts", "latest part", "until the last part", "timeout", "size", "other predicate"],
)
def test_large_file_fails_aggregate_that_grows_with_each_part(harness, step, status, reason):
    result = run_process_scenarios(harness, build_splitter(step, body=LINES), kinds=["large-file"])["large-file"]
    assert (result.status, "grows with each part" in result.reason) == (status, bool(reason)), result
    assert reason in result.reason
    assert ("completionSize" in result.fix) is (status == "FAIL")


@extended
def test_large_file_passes_from_sftp_with_local_work_directory(harness):
    source = "sftp://user@host/in?password=RAW({{env:SFTP_PASSWORD}})&delete=true&localWorkDirectory=downloads"
    text = build_splitter('{split: {tokenize: {token: "\\n"}, streaming: true, SEND}}', body=LINES, source=source)
    assert_all_pass(run_process_scenarios(harness, text, kinds=["large-file"]))
