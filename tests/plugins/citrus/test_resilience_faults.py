"""The scenarios with a failing sink or a bad input pass correct routes, and fail those that lose a message."""

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.resilience import ORDERS_DATABASE, assert_all_pass, run_scenario, run_scenarios

pytestmark = NEEDS_MAVEN

FILE_SOURCE = "file:in?readLock=changed"
POST = "{to: 'http://partner/orders?responseTimeout=5000'}"
NO_CLIENT_RETRIES = "properties: {camel.component.http.automatic-retries-disabled: true}\n"
SWALLOWED_POST = f"{{doTry: {{steps: [{POST}], doCatch: [{{exception: [java.lang.Exception], steps: [{{log: x}}]}}]}}}}"


def build_relay(*steps, source=FILE_SOURCE, keys="", sinks="", project=""):
    """Return a design whose flow posts a JSON file, or the body that a caller sends, with `steps`."""
    file_name = "file: a1.json, " if source.startswith(("file:", "sftp:")) else ""
    flow = f"""
from: "{source}"
to: {{partner: "http://partner/orders", {sinks}}}
{keys}
steps: [{", ".join(steps)}]
examples:
  - {{name: one, given: {{{file_name}body: {{id: A}}}}, expect: {{partner: {{body: {{id: A}}}}}}}}
"""
    return build_design_text(flow, project=NO_CLIENT_RETRIES + project)


def test_correct_file_flow_passes_every_scenario(harness):
    results = run_scenarios(harness, build_relay(POST, keys="onError: {retries: 2, delay: 1m}"))
    assert list(results) == ["outage:partner", "hang:partner", "poison", "partial-file", "hostile-text"]
    assert_all_pass(results)
    outage = results["outage:partner"]
    assert outage.counts == (1, 1, 0, 0, 0, 0)
    assert 'partner refuses /orders {"id":"A"} (3 times)' in outage.timeline
    assert "stays at the source and is retried" in results["poison"].reason


@pytest.mark.parametrize(
    "step",
    [
        SWALLOWED_POST,
        "{wireTap: {uri: 'http://partner/orders'}}",
        "{to: 'http://partner/orders?throwExceptionOnFailure=false'}",
        (
            "{aggregate: {correlationExpression: {constant: a}, completionSize: 1, aggregationStrategy:"
            f" '#class:org.apache.camel.processor.aggregate.UseLatestAggregationStrategy', steps: [{POST}]}}}}"
        ),
    ],
    ids=["caught", "wireTap", "ignored status", "aggregator"],
)
def test_outage_fails_a_route_whose_source_sees_no_failure(harness, step):
    result = run_scenario(harness, build_relay("{convertBodyTo: {type: String}}", step), "outage:partner")
    assert (result.status, result.counts.lost) == ("FAIL", 1)
    assert "The source saw no failure, so it acknowledged the message" in result.reason
    assert "delivery: at-most-once" in result.fix


KAFKA_SOURCE = "kafka:in?groupId=g&autoOffsetReset=earliest"
TO_SEDA = "{to: 'seda:post'}"


@pytest.mark.parametrize(
    ("source", "step", "expected"),
    [
        ("direct:start", TO_SEDA, ("FAIL", 0, 1)),
        (f"{KAFKA_SOURCE}&breakOnFirstError=true", TO_SEDA, ("FAIL", 0, 1)),
        # Camel hands the file's commit or rollback over to the seda route, but not from a part of a split.
        (FILE_SOURCE, TO_SEDA, ("PASS", 1, 0)),
        (FILE_SOURCE, f"{{split: {{tokenize: {{token: ','}}, steps: [{TO_SEDA}]}}}}", ("FAIL", 0, 1)),
    ],
    ids=["request", "kafka", "file", "split file"],
)
def test_outage_reaches_the_sink_of_a_flow_behind_seda(harness, source, step, expected):
    called = f"""
id: order-post
from: seda:post
to: {{partner: "http://partner/orders"}}
steps: [{POST}]
examples: [{{name: one, given: {{body: a}}, expect: {{partner: {{body: a}}}}}}]
"""
    caller = f"""
from: {source}
calls: [order-post]
steps: [{{convertBodyTo: {{type: String}}}}, {step}]
examples: [{{name: one, given: {{body: a}}, expect: {{partner: {{body: a}}}}}}]
"""
    result = run_scenario(harness, build_design_text(caller, called, project=NO_CLIENT_RETRIES), "outage:partner")
    assert (result.status, result.counts.delivered, result.counts.lost) == expected


