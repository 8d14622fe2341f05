"""The board with 100 and 1,000 runs: the first response, each later poll, and the page in Chromium."""

import statistics
import tempfile
import time
from pathlib import Path

import httpx

from tests.support import run_cli
from tests.support.board import launch_chromium, serve_board, store_sample_run


def measure_seconds(action, times=1):
    def measure_once():
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(measure_once() for _ in range(times))


def measure_board(project, count, browser):
    for number in range(1, count + 1):
        store_sample_run(project, number, f"Run {number}")
    listing = measure_seconds(lambda: run_cli("ship", "--list", cwd=project), 3)
    with serve_board(project) as address, httpx.Client(trust_env=False, timeout=120) as client:
        client.get(address).raise_for_status()
        first, later = (
            measure_seconds(lambda: client.get(address.replace("/?", "/api/board?")), times) for times in (1, 9)
        )
        page = browser.new_page()
        drawn = measure_seconds(lambda: (page.goto(address), page.locator(".card").first.wait_for()), 3)
        page.close()
    return [f"{duration * 1000:.0f} ms" for duration in (first, later, drawn, listing)] + [f"{listing / later:.0f}x"]


def main():
    print("| Runs | First answer | Each later look | Page drawn | `ship --list` | `ship --list` / a later look |")
    print("|---|---|---|---|---|---|")
    with launch_chromium() as browser:
        for count in (100, 1000):
            with tempfile.TemporaryDirectory() as directory:
                print(f"| {count} | {' | '.join(measure_board(Path(directory), count, browser))} |")


if __name__ == "__main__":
    main()
