"""The design stage of `camel-kit migrate`, which needs no JVM."""

import json

import pytest

from camel_kit_core.api import RUN_ID_VARIABLE, BriefRequest, MutantResult, load_installed_plugins
from camel_kit_core.engine.session import RunSession
from camel_kit_core.models import Task
from camel_kit_core.storage.run_store import open_store
from camel_kit_core.testing import answer, sample_task
from camel_kit_design.loader import load_design, parse_design
from camel_kit_mule.run.storage import load_provenance
from tests.support import run_cli, write_files
from tests.support.jvm import NEEDS_MAVEN
from tests.support.mule import write_application
from tests.support.mule_run import (
    SECRET,
    format_examples,
    hide_engine,
    read_brief,
    read_tree,
    start_migration,
    write_shop,
)

GREETING = """
<sub-flow name="greet"><set-payload value="#[upper(payload)]"/></sub-flow>
"""
FILE_READS = """
<file:config name="files"><file:connection workingDir="src/main/resources"/></file:config>
<sub-flow name="load">
  <file:read config-ref="files" path="login.json" target="login"/><file:read config-ref="files" path="rates.csv"/>
</sub-flow>
"""
UNREACHABLE_SINK = """
<sub-flow name="store"><raise-error type="APP:CLOSED" description="x"/><file:write path="out/order.txt"/></sub-flow>
"""


@pytest.mark.parametrize("project_directory", [".", "src"])
def test_migrate_refuses_a_project_inside_the_application(tmp_path, project_directory):
    files = read_tree(write_shop(tmp_path))

    result = run_cli("migrate", tmp_path, cwd=tmp_path / project_directory)

    assert result.returncode == 1
    assert "--project-dir" in result.stderr
    assert read_tree(tmp_path) == files


def test_migrate_refuses_several_applications(tmp_path):
    write_shop(tmp_path / "mule/first")
    write_shop(tmp_path / "mule/second")

    result = run_cli("migrate", "mule", cwd=tmp_path)

    assert result.returncode == 1
    assert "has 2 Mule applications" in result.stderr


def test_migrate_refuses_malformed_xml_with_its_line(tmp_path):
    write_application(tmp_path / "mule", '<flow name="a">\n<logger></flow>')

    result = run_cli("migrate", "mule", cwd=tmp_path)

    assert result.returncode == 1
    assert "main.xml:3: " in result.stderr
    assert not (tmp_path / ".camel-kit").exists()


@pytest.mark.parametrize("arguments", [["--format", "html"], ["--assess", "--create-pr"]])
def test_migrate_refuses_an_option_of_the_other_mode(tmp_path, arguments):
    assert run_cli("migrate", ".", *arguments, cwd=tmp_path).returncode == 2


