"""Makes the examples run with the production values of the properties that the flows read.

Configuration under `src/test/resources`, and Quarkus's `test` profile, take precedence in tests, and would hide a wrong
value in the main configuration. Other keys there, such as a test's data source, still apply.
"""

import re
lazy from pathlib import Path

import javaproperties

from camel_kit_design.model import BEANS_FILE, RESOURCES_DIRECTORY
from camel_kit_jvm.snapshot import FileContent
from camel_kit_project.configuration.production import (
    list_optional_references,
    list_referenced_keys,
    read_production_properties,
)
from camel_kit_project.target import resolve_project_target
lazy from camel_kit_design.model import Design
lazy from camel_kit_jvm.snapshot import FileSnapshot

_CONFIGURATION = re.compile(r"src/(main|test)/resources/((?:config/)?application(-[\w-]+)?)\.(?:properties|ya?ml)")
_PROFILE_KEY = re.compile(r"(?m)^\W*%[\w,-]*\b(?:test|prod)\b")
_BEHAVIOUR_KEYS = ("camel.dataformat.", "camel.language.", "camel.resilience4j.")
_QUARKUS_ORDINAL = {"config_ordinal": "290"}  # above every configuration file, and below the environment


def build_overrides(root: Path, files: FileSnapshot, design: Design) -> FileSnapshot:
    """Return the test configuration files of `files`, with the production values of the flows' properties appended."""
    stems = {
        match[2]
        for name in files
        if (match := _CONFIGURATION.fullmatch(name)) and _can_override_production(match, files[name])
    }
    if not stems:
        return {}
    runtime = resolve_project_target(root, design).runtime
    values = _select_flow_values(files, design, read_production_properties(root, runtime))
    if runtime == "quarkus":  # within one file, a key of the active profile wins
        values = {f"%test.{key}": value for key, value in values.items()} | values | _QUARKUS_ORDINAL
    appended = javaproperties.dumps(values, timestamp=False)
    overrides = {}
    for stem in stems:
        name = f"src/test/resources/{stem}.properties"
        original = files.get(name) or files.get(f"{RESOURCES_DIRECTORY}/{stem}.properties")
        # Spring reads what follows a `#---` as a further document, which may be for another profile.
        head, separator, tail = (original.read_text() if original else "").partition("\n#---")
        overrides[name] = FileContent.from_text(f"{head}\n\n{appended}{separator}{tail}")
    return overrides


def _can_override_production(match: re.Match[str], content: FileContent) -> bool:
    """Return whether tests and production may differ in the configuration file with the path `match` and `content`."""
    return match[1] == "test" or match[3] in {"-test", "-prod"} or bool(_PROFILE_KEY.search(content.read_text()))


def _select_flow_values(files: FileSnapshot, design: Design, production: dict[str, str]) -> dict[str, str]:
    """Return the `production` values, or the placeholders' defaults, of the keys that the flows of `design` read."""
    names = [BEANS_FILE, *(name for flow in design.flows.values() for name in (flow.route_file, *flow.files))]
    text = "\n".join(files[name].read_text() for name in names if name in files)
    references = list_optional_references(text)
    values = {key: default for key, default in references if default is not None and f"{{{{{key}:" in text} | production
    pending = list_referenced_keys(text) | {key for key in production if key.startswith(_BEHAVIOUR_KEYS)}
    selected: dict[str, str] = {}
    while pending:
        key = pending.pop()
        if key in values and key not in selected and not values[key].startswith("jdbc:"):
            selected[key] = values[key]
            pending |= list_referenced_keys(values[key])
    return dict(sorted(selected.items()))
