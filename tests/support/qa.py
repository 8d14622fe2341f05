"""A project with a web server, and a plugin that lets its runs reach the verify stage without a JVM."""

import json
import os
import sys
from pathlib import Path

from camel_kit_core import hookimpl
from camel_kit_core.api import CheckResult, CriterionResult, Evidence
from camel_kit_stages.workshop import CamelWorkshop
from tests.support import REPOSITORY, write_files

PYTHON = f'"{Path(sys.executable).as_posix()}"'
SERVER_SETTINGS = (
    f"checks.server.command={PYTHON} -m http.server ${{PORT}} --bind 127.0.0.1",
    "checks.server.url=http://127.0.0.1:${PORT}/",
)


class PassingWorkshop(CamelWorkshop):
    """Reports every check that needs a JVM as passed."""

    def prepare(self, case):
        pass

    def run_baseline(self, case):
        return ""

    def probe(self, case):
        return Evidence((CheckResult("probe", "PASS"),))

    def test(self, case, flows, present):
        return dict.fromkeys(flows, self.stamp(case))

    def verify(self, case):
        self.generate(case)
        return self.stamp(case)

    def stamp(self, case):
        examples = (example for flow in case.outline.flows.values() for example in flow.examples)
        return Evidence((CheckResult("tests", "PASS"),), tuple(CriterionResult(name, "PASS") for name in examples))


@hookimpl(tryfirst=True)
def register_workshop(context):
    return PassingWorkshop(context)


def install_passing_workshop(directory, monkeypatch):
    """Register this module as a plugin of every `camel-kit` that the test starts, through metadata in `directory`."""
    metadata = {
        "passing_workshop-1.dist-info/METADATA": "Name: passing-workshop\nVersion: 1\n",
        "passing_workshop-1.dist-info/entry_points.txt": f"[camel_kit]\npassing-workshop = {__name__}\n",
    }
    write_files(directory, metadata)
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    monkeypatch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)


def format_qa_state(*assertions):
    return f"\n## QA State\n\n```json\n{json.dumps({'visualAssertions': assertions})}\n```\n"