def test_outage_fails_a_duplicate_filter_that_keeps_the_key_of_a_failed_message(harness):
    project = "beans: [{name: seen, type: org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository}]"
    step = f"{{idempotentConsumer: {{idempotentRepository: seen, simple: '${{body}}', OPTION, steps: [{POST}]}}}}"
    results = {
        option: run_scenario(harness, build_relay(step.replace("OPTION", option), project=project), "outage:partner")
        for option in ("eager: false", "removeOnFailure: false")
    }
    assert [result.status for result in results.values()] == ["PASS", "FAIL"]
    assert "the redelivered message was skipped" in results["removeOnFailure: false"].reason


def test_at_most_once_flow_passes_with_its_loss_counted(harness):
    results = run_scenarios(harness, build_relay(SWALLOWED_POST, source="file:in", keys="delivery: at-most-once"))
    assert_all_pass(results)
    assert [result.counts.lost for result in results.values()] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    "options",
    [
        {"source": f"{FILE_SOURCE}&moveFailed=error"},
        {"keys": "onError: {retries: 1, deadLetter: dead}", "sinks": "dead: 'file:dead'"},
    ],
    ids=["moveFailed", "deadLetter"],
)
def test_dead_letter_is_not_a_loss(harness, options):
    results = run_scenarios(harness, build_relay(POST, **options))
    assert_all_pass(results)
    assert results["outage:partner"].counts == (1, 0, 0, 1, 0, 0)
    assert results["poison"].counts == (2, 1, 0, 1, 0, 0)


def test_unlimited_retries_outlast_an_outage_and_block_on_a_poison_message(harness):
    results = run_scenarios(harness, build_relay(POST, keys="onError: {retries: unlimited}"))
    assert_all_pass(results)
    assert results["outage:partner"].counts.delivered == 1
    assert results["poison"].counts.blocked == 1


def test_poison_message_that_a_route_diverts_is_followed_by_the_good_inputs(harness):
    condition = "{simple: \"${body} contains 'id'\", steps: [" + POST + "]}"
    step = f"{{choice: {{when: [{condition}], otherwise: {{steps: [{{to: 'file:dead'}}]}}}}}}"
    design = build_relay(
        "{convertBodyTo: {type: String}}",
        step,
        keys="onError: {retries: 0, deadLetter: dead}",
        sinks="dead: 'file:dead'",
    )
    result = run_scenario(harness, design, "poison")
    assert (result.status, result.counts) == ("PASS", (2, 1, 0, 1, 0, 0))


def test_poison_message_is_recognized_after_the_route_rewrites_it(harness):
    steps = ("{convertBodyTo: {type: String}}", "{setBody: {simple: '${uppercase()}'}}", POST)
    design = build_relay(*steps).replace("{partner: {body: {id: A}}}", "{partner: {body: {ID: A}}}")
    result = run_scenario(harness, design, "poison")
    assert (result.status, result.counts.lost, result.counts.blocked) == ("PASS", 0, 0), result.reason


def test_poison_scenario_reports_a_drop_that_the_design_allows(harness):
    flow = f"""
from: {FILE_SOURCE}
to: {{out: "log:out"}}
steps:
  - doTry:
      steps: [{{validate: {{simple: "${{body}} == 'a'"}}}}, {{to: "log:out"}}]
      doCatch: [{{exception: [java.lang.Exception], steps: [{{log: rejected}}]}}]
examples:
  - {{name: one, given: {{body: a}}, expect: {{out: {{body: a}}}}}}
  - {{name: invalid, given: {{body: b}}, expect: {{out: []}}}}
"""
    result = run_scenario(harness, build_design_text(flow), "poison")
    assert result.status == "PASS", result.reason
    assert "was dropped, which the design allows" in result.reason


