"""Routes that misbehave on a real server: a default corrects each, or a run refuses it and ships its correction."""

import re
from pathlib import Path

import pytest

from camel_kit_core.api import DESIGN_FILE
from camel_kit_core.testing import ScriptedAgent, answer
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from camel_kit_syntax.yaml_writer import dump_yaml
from tests.support import write_files

pytestmark = [pytest.mark.jvm, pytest.mark.extended, pytest.mark.timeout(1800)]

SAMPLES = Path(__file__).with_name("reported_faults")
FLOW_BLOCK = re.compile(r"(?s)(?<=```yaml flow\n).*?(?=```)")


def read_sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def load_yaml(text):
    return convert_to_data(parse_yaml(text))


class CorrectingWorker:
    """Answers a fixer's or a planner's task with the steps in `corrections`, and records each flow's `failures`."""

    def __init__(self, design, corrections):
        self.design, self.corrections, self.failures = design, corrections, {}
        self.blocks = {load_yaml(block)["id"]: block for block in FLOW_BLOCK.findall(design)}

    def __call__(self, task):
        brief = Path(task["brief"]).read_text(encoding="utf-8")
        failure = re.search(r"(?s)## (?:What failed|Findings)\n(.*?)\n## ", brief)[1]
        flow_ids = [task["flow"]] if task["flow"] else re.findall(r"(?m)^id: (\S+)", brief.partition("## Findings")[0])
        for flow_id in flow_ids:
            assert flow_id in self.corrections.keys() - self.failures.keys(), brief
            self.failures[flow_id] = failure
        return answer(task, self.correct_route(task) if task["flow"] else self.correct_design(flow_ids))

    def correct_route(self, task):
        flow = load_yaml(self.blocks[task["flow"]])
        source = {"uri": flow["from"], "steps": self.corrections[flow["id"]]["steps"]}
        route = {"id": flow["id"], "description": flow["description"], "from": source}
        return {task["files"][0]: dump_yaml([{"route": route}])}

    def correct_design(self, flow_ids):
        for flow_id in flow_ids:
            flow = load_yaml(self.blocks[flow_id]) | {"steps": self.corrections[flow_id]["steps"]}
            self.design = self.design.replace(self.blocks[flow_id], dump_yaml(flow))
        return {DESIGN_FILE: self.design}


def ship_design(project, design, script):
    """Ship the text `design`, assert that every check passes, and return the agent."""
    agent = ScriptedAgent(write_files(project, {"design.md": design}), "claude-native", script)
    outcome = agent.ship("design.md", "--ask", "never", "-p", "review.model=false")
    assert outcome.status == "COMPLETED", outcome
    assert outcome.handoff["run"]["message"].endswith("Pipeline complete. All checks passed."), outcome
    return agent


def test_faulty_flows_are_refused_with_their_cause_and_their_corrections_ship(tmp_path):
    worker = CorrectingWorker(read_sample("refused.md"), load_yaml(read_sample("corrections.yaml")))

    ship_design(tmp_path, worker.design, worker)

    for flow_id, correction in worker.corrections.items():
        assert correction["cause"] in worker.failures[flow_id], flow_id


def test_faulty_flows_ship_with_defaults_and_no_fixer(tmp_path):
    agent = ship_design(tmp_path, read_sample("defaulted.md"), {})

    assert agent.tasks == []
    report = (tmp_path / "docs/verification-report.md").read_text(encoding="utf-8").replace("\\", "")
    defaults = report.partition("## Defaults taken")[2]
    for expected in (
        "click-batch, aggregate: aggregationRepository=",
        "jms-batch, aggregate: aggregationRepository=",
        "file-batch, aggregate: aggregationRepository=",
        "order-filter, idempotentConsumer: idempotentRepository=",
        "upload-copy, from: readLock=changed",
        "rate-lookup, rates: responseTimeout=30000",
        "payment-push, from: breakOnFirstError=true",
        "order-send, partner: authPassword=RAW(",
    ):
        assert expected in defaults
