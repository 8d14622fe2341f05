"""CXF's real client and server, on loopback."""

import pytest

from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

ENVELOPE = "<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/'><s:Body>{}</s:Body></s:Envelope>"
QUESTION, ANSWER = "<ask xmlns='urn:shop'>é</ask>", "<price xmlns='urn:shop'>9</price>"
FAULT = "<soap:Fault xmlns:soap='http://schemas.xmlsoap.org/soap/envelope/'><faultcode>soap:Client</faultcode>"
FAULT += "<faultstring>unknown item</faultstring></soap:Fault>"
PRICE_LOOKUP = f"""
from: direct:ask
to: {{prices: "cxf://https://prices.invalid/soap?dataFormat=PAYLOAD"}}
steps:
  - doTry:
      steps: [{{to: "cxf://https://prices.invalid/soap?dataFormat=PAYLOAD"}}]
      doCatch:
        - exception: [org.apache.cxf.binding.soap.SoapFault]
          steps: [{{setBody: {{simple: "${{exception.message}}"}}}}]
examples:
  - name: payload
    given: &question {{body: "{QUESTION}"}}
    replies: {{prices: {{body: "{ANSWER}", delay: 59s}}}}
    expect: {{prices: *question, reply: {{body: "{ANSWER}"}}}}
  - name: envelope
    given: *question
    replies: {{prices: {{body: "{ENVELOPE.format(ANSWER)}"}}}}
    expect: {{prices: {{body: "{ENVELOPE.format(QUESTION)}"}}, reply: {{body: "{ANSWER}"}}}}
  - name: fault
    given: *question
    replies: {{prices: {{body: "{FAULT}"}}}}
    expect: {{prices: *question, reply: {{body: unknown item}}}}
  - {{name: no reply, given: *question, expect: {{prices: *question}}}}
  - {{name: slow, given: *question, replies: {{prices: {{delay: 61s}}}}, expect: {{prices: *question, error: true}}}}
  - {{name: reset, given: *question, replies: {{prices: {{error: x}}}}, expect: {{prices: *question, error: true}}}}
"""


@pytest.fixture(scope="module")
def soap_harness(tmp_path_factory):
    extra = ["org.apache.camel:camel-cxf-soap:4.22.3", "org.apache.cxf:cxf-rt-transports-http-jetty:4.2.3"]
    fixture = HarnessFixture(tmp_path_factory.mktemp("soap"), extra=extra)
    yield fixture
    fixture.close()


def test_sink_gets_payload_envelope_or_fault(soap_harness):
    assert soap_harness.get_failures(build_design_text(PRICE_LOOKUP)) == {}


def test_pojo_data_format_fails_without_service_class(soap_harness):
    failure = soap_harness.get_failure_message(build_design_text(PRICE_LOOKUP), "PAYLOAD", "POJO", only="payload")
    assert "serviceClass" in failure


def test_raw_sink_sends_whole_envelope(soap_harness):
    flow = f"""
    from: direct:ask
    to: {{prices: "cxf://http://prices.invalid/soap?dataFormat=RAW"}}
    steps: [{{to: "cxf://http://prices.invalid/soap?dataFormat=RAW"}}]
    examples:
      - name: raw
        given: &question {{body: "{ENVELOPE.format(QUESTION)}"}}
        replies: {{prices: {{body: "{ANSWER}"}}}}
        expect: {{prices: *question, reply: {{body: "{ENVELOPE.format(ANSWER)}"}}}}
    """
    assert soap_harness.get_failures(build_design_text(flow)) == {}


def test_source_gets_real_request(soap_harness):
    flow = f"""
    from: cxf://http://0.0.0.0:9000/prices?dataFormat=PAYLOAD
    to: {{audit: "direct:audit"}}
    steps: [{{convertBodyTo: {{type: String}}}}, {{to: "direct:audit"}}, {{setBody: {{constant: "{ANSWER}"}}}}]
    examples:
      - name: answered
        given: [&question {{body: "{QUESTION}"}}, {{restart: true}}, *question]
        expect: {{audit: [*question, *question], reply: {{status: 200, body: "{ANSWER}"}}}}
    """
    result = soap_harness.run_examples(build_design_text(flow))["answered"]
    assert result.status == "PASS", str(result)
    assert "on a free loopback port" in str(result.result.endpoints)
