"""`validate` and its MCP tool beside `camel validate yaml` of Camel's launcher, on the same YAML route files."""

import asyncio
import shutil
import tempfile
from pathlib import Path

import click

from camel_kit_catalog.versions import get_default_target
from tests.benchmarks.bench_validate import measure_mcp_calls, write_project
from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_commands, measure_once
from tests.benchmarks.options import add_flows_option, add_rounds_option
from tests.benchmarks.real_camel import TUNED_JVM_OPTIONS
from tests.support import CLI_PATH, write_files
from tests.support.camel_cli import fetch_camel_launcher

GOALS = {3: "25x"}  # through the CLI and against the default JVM, by the number of files


def measure_rows(directory, file_count, build_camel_command, rounds):
    files = write_project(directory, file_count, get_default_target().camel_version)
    commands = {
        "camel-kit": BenchmarkCommand([CLI_PATH, "validate"], directory),
        "default": BenchmarkCommand(build_camel_command(files), directory),
        "tuned": BenchmarkCommand(build_camel_command(files, TUNED_JVM_OPTIONS), directory),
    }
    camel_kit, default, tuned = measure_commands(commands, rounds).values()
    assert camel_kit.output.strip() == f"0 errors, 0 warnings in {file_count + 1} files", camel_kit.output
    _, mcp_seconds = asyncio.run(measure_mcp_calls(directory, file_count, rounds))
    for interface, seconds, goal in (("CLI", camel_kit.seconds, GOALS.get(file_count)), ("MCP", mcp_seconds, None)):
        speedups = (f"{baseline.seconds / seconds:.1f}x" for baseline in (default, tuned))
        yield file_count, interface, round(seconds * 1000), default.seconds, *speedups, goal


@click.command(help=__doc__)
@add_flows_option((3, 1, 10, 100))
@add_rounds_option(7)
def main(flow_counts, rounds):
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        jar = fetch_camel_launcher(directory)

        def build_camel_command(files, options=()):
            return [shutil.which("java"), *options, f"-Duser.home={directory}", "-jar", jar, "validate", "yaml", *files]

        # The baseline counts only if it rejects an invalid route.
        write_files(directory, {"invalid.camel.yaml": "- from: {uri: 'direct:start', steps: [{choise: {}}]}\n"})
        command = build_camel_command(["invalid.camel.yaml"], TUNED_JVM_OPTIONS)
        output = measure_once(BenchmarkCommand(command, directory, exit_code=1)).output
        assert "choise" in output, output
        rows = [
            row
            for file_count in flow_counts
            for row in measure_rows(directory / str(file_count), file_count, build_camel_command, rounds)
        ]
    headings = "Route files", "Interface", "Milliseconds", "Camel, s", "Faster than Camel", "Than on a tuned JVM"
    print(format_table((*headings, "Goal"), rows))


if __name__ == "__main__":
    main()
