"""The conversion and comparison of messages in the harness."""

import json

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

KAFKA = "properties: {camel.component.kafka.brokers: 'localhost:9092'}"


def build_relay_design(pairs):
    """Return a design that forwards messages unchanged, with an example for each (input, expected) of `pairs`."""
    examples = [
        {"name": f"case {number}", "given": given, "expect": {"out": [expected]}}
        for number, (given, expected) in enumerate(pairs)
    ]
    flow = "from: kafka:in\nto: {out: 'kafka:out'}\nsteps: [{to: {uri: 'kafka:out'}}]\n"
    return build_design_text(f"{flow}examples: {json.dumps(examples)}", project=KAFKA)


def build_body_pairs(*pairs):
    return [({"body": given}, {"body": expected}) for given, expected in pairs]


LITERALS = [
    "${x}",
    "{{x}}",
    "citrus:concat('a', 'b')",
    "@contains('a')@",
    "@absent@ ",
    "{integer}:5",
    "  padded\t",
    "two\nlines\n\n\n",
    " \n",
    "a\r\nb\u2028\x85c",
    " ${x} ",
    '{ "a" :1.50 }',
    "<a> <b/></a>",
    "escaped:%41+",
    "null",
    "yes",
    "0x1F",
    "1e3",
    "2027-01-02",
    "file:/etc/hosts",
    "é ☃",
    "# 'a' \"b\" \\n",
]
EQUIVALENT = [
    *build_body_pairs(
        ('{"b": [1.0, 2], "a": 1e2}', {"a": 100, "b": [1, 2]}),
        ('{"id": "x-17", "at": [1], "n": 5}', {"id": "@matches('x-\\d+')@", "at": "@ignore@", "n": "@matches('\\d')@"}),
        ({"a": "${x} citrus:f()"}, {"a": "${x} citrus:f()"}),
        (
            "<?xml version='1.0'?><p:a xmlns:p='u' y='2' x='1'>\n <!--c--><b><![CDATA[<]]></b></p:a>",
            "<q:a xmlns:q='u' x='1' y='2'><b>&lt;</b></q:a>",
        ),
        ("<a id='7'><b>12</b><c><d/></c></a>", "<a id='@ignore@'><b>@matches('\\d+')@</b><c>@ignore@</c></a>"),
        ("a\r\nb\r\n", "a\nb"),
        ("", ""),
        ("anything", "@ignore@"),
        ("order 12\n", "@matches('order \\d+')@"),
    ),
    ({"body": "x", "headers": {"n": 1.0, "t": True}}, {"headers": {"n": 1, "t": True, "gone": "@absent@"}}),
    ({"body": "x", "headers": {"citrus_a": "1", "a b": "2"}},) * 2,
]
DIFFERENT = [
    *(({"body": "other"}, {"body": text}) for text in LITERALS[:4]),
    *build_body_pairs(
        ('{"a": "1"}', {"a": 1}),
        ("[2, 1]", [1, 2]),
        ('{"a": 1, "b": null}', {"a": 1}),
        ("{}", {"a": "@ignore@"}),
        ('{"a": 1,}', {"a": 1}),
        ('{"a": 2, "a": 1}', {"a": 1}),
        ('{"a": 1} x', {"a": 1}),
        ('{"a": 0.30000000000000001}', {"a": 0.3}),
        ('{"a": "x-17y"}', {"a": "@matches('x-\\d+')@"}),
        ("<a><c/><b/></a>", "<a><b/><c/></a>"),
        ("<a> x</a>", "<a>x</a>"),
        ("<a xmlns='u'/>", "<a/>"),
        ("<a x='1'/>", "<a/>"),
        ("<a><b/><b/></a>", "<a><b/></a>"),
        ("<a>x</a>", "<a>@matches('\\d+')@</a>"),
        ("x", ""),
        (" x", "x"),
        ("x\n\n", "x"),
    ),
    ({"body": "x"}, {"headers": {"h": "@ignore@"}}),
    ({"body": "x"}, {"headers": {"citrus_a": "1"}}),
    ({"body": "x", "headers": {"h": ""}}, {"headers": {"h": "@absent@"}}),
    ({"body": "x", "headers": {"h": "007"}}, {"headers": {"h": "7"}}),
    ({"body": "x", "key": "a"}, {"key": "b"}),
    ({"body": "x"}, {"key": "b"}),
]


def test_literal_text_reaches_camel_unchanged(harness):
    example_results = harness.run_examples(
        build_relay_design([({"body": text, "headers": {"h": text}, "key": text},) * 2 for text in LITERALS])
    )
    assert {example_result.status for example_result in example_results.values()} == {"PASS"}
    messages = [example_result.result.messages[0] for example_result in example_results.values()]
    assert [(message.body, message.headers["h"], message.metadata["key"]) for message in messages] == [
        (text,) * 3 for text in LITERALS
    ]


