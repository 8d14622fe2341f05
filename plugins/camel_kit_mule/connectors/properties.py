"""Converts an application's properties to a design's, with references to the environment in place of secrets."""

import re
from functools import cache
from itertools import count

from camel_kit_core.api import format_variable_name, is_secret_name
from camel_kit_mule.events import ConversionError
from camel_kit_mule.source.literal_secrets import get_dummy_value
from camel_kit_mule.source.model import INCLUSION_PREFIX, PLACEHOLDER_PATTERN, SECURE_PREFIX, resolve_placeholders
from camel_kit_mule.source.secrets import find_secret_keys, is_secret_property
lazy from camel_kit_mule.source.model import Application

_DEFAULTS_BY_WORD = frozendict(port="8081", host="localhost", url="http://localhost:8080", dir="data", home="data")


def convert_key(key: str) -> str:
    """Return the design's key for Mule's `key`. A `:` would start a default value in Camel's placeholder."""
    return re.sub(r"[^\w.-]+", ".", key)


class PropertyTable:
    """The properties of a plan. Converting a text gives a default to each empty or missing property in it."""

    def __init__(self, application: Application) -> None:
        self._values = dict(application.properties)  # by Mule's key
        self.secret_keys = find_secret_keys(application)
        self._camel_values: dict[str, str] = {}
        self._secret_defaults: dict[str, str] = {}
        self.defaults: dict[str, str] = {}  # the values that were chosen, by Mule's key

    def convert_text(self, text: str, default: str = "") -> str:
        """Return `text` with Camel's placeholders. `default` is for an empty property that is the whole `text`."""
        self.add_defaults(text, default)
        return _convert_placeholders(text)

    def add_defaults(self, text: str, default: str = "", *, may_be_empty: bool = False) -> None:
        """Give a value to each missing property in `text`, and unless `may_be_empty` to each empty one."""
        for key in PLACEHOLDER_PATTERN.findall(text):
            value = default if default and text == f"${{{key}}}" else ""
            if key.startswith(INCLUSION_PREFIX):
                continue
            if key in self.secret_keys or (key not in self._values and is_secret_property(key, "")):
                self.secret_keys.add(key)
                self._values.setdefault(key, "")
                if value.isdecimal() and not is_secret_name(key):  # a dummy value is not a valid port
                    self._secret_defaults.setdefault(key, value)
            elif key not in self._values or not (self._values[key].strip() or may_be_empty):
                self._values[key] = self.defaults[key] = value or _choose_default(key)

    def convert_secret(self, text: str, key: str) -> str:
        """Return a placeholder for the secret `text`. A literal or an included file becomes the new property `key`."""
        if not text:
            return ""
        if (match := PLACEHOLDER_PATTERN.fullmatch(text)) and not match[1].startswith(INCLUSION_PREFIX):
            key = match[1]
        self.secret_keys.add(key)
        return self.convert_text(f"${{{key}}}")

    def add_property(self, key: str, value: str) -> str:
        """Set `key` to `value`, which has Camel's placeholders, unless it is set. Return the value that it has."""
        placeholder = _convert_placeholders(f"${{{key}}}")
        if placeholder in value and placeholder != value:
            raise ConversionError(f"the application's property {key} has another meaning in a design")
        return self._camel_values.setdefault(key, value)

    def add_literal(self, key: str, value: str) -> str:
        """Return a placeholder for a new property with `value`. Its key is `key`, with a number if that is taken."""
        keys = (f"{key}{number}" if number > 1 else key for number in count(1))
        key = next(key for key in keys if key not in self._values and self.add_property(key, value) == value)
        return f"{{{{{key}}}}}"

    def resolve_text(self, text: str) -> str:
        """Return `text` as it is in an example."""
        return resolve_placeholders(text, self._get_script_values()) if "${" in text else text

    def _get_script_values(self) -> dict[str, str]:
        """Return the values, in which a secret is the dummy that the harness gives to its environment variable."""
        return self._values | {
            key: self._secret_defaults.get(key) or get_dummy_value(_get_variable(key))
            for key in self._values
            if key in self.secret_keys
        }

    def build_design_properties(self) -> dict[str, str]:
        for value in [value for key, value in self._values.items() if key not in self.secret_keys]:
            self.add_defaults(value, may_be_empty=True)
        properties = {convert_key(key): self._get_design_value(key) for key in self._values}
        return properties | {key: value for key, value in self._camel_values.items() if value != f"{{{{{key}}}}}"}

    def build_script_properties(self) -> dict[str, str]:
        values = self._get_script_values()
        return {key: resolve_placeholders(value, values) for key, value in values.items()}

    def _get_design_value(self, key: str) -> str:
        if key not in self.secret_keys:
            return _convert_placeholders(self._values[key])
        default = self._secret_defaults.get(key)
        return f"{{{{env:{_get_variable(key)}{f':{default}' if default else ''}}}}}"


def _convert_placeholders(text: str) -> str:
    return PLACEHOLDER_PATTERN.sub(lambda match: f"{{{{{convert_key(match[1])}}}}}", text)


@cache
def _get_variable(key: str) -> str:
    """Return the environment variable for `key`. A single word gets a prefix, as the system sets `USER` and `PATH`."""
    variable = format_variable_name(key.removeprefix(SECURE_PREFIX))
    return variable if "_" in variable else f"APP_{variable}"


def _choose_default(key: str) -> str:
    words = format_variable_name(key).lower().split("_")
    return _DEFAULTS_BY_WORD.get(words[-1], "-".join(words) or "value")
