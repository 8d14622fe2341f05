"""Masks secrets in the user's requirements, answers and files before a worker sees them."""

from typing import NamedTuple
lazy from collections.abc import Callable

from camel_kit_core.api import mask_secrets, replace_secrets_with_variables
from camel_kit_verify.masking.maskers import create_document_masker
lazy from camel_kit_core.api import Context, RedactedSecret, StageContext

_SEPARATOR = "\n\0\n"  # no text file has a NUL


class MaskedInput(NamedTuple):
    requirements: str
    decisions: list[str]
    has_placeholders: bool
    secrets: list[RedactedSecret]  # of the requirements


def create_brief_masker(case: StageContext, context: Context) -> Callable[[str], str]:
    """Return the function that masks the project's text in a brief of the run `case`."""
    design_text = case.design or case.earlier_design
    mask_values = create_document_masker(case.base, context, design_text)
    return lambda text: mask_secrets(mask_values(text), public_text=design_text)


def mask_user_input(case: StageContext, mask_values: Callable[[str], str]) -> MaskedInput:
    """Return the requirements and the decisions of `case` with placeholders for secrets, named alike in both."""
    original = _SEPARATOR.join([case.requirements, *(f"{entry.question} {entry.answer}" for entry in case.decisions)])
    text, secrets = replace_secrets_with_variables(mask_values(original))
    requirements, *decisions = text.split(_SEPARATOR)
    line_count = case.requirements.count("\n") + 1
    in_requirements = [secret for secret in secrets if secret.line <= line_count]
    return MaskedInput(requirements, decisions, has_placeholders=text != original, secrets=in_requirements)
