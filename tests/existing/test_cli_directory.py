"""Directories with no build file, which the Camel CLI runs."""

import shutil

import pytest

from camel_kit_core.api import Refusal
from camel_kit_design.loader import load_design
from camel_kit_design.model import CLI_LAYOUT
from camel_kit_maven.pom import parse_pom
from camel_kit_project.cli_declarations import read_declared_dependencies
from camel_kit_project.derived_project import build_derived_project
from camel_kit_routes.cli_directory import is_cli_directory
from camel_kit_stages.recording.flow_drafter import DesignDraft
from camel_kit_stages.recording.project_routes import ProjectRoutes
from camel_kit_verify.camel_run import run_camel_cli
from tests.support import run_cli, write_files
from tests.support.applications import ship_design, verify_project
from tests.support.camel_cli import install_camel_cli
from tests.support.existing_projects import PROJECTS_DIRECTORY, copy_project
from tests.support.jvm import create_quiet_context, replace_in_file, write_generated_project
from tests.support.sample_design import format_sample_design

DESIGN = """\
# Greetings
```yaml project
name: greetings
properties:
  cards.directory: cards
```
## Flow: greet
```yaml flow
id: greet
description: Greet a person by name
from: direct:greet
routeFile: greetings.camel.yaml
examples:
  - name: the name is capitalised
    given: {body: ada}
    expect: {reply: {body: "Hello, Ada"}}
```
## Flow: card
```yaml flow
id: card
description: Write a greeting card
from: direct:card
to:
  cards: file:{{cards.directory}}
calls: [greet]
steps:
  - to: direct:greet
  - to: file:{{cards.directory}}
examples:
  - name: the card has the greeting
    given: {body: ada}
    expect: {cards: {body: "Hello, Ada"}}
```
"""
ROUTE = "- route: {from: {uri: 'timer:tick', steps: [{log: tick}]}}\n"


@pytest.fixture
def camel_cli(tmp_path_factory, monkeypatch):
    """Put the real Camel CLI on the PATH, with its settings in a temporary directory."""
    install_camel_cli(tmp_path_factory.mktemp("camel-cli"), monkeypatch)


def list_files(root):
    names = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    return {name for name in names if not name.startswith(".camel-kit/")}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tick.yaml": ROUTE}, True),
        ({"tick.xml": '<routes><route><from uri="timer:a"/></route></routes>'}, True),
        ({}, False),
        ({"application.properties": "", "Bean.java": "class Bean {}", "order.xml": "<order/>"}, False),
        ({"tick.yaml": ROUTE, "build.gradle": ""}, False),
        ({"tick.yaml": ROUTE, "pom.xml": ""}, False),
    ],
)
def test_directory_needs_route_and_no_build_file(tmp_path, files, expected):
    assert is_cli_directory(write_files(tmp_path, files)) is expected


def test_ship_refuses_parent_of_routes_directory(tmp_path):
    write_files(tmp_path, {"routes/tick.yaml": ROUTE, "design-spec.md": DESIGN})
    result = run_cli("ship", "design-spec.md", cwd=tmp_path)
    assert "run Camel-Kit in routes/" in result.stdout + result.stderr
    assert list_files(tmp_path) == {"routes/tick.yaml", "design-spec.md"}


def test_dependencies_come_from_properties_comments_and_modelines(tmp_path):
    files = {
        "application.properties": "camel.jbang.dependencies=camel:kafka, camel-sql,mvn:a.b:c:1",
        "A.java": "//DEPS org.apache.camel:camel-bom:4.18.0@pom\n//DEPS org.apache.camel:camel-http:4.18.0 d:e:2 // f",
        "tick.yaml": f"# camel-k: dependency=camel:jms\n{ROUTE}",
    }
    camel = [f"org.apache.camel:camel-{name}" for name in ("kafka", "sql", "http", "jms")]
    assert set(read_declared_dependencies(write_files(tmp_path, files))) == {*camel, "a.b:c:1", "d:e:2"}
    write_files(tmp_path, {"A.java": "//DEPS a:b:${version}"})
    with pytest.raises(Refusal, match=r"'a:b:\$\{version\}' of this directory cannot be resolved"):
        read_declared_dependencies(tmp_path)