class TestDesignStage:
    pytestmark = NEEDS_MAVEN  # for the catalog

    def test_application_with_no_migratable_flow_gets_only_a_report(self, tmp_path):
        write_application(tmp_path / "mule", '<flow name="import"><salesforce:query/></flow>')

        result = run_cli("migrate", "mule", "--backend", "builtin", cwd=tmp_path)

        assert result.returncode != 0
        assert "Nothing was migrated" in result.stdout
        assert [path.name for path in (tmp_path / "docs").iterdir()] == ["verification-report.md"]
        assert "salesforce:query" in (tmp_path / "docs/verification-report.md").read_text()

    def test_worker_examples_prove_nothing_without_the_engine(self, tmp_path_factory, tmp_path):
        write_application(tmp_path / "mule", GREETING)
        example = {"name": "a word", "given": {"body": "hi"}, "expect": {"reply": {"body": "HI"}}}
        environment = hide_engine(tmp_path_factory.mktemp("site"))

        agent, outcome = start_migration(tmp_path, lambda task: format_examples(task, example), "mule", env=environment)
        outcome = agent.drive_run(outcome)

        assert "The DataWeave engine is not installed" in outcome.handoff["question"]["text"]
        design = load_design(tmp_path)
        assert [(item.name, item.covers) for item in design.flows["greet"].examples] == [("a word", ())]
        reasons = {item.text: item.untestable_reason for item in design.tracing.requirements.values()}
        assert all(reasons.values())
        assert "Migrated but unproven: 1 Mule element: set-payload at main.xml:2" in reasons

    def test_oracle_replaces_the_expectation_that_a_designer_adds(self, tmp_path):
        def answer_task(task):
            if task["flow"]:
                return answer(task, status="failed")
            design = read_brief(task).partition("## The design so far\n")[2].split("\n", 1)[1].partition("\n````")[0]
            added = "  - {name: added, given: {body: {quantity: 7}}, expect: {reply: {body: {total: 999}}}}\n```"
            return answer(task, {"docs/design-spec.md": design.rstrip().removesuffix("```") + added})

        agent, outcome = start_migration(tmp_path, answer_task, write_shop(tmp_path / "shop"))
        agent.drive_run(outcome)
        outcome = agent.resume("--answer", "revise", "--text", "Add an example of 7 items.")

        assert outcome.handoff["question"]["text"].startswith("The design is complete"), outcome
        assert "<sub-flow" not in read_brief(agent.tasks[-1])
        assert not any(SECRET.encode() in content for content in read_tree(tmp_path / ".camel-kit").values())
        flow = load_design(tmp_path).flows["price"]
        assert flow.section.count('<sub-flow name="price">') == 1
        assert json.loads(flow.examples[-1].reply.body.text) == {"total": 21}
        assert flow.examples[-1].covers == ("R2",)

    def test_oracle_computes_the_examples_for_surviving_mutants(self, tmp_path, monkeypatch):
        monkeypatch.setenv(RUN_ID_VARIABLE, "")  # restored afterwards, because `RunSession` sets it
        write_application(tmp_path / "mule", GREETING)
        run_cli("migrate", "mule", "--backend", "builtin", "--stop-after", "brainstorm", cwd=tmp_path)
        session = RunSession(open_store(tmp_path, None), load_installed_plugins())
        case = session.build_stage_context(session.state)
        write_files(case.run.candidate, {"src/main/resources/camel/greet.camel.yaml": "- route: {id: greet}"})
        survivors = (MutantResult("greet", "greet.camel.yaml", 1, "drop-step", "setBody", "survived"),)
        task = Task("t1", "execute", "designer", "", 1, "pending", "builtin", tmp_path, tmp_path, tmp_path, (), "", 0)
        block = (
            "```yaml flow\nid: greet\nexamples: [{name: added, given: {body: abc}, expect: {reply: {body: no}}}]\n```"
        )

        brief = session.workshop.brief(case, BriefRequest(task, survivors=survivors))
        example = parse_design(session.workshop.add_examples(case, block, survivors)).flows["greet"].examples[-1]

        assert "give no expectations" in brief
        assert "- route: {id: greet}" in brief
        assert (example.name, example.reply.body.text, example.covers) == ("added", "ABC", ("R1",))
        assert [item.origin for item in load_provenance(case.run).select_examples([example]).examples] == ["oracle"]

    def test_sink_that_no_input_reaches_is_unproven_and_does_not_block(self, tmp_path):
        write_application(tmp_path / "mule", UNREACHABLE_SINK)

        result = run_cli("migrate", "mule", "--backend", "builtin", "--stop-after", "plan", cwd=tmp_path)

        assert "The plan is complete" in result.stdout
        assert "no example reaches the sink" in (tmp_path / "docs/implementation-plan.md").read_text()
        assert "Migrated but unproven: 1 Mule element: file:write" in load_design(tmp_path).text

    def test_data_file_is_copied_unless_it_has_a_secret(self, tmp_path, monkeypatch):
        monkeypatch.setenv(RUN_ID_VARIABLE, "")
        rates_path, login_path = "src/main/resources/rates.csv", "src/main/resources/login.json"
        files = {rates_path: "code,rate\nEUR,1\n", login_path: json.dumps({"password": SECRET})}
        write_application(tmp_path / "mule", FILE_READS, files=files)
        run_cli("migrate", "mule", "--backend", "builtin", "--stop-after", "brainstorm", cwd=tmp_path)
        session = RunSession(open_store(tmp_path, None), load_installed_plugins())

        completed_files = session.workshop.complete_files(
            session.build_stage_context(session.state), "load", {rates_path: "written by the worker"}, {}
        )

        assert completed_files == {rates_path: (tmp_path / "mule" / rates_path).read_bytes()}
        case = session.build_stage_context(session.state)
        task = sample_task(case.run, flow="load", files=case.outline.flows["load"].files)
        brief = session.workshop.brief(case, BriefRequest(task))
        assert "=== file src/main/resources/camel/load.camel.yaml" in brief
        assert f"=== file {rates_path}" not in brief
        design = load_design(tmp_path)
        assert design.properties["resources.dir"] == "src/main/resources"
        assert f"{login_path} is not copied" in design.text

    def test_run_fails_until_a_changed_application_is_restored(self, tmp_path):
        write_application(tmp_path / "mule", GREETING)
        path = tmp_path / "mule/src/main/mule/main.xml"
        original = path.read_text()
        agent, outcome = start_migration(tmp_path, answer, "mule")

        path.write_text(original.replace("upper", "lower"))
        outcome = agent.drive_run(outcome)
        assert outcome.status == "FAILED"
        assert "has changed since the run started (src/main/mule/main.xml)" in outcome.handoff["run"]["message"]

        (tmp_path / "mule").rename(tmp_path / "moved")
        assert "no longer exists" in agent.resume().handoff["run"]["message"]

        (tmp_path / "moved").rename(tmp_path / "mule")
        path.write_text(original)
        assert agent.resume().handoff["question"]["text"].startswith("The design is complete")
