"""Resilience4j circuit breakers on the virtual clock."""

import pytest

from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

CAMEL_VERSION = "4.17.0"  # `waitDurationInOpenState` is in seconds before 4.22
DESIGN = build_design_text(
    """
from: direct:quote
to: {rates: "http://rates.example/rate"}
steps:
  - circuitBreaker:
      resilience4jConfiguration:
        slidingWindowSize: 2
        minimumNumberOfCalls: 2
        waitDurationInOpenState: 60
        permittedNumberOfCallsInHalfOpenState: 1
        automaticTransitionFromOpenToHalfOpenEnabled: true
        timeoutEnabled: true
        timeoutDuration: 2000
      steps: [{to: {uri: "http://rates.example/rate"}}]
      onFallback: {steps: [{setBody: {constant: default}}]}
examples:
  - name: failure
    given: {}
    replies: {rates: {status: 500}}
    expect: {rates: {}, reply: {body: default}}
  - name: reply before the timeout
    given: {}
    replies: {rates: {body: live, delay: 1999ms}}
    expect: {rates: {}, reply: {body: live}}
  - name: reply after the timeout
    given: {}
    replies: {rates: {body: live, delay: 2001ms}}
    expect: {rates: {}, reply: {body: default}}
  - name: open state
    given: [{times: 3}, {wait: 59s}, {}]
    replies: {rates: [{status: 500, times: 2}, {body: live}]}
    expect: {rates: {times: 2}, reply: {body: default}}
  - name: half-open state
    given: [{times: 3}, {wait: 60s}, {times: 2}]
    replies: {rates: [{status: 500, times: 2}, {body: live}]}
    expect: {rates: {times: 4}, reply: {body: live}}
"""
)


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    extra = [f"org.apache.camel:camel-resilience4j:{CAMEL_VERSION}"]
    fixture = HarnessFixture(tmp_path_factory.mktemp("breaker"), CAMEL_VERSION, extra=extra)
    yield fixture
    fixture.close()


def test_breaker_follows_virtual_clock(harness):
    assert harness.get_failures(DESIGN) == {}


@pytest.mark.parametrize(
    ("timeout_millis", "open_seconds", "example_name"),
    [
        (3000, 60, "reply after the timeout"),
        (1000, 60, "reply before the timeout"),
        (2000, 30, "open state"),
        (2000, 90, "half-open state"),
    ],
)
def test_example_fails_with_other_duration(harness, timeout_millis, open_seconds, example_name):
    design = DESIGN.replace("OpenState: 60", f"OpenState: {open_seconds}")
    design = design.replace("timeoutDuration: 2000", f"timeoutDuration: {timeout_millis}")
    assert harness.run_examples(design, only=example_name)[example_name].status == "FAIL"
