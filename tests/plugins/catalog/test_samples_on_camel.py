import json
import os
import re

import pytest
from ruamel.yaml import YAML

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.samples import build_sample
from camel_kit_catalog.versions import CamelTarget, get_pinned_coordinates
from camel_kit_core.bootstrap import create_context
from camel_kit_core.util.processes import run_process
from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN
from camel_kit_maven.runner import run_maven
from camel_kit_maven.tools import find_java
from camel_kit_project.defaults.components.files import build_repository_beans
from tests.support import write_files

EIPS = """aggregate choice claimCheck convertBodyTo convertHeaderTo delay doTry enrich filter idempotentConsumer
loadBalance log loop marshal multicast poll pollEnrich recipientList removeHeader removeHeaders resequence routingSlip
setBody setHeader setHeaders setProperty setVariable setVariables sort split throttle to toD transform unmarshal
validate wireTap"""
COMMON = {
    "eip": EIPS,
    "language": "constant exchangeProperty file header tokenize variable xpath",
    "dataformat": "jackson",
}
HEADERS = {"amount": "12.5", "kind": "order", "orderId": "A-1", "position": "1"}


def build_constant(text):
    return {"expression": {"constant": {"expression": text}}}


def build_pom(version):
    camel = [f"org.apache.camel:camel-{name}:{version}" for name in ("main", "core", "yaml-dsl", "jackson")]
    listed = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>".format(
            *coordinates.split(":")
        )
        for coordinates in (*camel, get_pinned_coordinates("slf4j-simple"))
    )
    head = "<modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>"
    return f"<project>{head}<dependencies>{listed}</dependencies></project>"


@pytest.mark.jvm
@pytest.mark.parametrize("version", ["4.22.3", "4.17.0"])
def test_common_samples_process_message_on_camel(tmp_path, version):
    context = create_context(tmp_path)
    catalog = open_catalog(CamelTarget("main", version), context)
    samples = {
        name: YAML(typ="safe").load(build_sample(catalog, kind, catalog.get_entry(kind, name)))
        for kind, names in COMMON.items()
        for name in names.split()
    }
    headers = [{"setHeader": {"name": name, **build_constant(value)}} for name, value in HEADERS.items()]
    routes = [{"beans": build_repository_beans("seen")}]
    for name, sample in samples.items():
        body = {"setBody": build_constant('<order id="1"/>' if name == "xpath" else '{"id": 1}')}
        steps = [*headers, body, {"step": {"steps": [sample]}}, {"log": {"message": f"passed {name}"}}]
        routes.append({"route": {"from": {"uri": f"timer:{name}?repeatCount=1&delay=0", "steps": steps}}})
    write_files(tmp_path, {"pom.xml": build_pom(version), "samples.yaml": json.dumps(routes)})

    goals = [f"{DEPENDENCY_PLUGIN}:build-classpath", "-Dmdep.outputFile=classpath"]
    assert run_maven(tmp_path, goals, context).exit_code == 0
    options = ["-Dcamel.main.routesIncludePattern=file:samples.yaml", "-Dcamel.main.durationMaxIdleSeconds=3"]
    command = [str(find_java()), "-XX:TieredStopAtLevel=1", *options, "org.apache.camel.main.Main"]
    environment = os.environ | {"CLASSPATH": (tmp_path / "classpath").read_text()}
    log = run_process(command, cwd=tmp_path, timeout=300, env=environment).stderr
    assert set(re.findall(r"passed (\w+)", log)) == set(samples), log[-3000:]
    assert "Exception" not in log.replace("stopOnException", "")
