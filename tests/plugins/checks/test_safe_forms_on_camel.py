"""The forms that the injection rules and `secret-not-raw` recommend, on real Camel with a loopback server."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree as ET

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.util.processes import run_process
from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN
from camel_kit_maven.runner import run_maven
from camel_kit_maven.tools import find_java
from tests.benchmarks.real_camel import build_pom_text
from tests.support import write_files
from tests.support.routes import validate_paths

TEXT = 'a 5" <nail>?x=1&y={{env:MADE_UP_SECRET}}'
SECRET = "made+up&x=1"
OPTIONS = "httpMethod=POST&httpClient.responseTimeout=30000"
ENCODE = {"beanType": "java.net.URLEncoder", "method": "encode(String.class ${body}, String.class 'UTF-8')"}
STYLESHEET = """<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:param name="note"/>
  <xsl:template match="/"><order><note><xsl:value-of select="$note"/></note></order></xsl:template>
</xsl:stylesheet>"""
MAP = {"setBody": {"simple": "${map('note',${body})}"}}


def build_send(path, query=""):
    return {"to": f"http://{{{{host}}}}/{path}?{OPTIONS}{query}"}


def build_validated_steps(*steps):
    validation = {"validate": {"simple": "${body} regex '[A-Za-z0-9_-]+'"}}
    return [*steps, validation, {"toD": f"http://{{{{host}}}}/validated/${{body}}?{OPTIONS}"}]


ROUTES = {
    "encoded": [
        {"setProperty": {"name": "part", "method": ENCODE}},
        {"setHeader": {"name": "CamelHttpPath", "simple": "${exchangeProperty.part.replace('+','%20')}"}},
        build_send("encoded"),
    ],
    "rejected": build_validated_steps(),
    "accepted": build_validated_steps({"setBody": {"constant": "A-1"}}),
    "json": [MAP, {"marshal": {"json": {}}}, build_send("json")],
    "xml": [
        {"setHeader": {"name": "note", "simple": "${body}"}},
        {"setBody": {"constant": "<empty/>"}},
        {"to": "xslt:note.xsl"},
        build_send("xml"),
    ],
    "secret": [build_send("secret", "&apiKey=RAW({{env:MADE_UP_SECRET}})")],
}


@pytest.fixture
def server():
    class RecordingHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            http_server.requests.append((urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), RecordingHandler) as http_server:
        http_server.requests = []
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        yield http_server
        http_server.shutdown()


@pytest.mark.jvm
@pytest.mark.parametrize("version", ["4.22.3", pytest.param("4.17.0", marks=pytest.mark.extended)])
def test_recommended_forms_deliver_message_data_unchanged(version, server, tmp_path):
    read_text = [{"poll": {"uri": "file:input?fileName=text&noop=true&idempotent=false"}}, {"convertBodyTo": "String"}]
    routes = [
        {"route": {"from": {"uri": f"timer:{name}?repeatCount=1&delay=0", "steps": [*read_text, *steps]}}}
        for name, steps in ROUTES.items()
    ]
    files = {
        "pom.xml": build_pom_text(version, ("main", "core", "yaml-dsl", "http", "jackson", "xslt")),
        "forms.camel.yaml": json.dumps(routes),
        "application.properties": f"host=127.0.0.1:{server.server_port}",
        "input/text": TEXT,
        "note.xsl": STYLESHEET,
    }
    context = create_context(write_files(tmp_path, files))
    assert validate_paths([tmp_path], context, constitution=False) == []

    goals = [f"{DEPENDENCY_PLUGIN}:build-classpath", "-Dmdep.outputFile=classpath"]
    assert run_maven(tmp_path, goals, context).exit_code == 0
    options = ["-Dcamel.main.routesIncludePattern=file:forms.camel.yaml", "-Dcamel.main.durationMaxIdleSeconds=3"]
    classpath = f"{(tmp_path / 'classpath').read_text()}{os.pathsep}{tmp_path}"
    command = [str(find_java()), "-XX:TieredStopAtLevel=1", *options, "org.apache.camel.main.Main"]
    run_process(command, cwd=tmp_path, timeout=300, env=os.environ | {"CLASSPATH": classpath, "MADE_UP_SECRET": SECRET})

    requests = {unquote(url.path): (parse_qs(url.query), body) for url, body in server.requests}
    assert set(requests) == {f"/encoded/{TEXT}", "/validated/A-1", "/json", "/xml", "/secret"}
    assert json.loads(requests["/json"][1]) == {"note": TEXT}
    assert ET.fromstring(requests["/xml"][1]).findtext("note") == TEXT
    assert requests["/secret"][0] == {"apiKey": [SECRET]}
