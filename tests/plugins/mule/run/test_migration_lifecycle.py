"""A migration that is killed, repeated, or delivered as a pull request."""

import subprocess

import pytest

from camel_kit_core.testing import answer
from camel_kit_core.util.processes import CLI_COMMAND
from camel_kit_design.loader import load_design
from tests.support import run_cli, write_files
from tests.support.github import run_git, serve_github_stub
from tests.support.jvm import NEEDS_MAVEN
from tests.support.mule import write_application
from tests.support.mule_run import SECRET, read_tree, start_migration

pytestmark = NEEDS_MAVEN

DESIGN_ONLY = ("--backend", "builtin", "--stop-after", "brainstorm", "--ask", "never")
FLOW = """
<configuration-properties file="application.properties"/>
<sub-flow name="%s"><set-payload value="#['hello']"/></sub-flow>
"""
ROUTE = """\
- route:
    id: greet
    description: The Mule sub-flow greet
    from:
      uri: direct:greet
      steps:
        - setBody: {constant: hello}
"""


def write_greeter(root, flow_name="greet"):
    files = {"src/main/resources/application.properties": f"api.password={SECRET}\n"}
    write_application(root, FLOW % flow_name, files=files)
    return root


def answer_task(task):
    return answer(task, {path: ROUTE for path in task["files"] if path.endswith(".camel.yaml")})


@pytest.mark.extended
def test_resume_completes_the_design_after_sigkill_in_the_first_job(tmp_path):
    write_greeter(tmp_path / "mule")
    command = [*CLI_COMMAND, "migrate", "mule", *DESIGN_ONLY]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert any("Computing the examples" in line for line in process.stdout)
        process.kill()
    assert not (tmp_path / "docs/design-spec.md").exists()

    result = run_cli("ship", "--resume", cwd=tmp_path)

    assert "The design is complete" in result.stdout, result.stderr
    assert load_design(tmp_path).flows["greet"].examples[0].reply.body.text == "hello"


@pytest.mark.extended
@pytest.mark.parametrize("source_directory", ["integrations/mule", "mule"], ids=["in the repository", "outside it"])
def test_create_pr_has_the_migration_section_and_no_mule_file(tmp_path, monkeypatch, source_directory):
    with serve_github_stub(tmp_path, monkeypatch) as github:
        source = write_greeter(tmp_path / source_directory)
        mule_files = read_tree(source)
        arguments = (source, "--create-pr", "--ask", "never", "-p", "mutation.enabled=false")

        agent, outcome = start_migration(github.project, answer_task, *arguments)
        outcome = agent.drive_run(outcome)

    assert outcome.status == "COMPLETED", outcome
    [pull_request], [branch] = github.pulls, github.list_branches()
    assert "Migration from Mule" in pull_request["body"]
    paths = run_git(github.remote, "diff", "--name-only", f"main...{branch}").splitlines()
    assert "src/main/resources/camel/greet.camel.yaml" in paths
    assert [path for path in paths if "mule" in path.lower()] == []
    published_text = pull_request["body"] + run_git(github.remote, "log", "--patch", f"main..{branch}")
    assert SECRET not in published_text
    assert str(tmp_path) not in published_text
    assert read_tree(source) == mule_files
    assert not (github.project / "pom.xml").exists()
    assert len(run_git(github.project, "worktree", "list").splitlines()) == 1


@pytest.fixture
def migrated_project(tmp_path):
    """A project with the design and the route of the application `first`."""
    run_cli("migrate", write_greeter(tmp_path / "first"), *DESIGN_ONLY, cwd=write_files(tmp_path / "draft", {"a": ""}))
    design = (tmp_path / "draft/docs/design-spec.md").read_text(encoding="utf-8")
    files = {"docs/design-spec.md": design, "src/main/resources/camel/greet.camel.yaml": ROUTE}
    return write_files(tmp_path / "project", files)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("directory_name", "flow_name", "expected_flow_ids"),
    [("first", "greet", ["greet"]), ("renamed", "greet", ["greet"]), ("second", "bill", ["greet", "bill"])],
)
def test_second_migration_merges_its_flows(migrated_project, tmp_path, directory_name, flow_name, expected_flow_ids):
    earlier_flow = load_design(migrated_project).flows["greet"]

    result = run_cli("migrate", write_greeter(tmp_path / directory_name, flow_name), *DESIGN_ONLY, cwd=migrated_project)

    assert "The design is complete" in result.stdout, result.stdout + result.stderr
    design = load_design(migrated_project)
    assert list(design.flows) == expected_flow_ids
    assert design.flows["greet"].digest == earlier_flow.digest
    assert len(design.tracing.requirements) == len(expected_flow_ids)


def test_second_migration_refuses_to_replace_the_flow_of_another_application(migrated_project, tmp_path):
    write_application(tmp_path / "second", '<sub-flow name="greet"><set-payload value="bye"/></sub-flow>')
    earlier_text = load_design(migrated_project).text

    result = run_cli("migrate", tmp_path / "second", *DESIGN_ONLY, cwd=migrated_project)

    assert result.returncode == 1
    assert "would replace flows of the project first: greet" in result.stdout
    assert load_design(migrated_project).text == earlier_text
