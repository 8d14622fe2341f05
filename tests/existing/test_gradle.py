"""Whole runs in Gradle builds."""

import shutil
import subprocess

import pytest

from tests.support import run_cli, write_files
from tests.support.applications import assert_only_insertions, ship_design, verify_project
from tests.support.existing_projects import PROJECTS_DIRECTORY, copy_project
from tests.support.jvm import replace_in_file

pytestmark = [pytest.mark.jvm, pytest.mark.skipif(not shutil.which("gradle"), reason="Gradle is not installed")]

INVOICE_DESIGN = """\
# Invoices
```yaml project
name: billing
```
## Flow: tax
```yaml flow
id: tax
description: Compute the amount with its tax
from: direct:tax
routeFile: src/main/java/com/acme/billing/TaxRoutes.java
examples:
  - name: the rate is a fifth
    given: {body: "10"}
    expect: {reply: {body: "12"}}
```
## Flow: invoice
```yaml flow
id: invoice
description: Add the tax to an amount
from: direct:invoice
to:
  invoices: file:invoices
calls: [tax]
steps:
  - to: direct:tax
  - to: file:invoices
examples:
  - name: the tax is added
    given: {body: "100"}
    expect: {invoices: {body: "120"}}
```
"""
ALERT_DESIGN = """\
# Alerts
```yaml project
name: alerts
properties:
  camel.component.kafka.brokers: localhost:9092
```
## Flow: alert
```yaml flow
id: alert
description: Publish each event as an alert
from: kafka:events
to:
  alerts: kafka:alerts
steps:
  - bean: {ref: alertFormatter, method: formatAlert}
  - to: kafka:alerts
examples:
  - name: an event becomes an alert
    given: {body: disk}
    expect: {alerts: {body: "ALERT: disk"}}
```
"""


def run_gradle(root, *arguments):
    command = [shutil.which("gradle"), "--no-daemon", "--console=plain", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def list_checks(root):
    return {check["id"]: check["status"] for check in verify_project(root)["checks"]}


def test_ship_adds_flow_to_subproject_that_uses_sibling(tmp_path):
    app = write_files(copy_project("gradle-kotlin", tmp_path) / "app", {"design-spec.md": INVOICE_DESIGN})
    ship_design(app)
    assert not [path for name in ("pom.xml", "build", ".gradle") for path in tmp_path.rglob(name)]
    original = (PROJECTS_DIRECTORY / "gradle-kotlin/app/build.gradle.kts").read_text()
    assert_only_insertions(original, (app / "build.gradle.kts").read_text())
    assert "`gradle check` runs the tests again" in (app / "docs/verification-report.md").read_text()

    replace_in_file(tmp_path / "rates/src/main/java/com/acme/rates/Rates.java", "120", "130")
    result = run_gradle(tmp_path, "test")
    assert result.returncode == 1
    assert "invoice/the-tax-is-added FAILED" in result.stdout
    assert '"130"' in (app / "build/camel-kit/invoice/the-tax-is-added.json").read_text()
    assert not (app / "target").exists()


@pytest.mark.extended
def test_verify_notices_change_in_sibling(tmp_path):
    app = write_files(copy_project("gradle-kotlin", tmp_path) / "app", {"design-spec.md": INVOICE_DESIGN})
    assert list_checks(app)["startup"] == "PASS"
    ship_design(app)
    assert list_checks(app)["tests"] == "PASS"
    replace_in_file(tmp_path / "rates/src/main/java/com/acme/rates/Rates.java", "120", "130")
    assert list_checks(app)["tests"] == "FAIL"


@pytest.mark.extended
def test_ship_runs_kafka_scenarios_on_spring_boot_jar(tmp_path):
    copy_project("gradle-spring", tmp_path, {"design-spec.md": ALERT_DESIGN})
    ship_design(tmp_path)
    assert "camel-kafka-starter:${camelVersion}" in (tmp_path / "build.gradle").read_text()
    result = run_gradle(tmp_path, "test")
    assert result.returncode == 0, result.stdout + result.stderr
    assert '"PASS"' in (tmp_path / "build/camel-kit/alert/an-event-becomes-an-alert.json").read_text()
    assert (tmp_path / "build/test-results/test/TEST-com.acme.alerts.AlertFormatterTest.xml").is_file()


@pytest.mark.extended
def test_verify_names_missing_dependency(tmp_path):
    copy_project("gradle-kotlin", tmp_path)
    replace_in_file(tmp_path / "gradle/libs.versions.toml", 'camel-core" }', 'camel-core", version = "99.0" }')
    result = run_cli("verify", cwd=tmp_path / "app")
    assert result.returncode == 1
    assert "org.apache.camel:camel-core:99.0 is not in the Maven repository" in result.stdout


@pytest.mark.extended
def test_ship_reports_test_that_already_failed(tmp_path):
    copy_project("gradle-spring", tmp_path, {"design-spec.md": ALERT_DESIGN})
    replace_in_file(tmp_path / "src/test/java/com/acme/alerts/AlertFormatterTest.java", "ALERT: disk", "WARNING: disk")
    ship_design(tmp_path)
    assert "1 test of the project already failed" in (tmp_path / "docs/verification-report.md").read_text()
