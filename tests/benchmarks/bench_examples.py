"""The CPU time of `verify` on one `direct:` flow with ten times the examples, in Python and in the JVM daemons."""

import statistics
import tempfile
from pathlib import Path

import click
import psutil

from tests.benchmarks.daemons import list_daemon_processes
from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_once
from tests.benchmarks.options import add_rounds_option
from tests.support import CLI_PATH, run_cli
from tests.support.jvm import write_generated_project

GROWTH_FACTOR = 10
MAX_CPU_RATIO = 11
DESIGN = """\
# Parcels

```yaml project
name: parcels
```

## Flow: parcel-sort

A weight of 30 or more is heavy.

```yaml flow
id: parcel-sort
description: Sort parcels by weight
from: direct:parcels
to:
  heavy: log:heavy
  light: log:light
steps:
  - choice:
      when:
        - expression: {simple: {expression: "${header.weight} >= 30"}}
          steps:
            - to: {uri: "log:heavy"}
      otherwise:
        steps:
          - to: {uri: "log:light"}
examples:
EXAMPLES```
"""


def format_example(index):
    weight = index * 7 % 60
    return (
        f"  - name: parcel {index}\n"
        f"    given: {{body: parcel-{index}, headers: {{weight: {weight}}}}}\n"
        f"    expect: {{{'heavy' if weight >= 30 else 'light'}: [{{body: parcel-{index}}}]}}\n"
    )


def write_project(root, example_count):
    write_generated_project(root, DESIGN.replace("EXAMPLES", "".join(map(format_example, range(example_count)))))
    return root


def get_daemon_cpu_seconds(root):
    return sum(sum(process.cpu_times()[:4]) for process in list_daemon_processes(root))


def measure_cpu_seconds(root, example_count):
    """Run all examples in `root`, and return the CPU seconds of the `verify` process and of the daemons."""
    initial_seconds = get_daemon_cpu_seconds(root)
    measurement = measure_once(BenchmarkCommand([CLI_PATH, "verify", "--fresh", "-p", "jvm.idle=10m"], root))
    assert f"examples: {example_count} passed" in measurement.output, measurement.output
    assert list_daemon_processes(root), "no daemon is running, so its CPU time cannot be read"
    return measurement.cpu_seconds, get_daemon_cpu_seconds(root) - initial_seconds


def kill_daemons(root):
    processes = list_daemon_processes(root)
    for process in processes:
        process.kill()
    psutil.wait_procs(processes, timeout=5)


@click.command(help=__doc__)
@click.option("--examples", "base_count", type=click.IntRange(1), default=100, help="The smaller number of examples.")
@add_rounds_option(3)
def main(base_count, rounds):
    counts = base_count, base_count * GROWTH_FACTOR
    samples = {(state, count): [] for state in ("new", "running") for count in counts}
    with tempfile.TemporaryDirectory() as scratch:
        # Caches the class path and the harness, whose cost would hide the growth.
        run_cli("verify", "-p", "jvm.idle=0s", cwd=write_project(Path(scratch, "warm-up"), 1)).check_returncode()
        roots = {count: write_project(Path(scratch, str(count)), count) for count in counts}
        for _ in range(rounds):
            for count, root in roots.items():
                for state in ("new", "running"):
                    samples[state, count].append(measure_cpu_seconds(root, count))
                kill_daemons(root)
    medians = {key: [*map(statistics.median, zip(*values, strict=True))] for key, values in samples.items()}
    ratios = {(state, count): sum(medians[state, count]) / sum(medians[state, base_count]) for state, count in medians}
    rows = [
        (*key, *seconds, f"{ratios[key]:.1f}x", None if key[1] == base_count else f"at most {MAX_CPU_RATIO}x")
        for key, seconds in medians.items()
    ]
    print(format_table(("Daemon", "Examples", "Python, CPU s", "JVM, CPU s", "CPU ratio", "Goal"), rows))
    if max(ratios.values()) > MAX_CPU_RATIO:
        raise click.ClickException(f"the CPU ratio exceeds {MAX_CPU_RATIO}")


if __name__ == "__main__":
    main()
