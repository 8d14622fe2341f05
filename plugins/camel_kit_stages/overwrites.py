"""Finds the files with the user's edits that publishing would overwrite."""

from difflib import unified_diff
lazy from collections.abc import Collection, Iterator

from camel_kit_citrus.generator import get_test_path
from camel_kit_citrus.paths import HARNESS_DIRECTORY, LEGACY_HARNESS_SOURCE_DIRECTORY
from camel_kit_core.api import (
    Confirmation,
    compute_digest,
    compute_file_digest,
    find_backup_name,
    format_count,
    mask_secrets,
)
from camel_kit_project.generator import build_test_files, find_replaced_user_files
from camel_kit_project.manifest import GENERATED_TEST_DIRECTORIES
lazy from camel_kit_core.api import Context, StageContext
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.manifest import ChecksumManifest

MAX_SHOWN_DIFF_LINES = 60


def find_test_overwrites(
    manifest: ChecksumManifest, design: Design, context: Context, declined: Collection[str]
) -> Iterator[Confirmation]:
    """Yield a confirmation for each file of the user's at a path where a test or a harness file is generated."""
    example_paths = {get_test_path(flow.id, example) for flow in design.flows.values() for example in flow.examples}
    names = (
        name
        for name in manifest.list_test_files()
        if name in example_paths or name.startswith(GENERATED_TEST_DIRECTORIES)
    )
    if all(map(manifest.is_generated, names)):
        return
    for name in find_replaced_user_files(manifest, build_test_files(manifest.root, design, context)):
        if name not in declined:
            message = f"You wrote or edited {name}, and this run generates that file."
            if name.startswith(LEGACY_HARNESS_SOURCE_DIRECTORY):
                message = f"You edited {name}, and this run moves the test harness to {HARNESS_DIRECTORY}/."
            yield Confirmation(
                key=name,
                message=message,
                alternative=f"your version is saved as {find_backup_name(manifest.root, name)}.",
                digest=compute_file_digest(manifest.root / name),
                path=name,
            )


def diff_user_files(case: StageContext, paths: Collection[str]) -> dict[str, str]:
    """Map each of `paths` to the unified diff from the user's latest version to the workspace's, if they differ."""
    diffs = {
        path: _compute_diff(case, path, versions[-1]) for path, versions in case.user_files.items() if path in paths
    }
    return {path: "\n".join(lines) for path, lines in diffs.items() if lines}


def find_flow_file_overwrites(case: StageContext) -> Iterator[Confirmation]:
    """Yield a confirmation, with the diff, for each flow file that the user edited and a worker changed.

    A design with `routeFile` asks for a change to that flow's files, so only an edit during the run needs one.
    """
    outlines = case.outline.flows.values() if case.outline else ()
    in_place_paths = {path for outline in outlines if outline.in_place_file for path in outline.files}
    for path, user_versions in case.user_files.items():
        original_digest = compute_file_digest(case.base / path) if path in in_place_paths else ""
        versions = [version for version in user_versions if compute_digest(version) != original_digest]
        replaced = next((version for version in reversed(versions) if _compute_diff(case, path, version)), None)
        if replaced is None:
            continue
        lines = mask_secrets("\n".join(_compute_diff(case, path, replaced)), public_text=case.design).split("\n")
        if len(lines) > MAX_SHOWN_DIFF_LINES:
            new_file = (case.run.candidate / path).relative_to(case.run.project).as_posix()
            lines[MAX_SHOWN_DIFF_LINES:] = [
                f"and {format_count(len(lines) - MAX_SHOWN_DIFF_LINES, 'more line')}; the new text is in {new_file}"
            ]
        yield Confirmation(
            key=path,
            message=f"You wrote or edited {path}, and this run changes it as below.",
            details=tuple(lines),
            alternative="your version stays, and is checked against the design.",
            digest=compute_file_digest(case.run.candidate / path),
            path=path,
            blob_digest=compute_digest(replaced),
        )


def _compute_diff(case: StageContext, path: str, user_version: bytes) -> list[str]:
    """Return the unified diff, without its header, from `user_version` to the workspace's file `path`."""
    file = case.run.candidate / path
    before, after = (
        content.decode("utf-8-sig", errors="replace").splitlines()
        for content in (user_version, file.read_bytes() if file.is_file() else b"")
    )
    return list(unified_diff(before, after, lineterm="", n=2))[2:]
