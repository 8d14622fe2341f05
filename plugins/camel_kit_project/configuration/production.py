"""The properties that the packaged application reads, and the references to properties in a source file."""

import re
lazy from pathlib import Path

from camel_kit_design.model import RESOURCES_DIRECTORY
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_routes.cli_directory import is_cli_directory, list_top_level_files
from camel_kit_routes.configuration import read_configuration_file
from camel_kit_routes.placeholders import apply_dollar_defaults

_KEY = r"([\w.-]+)"
_OPTIONAL_REFERENCE = re.compile(rf"\{{\{{\?{_KEY}|(?:\{{\{{|\$\{{(?:properties:)?){_KEY}:([^{{}}]*)")
_REFERENCE = re.compile(rf"(?:\{{\{{[?!]?|\$\{{(?:properties:|propertiesExist:!?)?|Propert\w*\([^\"()]*\"){_KEY}")
_PRODUCTION_PREFIX = re.compile(r"%(?:[\w-]+,)*prod(?:,[\w-]+)*\.")


def read_production_properties(root: Path, runtime: str) -> dict[str, str]:
    """Return the properties that the application in `root` has on `runtime` when it starts with no arguments."""
    if is_cli_directory(root):
        return read_cli_properties(root)
    resources = root / RESOURCES_DIRECTORY
    if runtime == "main":
        return read_file_properties(resources / "application.properties")
    properties = read_project_properties(root)
    if runtime == "quarkus":
        properties |= _read_files(resources, "application", suffixes=("yml", "yaml"))
        properties |= {
            key[match.end() :]: value for key, value in properties.items() if (match := _PRODUCTION_PREFIX.match(key))
        }
        return properties | _read_files(resources, "application-prod")
    properties |= _read_files(resources / "config", "application")
    active_profiles = apply_dollar_defaults(properties.get("spring.profiles.active", ""))
    for profile in re.findall(r"[\w-]+", active_profiles) or ["default"]:
        properties |= _read_files(resources, f"application-{profile}")
    return properties


def read_cli_properties(root: Path) -> dict[str, str]:
    """Return the properties that `camel run *` loads in `root`. Its default profile is `dev`."""
    paths = [path for path in list_top_level_files(root) if path.suffix == ".properties"]
    paths = [path for path in paths if not path.name.startswith(("application.", "application-"))]
    paths += (root / "application.properties", root / "application-dev.properties")
    return {key: value for path in paths for key, value in read_file_properties(path).items()}


def read_file_properties(path: Path) -> dict[str, str]:
    """Return the scalar properties in `path`, without those for another profile than the file's own."""
    entries = read_configuration_file(path)[0] if path.is_file() else []
    is_profile_file = path.stem.startswith("application-")
    return {
        entry.key: entry.value
        for entry in entries
        if (is_profile_file or not entry.in_profile) and entry.value != "${list}"
    }


def list_referenced_keys(text: str) -> set[str]:
    """Return the keys of the placeholders and property annotations in `text`."""
    return set(_REFERENCE.findall(text))


def list_optional_references(text: str) -> list[tuple[str, str | None]]:
    """Return the key and default of each `{{key:default}}` in `text`; the default of `{{?key}}` is None."""
    matches = _OPTIONAL_REFERENCE.findall(text)
    return [(optional_key, None) if optional_key else (key, default) for optional_key, key, default in matches]


def _read_files(
    directory: Path, stem: str, suffixes: tuple[str, ...] = ("yml", "yaml", "properties")
) -> dict[str, str]:
    files = (read_file_properties(directory / f"{stem}.{suffix}") for suffix in suffixes)
    return {key: value for properties in files for key, value in properties.items()}
