"""Runs with scripted workers, beside `mvn -o verify` of the project that they publish. Each flow uses Kafka."""

import itertools
import re
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import click

from camel_kit_core.testing import ScriptedAgent, answer
from tests.benchmarks.measurement import (
    BenchmarkCommand,
    build_maven_command,
    format_table,
    measure_commands,
    measure_once,
)
from tests.benchmarks.options import RUNTIMES, add_flows_option, add_rounds_option, add_selection_option
from tests.support import CLI_PATH, write_files
from tests.support.applications import read_mutants
from tests.support.model import ScriptedModel
from tests.support.sample_design import (
    MISSPELLED_ROUTE,
    SAMPLE_FLOW_ID,
    convert_to_kafka,
    create_scripted_agent,
    format_sample_design,
    format_sample_route,
    get_route_path,
    start_ship,
)

PYTHON = BenchmarkCommand([sys.executable, "-c", "import click, pluggy, attrs"])
SHIP_OPTIONS = ("--ask", "never", "-p", "mutation.enabled=true")
WORKER_SECONDS = 20


def write_unique_design(project, flows, runtime="main"):
    """Write the sample design on Kafka with a new value of a property, so that no scenario has a cached pass."""
    design = convert_to_kafka(format_sample_design(flows)).replace("properties:", f"runtime: {runtime}\nproperties:")
    write_files(project, {"design.md": design.replace("topic: numbers", f"topic: numbers-{uuid.uuid4().hex[:8]}")})


def build_route_files(flow_id):
    return {get_route_path(flow_id): convert_to_kafka(format_sample_route(flow_id))}


def build_result(task):
    return answer(task, findings=[]) if task["role"] == "reviewer" else answer(task, build_route_files(task["flow"]))