def test_validator_compares_headers_with_reserved_citrus_names(harness):
    names = ["priority", "sequenceNumber", "sequenceSize", "id", "timestamp", "correlationId", "citrus_message_id"]
    high = {"body": "a", "headers": dict.fromkeys(names, "high")}
    pairs = [(high, high), *((high, {"headers": {name: "low"}}) for name in names)]
    assert [example_result.status for example_result in harness.run_examples(build_relay_design(pairs)).values()] == [
        "PASS"
    ] + ["FAIL"] * len(names)


def test_validator_accepts_equivalent_messages(harness):
    assert harness.get_failures(build_relay_design(EQUIVALENT)) == {}


def test_validator_rejects_different_messages(harness):
    example_results = harness.run_examples(build_relay_design(DIFFERENT)).values()
    kinds = [
        example_result.result.mismatch and example_result.result.mismatch.kind for example_result in example_results
    ]
    assert [pair for pair, kind in zip(DIFFERENT, kinds, strict=True) if kind != "different"] == []


SPLIT = """
from: kafka:in
to: {out: 'kafka:out'}
steps:
  - split: {tokenize: {token: ","}, parallelProcessing: PARALLEL, steps: [{to: {uri: "kafka:out"}}]}
examples:
  - {name: split, given: {body: "GIVEN"}, UNORDERED expect: {out: [{body: "@matches('[ab]')@"}, {body: a, times: 2}]}}
"""


@pytest.mark.parametrize(
    ("given", "unordered", "passes"),
    [
        ("b,a,a", False, True),
        ("a,a,b", False, False),
        ("a,a,b", True, True),
        ("a,b,b", True, False),
        ("a,a,a,b", True, False),
    ],
)
def test_validator_checks_order_unless_unordered(harness, given, unordered, passes):
    flow = SPLIT.replace("GIVEN", given).replace("PARALLEL", str(unordered).lower())
    flow = flow.replace("UNORDERED", "unordered: [out]," if unordered else "")
    assert (harness.get_failures(build_design_text(flow, project=KAFKA)) == {}) is passes


def test_kafka_converts_headers_to_bytes_and_lists_to_records(harness):
    flow = """
    from: kafka:in
    to: {out: 'kafka:out'}
    steps:
      - setHeader: {name: type, simple: "${header.h.class.simpleName}"}
      - unmarshal: {json: {}}
      - to: {uri: "kafka:out"}
    examples:
      - name: list
        given: {body: [{id: 1}, two], headers: {h: x}, key: k}
        expect: {out: [{body: "{id=1}", headers: {type: "byte[]"}}, {body: two}]}
    """
    assert harness.get_failures(build_design_text(flow, project=KAFKA)) == {}


CALL = """
from: direct:ask
to: {service: "URI", dead: "kafka:dead"}
onError:
  - {exception: java.net.SocketTimeoutException, retries: 2, delay: 5m, backoff: 2, deadLetter: dead}
steps:
  - to: {uri: "URI"}
examples:
  - name: answered
    given: {body: question}
    replies: {service: {body: {é: 1}, headers: {X-Id: "7"}}}
    expect: {service: [{body: question}], reply: {body: {é: 1}, headers: {X-Id: "7"}}}
  - name: recovers
    given: {body: question}
    replies: {service: [{error: {type: java.net.SocketTimeoutException, message: slow}}, {body: late}]}
    expect: {service: [{times: 2}], reply: {body: late}}
  - name: gives up
    given: {body: question}
    replies: {service: {error: {type: java.net.SocketTimeoutException, message: slow}}}
    expect: {service: [{body: question, times: 3}], dead: [{body: question}]}
  - name: breaks
    given: {body: question}
    replies: {service: {error: reset}}
    expect: {service: [{}], error: true}
"""
CALLER = """
properties:
  camel.component.kafka.brokers: localhost:9092
  camel.component.http.automatic-retries-disabled: true
  camel.component.https.automatic-retries-disabled: true
  jms.url: tcp://broker.example:61616
beans:
  - name: connectionFactory
    type: org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory
    properties: {brokerURL: "{{jms.url}}"}
"""


@pytest.mark.parametrize(
    "uri",
    ["http://partner.example/ask", "https://partner.example:8443/ask", "jms:queue:ask", "direct:legacy", "seda:legacy"],
)
def test_stub_returns_scripted_replies_and_failures(harness, uri):
    assert harness.get_failures(build_design_text(CALL.replace("URI", uri), project=CALLER)) == {}


