"""Components outside the default class path: HTTP servers on Camel 4.17.0, and a client that connects on start."""

import json
import socket

import pytest

from camel_kit_catalog.versions import get_pinned_coordinates
from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

ROUTE = "src/main/resources/camel/trial-run.camel.yaml"


@pytest.fixture(scope="module")
def extended_harness(tmp_path_factory):
    names = ("platform-http-main", "rest-openapi", "aws2-s3", "quartz", "cron")
    extra = [*(f"org.apache.camel:camel-{name}:4.17.0" for name in names), get_pinned_coordinates("testcontainers")]
    harness = HarnessFixture(
        tmp_path_factory.mktemp("wide"), "4.17.0", extra, without={"netty-http", "artemis-jakarta-client"}
    )
    yield harness
    harness.close()


def test_container_launcher_compiles(extended_harness):
    assert (extended_harness.directory / "classes" / "camelkit" / "spi" / "ContainerLauncher.class").exists()


OPENAPI = {
    "openapi": "3.0.3",
    "info": {"title": "Orders", "version": "1"},
    "paths": {
        "/orders/{id}": {
            "get": {
                "operationId": "show",
                "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}],
                "responses": {"200": {"description": "An order"}},
            }
        }
    },
}


@pytest.mark.parametrize(
    ("source", "front", "consumes"),
    [
        ("platform-http:/orders/{id}?httpMethodRestrict=GET", "", "platform-http:/orders/{id}?httpMethodRestrict=GET"),
        ("rest:get:/orders/{id}", "- rest: {get: [{path: '/orders/{id}', to: 'direct:show'}]}", "direct:show"),
        ("rest-openapi:orders.json", "- rest: {openApi: {specification: orders.json}}", "direct:show"),
    ],
    ids=["platform-http", "dsl", "openapi"],
)
def test_platform_http_serves_real_requests(extended_harness, source, front, consumes):
    flow = f"""
    from: "{source}"
    examples:
      - {{name: shown, given: {{path: /orders/7}}, expect: {{reply: {{status: 200, body: order 7}}}}}}
      - {{name: wrong method, given: {{method: DELETE, path: /orders/7}}, expect: {{reply: {{status: 405}}}}}}
      - {{name: failure, given: {{path: /orders/0}}, expect: {{reply: {{status: 500}}, error: true}}}}
    """
    steps = """[{validate: {simple: "${header.id} != 0"}}, {setBody: {simple: "order ${header.id}"}}]"""
    files = {
        ROUTE: f'{front}\n- from: {{uri: "{consumes}", steps: {steps}}}',
        "src/main/resources/orders.json": json.dumps(OPENAPI),
    }
    project = "properties: {camel.server.enabled: true, camel.server.port: 8080}"
    assert extended_harness.get_failures(build_design_text(flow, project=project), files=files) == {}


@pytest.mark.parametrize(
    "source", ["quartz:nightly?cron=0/1+*+*+*+*+?", "cron:nightly?schedule=0/1+*+*+*+*+?", "scheduler:poll"]
)
def test_stubs_open_no_connection(extended_harness, source):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        keys = "region=eu-west-1&accessKey=RAW({{env:KEY}})&secretKey=RAW({{env:SECRET}})"
        sinks = {
            "bucket": f"aws2-s3:reports?{keys}&keyName=a&autoCreateBucket=true&overrideEndpoint=true&uriEndpointOverride=http://{host}",
        }
        flow = f"""
        from: "{source}"
        to: {json.dumps(sinks)}
        steps: {json.dumps([{"setBody": {"constant": "report"}}, *({"to": {"uri": uri}} for uri in sinks.values())])}
        examples: [{{name: sent, given: {{}}, expect: {{bucket: [{{body: report}}]}}}}]
        """
        assert extended_harness.get_failures(build_design_text(flow)) == {}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("key_source", "failure"),
    [("CamelAwsS3Key", ""), ("CamelFileName", "cannot deliver a message that has no key")],
)
def test_object_store_stub_has_the_real_key_header(extended_harness, key_source, failure):
    keys = "region=eu-west-1&accessKey=RAW({{env:KEY}})&secretKey=RAW({{env:SECRET}})"
    steps = [{"setHeader": {"name": "CamelAwsS3Key", "header": key_source}}, {"to": {"uri": f"aws2-s3:copies?{keys}"}}]
    flow = f"""
    from: "aws2-s3:reports?{keys}"
    to: {{copies: "aws2-s3:copies?{keys}"}}
    steps: {json.dumps(steps)}
    examples: [{{name: copied, given: {{file: a.txt, body: a}}, expect: {{copies: [{{body: a}}]}}}}]
    """
    failures = extended_harness.get_failures(build_design_text(flow))
    assert failure in str(failures)
    assert bool(failures) == bool(failure)
