"""Slow replies, OAuth2 and dummy secrets, with real HTTP clients."""

import hashlib

import pytest

from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

RATE_LOOKUP = """
from: direct:rate
to: {rates: "URI"}
steps:
  - doTry:
      steps: [{to: "URI"}]
      doCatch: [{exception: [java.lang.Exception], steps: [{setBody: {simple: "${exception.class.name}"}}]}]
examples:
  - name: slow
    given: [{body: a}, {body: b}]
    replies: {rates: [{body: "1.25", delay: DELAY}]}
    expect: {rates: [{body: a}, {body: b}], reply: {body: "REPLY"}}
"""
SOCKET_TIMEOUT = "java.net.SocketTimeoutException"


def assert_slow_reply(harness, uri, delay, expected_reply):
    flow = RATE_LOOKUP.replace("URI", uri).replace("DELAY", delay).replace("REPLY", expected_reply)
    assert harness.get_failures(build_design_text(flow)) == {}


@pytest.mark.parametrize(
    ("uri", "delay", "expected_reply"),
    [
        ("http://rates?responseTimeout=2000", "2001ms", SOCKET_TIMEOUT),
        ("https://rates?responseTimeout=2000", "2s", "1.25"),
        ("http://rates?httpClient.responseTimeout=600000", "9m", "1.25"),
        ("http://rates?httpClient.responseTimeout=600000", "11m", SOCKET_TIMEOUT),
        ("http://rates", "179s", "1.25"),
        ("http://rates", "181s", SOCKET_TIMEOUT),
        ("netty-http:http://rates?requestTimeout=60000", "61s", "io.netty.handler.timeout.ReadTimeoutException"),
        ("netty-http:http://rates?requestTimeout=60000", "59s", "1.25"),
        ("netty-http:http://rates", "1h", "1.25"),
        ("direct:rates", "1h", "1.25"),
    ],
)
def test_slow_reply_fails_only_beyond_client_timeout(harness, uri, delay, expected_reply):
    assert_slow_reply(harness, uri, delay, expected_reply)


@pytest.mark.extended
def test_slow_reply_fails_vertx_client_with_its_timeout_exception(tmp_path):
    harness = HarnessFixture(tmp_path, extra=["org.apache.camel:camel-vertx-http:4.22.3"], without=["netty-http"])
    try:
        uri = "vertx-http:http://rates?timeout=60000"
        assert_slow_reply(harness, uri, "61s", "io.vertx.core.impl.NoStackTraceTimeoutException")
        assert_slow_reply(harness, uri, "59s", "1.25")
    finally:
        harness.close()


def test_slow_reply_proves_timeout_and_is_retried(harness):
    flow = """
    from: direct:rate
    to: {rates: "http://rates?responseTimeout=2000"}
    onError: {retries: 2, delay: 1s}
    steps: [{to: "http://rates?responseTimeout=2000"}]
    examples:
      - name: third attempt
        given: {body: a}
        replies: {rates: [{delay: 8s}, {delay: 1s, error: connection reset}, {body: "1.25"}]}
        expect: {rates: {body: a, times: 3}, reply: {body: "1.25"}}
    """
    design = build_design_text(flow)
    assert harness.get_failures(design) == {}
    assert "rates" in harness.get_failure_message(design, "responseTimeout=2000", "responseTimeout=30000")


OAUTH2_OPTIONS = "oauth2ClientId=shop&oauth2ClientSecret=RAW({{crm.secret}})&oauth2TokenEndpoint=http://crm/token"
CRM_SECRET = "properties: {crm.secret: '{{env:CRM_SECRET}}'}"
CONTACT_LOOKUP = f"""
from: direct:contacts
to: {{crm: "http://crm/contacts?{OAUTH2_OPTIONS}"}}
steps: [{{to: "http://crm/contacts?{OAUTH2_OPTIONS}"}}]
examples:
  - name: two calls
    given: [{{body: a}}, {{body: b}}]
    replies: {{crm: [{{body: first}}, {{body: second}}, {{body: third}}]}}
    expect: {{crm: [{{body: a}}, {{body: b}}], reply: {{body: second}}}}
"""


def test_token_request_is_not_a_call_to_the_service(harness):
    assert harness.get_failures(build_design_text(CONTACT_LOOKUP, project=CRM_SECRET)) == {}


@pytest.mark.parametrize(
    ("before", "after", "expected_failure"),
    [
        ("RAW({{crm.secret}})", "{{crm.secret}}", "the secret CRM_SECRET arrived altered"),
        (OAUTH2_OPTIONS, "bridgeEndpoint=true", "does not have the bearer token from http://crm/token"),
    ],
)
def test_oauth2_rejects_wrong_credentials(harness, before, after, expected_failure):
    design = build_design_text(CONTACT_LOOKUP, project=CRM_SECRET)
    assert expected_failure in harness.get_failure_message(design, before, after)


def test_declared_token_sink_answers_and_cache_ends_at_restart(harness):
    flow = f"""
    from: direct:contacts
    to: {{crm: "http://crm/contacts?{OAUTH2_OPTIONS}", token: "http://crm/token"}}
    steps: [{{to: "http://crm/contacts?{OAUTH2_OPTIONS}&oauth2CacheTokens=true"}}]
    examples:
      - name: one token for each start
        given: [{{body: a}}, {{body: b}}, {{restart: true}}, {{body: c}}]
        replies: {{token: {{body: {{access_token: t1, expires_in: 3600}}}}}}
        expect: {{token: {{method: POST, times: 2}}, crm: {{headers: {{Authorization: Bearer t1}}, times: 3}}}}
    """
    assert harness.get_failures(build_design_text(flow, project=CRM_SECRET)) == {}


def test_only_secret_outside_uri_path_has_special_characters(harness):
    digest = hashlib.sha256(b"dummy-api-key").hexdigest()
    flow = """
    from: direct:send
    to: {out: "http://{{env:API_HOST}}/bot{{env:BOT_TOKEN}}"}
    steps:
      - setHeader: {name: key, constant: "{{env:API_KEY}}"}
      - setBody: {constant: "{{env:API_KEY}}"}
      - setBody: {simple: "${hash(${body},SHA-256)}"}
      - to: "http://{{env:API_HOST}}/bot{{env:BOT_TOKEN}}"
    examples:
      - {name: special, given: {}, expect: {out: {headers: {key: "@matches('.*[+].*&.*=.*')@"}}}}
      - {name: plain, given: {}, expect: {out: {path: /botdummy-bot-token, headers: {key: dummy-api-key}}}}
      - {name: digest, given: {}, expect: {out: {body: "DIGEST"}}}
    """.replace("DIGEST", digest)
    assert harness.get_failures(build_design_text(flow)) == {}