def test_generation_declares_libraries_and_writes_no_build(tmp_path):
    properties = "camel.jbang.dependencies = a:b:1\ncamel.jbang.camel-version=4.17.0\n"
    copy_project("cli-directory", tmp_path, {"application.properties": properties})
    text = DESIGN.replace("properties:", "layout: camel-cli\ndependencies: ['c:d:2']\nproperties:")
    write_generated_project(tmp_path, text)
    assert (tmp_path / "application.properties").read_text().startswith("camel.jbang.dependencies = c:d:2,a:b:1\n")
    assert not [name for name in list_files(tmp_path) if name.startswith(("src/", "test-harness/", "pom.xml"))]
    files = build_derived_project(tmp_path, load_design(tmp_path), create_quiet_context(tmp_path), None)
    pom = parse_pom(files["pom.xml"].encode())
    assert pom.boms[0].coordinates == "org.apache.camel:camel-bom:4.17.0"
    assert {"a:b", "c:d", "org.apache.commons:commons-lang3"} <= {item.key for item in pom.dependencies}


def test_gate_is_skipped_without_camel_cli(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (check,) = run_camel_cli(copy_project("cli-directory", tmp_path), create_quiet_context(tmp_path)).checks
    assert (check.status, "the Camel CLI is not installed" in check.reason) == ("SKIPPED", True)


def test_init_describes_directory(tmp_path):
    result = run_cli("init", "--here", "--ai", "claude", cwd=copy_project("cli-directory", tmp_path))
    assert "the Camel CLI, with no build file" in result.stdout, result.stderr


@pytest.mark.jvm
@pytest.mark.skipif(bool(shutil.which("camel")), reason="the Camel CLI is installed")
def test_ship_adds_route_beside_existing_ones(tmp_path):
    copy_project("cli-directory", tmp_path, {"design-spec.md": DESIGN})
    original_files = list_files(tmp_path)
    result = run_cli("ship", "design-spec.md", "--ask", "never", cwd=tmp_path)
    assert "camel-run could not run: the Camel CLI is not installed" in result.stdout, result.stdout + result.stderr
    assert "not proven" not in result.stdout
    run_cli("ship", "--resume", "--answer", "skip", cwd=tmp_path)
    assert {name for name in list_files(tmp_path) - original_files if "docs/" not in name} == {"card.camel.yaml"}
    original = (PROJECTS_DIRECTORY / "cli-directory/greetings.camel.yaml").read_bytes()
    assert (tmp_path / "greetings.camel.yaml").read_bytes() == original

    replace_in_file(tmp_path / "application.properties", "Hello", "Goodbye")
    assert {check["id"]: check["status"] for check in verify_project(tmp_path)["checks"]}["tests"] == "FAIL"


def test_adopted_design_has_layout(tmp_path):
    routes = ProjectRoutes(copy_project("cli-directory", tmp_path), create_quiet_context(tmp_path))
    draft = DesignDraft("", routes, "greetings")
    assert draft.add_flows(routes.routes) == {}
    assert draft.design.has_cli_layout
    assert f"layout: {CLI_LAYOUT}\n" in draft.format_text()


@pytest.mark.jvm
@pytest.mark.extended
@pytest.mark.usefixtures("camel_cli")
def test_gate_passes_until_cli_cannot_build_route(tmp_path):
    write_files(tmp_path, {"tick.yaml": ROUTE, "design-spec.md": format_sample_design(steps=True)})
    ship_design(tmp_path)
    assert "| camel-run | PASS |" in (tmp_path / "docs/verification-report.md").read_text()
    write_files(tmp_path, {"tick.yaml": ROUTE.replace("timer:tick", "timer:tick?perod=1")})
    evidence = run_camel_cli(tmp_path, create_quiet_context(tmp_path))
    assert evidence.status == "FAIL"
    assert "perod" in evidence.findings[0].message
