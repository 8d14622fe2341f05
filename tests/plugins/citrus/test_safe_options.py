"""Routes with the options that keep files and secrets intact pass, and routes without them fail."""

import time

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

ROUTE_FILE = "src/main/resources/camel/trial-run.camel.yaml"
FILE_COPY = """
from: file:in
to: {out: "file:out"}
examples:
  - name: growing
    given: [{file: a.txt, body: one}, {file: a.txt, body: one two}]
    expect: {out: {file: a.txt, body: one two}}
    filesAfter: [.done/a.txt]
  - {name: empty, given: {file: a.txt, body: ""}, expect: {out: {file: a.txt, body: ""}}}
"""


def build_route(source, *steps):
    return {ROUTE_FILE: f"- route: {{id: trial-run, from: {{uri: '{source}', steps: [{', '.join(steps)}]}}}}"}


@pytest.mark.parametrize(
    ("options", "failing_examples"),
    [
        ("readLock=changed&readLockMinAge=86400000&readLockMinLength=0", []),
        ("readLock=changed&readLockCheckInterval=60000&readLockTimeout=600000", ["empty"]),
        ("readLock=none", ["growing"]),
    ],
)
def test_file_source_applies_read_lock_without_sleeping(harness, options, failing_examples):
    route = build_route(f"file:in?move=.done&{options}", "{to: 'file:out?tempFileName=.${exchangeId}.part'}")
    start_seconds = time.monotonic()
    assert list(harness.get_failures(build_design_text(FILE_COPY), files=route)) == failing_examples
    assert time.monotonic() - start_seconds < 60


def test_file_source_treats_same_name_and_content_as_same_file(harness):
    flow = """
    from: file:in
    to: {out: "file:out"}
    examples:
      - name: unchanged file is read once
        given: [{file: a.txt, body: a}, {restart: true}, {file: a.txt, body: a}, {file: a.txt, body: b}]
        expect: {out: [{body: a}, {body: b}]}
    """
    options = "noop=true&idempotentRepository=#seen&idempotentKey=${file:name}-${file:size}-${file:modified}"
    route = build_route(f"file:in?readLock=changed&{options}", "{to: 'file:out'}")
    beans = """
- beans:
    - {name: location, type: java.net.URI, factoryMethod: create, constructors: {0: "file:/state/seen.txt"}}
    - {name: store, type: java.io.File, constructors: {0: "#bean:location"}}
    - name: seen
      type: org.apache.camel.support.processor.idempotent.FileIdempotentRepository
      properties: {fileStore: "#bean:store"}
"""
    assert harness.get_failures(build_design_text(flow), files={ROUTE_FILE: beans + route[ROUTE_FILE]}) == {}


BASIC_AUTH = "authMethod=Basic&authenticationPreemptive=true&authUsername=shop&authPassword=RAW({{partner.password}})"
ORDER_SEND = f"""
from: direct:send
to: {{partner: "ORIGIN/orders"}}
steps: [{{to: "ORIGIN/orders?{BASIC_AUTH}&responseTimeout=30000&httpClient.connectionRequestTimeout=30000"}}]
examples:
  - name: dummy password
    given: {{body: a}}
    expect:
      partner: {{path: /orders, headers: {{Authorization: Basic c2hvcDpkdW1teS1wYXJ0bmVyLXBhc3N3b3Jk}}}}
  - name: challenge
    given: {{body: a}}
    replies: {{partner: [{{status: 401, headers: {{WWW-Authenticate: 'Basic realm="x"'}}}}, {{status: 200}}]}}
    expect: {{partner: [{{body: a}}, {{headers: {{Authorization: "@ignore@"}}}}]}}
  - name: password with a plus
    properties: {{partner.password: made+up}}
    given: {{body: a}}
    expect: {{partner: {{headers: {{Authorization: Basic c2hvcDptYWRlK3Vw}}}}}}
"""
SECRET = "properties: {partner.password: '{{env:PARTNER_PASSWORD}}'}"


@pytest.mark.parametrize("origin", ["http://partner:8083", "https://partner"])
def test_http_sink_receives_preemptive_credentials(harness, origin):
    assert harness.get_failures(build_design_text(ORDER_SEND.replace("ORIGIN", origin), project=SECRET)) == {}


