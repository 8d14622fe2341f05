"""Merges the evidence of the modules of a multi-module build."""

import posixpath
lazy from collections.abc import Sequence

from attrs import evolve

from camel_kit_core.api import RESILIENCE_CHECK, CheckResult, Evidence
from camel_kit_verify.evidence import NO_TESTS_REASON, get_worst_verdict
lazy from camel_kit_project.modules.discovery import CamelModule


def merge_module_evidence(results: Sequence[tuple[CamelModule, Evidence]]) -> Evidence:
    """Return one evidence for `results`, with paths from the root. Each check has the worst verdict of any module."""
    merged = Evidence()
    checks_by_id: dict[str, list[CheckResult]] = {}
    has_several_designs = sum(bool(evidence.criteria) for _, evidence in results) > 1
    for module, evidence in results:
        merged += _relocate_evidence(evidence, module.name, f"{module.name}:" if has_several_designs else "")
        for check in evidence.checks:
            reason = f"{module.name}: {check.reason}" if check.reason else module.name
            checks_by_id.setdefault(check.id, []).append(evolve(check, reason=reason))
    return evolve(merged, checks=tuple(map(_merge_checks, checks_by_id.values())))


def reduce_to_library_checks(evidence: Evidence, library: CamelModule) -> Evidence:
    """Return the part of `evidence` that applies to `library`, whose routes start and are tested in an application."""
    excluded_ids = {"startup", RESILIENCE_CHECK}
    if not library.route_files and all(check.status != "FAIL" for check in evidence.checks if check.id == "static"):
        excluded_ids.add("static")
    checks = (check for check in evidence.checks if check.id not in excluded_ids and check.reason != NO_TESTS_REASON)
    findings = (finding for finding in evidence.findings if finding.check not in excluded_ids)
    return evolve(evidence, checks=tuple(checks), findings=tuple(findings))


def _merge_checks(checks: Sequence[CheckResult]) -> CheckResult:
    """Return the worst of `checks`, which have one id, with the reasons of those that have its verdict."""
    verdict = get_worst_verdict([check.status for check in checks])
    return CheckResult(checks[0].id, verdict, "; ".join(check.reason for check in checks if check.status == verdict))


def _relocate_evidence(evidence: Evidence, directory: str, id_prefix: str) -> Evidence:
    """Return `evidence` with its paths below `directory`, and with `id_prefix`, as flows' ids may repeat."""
    return evolve(
        evidence,
        criteria=tuple(evolve(criterion, id=id_prefix + criterion.id) for criterion in evidence.criteria),
        scenarios=tuple(evolve(scenario, id=id_prefix + scenario.id) for scenario in evidence.scenarios),
        requirements=tuple(
            evolve(result, id=id_prefix + result.id, proofs=tuple(id_prefix + proof for proof in result.proofs))
            for result in evidence.requirements
        ),
        findings=tuple(
            evolve(
                finding,
                file=posixpath.normpath(posixpath.join(directory, finding.file)),
                criterion=finding.criterion and id_prefix + finding.criterion,
            )
            for finding in evidence.findings
        ),
        unreached=tuple(f"{directory}/{step}" for step in evidence.unreached),
    )
