"""Copies a Playwright trace without its secrets, and without the members that the trace viewer does not need."""

import json
import re
import zipfile
from functools import cache
from typing import Any
lazy from collections.abc import Callable
lazy from pathlib import Path

from camel_kit_core.api import MASK, is_secret_name

_EVENT_MEMBER_SUFFIXES = (".trace", ".network")  # one JSON object on each line
_RENDERED_RESOURCE_TYPES = frozenset({"stylesheet", "image", "font"})
_CREDENTIAL_NAME = re.compile(r"(?i)cookie|authorization|[cx]srf|session")
_INPUT_VALUE_ATTRIBUTES = ("value", "__playwright_value_")


def write_masked_trace(source_path: Path, target_path: Path, mask: Callable[[str], str]) -> None:
    """Copy the events of the trace at `source_path`, and the resources that they still refer to, applying `mask`."""
    mask = cache(mask)
    with zipfile.ZipFile(source_path) as source, zipfile.ZipFile(target_path, "w", zipfile.ZIP_DEFLATED) as target:
        event_texts = {
            name: "".join(_mask_event(line, mask) for line in source.read(name).splitlines() if line)
            for name in source.namelist()
            if name.endswith(_EVENT_MEMBER_SUFFIXES)
        }
        for name in source.namelist():
            if name in event_texts:
                target.writestr(name, event_texts[name])
            elif name.startswith("resources/") and any(
                name.removeprefix("resources/") in text for text in event_texts.values()
            ):
                target.writestr(name, _mask_resource(source.read(name), mask))


def _mask_event(line: bytes, mask: Callable[[str], str]) -> str:
    event = json.loads(line)
    if event.get("type") == "resource-snapshot":
        _remove_private_content(event["snapshot"])
    return json.dumps(_mask_value(event, mask)) + "\n"


def _remove_private_content(entry: dict[str, Any]) -> None:
    """Remove from the HAR `entry` the cookies, and each body that a DOM snapshot does not need for rendering."""
    request, response = entry["request"], entry["response"]
    request["cookies"], response["cookies"] = [], []
    request.pop("postData", None)
    if entry.get("_resourceType") not in _RENDERED_RESOURCE_TYPES:
        response["content"] = {key: value for key, value in response["content"].items() if key in {"size", "mimeType"}}


def _mask_value(value: Any, mask: Callable[[str], str]) -> Any:
    """Return the JSON `value` with `mask` applied to each string, and without the values of credentials."""
    if isinstance(value, list):
        return [_mask_value(item, mask) for item in value]
    if isinstance(value, dict):
        masked_keys = _INPUT_VALUE_ATTRIBUTES if _is_credential(value) else ()
        return {key: MASK if key in masked_keys else _mask_value(item, mask) for key, item in value.items()}
    return mask(value) if isinstance(value, str) else value


def _is_credential(fields: dict[str, Any]) -> bool:
    """Return whether `fields`, of a header, a query parameter or an element's attributes, hold a credential."""
    if fields.keys().isdisjoint(_INPUT_VALUE_ATTRIBUTES):
        return False
    name = str(fields.get("name", ""))
    return str(fields.get("type")).lower() == "password" or is_secret_name(name) or bool(_CREDENTIAL_NAME.search(name))


def _mask_resource(content: bytes, mask: Callable[[str], str]) -> bytes:
    if b"\0" in content:  # a raster image or a font
        return content
    return mask(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
