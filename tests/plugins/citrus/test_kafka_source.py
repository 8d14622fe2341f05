"""Kafka sources on a real broker: redelivery, commits and restarts."""

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

PROJECT = "properties: {camel.component.kafka.brokers: 'localhost:9092'}"
SAFE_OPTIONS = "groupId=g&autoOffsetReset=earliest&breakOnFirstError=true"
MANUAL_OPTIONS = f"{SAFE_OPTIONS}&autoCommitEnable=false&allowManualCommit=true"
ROUTE_FILE = "src/main/resources/camel/trial-run.camel.yaml"
COMMIT_STEP = (
    "{onCompletion: {onCompleteOnly: true, useOriginalMessage: true,"
    " steps: [{doTry: {steps: [{process: {ref: '#class:org.apache.camel.component.kafka.ManualCommit'}}],"
    " doCatch: [{exception: [java.lang.Exception], steps: [{log: not committed}]}]}}]}}"
)
POST_STEPS = """{validate: {simple: "${body} != 'bad'"}}, {removeHeaders: {pattern: '*'}}, {to: 'http://bank/pay'}"""
CONSUMERS = {"auto": (SAFE_OPTIONS, POST_STEPS), "manual": (MANUAL_OPTIONS, f"{COMMIT_STEP}, {POST_STEPS}")}


def run_example(harness, example, *, options, steps=POST_STEPS):
    """Return the failure message of `example` on a route with these consumer `options`; "" if it passes."""
    flow = f"from: kafka:in\nto: {{bank: 'http://bank/pay'}}\nexamples: [{{name: example, {example}}}]"
    route = f"- route: {{id: trial-run, from: {{uri: 'kafka:in?{options}', steps: [{steps}]}}}}"
    return harness.get_failures(build_design_text(flow, project=PROJECT), files={ROUTE_FILE: route}).get("example", "")


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize(
    "example",
    [
        "given: {body: a}, replies: {bank: {status: 500}}, expect: {bank: {body: a}, error: true}",
        "given: [{body: a}, {restart: true}, {body: b}], expect: {bank: [{body: a}, {body: b}]}",
        (
            "given: [{body: a}, {body: b}], replies: {bank: [{status: 500}, {status: 500}, {status: 200}]},"
            " expect: {bank: [{body: a, times: 3}, {body: b}], error: true}"
        ),
        (
            "given: [{body: a}, {restart: true}], replies: {bank: {status: 500}},"
            " expect: {bank: {body: a, times: 2}, error: true}"
        ),
    ],
    ids=["permanent-failure", "restart", "recovery", "failure-then-restart"],
)
def test_kafka_source_delivers_each_record_with_break_on_first_error(harness, consumer, example):
    options, steps = CONSUMERS[consumer]
    assert run_example(harness, example, options=options, steps=steps) == ""


def test_commit_block_is_not_listed_as_unreached(harness):
    flow = """
    from: kafka:in
    to: {bank: "http://bank/pay"}
    examples: [{name: a, given: {body: a}, expect: {bank: {body: a}}}]
    """
    route = f"- from: {{uri: 'kafka:in?{MANUAL_OPTIONS}', steps: [{COMMIT_STEP}, {POST_STEPS}]}}"
    result = harness.run_examples(build_design_text(flow, project=PROJECT), files={ROUTE_FILE: route})["a"].result
    assert result.status == "PASS"
    assert not [step for step in result.steps + result.reached_steps if step.split()[1] in {"doTry", "process", "log"}]


def test_kafka_source_skips_failed_record_without_break_on_first_error(harness):
    example = (
        "given: {body: a}, replies: {bank: [{status: 500}, {status: 200}]},"
        " expect: {bank: {body: a, times: 2}, error: true}"
    )
    assert "bank has 1 message instead of 2" in run_example(harness, example, options="groupId=g")


def test_kafka_source_blocks_records_behind_poison_record(harness):
    example = "given: [{body: bad}, {body: good}], expect: {bank: {body: good}, error: true}"
    assert "1 Kafka record waits behind one that keeps failing" in run_example(harness, example, options=SAFE_OPTIONS)
    assert run_example(harness, example, options="groupId=g") == ""


@pytest.mark.parametrize("options", [MANUAL_OPTIONS, "groupId=g&autoCommitEnable=false"])
def test_kafka_source_fails_route_that_never_commits(harness, options):
    assert "never commits an offset" in run_example(
        harness, "given: {body: a}, expect: {bank: {body: a}}", options=options
    )


@pytest.mark.parametrize("options", [MANUAL_OPTIONS, "autoOffsetReset=earliest", "groupId=g&seekTo=BEGINNING"])
def test_kafka_source_replays_record_after_restart_without_committed_offset(harness, options):
    example = "given: [{body: a}, {restart: true}], expect: {bank: {body: a}}"
    assert "bank has 2 messages instead of 1" in run_example(harness, example, options=options)


@pytest.mark.parametrize(("is_forced", "expected_failure"), [("true", ""), ("false", "bank has 0 messages")])
def test_restart_sends_open_batch_only_with_force_completion_on_stop(harness, is_forced, expected_failure):
    steps = (
        "{aggregate: {correlationExpression: {constant: all}, completionSize: 3, completionTimeout: 10m,"
        " aggregationStrategy: '#class:org.apache.camel.processor.aggregate.StringAggregationStrategy',"
        f" forceCompletionOnStop: {is_forced}, steps: [{{delay: {{constant: 60000}}}}, {POST_STEPS}]}}}}"
    )
    example = "given: [{body: a}, {body: b}, {restart: true}, {wait: 10m}], expect: {bank: {body: ab}}"
    failure = run_example(harness, example, options=SAFE_OPTIONS, steps=steps)
    assert expected_failure in failure
    assert bool(failure) == bool(expected_failure)


def test_commit_from_aggregator_thread_fails_as_in_production(harness):
    steps = (
        "{aggregate: {correlationExpression: {constant: all}, completionTimeout: 1m,"
        " aggregationStrategy: '#class:org.apache.camel.processor.aggregate.UseLatestAggregationStrategy',"
        f" steps: [{{process: {{ref: '#class:org.apache.camel.component.kafka.ManualCommit'}}}}, {POST_STEPS}]}}}}"
    )
    example = "given: [{body: a}, {wait: 1m}], expect: {bank: {body: a}}"
    failure = run_example(harness, example, options=MANUAL_OPTIONS, steps=steps)
    assert "not safe for multi-threaded access" in failure


@pytest.mark.parametrize(("other_group", "expected_count"), [("g", 1), ("h", 2)])
def test_two_sources_share_a_record_only_across_groups(harness, other_group, expected_count):
    flow = f"""
    from: kafka:in
    to: {{bank: "http://bank/pay"}}
    examples: [{{name: a, given: {{body: a}}, expect: {{bank: {{body: a, times: {expected_count}}}}}}}]
    """
    routes = [f"- from: {{uri: 'kafka:in?groupId={group}', steps: [{POST_STEPS}]}}" for group in ("g", other_group)]
    assert harness.get_failures(build_design_text(flow, project=PROJECT), files={ROUTE_FILE: "\n".join(routes)}) == {}
