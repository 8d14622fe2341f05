"""A new Quarkus project in the JVM daemon, which keeps the application's build between requests."""

import json

import pytest

from camel_kit_project.layout import PROPERTIES_FILE
from tests.support import run_cli, write_files
from tests.support.applications import read_mutants, ship_design
from tests.support.jvm import NEEDS_MAVEN, build_sample_design, get_route_path, replace_in_file, write_generated_project

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

DESIGN = build_sample_design().replace("name: parcels", "name: parcels\nruntime: quarkus")
POOL_DEPENDENCY = "<dependency><groupId>io.quarkus</groupId><artifactId>quarkus-agroal</artifactId></dependency>"


def run_verify(root):
    """Return the JSON output and the debug log of `verify` in `root`."""
    result = run_cli("verify", "--json", "--verbose", "-pjvm.idle=30s", cwd=root, timeout=900)
    return json.loads(result.stdout), result.stderr


def list_failures_in_reused_daemon(root):
    verdict, log = run_verify(root)
    assert "reusing daemon" in log
    assert "started daemon" not in log
    assert "running the tests through Maven" not in log
    return [(item["id"], item["status"]) for item in verdict["criteria"] if item["status"] != "PASS"]


def test_verify_detects_each_change_after_a_pass(tmp_path):
    write_generated_project(tmp_path, DESIGN)
    route_path, properties_path = tmp_path / get_route_path(), tmp_path / PROPERTIES_FILE
    # Only the extension quarkus-agroal reads this key, and its build then finds no driver.
    replace_in_file(properties_path, "label=heavy", "label=heavy\nquarkus.datasource.db-kind=db2")
    assert run_verify(tmp_path)[0]["status"] == "PASS"

    replace_in_file(route_path, ">= 30", "> 30")
    assert list_failures_in_reused_daemon(tmp_path) == [("parcel-sort1/on the limit", "FAIL")]

    replace_in_file(route_path, "> 30", ">= 30")
    assert list_failures_in_reused_daemon(tmp_path) == []

    replace_in_file(properties_path, "label=heavy", "label=wrong")
    assert list_failures_in_reused_daemon(tmp_path) == [("parcel-sort1/heavy", "FAIL")]

    replace_in_file(properties_path, "label=wrong", "label=heavy")
    assert list_failures_in_reused_daemon(tmp_path) == []

    replace_in_file(tmp_path / "pom.xml", "\n  <dependencies>", f"\n  <dependencies>{POOL_DEPENDENCY}")
    verdict, _ = run_verify(tmp_path)
    assert verdict["status"] == "FAIL"
    assert "JDBC driver" in json.dumps(verdict["findings"])


def test_ship_limits_mutants_to_build_budget_if_a_test_class_may_be_a_bean(tmp_path):
    test_bean = "package own;\n@jakarta.inject.Singleton public class TestClock {}\n"
    write_files(tmp_path, {"design-spec.md": DESIGN, "src/test/java/own/TestClock.java": test_bean})
    ship_design(tmp_path, "design-spec.md", "-pmutation.enabled=true", "-pmutation.builds=0")
    results = {(mutant.status, mutant.reason) for mutant in read_mutants(tmp_path)}
    assert results == {("not-run", "each mutant needs a build (mutation.builds=0)")}
