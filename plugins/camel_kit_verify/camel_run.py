"""The release gate of a directory with no build file: the installed Camel CLI builds every route in it."""

import contextlib
import os
import re
import shutil
lazy from pathlib import Path

from camel_kit_catalog.versions import CAMEL_GROUP, get_pinned_coordinates
from camel_kit_core.api import CheckResult, Evidence, Refusal, create_scratch_directory, run_process
from camel_kit_design.loader import load_design
from camel_kit_jvm import settings
from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
from camel_kit_jvm.snapshot import read_snapshot, write_snapshot
from camel_kit_maven.artifacts import download_artifacts, resolve_runtime_classpath
from camel_kit_project.target import resolve_project_target
from camel_kit_verify.evidence import build_failed_evidence
from camel_kit_verify.failures.classifier import classify_process_failure
from camel_kit_verify.masking.maskers import create_snapshot_masker, save_log
from camel_kit_verify.plain_project import CONNECTION_ERROR_PATTERN, EXCEPTION_PATTERN, REQUIRED_VARIABLE_PATTERN
lazy from camel_kit_core.api import Context

CHECK_ID = "camel-run"

# No route is started, so no real files or messages are consumed.
_OPTIONS = ("--max-seconds=1", "--logging-color=false", "--port=0", "--property=camel.main.autoStartup=false")
# `camel run` 4.22 asks Quarkus's registry for a platform that it does not use, unless it is given one.
_PLATFORM_BOM = "quarkus-camel-bom"
_STARTED_PATTERN = re.compile(r"Apache Camel (\d\S*) \(.*\) started")
# The CLI asks for Kamelets at each start, and goes on without them.
_DOWNLOAD_ERROR_PATTERN = re.compile(r"Error downloading: (?!\S+:camel-kamelets?:)|Could not fetch from")
_JAVA_LOADER_ARTIFACTS = ("camel-java-joor-dsl", "camel-endpointdsl")


def run_camel_cli(root: Path, context: Context) -> Evidence:
    """Run `camel run *` on a copy of `root` in the sandbox, and return the check's evidence."""
    if not (camel := shutil.which("camel")):
        return _build_skipped_evidence("the Camel CLI is not installed, so `camel run *` was not tried")
    context.progress("Starting the routes with the Camel CLI...")
    files, sandbox = read_snapshot(root), create_jvm_sandbox(context)
    names = [name for name in files if "/" not in name and not name.startswith(".")]
    variables = REQUIRED_VARIABLE_PATTERN.findall("".join(files[name].read_text() for name in names))
    home_variables = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
    platform = get_pinned_coordinates(_PLATFORM_BOM)
    with contextlib.suppress(Refusal):  # the CLI then reports that it lacks a file
        download_artifacts([f"{platform}:pom"], context)
        if any(name.endswith(".java") for name in names):
            version = resolve_project_target(root, load_design(root)).camel_version
            resolve_runtime_classpath([f"{CAMEL_GROUP}:{name}:{version}" for name in _JAVA_LOADER_ARTIFACTS], context)
    options = [*_OPTIONS, f"--quarkus-version={platform.rpartition(':')[2]}"]
    with create_scratch_directory() as scratch:
        write_snapshot(files, scratch)
        process = run_process(
            [*sandbox.command_prefix, camel, "run", *options, "--", *names],
            cwd=scratch,
            timeout=context.settings[settings.BUILD_TIMEOUT],
            env={**dict.fromkeys(variables, "1"), **home_variables, **sandbox.environment},
        )
    output = create_snapshot_masker(files, context)(process.stdout + process.stderr)
    save_log("camel-run", output, context)
    if not process.exit_code and (match := _STARTED_PATTERN.search(output)):
        reason = f"`camel run *` built every route on Camel {match[1]}, and started none"
        return Evidence((CheckResult(CHECK_ID, "PASS", reason),), safeguards=sandbox.safeguards)
    if _DOWNLOAD_ERROR_PATTERN.search(output):
        return _build_skipped_evidence("the Camel CLI must download a library; start `camel run *` once yourself")
    output = output.rpartition("Error starting Camel: ")[2]
    if CONNECTION_ERROR_PATTERN.search(output):
        return _build_skipped_evidence(f"the routes need a server to start; see {settings.PORTS.key}")
    causes = [process.stop_reason] if process.stop_reason else EXCEPTION_PATTERN.findall(output)
    causes = causes or output.splitlines()[-1:]
    failure = classify_process_failure(process, "\n".join(causes))
    return build_failed_evidence(CHECK_ID, [failure.to_finding(CHECK_ID, "".join(causes[-1:]))])


def _build_skipped_evidence(reason: str) -> Evidence:
    return Evidence((CheckResult(CHECK_ID, "SKIPPED", reason),))
