"""Which findings hold if the catalog is not that of the project's own Camel version."""

lazy from collections.abc import Iterable, Iterator

from camel_kit_catalog.versions import parse_release
lazy from camel_kit_catalog.catalog import CatalogEntry
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.problems import Problem

# Their verdict is that the catalog lacks a name, or they hold for some releases only.
_CATALOG_RULES = frozenset(
    {"unknown-component", "unknown-option", "option-value", "endpoint-role", "endpoint-required", "unknown-property"}
    | {"property-value", "unknown-language", "unknown-dataformat", "deprecated", "option-near-miss", "option-role"}
    | {"header-name", "missing-dependency", "component-runtime", "mail-header-ignored", "undeliverable-message"}
    | {"unknown-step", "unknown-key", "simple-function"}
)
# They follow the grammar and the behaviour of Camel 4, which no catalog of an earlier release describes.
_CAMEL_4_RULES = frozenset(
    {"structure", "unknown-step", "unknown-key", "unknown-language", "unknown-dataformat", "incomplete-step"}
    | {"invalid-value", "kebab-case", "missing-dependency", "component-runtime", "nested-choice", "decimal-comparison"}
    | {"http-timeout", "http-double-retry", "kafka-manual-commit", "mail-header-ignored", "undeliverable-message"}
)
_SYNTAX_RULES = frozenset({"simple-syntax", "endpoint-syntax", "conflicting-options", "dynamic-uri", "unknown-class"})


def filter_by_version(problems: Iterable[Problem], project: Project) -> Iterator[Problem]:
    """Yield those of `problems` that hold for the Camel version of `project`, as uncertain if they may not."""
    for problem in problems:
        is_older = project.camel_release < (4,)
        if is_older and problem.rule in _CAMEL_4_RULES:
            continue
        if project.camel_release < (3,) and problem.rule == "unevaluated-expression":
            continue  # Simple then needed no braces
        if is_older and not project.has_own_catalog and problem.rule in _CATALOG_RULES | _SYNTAX_RULES:
            continue
        is_doubtful = problem.rule in _CATALOG_RULES and not problem.is_misspelling and not project.has_own_catalog
        yield problem._replace(certain=False) if is_doubtful else problem


def may_have_newer_options(entry: CatalogEntry, project: Project) -> bool:
    """Return whether `project` names no Camel version, and `entry` is a young component that still gains options."""
    return project.declared_target is None and parse_release(entry.get("firstVersion", "")) >= (4,)


def describe_assumed_version(project: Project) -> str:
    """Return a notice on what is not checked in `project` because of its Camel version, or "" if all is."""
    assumed = project.catalog.target.camel_version
    if project.camel_release < (4,):
        if project.has_own_catalog:
            return f"on Camel {assumed}, the structure of routes and their dependencies are not checked"
        return f"Camel {assumed} has no catalog here, so nothing that depends on the version is checked"
    if project.has_own_catalog:
        return ""
    return f"the project's own Camel catalog is not known; a name that Camel {assumed} lacks is only a warning"