@pytest.mark.parametrize(
    ("logged_body", "expect", "expected"),
    [("a", "{out: {body: a}}", ("PASS", 1)), ("b", "{out: []}", ("SKIPPED", 0))],
    ids=["log", "no output"],
)
def test_scenario_passes_only_if_it_observes_an_output(harness, logged_body, expect, expected):
    flow = f"""
from: {FILE_SOURCE}
to: {{out: "log:out"}}
steps: [{{filter: {{simple: "${{body}} == '{logged_body}'", steps: [{{to: "log:out"}}]}}}}]
examples: [{{name: one, given: {{body: a}}, expect: {expect}}}]
"""
    results = [run_scenario(harness, build_design_text(flow), name) for name in ("poison", "partial-file")]
    assert [(result.status, result.counts.delivered) for result in results] == [expected, expected], results


def test_hostile_text_is_skipped_if_no_body_has_a_text_value(harness):
    flow = """
from: direct:start
to: {out: "log:out"}
steps: [{to: "log:out"}]
examples: [{name: one, given: {body: "<a/>"}, expect: {out: {}}}]
"""
    result = run_scenario(harness, build_design_text(flow), "hostile-text")
    assert (result.status, result.reason) == ("SKIPPED", "the examples have no text values")


@pytest.mark.parametrize(("peek", "status"), [("true", "PASS"), ("false", "FAIL")])
def test_imap_source_keeps_a_failed_mail_only_with_peek(harness, peek, status):
    design = build_relay(
        POST, source=f"imap://mail.example?username=shop&password=RAW({{{{env:PASSWORD}}}})&peek={peek}"
    )
    assert [run_scenario(harness, design, name).status for name in ("outage:partner", "poison")] == [status, status]


def test_hang_fails_a_client_with_no_timeout(harness):
    result = run_scenario(harness, build_relay("{to: 'http://partner/orders'}"), "hang:partner")
    assert result.status == "FAIL"
    assert "responseTimeout=30000" in result.fix


def test_partial_file_fails_a_source_with_no_read_lock(harness):
    result = run_scenario(harness, build_relay(POST, source="file:in"), "partial-file")
    assert result.status == "FAIL"
    assert "readLock=changed" in result.fix


def test_partial_file_passes_a_route_that_rejects_half_a_document(harness):
    design = build_relay("{unmarshal: {json: {}}}", "{marshal: {json: {}}}", POST, source="file:in")
    assert run_scenario(harness, design, "partial-file").status == "PASS"


@pytest.mark.parametrize(("step", "status"), [(POST, "PASS"), (SWALLOWED_POST, "FAIL")], ids=["fails", "succeeds"])
def test_request_must_not_report_success_for_a_lost_message(harness, step, status):
    results = run_scenarios(harness, build_relay(step, source="direct:start"))
    assert list(results) == ["outage:partner", "hang:partner", "hostile-text"]
    assert [result.status for result in results.values()] == [status, status, "PASS"]


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("merge into orders (id) key (id) values (:#${body})", "PASS"),
        ("insert into orders (id) values (cast(random_uuid() as varchar))", "FAIL"),
    ],
    ids=["upsert", "insert"],
)
def test_exactly_once_flow_must_not_double_a_row(harness, statement, status):
    flow = f"""
from: {FILE_SOURCE}
delivery: exactly-once
to: {{store: "sql:{statement}", copy: "file:out"}}
steps: [{{convertBodyTo: {{type: String}}}}, {{to: "sql:{statement}"}}, {{to: "file:out"}}]
examples:
  - name: one
    given: {{file: a.txt, body: A}}
    expect: {{copy: {{file: a.txt}}}}
    database: {{after: {{orders: [{{id: "@ignore@"}}]}}}}
"""
    results = run_scenarios(harness, build_design_text(flow, project=ORDERS_DATABASE), only="outage")
    assert {name: result.status for name, result in results.items()} == {"outage:store": "PASS", "outage:copy": status}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("STEP", ("PASS", 0, 0)),
        ("{doTry: {steps: [STEP], doCatch: [{exception: [java.lang.Exception]}]}}", ("FAIL", 1, 0)),
    ],
    ids=["fails", "swallows"],
)
def test_row_that_was_not_deleted_is_lost(harness, template, expected):
    uri = "sql:delete from orders where id = :#${body}"
    flow = f"""
from: {FILE_SOURCE}
to: {{store: "{uri}"}}
steps: [{{convertBodyTo: {{type: String}}}}, {template.replace("STEP", f'{{to: "{uri}"}}')}]
examples:
  - name: one
    given: {{file: a.txt, body: A}}
    database: {{before: {{orders: [{{id: A}}, {{id: B}}]}}, after: {{orders: [{{id: B}}]}}}}
"""
    result = run_scenarios(harness, build_design_text(flow, project=ORDERS_DATABASE), only="outage")["outage:store"]
    assert (result.status, result.counts.lost, result.counts.duplicated) == expected


