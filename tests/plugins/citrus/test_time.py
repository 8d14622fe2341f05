"""The virtual clock, and waiting for Camel to be idle."""

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

JOINING = """
properties: {camel.component.kafka.brokers: 'localhost:9092'}
beans: [{name: joining, type: org.apache.camel.processor.aggregate.StringAggregationStrategy}]
"""
BATCH = """
from: kafka:in
to: {out: "kafka:out"}
steps:
  - aggregate:
      correlationExpression: {simple: "${header.group}"}
      aggregationStrategy: "#joining"
      COMPLETION
      steps: [{to: {uri: "kafka:out"}}]
examples:
"""
TIMEOUT = build_design_text(
    BATCH.replace("COMPLETION", "completionTimeout: 5m")
    + """
  - name: each message starts its own group's time again
    given:
      - {body: a, headers: {group: 1}}
      - {body: x, headers: {group: 2}}
      - {wait: 4m59s}
      - {body: b, headers: {group: 1}}
      - {wait: 2m}
      - {wait: 3m}
    expect: {out: [{body: x}, {body: ab}]}
  - name: nothing leaves early
    given: [{body: a, headers: {group: 1}}, {wait: 299999ms}]
""",
    project=JOINING,
)


def test_aggregation_timeout_fires_when_wait_passes_it(harness):
    assert harness.get_failures(TIMEOUT) == {}


@pytest.mark.parametrize(
    ("length", "expected_text"), [("4m", "out has 1 message instead of none"), ("5m1s", "still held")]
)
def test_example_fails_on_wrong_timeout_length(harness, length, expected_text):
    assert expected_text in harness.get_failure_message(TIMEOUT, "5m", length)


def test_aggregation_timeout_ignores_system_clock(harness):
    example = "  - {name: held, given: [{body: a, headers: {group: 1}, times: 30}]}"
    flow = BATCH.replace("COMPLETION", "completionTimeout: 1\n      completionTimeoutCheckerInterval: 1") + example
    assert harness.get_failures(build_design_text(flow, project=JOINING)) == {}


def test_completion_interval_retains_schedule_during_long_wait(harness):
    example = """
  - name: beat
    given: [{wait: 240h40s}, {body: a, headers: {group: 1}}, {wait: 19s}, {body: b, headers: {group: 1}}, {wait: 1s}]
    expect: {out: [{body: ab}]}
"""
    assert (
        harness.get_failures(
            build_design_text(BATCH.replace("COMPLETION", "completionInterval: 1m") + example, project=JOINING)
        )
        == {}
    )


TIMER = """
from: timer:tick?period=60000
to: {out: "kafka:out"}
steps:
  - setBody: {constant: tick}
  - delay: {constant: 1}
  - to: {uri: "kafka:out"}
examples:
  - {name: when told, given: {}, expect: {out: [{body: tick}]}}
  - {name: as time passes, given: {wait: 3m}, expect: {out: [{body: tick, times: 3}]}}
"""


def test_timer_fires_on_input_and_during_wait(harness):
    design = build_design_text(TIMER, project=JOINING)
    assert harness.get_failures(design) == {}
    assert "out has 6 messages instead of 3" in harness.get_failure_message(design, "60000", "30000")


@pytest.mark.parametrize(
    "step",
    [
        "{delay: {constant: 600000}}",
        "{delay: {constant: 600000, asyncDelayed: false}}",
        "{throttle: {constant: 1, timePeriodMillis: 600000}}",
        "{threads: {poolSize: 1}}",
        "{multicast: {parallelProcessing: true, timeout: 700000, steps: [{delay: {constant: 600000}}]}}",
        "{resequence: {simple: '${exchangeId}', batchConfig: {batchTimeout: 50}, steps: [{to: 'seda:last'}]}}",
    ],
)
def test_harness_waits_for_work_on_other_threads(harness, step):
    flow = """
    from: kafka:in
    to: {out: "kafka:out"}
    examples: [{name: all arrive, given: [{body: "x,x,x,x,x"}, {wait: 10m}], expect: {out: [{body: x, times: TIMES}]}}]
    """.replace("TIMES", "10" if "resequence" in step else "5")
    routes = f"""
- from: {{uri: "kafka:in", steps: [{{split: {{tokenize: ",", steps: [{{wireTap: {{uri: "direct:tap"}}}}]}}}}]}}
- from: {{uri: "direct:tap", steps: [{{to: "seda:slow"}}]}}
- from: {{uri: "seda:slow?concurrentConsumers=5", steps: [{step}, {{to: "seda:last"}}]}}
- from: {{uri: "seda:last", steps: [{{to: "kafka:out"}}]}}
"""
    files = {"src/main/resources/camel/trial-run.camel.yaml": routes}
    assert harness.get_failures(build_design_text(flow, project=JOINING), files=files) == {}


