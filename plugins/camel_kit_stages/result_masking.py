"""Masks the user's configuration values in results, so that the run's state and its questions never contain them."""

lazy from collections.abc import Collection
lazy from pathlib import Path

from attrs import evolve

lazy from camel_kit_core.api import Confirmation, Context, Evidence, StageContext
lazy from camel_kit_verify.masking.maskers import create_output_masker, mask_evidence


def mask_run_evidence(evidence: Evidence, case: StageContext, context: Context) -> Evidence:
    """Return `evidence` with the configuration values of the project of `case` masked."""
    return mask_evidence(evidence, create_output_masker(case.base, context, case.design))


def mask_flow_evidence(
    evidence_by_flow: dict[str, Evidence], case: StageContext, context: Context
) -> dict[str, Evidence]:
    """Like `mask_run_evidence`, for each value of `evidence_by_flow`."""
    mask = create_output_masker(case.base, context, case.design)
    return {flow_id: mask_evidence(evidence, mask) for flow_id, evidence in evidence_by_flow.items()}


def mask_confirmations(
    confirmations: Collection[Confirmation], root: Path, design_text: str, context: Context
) -> tuple[Confirmation, ...]:
    """Mask the `details` of each of `confirmations`, which may quote the files in `root`."""
    if not confirmations:
        return ()
    mask = create_output_masker(root, context, design_text)
    # The lines are masked as one text, because a value may span several of them.
    return tuple(
        evolve(item, details=tuple(mask("\n".join(item.details)).split("\n"))) if item.details else item
        for item in confirmations
    )
