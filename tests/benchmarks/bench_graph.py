"""`graph` on generated projects of up to 2,500 routes: its CPU time must be linear, and its memory under 300 MB."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_commands
from tests.support import CLI_PATH
from tests.support.graph_projects import write_large_project

ROUTE_COUNTS = (5, 250, 1250, 2500)
MAX_PEAK_MB = 300
MAX_GROWTH = 1.3  # of the CPU time for each further route, from the first half of the routes to the second


def main():
    with tempfile.TemporaryDirectory() as directory:
        roots = {count: write_large_project(Path(directory, str(count)), count) for count in ROUTE_COUNTS}
        cases = [*((count, "json") for count in ROUTE_COUNTS), (ROUTE_COUNTS[-1], "html")]
        commands = {case: BenchmarkCommand([CLI_PATH, "graph", roots[case[0]], "--format", case[1]]) for case in cases}
        results = measure_commands(commands)
    rows = [(*case, result.cpu_seconds, result.peak_mb) for case, result in results.items()]
    print(format_table(["Routes", "Format", "CPU seconds", f"Peak MB (goal: {MAX_PEAK_MB})"], rows))

    def compute_cost_per_route(first_count, last_count):
        seconds = results[last_count, "json"].cpu_seconds - results[first_count, "json"].cpu_seconds
        return seconds / (last_count - first_count)

    growth = compute_cost_per_route(*ROUTE_COUNTS[2:]) / compute_cost_per_route(*ROUTE_COUNTS[::2])
    print(f"\nA route after the 1,250th costs {growth:.2f} times as much as one before it (goal: {MAX_GROWTH}).")
    if growth > MAX_GROWTH or any(result.peak_mb > MAX_PEAK_MB for result in results.values()):
        sys.exit("graph misses a goal")


if __name__ == "__main__":
    main()
