"""`verify` beside a warm `mvn -o verify` on the same project. Both run the examples on a real Kafka broker."""

import itertools
import json
import tempfile
from pathlib import Path

import click

from tests.benchmarks.daemons import list_daemon_processes, wait_for_daemon_exit
from tests.benchmarks.measurement import BenchmarkCommand, build_maven_command, format_table, measure_commands
from tests.benchmarks.options import RUNTIMES, add_flows_option, add_rounds_option, add_selection_option
from tests.benchmarks.projects import JAVA_MODULE, write_benchmark_project
from tests.support import CLI_PATH, run_cli

# How many times faster than Maven each case is to be, by the kind of project.
GOALS = {
    "edited": {"main": 15, "spring-boot": 12, "quarkus": 12, JAVA_MODULE: 8},
    "cold": dict.fromkeys(RUNTIMES, 3),
    "fresh": {"main": 3},
    "unchanged": {"main": 15},
    "static-error": {"main": 8},
}
WARM_ARGUMENTS = ("verify", "--json", "-p", "jvm.idle=30m")
COLD_ARGUMENTS = ("verify", "--json", "-p", "jvm.idle=2s")
REVISION_NUMBERS = itertools.count(1)


def write_revision(project):
    project.route_file.write_text(project.format_revision(next(REVISION_NUMBERS)), encoding="utf-8")


def build_warm_commands(project):
    """Return the commands that find a running daemon in `project`, by case."""
    root, verify = project.root, [CLI_PATH, *WARM_ARGUMENTS]

    def verify_revision():
        write_revision(project)
        run_cli(*WARM_ARGUMENTS, cwd=root)

    def write_unknown_scheme():
        project.route_file.write_text(project.format_revision(0).replace("kafka:", "kafak:"), encoding="utf-8")

    return {
        "edited": BenchmarkCommand(verify, root, before=lambda: write_revision(project)),
        "fresh": BenchmarkCommand([*verify, "--fresh"], root),
        "unchanged": BenchmarkCommand(verify, root, before=verify_revision),
        "static-error": BenchmarkCommand(verify, root, before=write_unknown_scheme, exit_code=1),
    }


def build_cold_command(project):
    """Return the command that starts the daemon and the broker of `project`, which exit before the next is timed."""
    return BenchmarkCommand(
        [CLI_PATH, *COLD_ARGUMENTS],
        project.root,
        before=lambda: write_revision(project),
        after=lambda: wait_for_daemon_exit(project.root),
    )


def assert_real_endpoints(output, flow_count):
    """Assert that `output`, of `verify --json`, has three passed examples for each flow and no stand-in."""
    result, _ = json.JSONDecoder().raw_decode(output, output.index("{"))
    assert [criterion["status"] for criterion in result["criteria"]] == ["PASS"] * 3 * flow_count, output
    assert not result["stand_ins"], result["stand_ins"]


def measure_rows(kind, flow_count, cases, rounds):
    with tempfile.TemporaryDirectory() as scratch:
        project = write_benchmark_project(Path(scratch, "warm"), kind, flow_count)
        commands = {"maven": build_maven_command(project.root)._replace(before=lambda: write_revision(project))}
        commands |= {case: command for case, command in build_warm_commands(project).items() if case in cases}
        if "cold" in cases:  # in a second project, since the other cases leave the daemon running
            commands["cold"] = build_cold_command(write_benchmark_project(Path(scratch, "cold"), kind, flow_count))
        measurements = measure_commands(commands, rounds)
        daemon_bytes = sum(process.memory_info().rss for process in list_daemon_processes(project.root))
    maven = measurements.pop("maven")
    assert "Tests run:" in maven.output, maven.output
    yield kind, flow_count, "`mvn -o verify`", maven.seconds, "", "", round(maven.peak_mb)
    for case, measurement in measurements.items():
        if case != "static-error":
            assert_real_endpoints(measurement.output, flow_count)
        speedup, goal = f"{measurement.compute_speedup_over(maven):.1f}x", GOALS[case].get(kind)
        yield kind, flow_count, case, measurement.seconds, speedup, goal and f"{goal}x", round(measurement.peak_mb)
    if daemon_bytes:
        yield kind, flow_count, "running daemons and brokers", "", "", "", daemon_bytes >> 20


@click.command(help=__doc__)
@add_selection_option("project", (*RUNTIMES, JAVA_MODULE), "A runtime with YAML routes, or Java routes in a module.")
@add_selection_option("case", GOALS, "`edited` follows an edit of one route; `cold` does so with no running JVM.")
@add_flows_option()
@add_rounds_option(5)
def main(projects, cases, flow_counts, rounds):
    headings = ["Project", "Flows", "Case", "Seconds", "Faster than Maven", "Goal", "Peak MB"]
    for flow_count, kind in itertools.product(flow_counts, projects):
        print(format_table(headings, measure_rows(kind, flow_count, cases, rounds)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
