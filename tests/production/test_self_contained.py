"""Ships flows that only log, and flows with circuit breakers, with scripted workers."""

import re
import subprocess

import pytest

from camel_kit_maven.tools import find_java
from tests.support import wait_until
from tests.support.applications import run_maven
from tests.support.jvm import NEEDS_MAVEN
from tests.support.shipped import ship_stored_answers

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended, pytest.mark.timeout(1200)]

EXPECTED_LINES = (
    "INFO .*Greenhouse is online",
    "WARN .*Water the plants at [0-9:]{8}",
    "INFO .*Temperature: 68 F",
    "WARN .*Dry: 39",
    "INFO .*Humid: 40",
    "INFO .*Sowing sage",
    "INFO .*Crate: 1,2,3",
    "WARN .*Pump unavailable",
    "INFO .*<label>fern</label>",
    "INFO .*Numeric tag: 123",
)


def test_packaged_application_prints_expected_lines_without_environment_variables(tmp_path):
    project = ship_stored_answers("self-contained", tmp_path / "project")
    run_maven(project, "-Dmaven.test.skip", "package")
    jar = project / re.search(r"java -jar (\S+)", (project / "README.md").read_text("utf-8"))[1]
    log_path = tmp_path / "application.log"

    def list_missing_lines():
        return [line for line in EXPECTED_LINES if not re.search(line, log_path.read_text("utf-8"))]

    command = [find_java(), "-jar", jar]
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, cwd=tmp_path, env={}, stdout=log, stderr=log) as application,
    ):
        try:
            wait_until(lambda: application.poll() is not None or not list_missing_lines(), timeout_seconds=120)
        finally:
            application.kill()
    assert list_missing_lines() == []


def test_run_accepts_fallbacks_that_examples_show(tmp_path):
    project = ship_stored_answers("circuit-breaker", tmp_path / "project")

    assert "camel-resilience4j" in (project / "pom.xml").read_text("utf-8")