@contextmanager
def serve_model(worker_seconds=0):
    """Yield a `ship` command whose workers are a scripted model, which answers after `worker_seconds`."""

    def build_reply(request):
        task = {"taskId": re.findall(r"=== camel-kit result (\S+)", request.user)[-1]}
        time.sleep(worker_seconds)
        if "=== file" not in request.user:
            return answer(task)
        return answer(task, build_route_files(re.search(r"route `([\w-]+)`", request.user)[1]))

    with ScriptedModel(build_reply) as model:
        yield BenchmarkCommand(
            [CLI_PATH, "ship", "design.md", *SHIP_OPTIONS, "--backend", "openai", "-p", "openai.model=scripted"],
            env={"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "made-up"},
        )


def measure_whole_run(project, flows, runtime="main", interface="handoff"):
    """Return the seconds of a run in `project`, with its scenarios and mutants, whose workers answer at once."""
    write_unique_design(project, flows, runtime)
    if interface == "cli":
        with serve_model() as command:
            seconds = measure_once(command._replace(cwd=project)).seconds
    else:
        start_time = time.perf_counter()
        outcome = ScriptedAgent(project, "claude-native", build_result).ship("design.md", *SHIP_OPTIONS)
        seconds = time.perf_counter() - start_time
        assert outcome.status == "COMPLETED", outcome
    assert "| resilience | PASS |" in (project / "docs/verification-report.md").read_text(encoding="utf-8")
    assert any(mutant.status == "killed" for mutant in read_mutants(project))
    return seconds


def measure_maven_seconds(project):
    return measure_commands({"maven": build_maven_command(project)}, rounds=1)["maven"].seconds


def compare_whole_run(directory, flows, runtime, interface, rounds):
    """Measure a whole run, and `mvn -o verify` of its result, in turns."""
    ship_seconds, maven_seconds = [], []
    for index in range(rounds):
        project = directory / str(index)
        ship_seconds.append(measure_whole_run(project, flows, runtime, interface))
        maven_seconds.append(measure_maven_seconds(project))
    ship, maven = statistics.median(ship_seconds), statistics.median(maven_seconds)
    statuses = [mutant.status for mutant in read_mutants(project)]
    mutants = f"{len(statuses) - statuses.count('not-run')} of {len(statuses)} mutants"
    ratio = f"{ship / maven:.1f}x Maven{' (goal: at most 4x)' if flows == 1 else ''}"
    return [
        [f"`mvn -o verify`, {flows} flows on {runtime}", maven, "", ""],
        [f"the whole `ship` through the {interface}, with scenarios and {mutants}", ship, ratio, ""],
    ]


def compare_fix(project, flows, runtime):
    """Measure the handoff's counterpart of `verify` after an edit: from the submit of a fix to the flow's review."""
    write_unique_design(project, flows, runtime)
    times = {}

    def build_timed_result(task):
        if task["flow"] != SAMPLE_FLOW_ID:
            return build_result(task)
        times[task["role"]] = time.perf_counter()
        return build_result(task).replace(">= 10", "> 10") if task["role"] == "implementer" else build_result(task)

    outcome = ScriptedAgent(project, "claude-native", build_timed_result).ship("design.md", *SHIP_OPTIONS)
    assert outcome.status == "COMPLETED", outcome
    seconds = times["reviewer"] - times["fixer"]
    name = f"a submitted fix with its examples and in-JVM scenarios, {flows} flows on {runtime}"
    return [[name, seconds, f"{measure_maven_seconds(project) / seconds:.1f}x faster than Maven", ""]]


def measure_status_and_submit(project, flows, rounds):
    """`project` has been shipped. A second run in a copy of it is put back before each submit."""
    failing_project = project.with_name(f"{project.name}-mistaken")
    [task, *_] = start_ship(create_scripted_agent(failing_project, count=flows), "--ask", "never").handoff["tasks"]
    write_files(failing_project, {"answer.txt": answer(task, {get_route_path(): MISSPELLED_ROUTE})})
    states = {path: path.read_bytes() for path in failing_project.glob(".camel-kit/runs/*/state*.json")}
    measured = measure_commands(
        {
            "python": PYTHON,
            "status": BenchmarkCommand([CLI_PATH, "ship", "--status", "--json"], project),
            "maven": build_maven_command(project),
            "submit": BenchmarkCommand(
                [CLI_PATH, "ship", "--submit", task["runId"], "--result", "answer.txt", "--json"],
                failing_project,
                before=lambda: [path.write_bytes(content) for path, content in states.items()],
            ),
        },
        rounds,
    )
    assert '"role":"fixer"' in measured["submit"].output or flows > 8
    status, submit = measured["status"], measured["submit"]
    slower, faster = measured["python"].compute_speedup_over(status), submit.compute_speedup_over(measured["maven"])
    return [
        [f"`ship --status --json`, {flows} flows", status.seconds, f"{slower:.1f}x Python", round(status.peak_mb)],
        [
            f"a submit with a static mistake, {flows} flows",
            submit.seconds,
            f"{faster:.1f}x faster than Maven",
            round(submit.peak_mb),
        ],
    ]


def measure_growth(directory, flow_counts, rounds):
    """Measure `--status` and a submit for each of `flow_counts`, and each run beside the next smaller one."""
    rows, runs = [], []
    for flows in sorted(flow_counts):
        project = directory / str(flows)
        seconds = measure_whole_run(project, flows)
        [state] = project.glob(".camel-kit/runs/*/state.json")
        runs.append((flows, seconds, state.stat().st_size))
        rows += measure_status_and_submit(project, flows, rounds)
    for (base_flows, base_seconds, base_size), (flows, seconds, size) in itertools.pairwise(runs):
        rows += [
            [f"a run of {flows} flows", seconds, f"{seconds / base_seconds:.1f}x {base_flows} flows", ""],
            [f"its state, {size // 1024} kB", "", f"{size / base_size:.1f}x {base_flows} flows", ""],
        ]
    return rows


def measure_wave(directory):
    with serve_model(WORKER_SECONDS) as command:

        def build_command(flows):
            def reset_project():
                shutil.rmtree(directory / str(flows), ignore_errors=True)
                write_unique_design(directory / str(flows), flows)

            return command._replace(cwd=directory / str(flows), before=reset_project)

        measured = measure_commands({flows: build_command(flows) for flows in (1, 8)}, rounds=1)
    slower = measured[1].compute_speedup_over(measured[8])
    name = f"a run of 8 flows, workers that take {WORKER_SECONDS} s"
    return [[name, measured[8].seconds, f"{slower:.2f}x one flow", round(measured[8].peak_mb)]]


def print_rows(rows):
    print(format_table(["What", "Seconds", "Ratio", "Peak MB"], rows), end="\n\n", flush=True)


@click.command(help=__doc__)
@add_selection_option(
    "case",
    ("whole", "fix", "growth", "wave"),
    "A whole run; a submitted fix; `--status`, a static error and the growth with the flows; slow workers.",
)
@add_selection_option("runtime", RUNTIMES, "For `whole` and `fix`. The default is `main`.", default=["main"])
@add_selection_option("interface", ("handoff", "cli"), "For `whole`: a parent agent, or a headless backend.")
@add_flows_option()
@add_rounds_option(3)
@click.option("--warm-up/--no-warm-up", default=True, help="Fill the caches with an untimed run on each runtime.")
def main(cases, runtimes, interfaces, flow_counts, rounds, warm_up):
    with tempfile.TemporaryDirectory() as scratch:
        directories = (Path(scratch).resolve() / str(index) for index in itertools.count())
        for runtime in runtimes if warm_up else ():
            measure_whole_run(next(directories), 1, runtime)
        for flows, runtime in itertools.product(flow_counts, runtimes):
            for interface in interfaces if "whole" in cases else ():
                print_rows(compare_whole_run(next(directories), flows, runtime, interface, rounds))
            if "fix" in cases:
                print_rows(compare_fix(next(directories), flows, runtime))
        if "growth" in cases:
            print_rows(measure_growth(next(directories), flow_counts, rounds))
        if "wave" in cases:
            print_rows(measure_wave(next(directories)))


if __name__ == "__main__":
    main()
