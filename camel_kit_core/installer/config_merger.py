"""Merges generated entries into one of the user's configuration files."""

import json
from copy import deepcopy
from typing import Any
lazy from collections.abc import Mapping

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.installer.formats import KeyPath, get_config_format, nest_value
from camel_kit_core.installer.models import Entry, Item
from camel_kit_core.util.files import compute_digest

MAX_CONFIG_CHARACTERS = 500_000


class ConfigMerger:
    """Merges parts into `text`, the content of the file `path`.

    `entry_digests` has the digest of each entry as `init` last wrote it, which distinguishes an outdated entry from one
    that the user edited. `force` also replaces edited entries.
    """

    def __init__(self, path: str, text: str, entry_digests: Mapping[str, str], force: bool) -> None:
        self.path = path
        self.entry_digests = dict(entry_digests)
        self.user_modified_entries: list[str] = []  # labels of the entries that retain the user's value
        self.has_replaced_value = False
        self._force = force
        self._format = get_config_format(path)
        self._text = text if text.endswith("\n") or not text else f"{text}\n"
        self._edits: list[tuple[KeyPath, Any]] = []
        if len(text) > MAX_CONFIG_CHARACTERS:
            raise self._build_error(f"is over the limit of {MAX_CONFIG_CHARACTERS:,} characters")
        try:
            data = self._format.parse_text(self._text)
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise self._build_error(f"cannot be read ({cause})") from None
        if not _is_within_value_limit(MAX_CONFIG_CHARACTERS, data):
            raise self._build_error(f"has aliases that expand to over {MAX_CONFIG_CHARACTERS:,} values")
        self._is_blank = data is None
        self._data: Any = {} if data is None else data

    def add_part(self, part: Entry | Item) -> None:
        """Add or update `part`. Raise `Refusal` if the file has another type of value at `part.at`."""
        label = ".".join(part.at)
        is_item = isinstance(part, Item)
        value = self._data
        for depth, key in enumerate(part.at):
            if not isinstance(value, dict):
                if isinstance(part, Entry) and part.optional and depth:
                    return
                raise self._build_error(f"must have a mapping at {'.'.join(part.at[:depth]) or 'the top'}")
            value = value.get(key)
            if value is None:
                self._set_value(
                    part.at[: depth + 1], nest_value(part.at[depth + 1 :], [part.value] if is_item else part.value)
                )
                self._record_digest(part)
                return
        if isinstance(part, Entry):
            self._update_entry(part, part.at, value)
        elif isinstance(value, list):
            self._add_member(part, value)
        else:
            raise self._build_error(f"must have a list at {label}")

    def build_text(self) -> str | None:
        """Return the merged text, or None if nothing changes. It is parsed again, so a wrong edit is never saved."""
        if not self._edits:
            return None
        if self._is_blank and not self._text:
            return self._format.format_data(self._data)
        try:
            text = self._text + self._format.format_data(self._data) if self._is_blank else self._apply_edits()
            if self._format.parse_text(text) == self._data:
                return text
        except ValueError, LookupError, RecursionError:
            pass
        required_edits = "; ".join(f"{'.'.join(map(str, at))} = {json.dumps(value)}" for at, value in self._edits)
        raise self._build_error(f"is written in a form that cannot be edited safely; it needs {required_edits}")

    def _apply_edits(self) -> str:
        text = self._text
        for at, value in self._edits:
            text = self._format.set_value(text, at, value)
        return text

    def _add_member(self, item: Item, members: list[Any]) -> None:
        """Update the one of `members` that `item.key` identifies, or else add `item.value` if it is missing."""
        for index, member in enumerate(members):
            if item.key and isinstance(member, dict) and member.get(item.key) == item.value[item.key]:
                self._update_entry(item, (*item.at, index), member)
                return
        if item.value not in members:
            is_upgrade = item.replaces is not None and item.replaces in members
            self.has_replaced_value |= is_upgrade
            self._set_value((*item.at, members.index(item.replaces) if is_upgrade else len(members)), item.value)
            self._record_digest(item)

    def _update_entry(self, part: Entry | Item, at: KeyPath, current: Any) -> None:
        """Replace `current`, the value under the keys `at`, with `part.value`, unless the user edited it."""
        if current != part.value:
            if not self._force and self.entry_digests.get(_format_label(part)) != _compute_value_digest(current):
                self.user_modified_entries.append(_format_label(part))
                return
            self.has_replaced_value = True
            self._replace_value(at, current, part.value)
        self._record_digest(part)

    def _replace_value(self, at: KeyPath, current: Any, new_value: Any) -> None:
        """Replace `current` with `new_value`, key by key if possible, which preserves the comments between keys."""
        if isinstance(current, dict) and isinstance(new_value, dict) and current.keys() <= new_value.keys():
            for key, value in new_value.items():
                self._replace_value((*at, key), current.get(key), value)
        elif current != new_value:
            self._set_value(at, new_value)

    def _set_value(self, at: KeyPath, value: Any) -> None:
        """Set `value` under the keys `at` in the parsed data, and record the edit for the text."""
        self._edits.append((at, value))
        parent = self._data
        for key in at[:-1]:
            parent = parent[key]
        if at[-1] == len(parent):
            parent.append(None)
        parent[at[-1]] = deepcopy(value)

    def _record_digest(self, part: Entry | Item) -> None:
        if isinstance(part, Entry) or part.key:
            self.entry_digests[_format_label(part)] = _compute_value_digest(part.value)

    def _build_error(self, problem: str) -> Refusal:
        return Refusal(
            ErrorCode.INVALID_INPUT, f"{self.path} {problem}. Nothing was changed; fix it and run init again"
        )


def _is_within_value_limit(limit: int, data: Any) -> bool:
    """Return whether `data` has at most `limit` values. YAML aliases can make it huge or cyclic."""
    values = [data]
    for value in values:
        if isinstance(value, dict | list):
            values.extend(value.values() if isinstance(value, dict) else value)
        if len(values) > limit:
            return False
    return True


def _format_label(part: Entry | Item) -> str:
    """Return the key of `part` in the manifest."""
    return ".".join((*part.at, str(part.value[part.key])) if isinstance(part, Item) else part.at)


def _compute_value_digest(value: Any) -> str:
    """Return a digest of `value` that ignores the order of keys, because some hosts rewrite their settings."""
    try:
        return compute_digest(json.dumps(value, sort_keys=True))
    except TypeError, ValueError:
        return "not JSON"  # differs from every digest, and `init` writes only JSON values