@pytest.mark.parametrize(
    "step",
    [
        "{to: {uri: 'kafka:out'}}",
        "{wireTap: {uri: 'kafka:out'}}",
        "{recipientList: {constant: 'kafka:out'}}",
        "{routingSlip: {constant: 'kafka:out'}}",
        "{recipientList: {constant: 'kafka:out', parallelProcessing: true}}",
        "{enrich: {constant: 'kafka:out'}}",
        "{split: {tokenize: {token: ','}, steps: [{toD: {uri: 'kafka:out'}}]}}",
    ],
)
def test_harness_skips_retry_delays(harness, step):
    flow = f"""
    from: kafka:in
    to: {{out: "kafka:out"}}
    onError: {{retries: 3, delay: 10m, backoff: 2}}
    steps: [{step}]
    examples:
      - name: third try
        given: {{body: x}}
        replies: {{out: [{{error: down}}, {{error: down}}, {{}}]}}
        expect: {{out: [{{body: x, times: 3}}]}}
    """
    assert harness.get_failures(build_design_text(flow, project=JOINING), settings=["timeout=10"]) == {}


def test_delayed_messages_arrive_in_delay_order(harness):
    flow = """
    from: kafka:in
    to: {out: "kafka:out"}
    steps:
      - split:
          tokenize: {token: ","}
          parallelProcessing: true
          steps: [{delay: {simple: "${body}000"}}, {to: {uri: "kafka:out"}}]
    examples: [{name: sorted, given: {body: "30,10,20"}, expect: {out: [{body: "10"}, {body: "20"}, {body: "30"}]}}]
    """
    assert harness.get_failures(build_design_text(flow, project=JOINING)) == {}


def test_blocked_route_times_out(harness):
    flow = """
    from: kafka:in
    steps: [{pollEnrich: {constant: "seda:never"}}]
    examples: [{name: waits, given: {body: x}}]
    """
    [failure_message] = harness.get_failures(build_design_text(flow, project=JOINING), settings=["timeout=1"]).values()
    assert "Camel was still busy after 1 s, with 1 message in flight" in failure_message


ONCE = """
from: kafka:in
to: {out: "kafka:out"}
steps:
  - idempotentConsumer: {simple: "${body}", idempotentRepository: "#seen", steps: [{to: {uri: "kafka:out"}}]}
examples:
  - {name: restart, given: [{body: a}, {restart: true}, {body: a}, {body: b}], expect: {out: [{body: a}, {body: b}]}}
  - {name: fresh state, given: {body: a}, expect: {out: [{body: a}]}}
"""
# Camel turns no text into a File, and 4.17.0 cannot choose among File's constructors for text.
SEEN = """
properties: {camel.component.kafka.brokers: 'localhost:9092'}
beans:
  - {name: location, type: java.net.URI, factoryMethod: create, constructors: {0: "LOCATION"}}
  - {name: store, type: java.io.File, constructors: {0: "#bean:location"}}
  - {name: seen, type: org.apache.camel.support.processor.idempotent.KIND}
"""


def test_only_persistent_state_survives_restart(harness, tmp_path):
    seen = SEEN.replace("LOCATION", (tmp_path / "seen.txt").as_uri())
    stored = seen.replace("KIND", 'FileIdempotentRepository, properties: {fileStore: "#bean:store"}')
    assert harness.get_failures(build_design_text(ONCE, project=stored)) == {}
    assert list(tmp_path.iterdir()) == []
    failures = harness.get_failures(build_design_text(ONCE, project=seen.replace("KIND", "MemoryIdempotentRepository")))
    assert list(failures) == ["restart"]
