"""`validate` beside Camel's own loader and catalog: `python -m tests.benchmarks.bench_validate [FILES]...`."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from mcp import Client, StdioServerParameters

from camel_kit_catalog.versions import get_default_target
from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_commands
from tests.benchmarks.real_camel import TUNED_JVM_OPTIONS, build_pom_text, compile_java_program
from tests.support import CLI_PATH, write_files

# NUMBER makes every id, URI and expression differ, so that nothing learnt from one file helps with the next.
# The components are small ones: Camel's catalog takes several times as long over kafka, which would flatter the ratio.
ROUTE = """\
- route:
    id: order-intakeNUMBER
    description: Pass on the heavy parcels of depot NUMBER
    from:
      uri: "seda:{{queue.parcels}}-NUMBER"
      parameters:
        concurrentConsumers: 2
        size: 1NUMBER
      steps:
        - unmarshal:
            json:
              library: Jackson
        - setHeader:
            name: depot
            expression:
              simple:
                expression: "${body[depot]}-NUMBER"
        - choice:
            when:
              - expression:
                  simple:
                    expression: "${body[weight]} > NUMBER.0 && ${header.depot} != 'closed'"
                steps:
                  - marshal:
                      json:
                        library: Jackson
                  - to:
                      uri: "log:{{log.heavy}}-NUMBER?level=WARN"
            otherwise:
              steps:
                - log:
                    message: "parcel ${body[id]} stays in depot NUMBER"
"""


def write_project(directory, size, version):
    routes = {f"src/main/resources/camel/{n}.camel.yaml": ROUTE.replace("NUMBER", str(n)) for n in range(size)}
    others = {
        "pom.xml": build_pom_text(version, ("main", "yaml-dsl", "seda", "log", "jackson", "bean")),
        "src/main/resources/application.properties": "queue.parcels=parcels\nlog.heavy=heavy\ncamel.main.name=depot\n",
    }
    write_files(directory, routes | others)
    return list(routes)


async def measure_mcp_calls(directory, size, rounds):
    """Seconds until a new server's first answer, and the median of the later calls. Each call checks every file."""
    server = StdioServerParameters(
        command=CLI_PATH, args=["mcp", "--project-dir", str(directory)], env=dict(os.environ)
    )
    times = [time.perf_counter()]
    async with Client(server) as client:
        for _ in range(1 + rounds):
            answer = (await client.call_tool("validate", {})).content[0].text
            times.append(time.perf_counter())
            if answer != json.dumps({"filesChecked": size + 1, "findings": []}):
                raise RuntimeError(answer)
    first, *later = (end - start for start, end in pairwise(times))
    return first, statistics.median(later)


def main(sizes):
    version, rows, mcp_rows = get_default_target().camel_version, [], []
    with tempfile.TemporaryDirectory() as scratch:
        artifacts = ("core-engine", "core-languages", "yaml-dsl", "catalog", "bean")
        java, baseline = compile_java_program("Baseline", version, artifacts, Path(scratch, "baseline"))
        archive = Path(scratch, "classes.jsa")
        for size in sizes:
            directory = Path(scratch, str(size))
            files = write_project(directory, size, version)
            if not archive.exists():
                recording = [java, *TUNED_JVM_OPTIONS, f"-XX:ArchiveClassesAtExit={archive}", *baseline, *files]
                subprocess.run(recording, cwd=directory, capture_output=True, check=True)
            threads = f"-Dthreads={2 if size > 100 else 1}"
            commands = {
                "camel-kit": BenchmarkCommand([CLI_PATH, "validate"], directory),
                "default": BenchmarkCommand([java, *baseline, *files], directory),
                "tuned": BenchmarkCommand(
                    [java, *TUNED_JVM_OPTIONS, f"-XX:SharedArchiveFile={archive}", threads, *baseline, *files],
                    directory,
                ),
            }
            rounds = 9 if size <= 100 else 3 if size <= 1000 else 1
            camel_kit, default, tuned = measure_commands(commands, rounds).values()
            if camel_kit.output.strip() != f"0 errors, 0 warnings in {size + 1} files":
                raise RuntimeError(camel_kit.output)
            ratios = camel_kit.compute_speedup_over(default), camel_kit.compute_speedup_over(tuned)
            cpu_ratio = default.cpu_seconds / camel_kit.cpu_seconds
            rows.append(
                (
                    size,
                    camel_kit.seconds,
                    default.seconds,
                    *ratios,
                    cpu_ratio,
                    round(camel_kit.peak_mb),
                    round(default.peak_mb),
                )
            )
            first, later = asyncio.run(measure_mcp_calls(directory, size, rounds))
            mcp_rows.append((size, first, round(later * 1000), default.seconds / later))
    headings = "Route files", "Ours, s", "Default JVM, s", "Faster than it", "Than a tuned JVM", "Less CPU than default"
    print(format_table((*headings, "Our MB", "Default JVM's MB"), rows))
    print()
    print(
        format_table(
            ("Route files", "MCP: start and first call, s", "A later call, ms", "Faster than default"), mcp_rows
        )
    )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [3, 1000, 10_000])
