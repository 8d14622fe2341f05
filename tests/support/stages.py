"""The context of a stage, for tests that call the workshop without a controller."""

from camel_kit_core.evidence import Evidence
from camel_kit_core.workshop import StageContext


def build_stage_context(*, run, base, design, outline):
    return StageContext(
        run=run,
        base=base,
        claim=lambda _: False,
        design=design,
        outline=outline,
        requirements="",
        earlier_design="",
        must_cover=(),
        decisions=(),
        properties={},
        repairs=(),
        replans=(),
        suggestions=(),
        probe=Evidence(),
    )