@pytest.mark.parametrize(("step", "status"), [(POST, "PASS"), (SWALLOWED_POST, "FAIL")], ids=["fails", "succeeds"])
def test_sql_source_keeps_a_row_until_it_is_delivered(harness, step, status):
    flow = f"""
from: "sql:select id from orders where state = 'NEW'?onConsume=update orders set state = 'SENT' where id = :#id"
to: {{partner: "http://partner/orders"}}
steps: [{{setBody: {{simple: "${{body[id]}}"}}}}, {step}]
examples:
  - name: two rows
    given: {{}}
    expect: {{partner: [{{body: A}}, {{body: B}}]}}
    database:
      before: {{orders: [{{id: A, state: NEW}}, {{id: B, state: NEW}}]}}
      after: {{orders: [{{id: A, state: SENT}}, {{id: B, state: SENT}}]}}
"""
    design = build_design_text(flow, project=NO_CLIENT_RETRIES + ORDERS_DATABASE)
    assert [run_scenario(harness, design, name).status for name in ("outage:partner", "poison")] == [status, status]


@pytest.mark.parametrize(
    ("example", "status"),
    [
        ("", "FAIL"),
        (
            "- {name: x, given: {body: a}, replies: {rates: {status: 503}}, expect: {rates: {}, out: {}}}",
            "PASS",
        ),
    ],
    ids=["no example", "fallback example"],
)
def test_flow_may_go_on_without_a_lookup_only_if_an_example_does(harness, example, status):
    flow = f"""
from: {FILE_SOURCE}
to: {{rates: "http://partner/orders", out: "file:out"}}
steps: [{SWALLOWED_POST.replace("5000", "5000&httpMethod=GET")}, {{to: "file:out"}}]
examples:
  - name: up
    given: {{body: a}}
    replies: {{rates: {{body: b}}}}
    expect: {{rates: {{method: GET}}, out: {{body: b}}}}
  {example}
"""
    assert run_scenario(harness, build_design_text(flow, project=NO_CLIENT_RETRIES), "outage:rates").status == status


def test_poison_message_blocks_a_kafka_source_that_retries_it(harness):
    results = run_scenarios(harness, build_relay(POST, source=f"{KAFKA_SOURCE}&breakOnFirstError=true"))
    assert_all_pass(results)
    assert results["outage:partner"].counts == (1, 1, 0, 0, 0, 0)
    assert results["poison"].counts == (2, 0, 0, 0, 0, 1)


def test_kafka_source_that_skips_a_failed_record_fails(harness):
    design = build_relay(POST, source=KAFKA_SOURCE)
    results = [run_scenario(harness, design, name) for name in ("outage:partner", "poison")]
    assert [(result.status, result.counts.lost) for result in results] == [("FAIL", 1), ("FAIL", 1)]
    assert "breakOnFirstError=true" in results[1].fix


