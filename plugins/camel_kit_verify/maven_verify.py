"""The release gate's check: the project's own `mvn verify`, on the files as they will be published."""

lazy from collections.abc import Collection
lazy from pathlib import Path

from attrs import evolve

from camel_kit_build.detection import detect_build
from camel_kit_citrus.harness_result import HarnessResult
from camel_kit_core.api import DOCUMENTS, CheckResult, Evidence, Finding, format_count, log_debug
from camel_kit_jvm import cache
from camel_kit_jvm.classpath import resolve_classpath
from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_verify.baseline import Baseline, describe_known_failures
from camel_kit_verify.caches.verdicts import compute_input_key, deserialize_evidence, serialize_evidence
from camel_kit_verify.evaluation import evaluate_outcomes
from camel_kit_verify.evidence import build_failed_evidence
from camel_kit_verify.execution.build_tool import BuildTask
from camel_kit_verify.execution.build_tools import get_build_tool
from camel_kit_verify.execution.executors import read_outcome_file
from camel_kit_verify.execution.requests import create_example_request
from camel_kit_verify.execution.services import select_services
from camel_kit_verify.failures.build_error import BuildError, classify_tool_errors
from camel_kit_verify.masking.maskers import create_snapshot_masker
from camel_kit_verify.user_tests import evaluate_user_tests
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Example, Flow
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_verify.execution.build_tool import BuildResult, BuildTool
lazy from camel_kit_verify.execution.requests import HarnessOutcome

CHECK_ID = "mvn-verify"
DISABLED_RESULT = HarnessResult(status="SKIPPED", reason="skipped by the user")


def run_maven_verify(root: Path, design: Design, context: Context, *, disabled: Collection[str] = ()) -> Evidence:
    """Run `mvn verify` on a copy of `root`. An example of `design` passes only if it wrote a result in this build.

    The criteria in `disabled` are reported as SKIPPED.
    """
    try:
        with classify_tool_errors():
            classpath = resolve_classpath(root, context)
    except BuildError as error:
        return build_failed_evidence(CHECK_ID, [evolve(finding, check=CHECK_ID) for finding in error.findings])
    files = read_snapshot(root)
    sandbox = create_jvm_sandbox(context, select_services(design, classpath, context))
    baseline = Baseline(root, sandbox, context)
    release = ReleaseBuild(root, files, design, context, disabled=disabled, baseline=baseline)
    if not (evidence := release.take_saved_evidence()):
        tool = get_build_tool(root)
        context.progress(f"Running {tool.release_command}...")

        def run_build(properties: tuple[str, ...]) -> Evidence:
            with tool.run_task(root, files, BuildTask.RELEASE, sandbox, context, properties=properties) as result:
                return release.evaluate_result(result)

        evidence = run_build(properties := baseline.get_build_properties())
        if baseline.get_build_properties() != properties:  # a test that already failed has ended the build
            evidence = run_build(baseline.get_build_properties())
    return Evidence(safeguards=sandbox.safeguards) + evidence


class ReleaseBuild:
    """A `mvn verify` of `files`, the snapshot of a run's workspace `root`. The criteria in `disabled` are SKIPPED.

    A build that packages the application for the scenarios saves its result, so the release gate need not repeat it.
    """

    def __init__(
        self,
        root: Path,
        files: FileSnapshot,
        design: Design,
        context: Context,
        *,
        disabled: Collection[str],
        baseline: Baseline,
    ) -> None:
        self._baseline = baseline
        self._root, self._files, self._design, self._context, self._disabled = root, files, design, context, disabled
        self._path = cache.get_project_directory(root) / "mvn-verify.json"

    def evaluate_result(self, build_result: BuildResult) -> Evidence:
        """Return the check's evidence for `build_result`, whose directory must still exist."""
        tool = get_build_tool(self._root)
        if build_result.tests:
            example_evidence = evaluate_outcomes(self._design, self._read_outcomes(build_result), CHECK_ID)
            return example_evidence + _evaluate_build(tool, build_result, example_evidence, self._baseline)
        if build_result.process.exit_code:
            return build_failed_evidence(CHECK_ID, tool.parse_findings(build_result.process, CHECK_ID))
        finding = Finding(
            CHECK_ID,
            "critical",
            f"{tool.release_command} ran no test",
            rule="build-tool",
            file=detect_build(self._root).build_file,
            remedy="escalate",
        )
        return build_failed_evidence(CHECK_ID, [finding])

    def save_result(self, build_result: BuildResult) -> Evidence:
        """Return the evidence for `build_result`. It is saved unless it has a failure, which removes what was saved."""
        evidence = self.evaluate_result(build_result)
        entry = {"key": self._compute_key(), "evidence": serialize_evidence(evidence)}
        cache.write_entry(self._path, {} if evidence.status == "FAIL" else entry)
        return evidence

    def take_saved_evidence(self) -> Evidence | None:
        """Remove the saved evidence, and return it if its build had the same inputs."""
        entry = cache.read_entry(self._path)
        self._path.unlink(missing_ok=True)
        if reason := cache.describe_key_change(entry["key"], self._compute_key()) if entry else "no entry":
            log_debug(__name__, "no earlier mvn verify is reused (%s)", reason)
            return None
        log_debug(__name__, "reusing the mvn verify that packaged the application for the scenarios")
        return deserialize_evidence(entry["evidence"])

    def _read_outcomes(self, build_result: BuildResult) -> list[tuple[Flow, Example, HarnessOutcome]]:
        mask = create_snapshot_masker(self._files, self._context)
        outcomes = []
        for flow in self._design.flows.values():
            for example in flow.examples:
                outcome = read_outcome_file(build_result.directory, create_example_request(flow, example), mask)
                outcomes.append((flow, example, DISABLED_RESULT if example.criterion in self._disabled else outcome))
        return outcomes

    def _compute_key(self) -> cache.KeyParts:
        """Return the build's inputs. The report is not one: the run writes it after the scenarios."""
        files = {path: content for path, content in self._files.items() if path != DOCUMENTS["report"]}
        return compute_input_key(self._root, files, self._context) | {
            "libraries": resolve_classpath(self._root, self._context).fingerprint
        }


def _evaluate_build(
    tool: BuildTool, build_result: BuildResult, example_evidence: Evidence, baseline: Baseline
) -> Evidence:
    """Return the check's result from `example_evidence`, the other tests of `build_result` and its exit code."""
    findings = [finding for finding in example_evidence.findings if finding.blocks]
    tests, known_failures = baseline.split_tests(build_result.tests)
    other_tests = [test for test in tests if not (findings and test.suite.startswith("camelkit."))]
    findings += [finding for finding in evaluate_user_tests(other_tests, CHECK_ID).findings if finding.blocks]
    if build_result.process.exit_code and not findings:
        findings = tool.parse_findings(build_result.process, CHECK_ID)
    if findings:
        return build_failed_evidence(CHECK_ID, findings)
    passed_count = sum(test.status == "PASS" for test in build_result.tests)
    reason = f"{passed_count} of {format_count(len(build_result.tests), 'test')} ran and passed"
    reason += f"; {describe_known_failures(known_failures)}" if known_failures else ""
    return Evidence((CheckResult(CHECK_ID, "PASS" if passed_count else "SKIPPED", reason),))
