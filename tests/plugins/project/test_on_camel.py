"""Generated projects under plain Maven, with no Camel-Kit involved."""

import json
from pathlib import Path

import pytest

from camel_kit_design.loader import parse_design
from camel_kit_runtimes.main.runtime import CamelMainRuntime
from tests.support import write_files
from tests.support.applications import run_maven, send_request, start_application
from tests.support.designs import LEGACY_POM, format_design_text
from tests.support.servers import find_free_port

pytestmark = pytest.mark.jvm

ERROR_HANDLING = Path(__file__).with_name("error-handling.md").read_text(encoding="utf-8")
OLD_TEST = "public class OldTest { @org.junit.Test public void runs() {} }"
REST_WITH_SQL = """\
id: answer-lookup
description: Answer from the database
from: rest:get:/answer
to: {db: "sql:select 6 * 7?outputType=SelectOne"}
steps:
  - to: {uri: "sql:select 6 * 7?outputType=SelectOne"}
  - convertBodyTo: {type: String}
examples:
  - {name: answers, given: {}, expect: {reply: {body: "42"}}}
"""


def assert_every_example_passed(root):
    examples = [example for flow in parse_design(ERROR_HANDLING).flows.values() for example in flow.examples]
    results = [json.loads(path.read_text(encoding="utf-8")) for path in root.glob("target/camel-kit/*/*.json")]
    assert [result["status"] for result in results] == ["PASS"] * len(examples)


@pytest.mark.extended
def test_on_error_forms_pass_beside_user_tests_in_existing_project(build, tmp_path):
    write_files(tmp_path, {"pom.xml": LEGACY_POM, "src/test/java/OldTest.java": OLD_TEST})
    build(ERROR_HANDLING)
    run_maven(tmp_path, "verify")
    assert_every_example_passed(tmp_path)
    assert 'tests="1"' in (tmp_path / "target/surefire-reports/TEST-OldTest.xml").read_text(encoding="utf-8")


@pytest.mark.extended
def test_on_error_forms_pass_on_older_camel(build, tmp_path):
    build(ERROR_HANDLING.replace("name: error-handling\n", "name: error-handling\ncamelVersion: 4.17.0\n"))
    run_maven(tmp_path, "verify")
    assert_every_example_passed(tmp_path)


def test_start_command_starts_application(build, tmp_path):
    port = find_free_port()
    properties = f"{{camel.rest.host: 127.0.0.1, camel.rest.port: {port}, db.url: 'jdbc:h2:mem:a'}}"
    build(format_design_text(REST_WITH_SQL, project=f"name: answers\nproperties: {properties}\n"))
    with start_application(tmp_path, CamelMainRuntime.start_command, ready_text="(answers) started in"):
        assert send_request(port, "/answer") == (200, b"42")
