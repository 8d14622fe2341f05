"""Conversion between a `RunState` and the bytes of `state.json`, which add a format number and a digest."""

import json
from enum import StrEnum
from functools import cache
from typing import Any, get_origin

from attrs import fields, has
lazy from cattrs import BaseConverter

from camel_kit_core.controller.state import RunState
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.settings import SettingValue
from camel_kit_core.storage.migrations import READABLE_FORMATS, STATE_FORMAT, migrate_state
from camel_kit_core.util.files import compute_digest
from camel_kit_core.util.log import log_debug


def encode_state(state: RunState) -> bytes:
    """Return the content of `state.json` for `state`."""
    body = _serialize_for_digest(_get_converter().unstructure(state))
    return f'{{"format":{STATE_FORMAT},"digest":"{compute_digest(body)}","state":{body}}}\n'.encode()


def decode_state(content: bytes, run_id: str) -> RunState | None:
    """Return the state in `content`, migrated to the current format, or None if `content` is damaged.

    Raises a `Refusal` that names `run_id` if the format is a later one, or if the state does not match its format.
    """
    try:
        envelope = json.loads(content)
        stored_format, stored_state = envelope["format"], envelope["state"]
        is_intact = envelope["digest"] == compute_digest(_serialize_for_digest(stored_state))
    except ValueError, KeyError, TypeError:
        return None
    if stored_format not in READABLE_FORMATS:
        cause = f"run {run_id} was stored by a later Camel-Kit; upgrade to open it"
        raise Refusal(ErrorCode.HANDOFF_READ_FAILED, cause)
    if not is_intact:
        return None
    if stored_format != STATE_FORMAT:
        log_debug(__name__, "run %s: migrating the state from format %s to %s", run_id, stored_format, STATE_FORMAT)
    try:
        migrate_state(stored_state, stored_format)
        return _get_converter().structure(stored_state, RunState)
    except Exception as error:  # cattrs raises a plain Exception for an invalid literal
        reason = f"missing key {error}" if isinstance(error, KeyError) else error
        cause = f"the state of run {run_id} does not match format {stored_format} ({reason}); start a new run"
        raise Refusal(ErrorCode.HANDOFF_READ_FAILED, cause) from error


def _serialize_for_digest(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


@cache
def _get_converter() -> BaseConverter:
    """Return the converter for `RunState`. A `BaseConverter` generates no code, which keeps `--status` fast."""
    converter = BaseConverter(detailed_validation=False)
    converter.register_structure_hook_func(has, _structure_exact_fields)
    converter.register_unstructure_hook_func(has, _unstructure_stored_fields)
    converter.register_structure_hook(SettingValue, lambda parts, _: SettingValue(*parts))
    converter.register_unstructure_hook(SettingValue, list)
    converter.register_structure_hook_func(_is_frozendict, lambda items, _: frozendict(items))
    converter.register_unstructure_hook_func(_is_frozendict, dict)
    converter.register_unstructure_hook(StrEnum, str)
    return converter


def _structure_exact_fields(stored: dict[str, Any], cls: type) -> Any:
    """Build the attrs class `cls` from `stored`. Raises `ValueError` unless the keys are exactly its stored fields."""
    field_names = _get_stored_fields(cls).keys()
    if stored.keys() != field_names:
        unknown_keys, missing_keys = sorted(stored.keys() - field_names), sorted(field_names - stored.keys())
        raise ValueError(f"{cls.__name__} has unknown keys {unknown_keys} and missing keys {missing_keys}")
    return _get_converter().structure_attrs_fromdict(stored, cls)


def _unstructure_stored_fields(instance: Any) -> dict[str, Any]:
    converter, stored_fields = _get_converter(), _get_stored_fields(instance.__class__)
    return {
        name: converter.unstructure(getattr(instance, name), field_type) for name, field_type in stored_fields.items()
    }


@cache
def _get_stored_fields(cls: type) -> dict[str, Any]:
    """Return the type of each field of the attrs class `cls` by name, except for fields marked `is_transient`."""
    return {field.name: field.type for field in fields(cls) if not field.metadata.get("is_transient")}


def _is_frozendict(annotation: Any) -> bool:
    return get_origin(annotation) is frozendict
