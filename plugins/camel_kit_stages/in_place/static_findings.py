"""Compares the static findings in in-place route files with those of the unchanged project."""

lazy from collections.abc import Callable, Collection, Iterable
lazy from pathlib import Path

from attrs import evolve

from camel_kit_project.in_place import is_file_changed
from camel_kit_review.in_place.baseline import split_findings
from camel_kit_review.in_place.line_diff import map_unchanged_lines
from camel_kit_routes.loader import read_route_text
lazy from camel_kit_core.api import Finding


def split_static_findings(
    findings: Iterable[Finding],
    user_files: Collection[str],
    base: Path,
    root: Path,
    check_base: Callable[[Collection[str]], Iterable[Finding]],
) -> tuple[list[Finding], list[Finding]]:
    """Return the `findings` of `root` that a run answers for, and as suggestions those that `user_files` had in `base`.

    `check_base` returns the findings of some of the files in `base`.
    """
    findings = list(findings)
    reported_files = {finding.file for finding in findings}.intersection(user_files)
    changed_files = [name for name in reported_files if is_file_changed(base, root, name)]
    mappings = {
        name: map_unchanged_lines(read_route_text(base / name), read_route_text(root / name)) for name in changed_files
    }
    earlier = [finding for finding in findings if finding.file in reported_files.difference(changed_files)]
    earlier += check_base(changed_files) if changed_files else ()
    new_findings, existing = split_findings(findings, earlier, mappings)
    return new_findings, [evolve(finding, severity="suggestion") for finding in existing]
