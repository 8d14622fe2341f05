"""A small design with valid and invalid routes, and a scripted agent that ships it through the real CLI.

Its source is `direct` and its sinks are directories, so a run needs no server and no process scenario.
"""

import re

from camel_kit_core.testing import ScriptedAgent, answer
from tests.support import write_files

DESIGN_FILE = "docs/design-spec.md"
PROJECT = """\
# Number sorting

```yaml project
name: number-sorting
properties:
  topic: numbers
```
"""
FLOW = """
## Flow: NAME

Ten or more is big.

```yaml flow
id: NAME
description: Sort numbers by size
from: direct:{{topic}}-NAME
to:
  big: file:{{topic}}-big
  small: file:{{topic}}-small
examples:
  - name: ten is big
    given: {body: "10"}
    expect: {big: [{body: "10"}]}
  - name: nine is small
    given: {body: "9"}
    expect: {small: [{body: "9"}]}
```
"""
STEPS = """\
- choice:
    when:
      - expression: {simple: {expression: "${body} >= 10"}}
        steps:
          - to: {uri: "file:{{topic}}-big"}
    otherwise:
      steps:
        - to: {uri: "file:{{topic}}-small"}
"""
ROUTE = """\
- route:
    id: NAME
    description: Sort numbers by size
    from:
      uri: "direct:{{topic}}-NAME"
      steps:
"""
SINK_OPTIONS = "?tempPrefix=part-"
SAMPLE_FLOW_ID = "number-sort"
CRITERION = f"{SAMPLE_FLOW_ID}/ten is big"


def convert_to_kafka(text):
    """Return the sample design or route `text` with Kafka endpoints."""
    brokers = "  camel.component.kafka.brokers: localhost:9092\n"
    kafka_text = re.sub(r"\b(direct|file):", "kafka:", text.replace(SINK_OPTIONS, ""))
    return kafka_text.replace("properties:\n", f"properties:\n{brokers}")


def indent_text(text, width):
    return "".join(" " * width + line for line in text.splitlines(keepends=True))


def list_flow_ids(count):
    return [SAMPLE_FLOW_ID, *(f"number-sort{number}" for number in range(2, count + 1))]


def format_sample_design(count=1, *, steps=False):
    flow = FLOW.replace("examples:", f"steps:\n{indent_text(STEPS, 2)}examples:") if steps else FLOW
    return PROJECT + "".join(flow.replace("NAME", name) for name in list_flow_ids(count))


def add_tracing(design):
    """Return `design` with one requirement, which has the statements S1 to S99 and which every example covers."""
    tracing = "requirements: {R1: The flows work}\nstatements: {R1: S1-S99}\n"
    traced_design = design.replace("```yaml project\n", f"```yaml project\n{tracing}")
    return re.sub(r"(?m)^( +)given:", r"\1covers: [R1]\n\g<0>", traced_design)


def get_route_path(name=SAMPLE_FLOW_ID):
    return f"src/main/resources/camel/{name}.camel.yaml"


def format_sample_route(name=SAMPLE_FLOW_ID):
    """Return the valid route of the flow `name`. Its sinks need no default, so it is published as it is."""
    steps = re.sub(r'(file:[^"]+)', rf"\1{SINK_OPTIONS}", STEPS)
    return ROUTE.replace("NAME", name) + indent_text(steps, 8)


VALID_ROUTE = format_sample_route()
WRONG_THRESHOLD_ROUTE = VALID_ROUTE.replace(">= 10", "> 10")
MISSPELLED_ROUTE = VALID_ROUTE.replace("choice:", "choise:")
VERBOSE_ROUTE = VALID_ROUTE + indent_text("- removeProperty: {name: size}\n" * 8, 8)


def create_scripted_agent(project, routes=(VALID_ROUTE,), *, count=1, spec=None, designs=(), reviews=(), env=None):
    """Return an agent that submits `routes`, `designs` and `reviews` in order, then only passing results."""
    write_files(project, {"design.md": spec or format_sample_design(count)})
    routes, designs, reviews = list(routes), list(designs), list(reviews)

    def build_result(task):
        if task["role"] in {"reviewer", "verifier"}:
            return answer(task, findings=reviews.pop(0) if reviews else [])
        if task["role"] == "designer" and task["stage"] != "brainstorm" and not designs:  # for surviving mutants
            return answer(task)
        if not task["flow"]:
            return answer(task, {DESIGN_FILE: designs.pop(0)})
        text = routes.pop(0) if routes and task["flow"] == SAMPLE_FLOW_ID else format_sample_route(task["flow"])
        return answer(task, {get_route_path(task["flow"]): text}, strategy=f"idea {task['attempt']}")

    return ScriptedAgent(project, "claude-native", build_result, env=env)


def start_ship(agent, *options, source="design.md"):
    """Start a run from `source`, and return once it has a task or stops, without submitting a result."""
    outcome = agent.call(source, "--backend", agent.backend, *options)
    while outcome.status == "RUNNING" and not outcome.handoff["tasks"]:
        outcome = agent.call("--resume")
    return outcome


def list_task_roles(agent):
    return [task["role"] for task in agent.tasks]


def get_question(outcome):
    assert outcome.status == "PAUSED", outcome
    return outcome.handoff["question"]


def list_option_ids(outcome):
    return [option["id"] for option in get_question(outcome)["options"]]


def get_error_code(outcome):
    """Return the code of the refusal in `outcome`, and assert that it is one line with exit code 1 and no JSON."""
    assert (outcome.code, outcome.handoff, outcome.stderr.count("\n")) == (1, {}, 1), outcome
    return outcome.stderr.partition(":")[0]


def read_user_files(project):
    paths = (path for path in project.rglob("*") if path.is_file() and ".camel-kit" not in path.parts)
    return {path.relative_to(project).as_posix(): path.read_bytes() for path in paths}
