"""Binds Mule's predefined variables, such as `payload` and `vars`, for one script."""

import re
lazy from collections.abc import Mapping

from attrs import frozen

from camel_kit_mule.dataweave.engine_errors import EngineError
from camel_kit_mule.dataweave.engine_source import (
    find_in_code,
    format_literal,
    is_declared,
    replace_in_code,
    search_code,
)
from camel_kit_mule.events import JAVA_TYPE, Value
from camel_kit_mule.media_types import get_base_type
lazy from camel_kit_mule.events import Event, MuleError

REFERENCE_START = r"(?<![\w#@^])(?<![^.]\.)(?<!::)"  # the name that follows is neither a selector nor qualified
_NOT_KEY = r"\b(?!\s*:(?!:))"
_STATIC_KEY = r"""(?:\s*\.\s*(\w+)|\s*\.\s*["']([^"'$\\]*)["']|\s*\[\s*["']([^"'$\\]*)["']\s*\])"""
_KNOWN_ERROR_FIELDS = (
    r"\s*\.\s*(?:description|detailedDescription|errorType\s*\.\s*(?:identifier|namespace|asString))\b"
    r"|\s*[!=]=\s*null"
)


@frozen
class Bindings:
    script: str  # with its selectors of metadata and headers rewritten
    declarations: tuple[str, ...]  # for its header
    inputs: Mapping[str, Value]  # the values that it reads, by the name of the engine's input


def bind_event(script: str, event: Event) -> Bindings:
    """Return the bindings for the parts of `event` that `script` refers to."""
    inputs: dict[str, Value] = {}
    input_names = {name: f"camelKitVariable{index}" for index, name in enumerate(event.variables)}

    def add_input(name: str, value: Value) -> str:
        inputs[name] = value
        return f"CamelKitJava::decode({name})" if value.typed_content else name

    def replace_metadata(match: re.Match[str]) -> str:
        variable = _get_key(match)
        name, value = ("camelKitPayload", event.payload)
        if variable is not None:
            if variable not in event.variables:
                return "null"
            name, value = input_names[variable], event.variables[variable]
        if match["metadata"] == "mimeType":
            return format_literal(get_base_type(value.media_type) or "*/*")
        if match["metadata"] == "raw" and value.media_type != JAVA_TYPE:
            return f"{add_input(name, value)}.^raw"
        raise EngineError(f"the DataWeave engine does not have Mule's value of {match[0]}")

    script = replace_in_code(
        rf"{REFERENCE_START}(?:payload|vars{_STATIC_KEY})\s*\.\^(?P<metadata>\w*)", replace_metadata, script
    )
    script = _match_header_case(script, event)
    values: dict[str, str] = {}
    if _is_referenced("message", script) and search_code(rf"{REFERENCE_START}message\.(?:payload|attributes)", script):
        script = replace_in_code(rf"{REFERENCE_START}message\.(?=payload\b|attributes\b)", lambda _: "", script)
    if _is_referenced("payload", script):
        values["payload"] = add_input("camelKitPayload", event.payload)
    if _is_referenced("attributes", script):
        values["attributes"] = add_input("camelKitAttributes", Value.from_data(dict(event.attributes) or None))
    if _is_referenced("vars", script):
        keys = {_get_key(match) for match in find_in_code(rf"{REFERENCE_START}vars{_NOT_KEY}{_STATIC_KEY}?", script)}
        members = (
            f"{format_literal(name)}: {add_input(input_names[name], value)}"
            for name, value in event.variables.items()
            if name in keys or None in keys
        )
        # An input has no static type, so the type checker does not reject a script for a variable that is not set.
        values["vars"] = f"{add_input('camelKitObject', Value.from_data({}))} ++ {{{', '.join(members)}}}"
    if _is_referenced("error", script):
        values["error"] = add_input("camelKitError", _describe_error(event.error, script))
    return Bindings(script, tuple(f"var {name} = {text}" for name, text in values.items()), inputs)


def _get_key(match: re.Match[str]) -> str | None:
    return next((key for key in match.groups()[:3] if key is not None), None)


def _is_referenced(name: str, script: str) -> bool:
    if not search_code(f"{REFERENCE_START}{name}{_NOT_KEY}", script):
        return False
    return not is_declared(name, script)


def _match_header_case(script: str, event: Event) -> str:
    """Return `script` with each header's name as `event` spells it, as Mule ignores their case."""
    headers = event.attributes.get("headers")
    if ("requestPath" not in event.attributes and "statusCode" not in event.attributes) or not isinstance(
        headers, dict
    ):
        return script
    names = {name.lower(): name for name in headers}

    def replace_name(match: re.Match[str]) -> str:
        name = names.get((_get_key(match) or "").lower())
        return f"attributes.headers.{format_literal(name)}" if name else match[0]

    return replace_in_code(rf"\battributes\.headers{_STATIC_KEY}", replace_name, script)


def _describe_error(error: MuleError | None, script: str) -> Value:
    if error is None:
        return Value.from_data(None)
    if match := search_code(rf"{REFERENCE_START}error{_NOT_KEY}(?!{_KNOWN_ERROR_FIELDS})[.\w]*", script):
        raise EngineError(f"Mule's value of {match[0]} is not known")
    namespace, _, identifier = error.type.rpartition(":")
    error_type = {"namespace": namespace or "MULE", "identifier": identifier, "asString": error.type}
    return Value.from_data(
        {"description": error.description, "detailedDescription": error.description, "errorType": error_type}
    )
