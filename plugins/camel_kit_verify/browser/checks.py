"""Runs a run's visual assertions in a child process, and converts their outcomes to evidence."""

import json
import os
import shutil
import sys
from typing import NamedTuple
lazy from collections.abc import Mapping, Sequence
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.api import (
    BROWSER_CHECK,
    BrowserCheckResult,
    Evidence,
    Finding,
    create_scratch_directory,
    run_process,
)
from camel_kit_verify.browser.model import AssertionOutcome, encode_assertions, format_file_stem
from camel_kit_verify.evidence import summarize_verdicts
lazy from camel_kit_verify.browser.model import VisualAssertion
lazy from camel_kit_verify.masking.maskers import Mask
lazy from camel_kit_verify.masking.secret_masker import KnownSecrets

OUTPUT_DIRECTORY = "browser"  # in the run's directory
MAX_REASON_CHARACTERS = 1500
# For each assertion: Playwright's limits for loading the page and for the screenshot.
_PAGE_TIMEOUT_SECONDS = 60


class BrowserChecks(NamedTuple):
    """The visual assertions of the run in `run_directory`."""

    assertions: tuple[VisualAssertion, ...]
    run_directory: Path

    def skip_assertions(self, reason: str, mask: Mask) -> Evidence:
        """Return evidence that every assertion was skipped for `reason`."""
        shutil.rmtree(self.run_directory / OUTPUT_DIRECTORY, ignore_errors=True)
        return self._build_evidence([AssertionOutcome("SKIPPED", reason)] * len(self.assertions), mask)

    def run_assertions(
        self, origin: str, *, program: str, timeout: float, env: Mapping[str, str], mask: Mask, secrets: KnownSecrets
    ) -> Evidence:
        """Evaluate the assertions on the server at `origin`, waiting up to `timeout` seconds for each.

        `program` is the browser, or "" to find one. It gets the environment `env`. `mask` is applied to the
        results, and `secrets` are masked in the screenshots and the traces.
        """
        output_directory = self.run_directory.absolute() / OUTPUT_DIRECTORY
        shutil.rmtree(output_directory, ignore_errors=True)
        output_directory.mkdir(exist_ok=True)
        runner_variables = {name: os.environ[name] for name in os.environ if name.startswith(("PYTHON", "PLAYWRIGHT_"))}
        command = [sys.executable, "-P", "-m", f"{__package__}.runner"]
        with create_scratch_directory() as scratch:  # holds the unmasked traces, also if the runner is killed
            process = run_process(
                [*command, origin, str(output_directory), str(timeout), program],
                cwd=scratch,
                timeout=len(self.assertions) * (timeout + _PAGE_TIMEOUT_SECONDS),
                env={**env, **runner_variables},
                stdin=f"{encode_assertions(self.assertions)}\n{json.dumps(secrets)}\n",
            )
        outcomes = [AssertionOutcome(**json.loads(line)) for line in process.stdout.splitlines()]
        cause = process.stop_reason or process.stderr.strip().rpartition("\n")[2] or f"exit code {process.exit_code}"
        outcomes += [AssertionOutcome("FAIL", f"the browser stopped: {cause}")] * (len(self.assertions) - len(outcomes))
        return self._build_evidence(outcomes, mask)

    def _build_evidence(self, outcomes: Sequence[AssertionOutcome], mask: Mask) -> Evidence:
        results = tuple(self._build_result(index, outcome, mask) for index, outcome in enumerate(outcomes))
        summary = summarize_verdicts(BROWSER_CHECK, [result.status for result in results], "visual assertions")
        if skip_reason := next((result.reason for result in results if result.status == "SKIPPED"), ""):
            summary = evolve(summary, reason=f"{summary.reason} ({skip_reason})")
        findings = tuple(
            Finding(
                BROWSER_CHECK,
                "important",
                f'The visual assertion "{result.name}" failed for {result.selector} on {result.route}',
                expected=result.assertion,
                actual=result.reason,
            )
            for result in results
            if result.status == "FAIL"
        )
        return Evidence(checks=(summary,), findings=findings, browser_checks=results)

    def _build_result(self, index: int, outcome: AssertionOutcome, mask: Mask) -> BrowserCheckResult:
        assertion = self.assertions[index]
        paths = (f"{OUTPUT_DIRECTORY}/{format_file_stem(index, assertion)}{suffix}" for suffix in (".png", ".zip"))
        screenshot_path, trace_path = (path if (self.run_directory / path).is_file() else "" for path in paths)
        return BrowserCheckResult(
            assertion.name,
            outcome.status,
            mask(outcome.reason)[:MAX_REASON_CHARACTERS],
            route=mask(assertion.route),
            selector=mask(assertion.selector),
            assertion=mask(assertion.assertion),
            screenshot_path=screenshot_path,
            trace_path=trace_path,
        )
