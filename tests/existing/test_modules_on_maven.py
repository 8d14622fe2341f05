"""Runs and verifications in a Maven module whose parent and siblings are not installed."""

import re
from pathlib import Path

import pytest

from camel_kit_core.api import find_files
from camel_kit_core.testing import ScriptedAgent
from camel_kit_verify.verifier import verify_project
from tests.support import write_files
from tests.support.applications import run_maven
from tests.support.existing_projects import copy_project
from tests.support.jvm import NEEDS_MAVEN, create_quiet_context

pytestmark = NEEDS_MAVEN

DESIGN = """\
# Quotes
```yaml project
name: app
```
## Flow: quote
Answer with the price of a quantity.
```yaml flow
id: quote
description: Quote a quantity
from: direct:quote
to:
  price: direct:price
steps:
  - to: direct:price
  - setBody: {simple: "Quote: ${body}"}
examples:
  - name: it quotes
    given: {body: "2"}
    expect:
      price: {body: "2"}
      reply: {body: "Quote: 6"}
```
"""
STYLE_PLUGINS = """\
<plugins>
  <plugin>
    <groupId>com.mycila</groupId><artifactId>license-maven-plugin</artifactId><version>5.0.0</version>
    <configuration><licenseSets><licenseSet>
      <header>${maven.multiModuleProjectDirectory}/style/header.txt</header>
      <excludes><exclude>**/pom.xml</exclude><exclude>**/com/acme/**</exclude><exclude>style/**</exclude></excludes>
    </licenseSet></licenseSets></configuration>
    <executions><execution><goals><goal>check</goal></goals></execution></executions>
  </plugin>
  <plugin>
    <groupId>org.apache.rat</groupId><artifactId>apache-rat-plugin</artifactId><version>0.16.1</version>
    <executions><execution><id>audit</id><goals><goal>check</goal></goals><configuration>
      <excludes>
        <exclude>**/pom.xml</exclude><exclude>**/com/acme/**</exclude>
        <exclude>style/**</exclude><exclude>.mvn/**</exclude>
      </excludes>
    </configuration></execution></executions>
  </plugin>
  <plugin>
    <artifactId>maven-checkstyle-plugin</artifactId><version>3.6.0</version>
    <configuration>
      <configLocation>${maven.multiModuleProjectDirectory}/style/checkstyle.xml</configLocation>
      <includeTestSourceDirectory>true</includeTestSourceDirectory>
    </configuration>
    <executions><execution><goals><goal>check</goal></goals></execution></executions>
  </plugin>
  <plugin>
    <artifactId>maven-enforcer-plugin</artifactId><version>3.6.2</version>
    <configuration><rules><dependencyConvergence/><banDuplicatePomDependencyVersions/></rules></configuration>
    <executions><execution><goals><goal>enforce</goal></goals></execution></executions>
  </plugin>
</plugins>
"""
CHECKSTYLE_RULES = """\
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "configuration_1_3.dtd">
<module name="Checker"><module name="FileLength"><property name="max" value="40"/></module></module>
"""


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def read_files_outside(root, module):
    paths = (path for path in find_files(root) if path.is_file() and not path.is_relative_to(root / module))
    return {path: path.read_bytes() for path in paths}


def ship_design(directory, tmp_path):
    design_path = write_files(tmp_path, {"quote.md": DESIGN}) / "quote.md"
    outcome = ScriptedAgent(directory, "claude-native", {}).ship(design_path, "--ask", "never")
    assert outcome.status == "COMPLETED", outcome


def verify_with_progress(root):
    lines = []
    return verify_project(root, create_quiet_context(root, progress=lines.append)), lines


def test_ship_and_verify_at_root_use_siblings_on_disk(tmp_path):
    shop = copy_project("multi-module", tmp_path / "shop")
    other_files = read_files_outside(shop, "app")
    ship_design(shop, tmp_path)
    assert read_files_outside(shop, "app") == other_files
    assert not (Path.home() / ".m2/repository/com/acme/shop").exists()

    (shop / "app/src/test/java/com/acme/shop/TotalTest.java").unlink()  # it would start Maven
    evidence, progress = verify_with_progress(shop)
    assert evidence.status == "PASS", evidence
    assert not [line for line in progress if line.startswith(("Building", "Resolving"))]

    replace_text(shop / "common/src/main/java/com/acme/shop/common/Prices.java", "* 3", "* 4")
    evidence, _ = verify_with_progress(shop)
    assert evidence.status == "FAIL"
    assert [
        finding for finding in evidence.findings if "Quote: 8" in finding.actual and finding.file.startswith("app/")
    ]


@pytest.mark.extended
def test_ship_passes_inherited_style_plugins_and_old_release(tmp_path):
    style_files = {"style/header.txt": "Copyright Acme\n", "style/checkstyle.xml": CHECKSTYLE_RULES}
    shop = copy_project("multi-module", tmp_path / "shop", style_files)
    replace_text(shop / "pom.xml", "</pluginManagement>", f"</pluginManagement>{STYLE_PLUGINS}")
    replace_text(shop / "pom.xml", "release>25<", "release>11<")
    ship_design(shop / "app", tmp_path)
    assert "Tests run: 3, Failures: 0" in run_maven(shop, "verify")


@pytest.mark.extended
def test_verify_at_root_runs_tests_of_module_that_no_camel_module_uses(tmp_path):
    shop = copy_project("multi-module", tmp_path / "shop")
    junit = re.search(r"(?s)<dependency>\s*<groupId>org.junit.*?</dependency>", (shop / "app/pom.xml").read_text())[0]
    parent = re.search(r"(?s)<parent>.*</parent>", (shop / "app/pom.xml").read_text())[0]
    pom = f"<modelVersion>4.0.0</modelVersion>{parent}<artifactId>reports</artifactId>"
    files = {
        "pom.xml": f"<project>{pom}<dependencies>{junit}</dependencies></project>",
        "src/test/java/ReportTest.java": "class ReportTest { @org.junit.jupiter.api.Test void a() { assert false; } }",
    }
    write_files(shop / "reports", files)
    replace_text(shop / "pom.xml", "</modules>", "<module>reports</module></modules>")
    evidence, _ = verify_with_progress(shop)
    assert [(check.id, check.reason.split(":")[0]) for check in evidence.checks if check.status != "PASS"] == [
        ("tests", "reports")
    ]
    assert evidence.status == "FAIL"
