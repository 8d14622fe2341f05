"""Adding to a project that a team already has, through the real command."""

import shutil

import pytest

from camel_kit_design.model import DESIGN_FILE
from camel_kit_project.layout import PROPERTIES_FILE
from camel_kit_runtimes.quarkus.runtime import QuarkusRuntime
from tests.support import EXAMPLES, run_cli, write_files
from tests.support.applications import assert_only_insertions, run_maven, ship_design, start_application, verify_project
from tests.support.designs import format_design_text, format_flow_text
from tests.support.jvm import NEEDS_MAVEN, replace_in_file

pytestmark = NEEDS_MAVEN

OLD_ROUTE = "src/main/resources/camel/old.camel.yaml"
PASSING_ON = format_flow_text("pass-on", source="direct:in", to="log:out", extra_keys="steps: [{to: 'log:out'}]\n")
QUARKUS_POM = """\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>greeter</artifactId>
  <version>1</version>
  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.quarkus</groupId><artifactId>quarkus-bom</artifactId><version>3.33.2</version>
        <type>pom</type><scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
  <dependencies>
    <dependency><groupId>io.quarkus</groupId><artifactId>quarkus-arc</artifactId></dependency>
    <dependency><groupId>io.quarkus</groupId><artifactId>quarkus-junit</artifactId><scope>test</scope></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <groupId>io.quarkus</groupId><artifactId>quarkus-maven-plugin</artifactId><version>3.33.2</version>
        <executions><execution><goals><goal>build</goal><goal>generate-code-tests</goal></goals></execution></executions>
      </plugin>
    </plugins>
  </build>
</project>
"""
QUARKUS_FILES = {
    "pom.xml": QUARKUS_POM,
    "src/main/java/own/Greeter.java": """package own;
        @jakarta.enterprise.context.ApplicationScoped @jakarta.inject.Named("greeter")
        public class Greeter { public String greet(String name) { return "Hello " + name; } }""",
    "src/test/java/own/GreeterTest.java": """package own;
        @io.quarkus.test.junit.QuarkusTest class GreeterTest {
            @jakarta.inject.Inject Greeter greeter;
            @org.junit.jupiter.api.Test void greets() { assert greeter.greet("Ada").equals("Hello Ada"); }
        }""",
    "design-spec.md": format_design_text(
        "id: greet-caller\ndescription: Greet\nfrom: direct:greet\nsteps: [{bean: {ref: greeter, method: greet}}]\n"
        "examples: [{name: greets, given: {body: Ada}, expect: {reply: {body: Hello Ada}}}]\n",
        project="name: greeter\n",
    ),
}


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(EXAMPLES / "spring-boot-addition", tmp_path / "shipping")


def test_init_prints_runtime_version_and_layout(root):
    printed = run_cli("init", "--here", "--ai", "pi", cwd=root).stdout
    assert all(fact in printed for fact in ("spring-boot", "4.17.0", "1 in src/main/java/com/example/shipping"))


@pytest.mark.extended
def test_ship_only_adds_to_spring_boot_project_and_runs_its_tests(root):
    write_files(root, {OLD_ROUTE: "- from: {uri: 'direct:old', steps: [{to: 'http://old.example/a'}]}\n"})
    assert "literal-host" in run_cli("validate", cwd=root).stdout
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    ship_design(root)
    for name in ("pom.xml", PROPERTIES_FILE):
        assert_only_insertions(before.pop(root / name), (root / name).read_bytes())
    assert {path: path.read_bytes() for path in before} == before

    write_files(root, {"second.md": format_design_text(PASSING_ON, project="name: shipping-service\n")})
    ship_design(root, "second.md")
    assert all(flow in (root / DESIGN_FILE).read_text(encoding="utf-8") for flow in ("parcel-booking", "pass-on"))
    assert "Tests run: 5, Failures: 0, Errors: 0, Skipped: 0" in run_maven(root, "verify")

    (root / OLD_ROUTE).unlink()
    replace_in_file(root / "src/main/java/com/example/shipping/Tariff.java", "+ 999", "+ 0")
    verdict = verify_project(root)
    assert [finding["rule"] for finding in verdict["findings"] if finding["severity"] != "suggestion"] == ["own-test"]
    assert verdict["status"] == "FAIL"


@pytest.mark.extended
def test_ship_adds_camel_to_quarkus_project_with_beans_and_tests(tmp_path):
    ship_design(write_files(tmp_path, QUARKUS_FILES))
    assert_only_insertions(QUARKUS_POM, (tmp_path / "pom.xml").read_text(encoding="utf-8"))
    assert "3 of 3 tests ran and passed" in (tmp_path / "docs/verification-report.md").read_text(encoding="utf-8")
    with start_application(tmp_path, QuarkusRuntime.start_command, ready_text="Started greet-caller"):
        pass
