"""Combines a design's properties with the defaults of its runtime."""

lazy from collections.abc import Mapping
lazy from pathlib import Path

from attrs import evolve

from camel_kit_project.configuration.properties import (
    normalize_property_key,
    read_project_properties,
    read_user_properties,
)
from camel_kit_project.defaults.model import AppliedDefault
from camel_kit_project.defaults.shared_properties import SHARED_DEFAULTS
from camel_kit_project.in_place import list_generated_flows
from camel_kit_project.launcher.sources import SHUTDOWN_TIMEOUT_KEY
from camel_kit_project.layout import CLI_PROPERTIES_FILE, PROPERTIES_FILE
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.runtime import Runtime


def find_retained_defaults(base: Path, dependencies: ProjectDependencies, runtime: Runtime) -> dict[str, str]:
    """Return the defaults of a new project that `base` has: they stay when its POM becomes the user's."""
    present = set(map(normalize_property_key, read_project_properties(base)))
    defaults = {} if dependencies.is_new else runtime.properties(evolve(dependencies, is_new=True))
    return {key: value for key, value in defaults.items() if normalize_property_key(key) in present}


def select_in_place_defaults(base: Path, dependencies: ProjectDependencies, runtime: Runtime) -> dict[str, str]:
    """Return the defaults for a design of in-place flows: those that `base` has, and those of new components."""
    general = runtime.properties(_remove_endpoints(dependencies))
    generated = dict(read_project_properties(base).items() - read_user_properties(base).items())
    return generated | {key: value for key, value in runtime.properties(dependencies).items() if key not in general}


def select_in_place_beans(dependencies: ProjectDependencies, runtime: Runtime) -> list[Mapping[str, object]]:
    """Return the beans for a design of in-place flows: its own, and those of new components."""
    without_beans = evolve(dependencies, design=evolve(dependencies.design, beans=()))
    general = runtime.beans(_remove_endpoints(without_beans))
    return [bean for bean in runtime.beans(dependencies) if bean not in general]


def _remove_endpoints(dependencies: ProjectDependencies) -> ProjectDependencies:
    return evolve(dependencies, uris=(), consumers=frozenset(), producers=frozenset())


def merge_with_defaults(properties: Mapping[str, str], defaults: Mapping[str, str], runtime: Runtime) -> dict[str, str]:
    """Return `properties` with the `defaults` that they do not set, in the syntax of `runtime`."""
    stated_keys = set(map(normalize_property_key, properties))
    return runtime.spelt(
        dict(properties)
        | {key: value for key, value in defaults.items() if normalize_property_key(key) not in stated_keys}
    )


def list_property_defaults(dependencies: ProjectDependencies, runtime: Runtime) -> list[AppliedDefault]:
    """Return the properties that `runtime` generates because neither the design nor the user sets them."""
    stated = set(map(normalize_property_key, dependencies.properties))
    reasons = {key: default.reason for key, default in SHARED_DEFAULTS.items()}
    file = CLI_PROPERTIES_FILE if dependencies.design.has_cli_layout else PROPERTIES_FILE
    reasons[SHUTDOWN_TIMEOUT_KEY] = "the application stops within 30 s of SIGTERM"
    if not dependencies.is_new and not list_generated_flows(dependencies.design):
        stated.update(map(normalize_property_key, runtime.properties(_remove_endpoints(dependencies))))
    return [
        AppliedDefault("", file, key, value, reasons.get(key, f"the runtime {runtime.name} needs it"))
        for key, value in runtime.properties(dependencies).items()
        if normalize_property_key(key) not in stated
    ]