@pytest.mark.extended
@pytest.mark.parametrize(("options", "counts"), [("?transacted=true", (0, 1, 0)), ("", (0, 0, 1))])
def test_jms_source_dead_letters_a_failed_message_only_if_it_is_redelivered(harness, options, counts):
    factory = "org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory"
    project = f"beans: [{{name: factory, type: {factory}, properties: {{brokerURL: 'tcp://127.0.0.1:1'}}}}]"
    design = build_relay(POST, source=f"jms:queue:in{options}", project=project)
    poison = run_scenario(harness, design, "poison")
    assert poison.status == ("PASS" if options else "FAIL"), poison.reason
    result = run_scenario(harness, design, "outage:partner")
    assert (result.counts.delivered, result.counts.dead_lettered, result.counts.lost) == counts, result.reason


@pytest.mark.extended
def test_correct_sftp_flow_passes_every_scenario(harness):
    source = "sftp://files/in?username=shop&password=RAW({{env:PASSWORD}})&readLock=changed&move=.done"
    assert_all_pass(run_scenarios(harness, build_relay(POST, source=source)))


def test_outage_covers_a_sink_that_is_polled(harness):
    flow = """
from: direct:start
to: {rates: "file:rates"}
steps: [{pollEnrich: {constant: "file:rates", timeout: 1000}}]
examples: [{name: one, given: {}, replies: {rates: {body: b}}, expect: {rates: {}, reply: {body: b}}}]
"""
    assert run_scenario(harness, build_design_text(flow), "outage:rates").reason == "The flow reported the failure."


def test_outage_fails_a_flow_that_skips_the_update_of_a_row(harness):
    insert, update = "sql:insert into orders values ('A', 'NEW')", "sql:update orders set state = 'SENT'"
    flow = f"""
from: direct:start
to: {{store: "{insert}", mark: "{update}"}}
steps: [{{to: "{insert}"}}, {SWALLOWED_POST.replace(POST, f'{{to: "{update}"}}')}]
examples: [{{name: one, given: {{}}, database: {{after: {{orders: [{{id: A, state: SENT}}]}}}}}}]
"""
    result = run_scenario(harness, build_design_text(flow, project=ORDERS_DATABASE), "outage:mark")
    assert (result.status, result.counts.lost) == ("FAIL", 1)


@pytest.mark.parametrize(
    ("options", "status"),
    [("", "FAIL"), ("&autoCommitEnable=false&allowManualCommit=true", "FAIL"), ("&breakOnFirstError=true", "PASS")],
)
def test_message_must_survive_an_outage_of_its_dead_letter(harness, options, status):
    flow = f"""
from: {KAFKA_SOURCE}{options}
to: {{partner: "http://partner/orders", dead: "kafka:dead"}}
onError: {{retries: 0, deadLetter: dead}}
steps: [{POST}]
examples:
  - name: one
    given: {{body: a}}
    replies: {{partner: {{status: 500}}}}
    expect: {{partner: {{}}, dead: {{body: a}}}}
"""
    assert run_scenario(harness, build_design_text(flow), "outage:dead").status == status


@pytest.mark.parametrize(("marks_first", "status"), [(False, "PASS"), (True, "FAIL")])
def test_outage_of_a_timer_flow_is_judged_after_its_next_run(harness, marks_first, status):
    select = "sql:select id from orders where state = 'NEW'?outputType=SelectOne"
    update = "sql:update orders set state = 'SENT'"
    mark = f'{{to: "{update}"}}'
    steps = ", ".join([mark, POST] if marks_first else [POST, mark])
    flow = f"""
from: timer:poll
to: {{partner: "http://partner/orders", select: "{select}", mark: "{update}"}}
steps:
  - to: "{select}"
  - filter:
      simple: "${{body}} != null"
      steps: [{{doTry: {{steps: [{steps}], doCatch: [{{exception: [java.lang.Exception], steps: [{{log: x}}]}}]}}}}]
examples:
  - name: one
    given: {{}}
    expect: {{partner: {{body: A}}}}
    database: {{before: {{orders: [{{id: A, state: NEW}}]}}, after: {{orders: [{{id: A, state: SENT}}]}}}}
"""
    result = run_scenario(
        harness, build_design_text(flow, project=NO_CLIENT_RETRIES + ORDERS_DATABASE), "outage:partner"
    )
    assert result.status == status, result
    assert "the timer fires again" in result.timeline
