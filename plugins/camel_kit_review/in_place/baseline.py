"""Separates the findings that a run causes from those that the project already had."""

from collections import Counter
lazy from collections.abc import Iterable, Sequence

lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.in_place.line_diff import LineMapping


def split_findings(
    findings: Sequence[Finding], earlier: Iterable[Finding], mappings: dict[str, LineMapping]
) -> tuple[list[Finding], list[Finding]]:
    """Return those of `findings` that are new, and those that correspond to one of the `earlier` findings.

    `mappings` has the unchanged lines of each file. Of equal findings, those on changed lines count as the new ones.
    """
    remaining = Counter(map(_get_key, earlier))
    existing = []
    for finding in sorted(findings, key=lambda finding: finding.line not in mappings.get(finding.file, ())):
        if remaining[_get_key(finding)] > 0:
            remaining[_get_key(finding)] -= 1
            existing.append(finding)
    return [finding for finding in findings if finding not in existing], existing


def _get_key(finding: Finding) -> tuple[str, str, str]:
    """Return what identifies `finding` when lines move. A message may mention the number of another line."""
    return finding.file, finding.rule, "".join(character for character in finding.message if not character.isdigit())
