"""Whole processes measured side by side. Rounds are interleaved, so that a busy machine slows every contender alike."""

import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.005


class BenchmarkCommand(NamedTuple):
    """A command. `before` and `after` run untimed in each round. An exit code other than `exit_code` is an error."""

    command: Sequence[str | Path]
    cwd: Path | None = None
    env: Mapping[str, str] | None = None
    before: Callable[[], object] | None = None
    exit_code: int = 0
    after: Callable[[], object] | None = None
    warm_up_command: Sequence[str | Path] | None = None  # replaces `command` in the untimed first round


class Measurement(NamedTuple):
    """Medians over the rounds. `peak_mb` is the resident memory of the whole process tree, shared pages in each."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str

    def compute_speedup_over(self, other):
        return other.seconds / self.seconds


def build_maven_command(root):
    """Return `mvn -o verify` in `root`. The untimed first round is online, and downloads what is missing."""
    command = [shutil.which("mvn"), "-B", "verify"]
    return BenchmarkCommand([*command, "-o"], root, warm_up_command=command)


def measure_commands(commands, rounds=7):
    """Measure each of the named `commands`. An extra first round warms the caches and samples the memory."""
    first = {
        name: measure_once(command._replace(command=command.warm_up_command or command.command), sample_memory=True)
        for name, command in commands.items()
    }
    runs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(measure_once(command))
    return {
        name: Measurement(
            statistics.median(run.seconds for run in runs[name]),
            statistics.median(run.cpu_seconds for run in runs[name]),
            first[name].peak_mb,
            runs[name][-1].output,
        )
        for name in commands
    }


def format_table(headings, rows):
    """A Markdown table; floats get two decimals, and None is an empty cell."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(_format_cell, line))} |" for line in lines)


def _format_cell(value):
    if value is None:
        return ""
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def measure_once(command, *, sample_memory=False):
    if command.before:
        command.before()
    peaks = [0]
    with tempfile.TemporaryFile() as log:
        cpu_before, started = _get_children_cpu_seconds(), time.perf_counter()
        process = subprocess.Popen(
            command.command,
            cwd=command.cwd,
            env=os.environ | dict(command.env or {}),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        sampler = threading.Thread(target=_sample_memory, args=(process, peaks))
        if sample_memory:
            sampler.start()
        process.wait()
        seconds, cpu = time.perf_counter() - started, _get_children_cpu_seconds() - cpu_before
        if sample_memory:
            sampler.join()
        log.seek(0)
        output = log.read().decode(errors="replace")
    if process.returncode != command.exit_code:
        raise RuntimeError(f"{command.command[0]} exited with {process.returncode}:\n{output[-2000:]}")
    if command.after:
        command.after()
    return Measurement(seconds, cpu, max(peaks) / 2**20, output)


def _get_children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def _sample_memory(process, peaks):
    while process.returncode is None:
        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            peaks.append(sum(member.memory_info().rss for member in (root, *root.children(recursive=True))))
        time.sleep(SAMPLE_SECONDS)