def test_secret_outside_raw_fails_example_with_dummy_value(harness):
    design = build_design_text(ORDER_SEND.replace("ORIGIN", "http://partner"), project=SECRET)
    failures = harness.get_failures(design, change=("RAW({{partner.password}})", "{{partner.password}}"))
    assert (
        "The secret PARTNER_PASSWORD is in the URI of http://partner/orders outside RAW()" in failures["dummy password"]
    )
    assert "header Authorization is 'Basic c2hvcDptYWRlIHVw'" in failures["password with a plus"]


RETRYING = """
- onException:
    exception: [java.lang.Exception]
    redeliveryPolicy: {maximumRedeliveries: -1, redeliveryDelay: 60000, allowRedeliveryWhileStopping: false}
"""


def test_unlimited_retries_pass_only_if_the_step_recovers(harness):
    flow = """
    from: direct:send
    to: {out: "http://partner"}
    examples:
      - {name: recovers, given: {body: a}, replies: {out: [{status: 500, times: 50}, {}]}, expect: {out: {times: 51}}}
      - {name: invalid, given: {body: bad}, expect: {error: true}}
    """
    route = build_route("direct:send", """{validate: {simple: "${body} != 'bad'"}}""", "{to: 'http://partner'}")
    failures = harness.get_failures(build_design_text(flow), files={ROUTE_FILE: RETRYING + route[ROUTE_FILE]})
    assert list(failures) == ["invalid"]
    assert "still failed after 1000 retries" in failures["invalid"]


def test_dynamic_sink_fails_when_computed_part_is_empty(harness):
    flow = """
    from: direct:send
    to: {orders: "kafka:orders-*"}
    steps: [{toD: "kafka:orders-${header.country}"}]
    examples: [{name: by country, given: {body: a, headers: {country: de}}, expect: {orders: {body: a}}}]
    """
    design = build_design_text(flow, project="properties: {camel.component.kafka.brokers: 'localhost:9092'}")
    assert harness.get_failures(design) == {}
    assert "it went to kafka:orders-, whose computed part is empty" in harness.get_failure_message(
        design, "country}", "countri}"
    )


@pytest.mark.parametrize(
    ("waits", "delay_millis", "expected_failure"),
    [
        (", {wait: 15m}", 900_000, ""),
        (", {wait: 16m}", 900_000, ""),
        (", {wait: 15ms}, {wait: 15m}", 15, ""),
        (", {wait: 15m}", 15, "delayed by 15 ms"),
        (", {wait: 15m}", 15_000, "delayed by 15000 ms"),
        (", {wait: 15m}", 54_000_000, "the example waits only 900000 ms"),
        ("", 120_000, ""),
        ("", 5000, "put `{wait: 5000ms}` after the message"),
    ],
)
def test_delay_must_match_example_wait_or_stated_duration(harness, waits, delay_millis, expected_failure):
    flow = f"""
    from: direct:send
    to: {{out: "http://partner"}}
    examples: [{{name: held, given: [{{body: a}}{waits}], expect: {{out: {{body: a}}}}}}]
    """
    design = build_design_text(flow).replace(
        "```yaml flow", "## Hold\n\nThe waiter app's orders wait 2 minutes.\n\n```yaml flow"
    )
    route = build_route("direct:send", f"{{delay: {{constant: {delay_millis}}}}}", "{to: 'http://partner'}")
    failure = harness.get_failures(design, files=route).get("held", "")
    assert expected_failure in failure
    assert bool(failure) == bool(expected_failure)


def test_source_matches_design_when_password_moves_from_user_info_to_option(harness):
    flow = """
    from: sftp://supplier:{{partner.password}}@partner.example/in
    to: {out: "http://partner"}
    examples: [{name: posted, given: {file: a.txt, body: a}, expect: {out: {body: a}}}]
    """
    route = build_route(
        "sftp://supplier@partner.example/in?password=RAW({{partner.password}})", "{to: 'http://partner'}"
    )
    assert harness.get_failures(build_design_text(flow, project=SECRET), files=route) == {}
