"""The issue layer of settings, from labels that start with `camel-kit:agent:`."""

import re
lazy from collections.abc import Callable, Iterable

from camel_kit_core.api import (
    AGENT_ROLES,
    APPROVAL_REQUIRED,
    PLAN_REVIEW_ROUNDS,
    VERIFIER_ENABLED,
    ErrorCode,
    Refusal,
    Setting,
    Settings,
    SettingValue,
    find_closest_match,
)

SETTING_LABEL_PREFIX = "camel-kit:agent:"
FIELDS = ("backend", "model", "effort")
SAFEGUARDS: dict[str, Setting[int]] = {
    setting.key: setting for setting in (APPROVAL_REQUIRED, VERIFIER_ENABLED, PLAN_REVIEW_ROUNDS)
}

# What a label may name, and the settings that it stands for. A label has 50 characters at most, hence the short forms.
KEYS_BY_LABEL_NAME: dict[str, tuple[str, ...]] = {
    **{field: tuple(f"agent.{role}.{field}" for role in AGENT_ROLES) for field in FIELDS},
    **{role: (f"agent.{role}.model",) for role in AGENT_ROLES},
    **{f"{role}.{field}": (f"agent.{role}.{field}",) for role in AGENT_ROLES for field in FIELDS},
    **{key: (key,) for key in SAFEGUARDS},
    "approval": (APPROVAL_REQUIRED.key,),
}


def build_issue_layer(labels: Iterable[str], inherited: Settings, warn: Callable[[str], None]) -> dict[str, str]:
    """Return the settings that `labels` specify, and call `warn` for each label that is ignored.

    A label for one role overrides a label for all roles. A safeguard cannot be lowered below its `inherited` value.
    """
    chosen: dict[tuple[bool, str], tuple[str, str]] = {}
    for label in labels:
        keys, value = _parse_label(label)
        if not keys:
            warn(f"Ignoring the label {label!r}: an issue cannot set that")
        for key in keys:
            if key in SAFEGUARDS and _parse_safeguard_level(key, value, label) < inherited[SAFEGUARDS[key]]:
                warn(f"Ignoring the label {label!r}: an issue cannot lower {key}")
                continue
            previous_value, previous_label = chosen.setdefault((len(keys) == 1, key), (value, label))
            if previous_value != value:
                raise Refusal(
                    ErrorCode.INVALID_INPUT, f"the labels {previous_label!r} and {label!r} both set {key}; remove one"
                )
    return {key: value for (_, key), (value, _) in sorted(chosen.items())}


def _parse_label(label: str) -> tuple[tuple[str, ...], str]:
    """Return the setting keys and the value that `label` specifies; no keys if it names no allowed setting."""
    text = label[len(SETTING_LABEL_PREFIX) :].strip()
    if text.lower() in {"approval", APPROVAL_REQUIRED.key}:
        text += "=true"
    elif "=" not in text:
        match = re.fullmatch(rf"(?i)((?:\w+[.:])?(?:{'|'.join(FIELDS)})|{'|'.join(KEYS_BY_LABEL_NAME)}):(.*)", text)
        text = f"{match[1]}={match[2]}" if match else f"backend={text}"
    name, _, value = (part.strip() for part in text.partition("="))
    name = name.lower().replace(":", ".")
    if name not in KEYS_BY_LABEL_NAME:
        if suggestion := find_closest_match(name, KEYS_BY_LABEL_NAME, cutoff=0.85):
            raise Refusal(
                ErrorCode.INVALID_INPUT,
                f"the label {label!r} names no setting; write {SETTING_LABEL_PREFIX}{suggestion}={value}",
            )
        return (), ""
    if not re.fullmatch(r"[A-Za-z0-9][\w./:@\[\]-]*", value):
        raise Refusal(ErrorCode.INVALID_INPUT, f"the label {label!r} needs a plain word as its value")
    return KEYS_BY_LABEL_NAME[name], value


def _parse_safeguard_level(key: str, value: str, label: str) -> int:
    """Parse `value` as the setting `key`, naming `label` in any error."""
    return Settings({key: SettingValue(value, "issue", f"the label {label!r}")})[SAFEGUARDS[key]]
