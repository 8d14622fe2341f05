"""Resolves the URL and the API key of a request. Only the user may choose them, not a cloned project or an issue."""

import os
import re

from attrs import field, frozen

from camel_kit_core.api import (
    ErrorCode,
    Refusal,
    Setting,
    Settings,
    SettingValue,
    get_user_settings_path,
    read_settings_layer,
)
from camel_kit_openai.settings import BASE_URL, KEY_VARIABLE, LOOPBACK_URL, MODEL

VARIABLE_BY_SETTING = {BASE_URL.key: "OPENAI_BASE_URL", MODEL.key: "OPENAI_MODEL"}
USER_CONTROLLED_ORIGINS = {"default", "user", "file", "command line"}


@frozen
class ChatEndpoint:
    url: str
    model: str
    key: str = field(repr=False)
    key_advice: str  # shown if the server rejects the request


def resolve_endpoint(run_settings: Settings) -> ChatEndpoint:
    """Return the endpoint for `run_settings` and the environment, or raise `Refusal`.

    A URL that the user did not choose must be on loopback, and receives no key.
    """
    environment = Settings(
        {
            key: SettingValue(text, "default", name)
            for key, name in VARIABLE_BY_SETTING.items()
            if (text := _read_variable(name))
        }
    )
    settings = environment.merge_layer({key: value for key, value in run_settings.values.items() if value.text})
    url, model = settings[BASE_URL], settings[MODEL]
    if _is_untrusted_value(BASE_URL, settings, environment):
        advice = _describe_untrusted_value(BASE_URL, settings)
        if not LOOPBACK_URL.fullmatch(url):
            raise Refusal(ErrorCode.INVALID_INPUT, advice)
        return ChatEndpoint(url, model, "", f"no key was sent, because {advice}")
    if _is_untrusted_value(KEY_VARIABLE, settings, environment):
        raise Refusal(ErrorCode.INVALID_INPUT, _describe_untrusted_value(KEY_VARIABLE, settings))
    variable = settings[KEY_VARIABLE]
    key = _read_variable(variable)
    if not key and url == BASE_URL.default:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{variable} is not set; export your key, or set {BASE_URL.key}")
    if not re.fullmatch(r"[!-~]*", key):
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{variable} holds a space or a character that no key has; export it again"
        )
    return ChatEndpoint(url, model, key, f"check the key in {variable}" if key else f"{variable} is not set")


def _read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _is_untrusted_value(setting: Setting[str], settings: Settings, environment: Settings) -> bool:
    """Return whether the project or an issue gives `setting` a value that differs from the user's."""
    if settings.get_value(setting).origin in USER_CONTROLLED_ORIGINS:
        return False
    user_settings = (
        environment.merge_layer(read_settings_layer(get_user_settings_path(), "user"))
        if get_user_settings_path().exists()
        else environment
    )
    return settings[setting] != user_settings[setting]


def _describe_untrusted_value(setting: Setting[str], settings: Settings) -> str:
    value = settings.get_value(setting)
    return (
        f"{value.location or value.origin} sets {setting.key}, which only you may choose. "
        f"If you trust it, repeat it in {get_user_settings_path()}"
    )
