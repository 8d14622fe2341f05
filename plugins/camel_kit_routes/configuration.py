"""An application's properties, from `application.properties` or `application.yaml`, with their lines and profiles."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_core.api import PropertyEntry, Refusal, UnreadableFileError, read_text
from camel_kit_routes.problems import Problem
from camel_kit_syntax.properties import flatten_yaml, read_effective_properties
lazy from camel_kit_routes.parsers.yaml.parser import describe_yaml_error
lazy from camel_kit_syntax.yaml_tree import YamlError, parse_yaml_documents

_DEVELOPMENT_PROFILES = frozenset({"dev", "development", "local", "test", "testing", "it", "ci"})
_PROFILE_PREFIX = r"%([\w,-]+)\."
# The build replaces a token such as `@project.version@`. No YAML value may start with one.
_BUILD_TOKEN = r"(?m)^([ \t]*+(?:- ++)?(?:[\w.-]++:[ \t]++)?)(@[\w.-]++@[^\s']*+)(?=[ \t]*+(?:#|\r?$))"
_PROFILE_KEYS = ("spring.config.activate.on-profile", "spring.profiles")
_UNREADABLE_FIX = "correct it, and save it as UTF-8 text"


class ConfigurationProperty(NamedTuple):
    """One property of the application. `key` has no profile prefix."""

    key: str
    value: str
    file: Path
    line: int
    in_profile: bool
    profile: str = ""  # the comma-separated names of the profiles that it is limited to

    @property
    def is_for_production(self) -> bool:
        """False if the property applies only in development or test profiles."""
        return not _DEVELOPMENT_PROFILES.issuperset(self.profile.lower().replace(" ", "").split(","))


def read_configuration_file(path: Path) -> tuple[list[ConfigurationProperty], list[Problem]]:
    """Return the properties in `path`, or else the problem that makes the file unreadable."""
    try:
        entries = list(_read_entries(path))
    except YamlError as error:
        return [], [describe_yaml_error(error)._replace(file=path)]
    except Refusal as error:
        cause = error.format_cause("this file") if isinstance(error, UnreadableFileError) else error.cause
        line = error.location.line if error.location else 1
        return [], [Problem("unreadable-file", line, cause, _UNREADABLE_FIX, certain=False, file=path)]
    file_profile = path.stem.removeprefix("application-") if path.stem.startswith("application-") else None
    properties = []
    for (key, value, line), document_profile in entries:
        prefix = re.match(_PROFILE_PREFIX, key) if key.startswith("%") else None
        profile = prefix[1] if prefix else file_profile or document_profile
        properties.append(
            ConfigurationProperty(
                key=key[prefix.end() :] if prefix else key,
                value=value,
                file=path,
                line=line,
                in_profile=profile is not None or key.startswith("%"),
                profile=profile or "",
            )
        )
    return properties, []


def _read_entries(path: Path) -> Iterator[tuple[PropertyEntry, str | None]]:
    """Yield each entry of `path` with its YAML document's profile: None in the first document, "" if unnamed."""
    if path.suffix == ".properties":
        yield from ((entry, None) for entry in read_effective_properties(path))
        return
    text = re.sub(_BUILD_TOKEN, r"\1'\2'", read_text(path))
    for index, document in enumerate(parse_yaml_documents(text)):
        entries = flatten_yaml(document)
        profile = next((entry.value for entry in entries if entry.key in _PROFILE_KEYS), "" if index else None)
        yield from ((entry, profile) for entry in entries)
