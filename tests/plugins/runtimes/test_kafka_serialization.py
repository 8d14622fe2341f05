"""A shipped Kafka flow forwards a record unchanged on every runtime, whether or not it is valid UTF-8."""

import pytest

from tests.support import write_files
from tests.support.applications import ship_design
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

# `bodyBase64` would select `ByteArrayDeserializer`, so the malformed values are in text files.
RELAY_FLOW = """
id: record-relay
from: kafka:relay-in
to: {out: 'kafka:relay-out'}
steps:
  - setHeader: {name: bodyType, simple: "${body.class.simpleName}"}
  - to: {uri: 'kafka:relay-out'}
examples:
  - name: valid UTF-8 is a String
    given: {key: Köln, body: Zähler}
    expect: {out: {key: Köln, body: Zähler, headers: {bodyType: String}}}
  - name: malformed UTF-8 is forwarded unchanged
    given: {bodyFile: latin1.txt}
    expect: {out: {bodyFile: latin1.txt, headers: {bodyType: "byte[]"}}}
"""
VALIDATING_FLOW = """
id: record-validation
from: kafka:validation-in
to: {accepted: 'kafka:accepted', dead: 'kafka:dead'}
onError: {deadLetter: dead}
steps:
  - setProperty: {name: CamelCharsetName, constant: ISO-8859-1}
  - setBody: {simple: "[${body}]"}
  - validate: {simple: "${body} == '[ok]'"}
  - to: {uri: 'kafka:accepted'}
examples:
  - {name: a valid record is accepted, given: {body: ok}, expect: {accepted: {body: "[ok]"}}}
  - name: the dead letter ignores the charset of the exchange
    given: {key: Köln, body: Zähler}
    expect: {dead: {key: Köln, body: Zähler}}
  - name: the dead letter gets malformed UTF-8 unchanged
    given: {bodyFile: latin1.txt}
    expect: {dead: {bodyFile: latin1.txt}}
  - {name: the dead letter gets a tombstone, given: {key: k}, expect: {dead: {key: k, body: "@absent@"}}}
"""


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_sink_and_dead_letter_get_original_bytes(tmp_path, runtime):
    project = f"runtime: {runtime}\nproperties: {{camel.component.kafka.brokers: '127.0.0.1:49092'}}"
    design = build_design_text(RELAY_FLOW, VALIDATING_FLOW, project=project)
    write_files(tmp_path, {"design-spec.md": design, "latin1.txt": "Zählerstand".encode("latin-1")})
    ship_design(tmp_path, "design-spec.md", "-pmutation.enabled=false")
