"""The result of reading an input, and the limits on it."""

from typing import NamedTuple

from camel_kit_core.errors import ErrorCode, Refusal

MAX_REQUIREMENTS_CHARACTERS = 200_000
MAX_EXPANDED_BYTES = 16 * 1024 * 1024  # of a document's decompressed text and markup


class InputDocument(NamedTuple):
    text: str
    omissions: tuple[str, ...] = ()  # the files and images that `text` lacks


def create_input_error(name: str, cause: str) -> Refusal:
    return Refusal(ErrorCode.INVALID_INPUT, f"{name} {cause}")


def create_length_error(name: str) -> Refusal:
    return create_input_error(
        name, f"is over the limit of {MAX_REQUIREMENTS_CHARACTERS:,} characters; ship it in parts"
    )


def create_expansion_error(name: str) -> Refusal:
    return create_input_error(
        name, f"expands to more than the limit of {MAX_EXPANDED_BYTES >> 20} MiB; ship it in parts"
    )