def test_example_fails_when_route_swallows_failure(harness):
    design = build_design_text(CALL.replace("URI", "jms:queue:ask"), project=CALLER)
    failure_message = harness.get_failure_message(
        design, "java.net.SocketTimeoutException", "java.lang.Exception", only="breaks"
    )
    assert "service has 3 messages instead of 1" in failure_message or "did not reach the source" in failure_message


@pytest.mark.parametrize("prefix", ["", "netty-http:"])
def test_http_fixture_records_complete_requests(harness, prefix):
    flow = """
    from: direct:ask
    to: {search: "PREFIXhttp://{{host}}/search", orders: "PREFIXhttp://{{host}}/orders/*"}
    steps:
      - setHeader: {name: Authorization, constant: "Bearer {{token}}"}
      - toD: {uri: "PREFIXhttp://{{host}}/orders/${header.id}"}
      - removeHeaders: {pattern: "Camel*"}
      - setHeader: {name: CamelHttpQuery, constant: "q=a%20b&limit={{limit}}"}
      - setHeader: {name: CamelHttpMethod, constant: GET}
      - setBody: {simple: "${null}"}
      - to: {uri: "PREFIXhttp://{{host}}/search"}
    examples:
      - name: both
        properties: {limit: 5}
        given: {body: {a: 1}, headers: {id: 7}}
        expect:
          orders: [{method: POST, path: /orders/7, body: {a: 1}, headers: {authorization: Bearer dummy-partner-token}}]
          search: [{method: GET, path: "/search?limit=5&q=a b", body: ""}]
      - name: failing status
        given: {body: x, headers: {id: 7}}
        replies: {orders: {status: 404}}
        expect: {orders: [{}], error: true}
    """
    project = "properties: {host: partner.example, limit: 1, token: '{{env:PARTNER_TOKEN}}'}"
    assert harness.get_failures(build_design_text(flow.replace("PREFIX", prefix), project=project)) == {}


def test_http_request_to_other_path_fails_without_expected_path(harness):
    flow = """
    from: direct:ask
    to: {orders: "http://partner.example/orders"}
    steps:
      - setHeader: {name: Other, constant: /7}
      - to: {uri: "http://partner.example/orders"}
    examples:
      - {name: call, given: {body: x}, expect: {orders: [{body: x}]}}
    """
    assert "it went to http://partner.example/orders/7" in harness.get_failure_message(
        build_design_text(flow), "Other", "CamelHttpPath"
    )


def test_remote_file_result_omits_password(harness):
    flow = """
    from: sftp://partner.example/in?password=RAW({{env:SFTP_PASSWORD}})
    to: {out: "ftp://archive.example/out?fileName=${file:name.noext}.bak"}
    steps: [{to: {uri: "ftp://archive.example/out?fileName=${file:name.noext}.bak"}}]
    examples:
      - {name: copied, given: {file: a.csv, body: "1,2"}, expect: {out: [{file: a.bak, body: "1,2"}]}}
    """
    [example_result] = harness.run_examples(build_design_text(flow)).values()
    assert example_result.status == "PASS", example_result
    assert "password" not in json.dumps(example_result.result.raw)


def test_stub_forwards_message_to_called_flow_on_topic(harness):
    first = """
    id: order-take
    from: kafka:in
    calls: [order-pack]
    steps: [{to: {uri: "kafka:packing"}}]
    examples: [{name: through, given: {body: x, key: k}, expect: {out: [{body: x, key: k}]}}]
    """
    second = """
    id: order-pack
    from: kafka:packing
    to: {out: "kafka:out"}
    steps: [{to: {uri: "kafka:out"}}]
    examples: [{name: alone, given: {body: y}, expect: {out: [{body: y}]}}]
    """
    assert harness.get_failures(build_design_text(first, second, project=KAFKA)) == {}


def test_body_class_gives_route_java_object(harness):
    flow = """
from: direct:in
to: {out: "mock:out"}
steps: [{setBody: {simple: "${body[x]} in ${body.class.name}"}}, {to: "mock:out"}]
examples:
  - name: a map
    given: {body: {x: 3}, bodyClass: java.util.Map}
    expect: {out: {body: 3 in java.util.LinkedHashMap}}
  - name: no such class
    given: {body: {x: 3}, bodyClass: com.acme.Point}
    expect: {error: true}
"""
    results = harness.run_examples(build_design_text(flow))
    assert results["a map"].criterion.status == "PASS"
    assert "ClassNotFoundException: com.acme.Point" in results["no such class"].findings[0].message
