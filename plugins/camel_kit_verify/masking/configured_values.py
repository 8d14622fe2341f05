"""Collects the values that the user has configured: in the project's files, the settings and the environment."""

import os
import re
from contextlib import suppress
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_core.api import (
    DESIGN_FILE,
    DIRECTORY_VARIABLES,
    ConfiguredValue,
    Refusal,
    compute_digest,
    find_files,
    is_opaque,
    is_secret_name,
    read_bytes,
)
from camel_kit_jvm import settings
from camel_kit_jvm.snapshot import FileContent
from camel_kit_project.configuration.properties import is_option, parse_user_entries
from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, YamlNode, YamlScalar, parse_yaml_documents
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.snapshot import FileSnapshot

_APPLICATION_FILE = re.compile(r"(?:.*/)?(?:application|bootstrap|microprofile-config)[^/]*\.(?:properties|ya?ml)")
_FILE_NAMES = ("*.properties", "application*.y*ml", "bootstrap*.y*ml")
_ASSIGNMENT = re.compile(r"(?m)^[ \t]*+(?:export +|- +)?([\w.\[\]%-]{1,200})[ \t]*+[=:][ \t]*+(\S[^\r\n]*)")
_QUOTED_VALUE = re.compile(r"""(["'])(.*?)\1(?:\s|$)""")
_PROFILE_PREFIX = re.compile(r"^%[\w,-]+\.")
_IDENTITY_OPTION = re.compile(r"(?i)(?:user(?:-?name)?|host(?:-?name)?|brokers|account(?:-?name)?|client-?id)$")


def read_configuration_snapshot(root: Path) -> FileSnapshot:
    """Read the configuration files and the design of the project in `root`."""
    paths = [path for directory in (root, root / "config") for name in _FILE_NAMES for path in directory.glob(name)]
    resource_directories = list(root.glob("src/*/resources"))
    paths += (
        path for name in _FILE_NAMES for directory in resource_directories for path in find_files(directory, name)
    )
    contents = {path: read_bytes(path) for path in (*paths, root / DESIGN_FILE) if path.is_file()}
    return {
        path.relative_to(root).as_posix(): FileContent(compute_digest(data), data) for path, data in contents.items()
    }


def collect_configured_values(files: FileSnapshot, context: Context, *, template_text: str) -> list[ConfiguredValue]:
    """Return the user's values for the project in `files`, whose routes and design are `template_text`."""
    referenced_keys = set(re.findall(r"\{\{\??([\w.-]+)", template_text))
    values: list[ConfiguredValue] = []
    for name, content in (*files.items(), *_read_sibling_configuration(context.project)):
        is_application_file = bool(_APPLICATION_FILE.fullmatch(name))
        if is_application_file or name.endswith(".properties"):
            values += (
                entry
                for entry in _parse_configuration(name, content)
                if entry.key in referenced_keys
                or is_secret_name(entry.key)
                or (is_application_file and not _is_option_constant(entry))
            )
    return [*values, *_read_dotenv_files(context.project), *_collect_settings(context), *_collect_variables(context)]


def _read_sibling_configuration(project: Path) -> Iterator[tuple[str, FileContent]]:
    """Yield the name and content of each configuration file of the modules that `project` has on its class path."""
    with suppress(Refusal):  # a build file is unreadable, so nothing is built
        for directory in detect_build(project).list_siblings():
            yield from read_configuration_snapshot(directory).items()


def _is_option_constant(entry: ConfiguredValue) -> bool:
    """Return whether `entry` gives an option of the runtime a word such as `earliest`, or a name such as `my-app`."""
    is_word = bool(re.fullmatch(r"[\w*/-]*", entry.value)) and not is_opaque(entry.value)
    return is_word and is_option(entry.key) and not _IDENTITY_OPTION.search(entry.key)


def _parse_configuration(name: str, content: FileContent) -> list[ConfiguredValue]:
    try:
        if name.endswith(".properties"):
            pairs = parse_user_entries(content.read_bytes())
            # The entries were decoded as Latin-1, and some runtimes decode them as UTF-8.
            pairs += [(key, _decode_as_utf8(value)) for key, value in pairs if not value.isascii()]
        else:
            pairs = [
                pair for document in parse_yaml_documents(content.read_text()) for pair in _flatten_yaml("", document)
            ]
    except YamlError, Refusal:  # the error that reports a malformed file may quote its values
        pairs = _parse_assignments(content.read_text())
    return [ConfiguredValue(_PROFILE_PREFIX.sub("", key), value.strip()) for key, value in pairs]


def _decode_as_utf8(latin1_text: str) -> str:
    return latin1_text.encode("latin-1", errors="replace").decode(errors="replace")


def _flatten_yaml(key: str, node: YamlNode) -> Iterator[tuple[str, str]]:
    if isinstance(node, YamlScalar):
        yield key, node.text
    elif isinstance(node, YamlMapping):
        for name, child in node.entries.items():
            yield from _flatten_yaml(f"{key}.{name}" if key else name, child)
    else:
        for item in node.items:
            yield from _flatten_yaml(key, item)


def _parse_assignments(text: str) -> list[tuple[str, str]]:
    """Return the `KEY=VALUE` lines of `text`, without quotes and trailing comments."""
    return [
        (key, quoted[2] if (quoted := _QUOTED_VALUE.match(value)) else value.partition(" #")[0].strip())
        for key, value in _ASSIGNMENT.findall(text)
    ]


def _read_dotenv_files(project: Path) -> Iterator[ConfiguredValue]:
    for path in sorted((*project.glob(".env"), *project.glob(".env.*"), *project.glob(".envrc"))):
        if path.is_file() and os.access(path, os.R_OK):
            for name, value in _parse_assignments(path.read_text("utf-8-sig", "replace")):
                yield ConfiguredValue(f"env:{name}", value)


def _collect_settings(context: Context) -> Iterator[ConfiguredValue]:
    for setting in settings.SERVERS:
        value = context.settings[setting]
        if value.startswith("env:"):
            yield ConfiguredValue(value, os.environ.get(value.removeprefix("env:"), ""), is_secret_name(setting.key))
        else:
            yield ConfiguredValue(setting.key, value)


def _collect_variables(context: Context) -> Iterator[ConfiguredValue]:
    passed_names = context.settings[settings.VARIABLES]
    for name, value in os.environ.items():
        if name in passed_names or (is_secret_name(name) and name not in DIRECTORY_VARIABLES):
            yield ConfiguredValue(f"env:{name}", value.strip(), is_secret=True)
