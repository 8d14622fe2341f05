"""`init` beside an interpreter that only imports the libraries that every command needs."""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_commands
from tests.support import CLI_PATH
from tests.support.hosts import HOSTS

BASELINE = 'python -c "import click, pluggy, attrs"'


def main():
    with tempfile.TemporaryDirectory() as directory:

        def build_init_command(name, *hosts, fresh=True):
            project = Path(directory, name)
            command = [CLI_PATH, "init", project, *(f"--ai={host}" for host in hosts)]
            return BenchmarkCommand(
                command, before=(lambda: shutil.rmtree(project, ignore_errors=True)) if fresh else None
            )

        results = measure_commands(
            {
                BASELINE: BenchmarkCommand([sys.executable, "-c", "import click, pluggy, attrs"]),
                "init, claude": build_init_command("a", "claude"),
                "init, bob2": build_init_command("b", "bob2"),
                "init again, bob2": build_init_command("c", "bob2", fresh=False),
                "init, all hosts": build_init_command("d", *HOSTS),
            }
        )
    base = results[BASELINE]
    rows = [
        (name, result.seconds, result.seconds / base.seconds, result.cpu_seconds / base.cpu_seconds, result.peak_mb)
        for name, result in results.items()
    ]
    print(format_table(["Command", "Seconds", "Times the baseline (goal: 4)", "In CPU time", "Peak MB"], rows))


if __name__ == "__main__":
    main()
