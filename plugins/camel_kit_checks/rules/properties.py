"""Placeholders that nothing defines, and `camel.*` keys that Camel does not have."""

import re
from functools import lru_cache
lazy from collections.abc import Iterable, Iterator, Mapping, Sequence
lazy from pathlib import Path

from camel_kit_checks.analysis import external_definitions
from camel_kit_checks.rules.dependencies import check_required_artifacts
from camel_kit_checks.rules.links import check_bean_reference, collect_bean_names
from camel_kit_checks.rules.options import is_bean_type
from camel_kit_checks.rules.references import check_class
from camel_kit_checks.versions import may_have_newer_options
from camel_kit_routes.dependencies import FEATURE_ARTIFACTS, RequiredArtifact, iter_simple_texts
from camel_kit_routes.placeholders import Placeholder, find_placeholders, resolve_placeholders
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import find_suggestion, format_suggestion
from camel_kit_routes.values import (
    has_open_values,
    is_enforced,
    normalize_option_name,
    suggest_value_fix,
    to_camel_case,
)
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols
lazy from camel_kit_routes.configuration import ConfigurationProperty
lazy from camel_kit_routes.model import RouteFile

_PLATFORM_KEY_PREFIXES = (
    "java.",
    "user.home",
    "user.dir",
    "user.name",
    "os.",
    "file.separator",
    "line.separator",
    "quarkus.",
)
_SPRING_BOOT_OPTIONS = frozenset({"runcontroller", "mainruncontroller", "warnonearlyshutdown", "includenonsingletons"})
_SCALAR_TYPES = frozenset({"string", "boolean", "integer", "duration"})
_CATALOG_KINDS = frozenset({"component", "dataformat", "language"})
_MAX_CANDIDATES = 500


def check_placeholders(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the placeholders in `route_file` that `project` does not define."""
    if route_file.placeholders:
        local_keys = set(route_file.beans)
        if any(route.is_template for route in route_file.routes):
            local_keys |= {node.get_text("name") for node in route_file.elements if node.name == "parameters"}
        placeholders = [placeholder for placeholder in route_file.placeholders if placeholder.key not in local_keys]
        yield from _check_placeholder_keys(placeholders, route_file.path, project)
        yield from _check_nested_placeholders(placeholders, route_file.path, project)
    if "${properties:" in route_file.text:
        for text, line in iter_simple_texts(route_file):
            keys = re.findall(r"\$\{properties:([\w.-]+)\}", text)
            yield from _check_placeholder_keys((Placeholder(key, line, True) for key in keys), route_file.path, project)


def _check_nested_placeholders(placeholders: Iterable[Placeholder], file: Path, project: Project) -> Iterator[Problem]:
    """Report the undefined and circular placeholders in the values of `placeholders`."""
    for key, line, _ in placeholders:
        if "{{" in project.values.get(key, ""):
            unresolved = find_placeholders(resolve_placeholders(project.values[key], project.values), line)
            if any(placeholder.key in project.values for placeholder in unresolved):
                yield Problem(
                    "undefined-placeholder",
                    line,
                    f"the value of {key} never ends",
                    "break the circle of properties",
                    project.closed,
                )
            for problem in _check_placeholder_keys(unresolved, file, project):
                yield problem._replace(message=f"{problem.message}, which the value of {key} refers to")


def _check_placeholder_keys(placeholders: Iterable[Placeholder], file: Path, project: Project) -> Iterator[Problem]:
    """Report each required one of `placeholders` in `file` whose key `project` does not define."""
    for key, line, is_required in placeholders:
        if (
            not is_required
            or key in project.property_keys
            or key.startswith(_PLATFORM_KEY_PREFIXES)
            or project.mentions(key)
        ):
            continue
        if project.runtime != "main" and (
            key == "server.port" or normalize_option_name(key) in map(normalize_option_name, project.property_keys)
        ):
            continue
        suggestion = (
            find_suggestion(key, sorted(project.property_keys))
            if len(project.property_keys) <= _MAX_CANDIDATES
            else None
        )
        if re.match(r"body\b|headers?\.|exchangeProperty\.", key):
            fix = f"write ${{{key}}}: double braces are for properties"
        else:
            fix = (
                f"write {{{{{suggestion}}}}}, or " if suggestion else ""
            ) + f"add {key.strip()}=... to application.properties"
        is_generated = file in project.generated_files
        if not is_generated and project.pom and external_definitions.is_set_by_deployment(key, project):
            continue
        is_misspelling = bool(suggestion and _is_misspelling(key, suggestion))
        has_other_source = external_definitions.has_external_property_source(project)
        if has_other_source and not is_misspelling and not is_generated and file.suffix in {".java", ".xml"}:
            continue
        is_certain = (
            project.closed
            and not key.isupper()
            and not has_other_source
            and (is_generated or is_misspelling or not external_definitions.has_deployment_files(project))
        )
        yield Problem("undefined-placeholder", line, f"no property is named {key}", fix, is_certain)


def _is_misspelling(key: str, defined_key: str) -> bool:
    """Return whether `key` is a typo of `defined_key`. `orders.queue.in` is none of `orders.queue.out`."""
    words, defined_words = (re.split(r"[._-]|(?=[A-Z])", text) for text in (key, defined_key))
    differences = [pair for pair in zip(words, defined_words, strict=False) if pair[0] != pair[1]]
    if len(words) != len(defined_words) or len(differences) != 1:
        return False
    word, defined_word = differences[0]
    return (word + defined_word).isalpha() and bool(find_suggestion(word, [defined_word], 0.75))


def check_properties(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Report the `camel.*` properties of `project` with an unknown key, a wrong value or an undefined reference."""
    entries = [entry for entry in project.configuration if entry.key.startswith("camel.") and "*" not in entry.key]
    beans = collect_bean_names(file_symbols, project) if entries else set()
    is_readable = all(symbols.readable for symbols in file_symbols)
    dsl = next((symbols.dsl for symbols in file_symbols), "java")
    is_lenient = project.runtime == "spring-boot" or any(
        normalize_option_name(entry.key).endswith("autoconfigurationfailfast") and entry.value == "false"
        for entry in entries
    )
    for entry in entries:
        _, group, name, option = (*re.split(r"\.(?![^\[]*\])", entry.key, maxsplit=3), "", "")[:4]
        if group not in _CATALOG_KINDS:
            problems = list(_check_main_key(entry, project))
        elif option and name not in beans and name != "properties":
            problems = list(_check_catalog_key(entry, group, name, option, project))
        else:
            problems = []
        problems = [
            problem._replace(certain=False) if is_lenient and problem.rule == "unknown-property" else problem
            for problem in problems
        ]
        if project.runtime == "main" and not entry.in_profile:
            problems += _check_placeholder_keys(find_placeholders(entry.value, entry.line), entry.file, project)
            problems += _check_property_reference(entry, beans, project, is_readable, dsl)
        yield from (problem._replace(file=entry.file) for problem in problems)


def _check_property_reference(
    entry: ConfigurationProperty, beans: set[str], project: Project, is_readable: bool, dsl: str
) -> Iterator[Problem]:
    """Report the class or the bean that `entry` refers to, if it does not exist. `beans` are the defined ones."""
    if entry.value.startswith("#class:"):
        yield from check_class(entry.value, entry.line, project)
    elif entry.value[:1] == "#" and entry.value != "#autowired":
        bean = re.fullmatch(r"#(?:bean:)?([\w-]+)", entry.value)
        if bean and (":" in bean[0] or is_bean_type(to_camel_case(entry.key.replace(".", "-")))):
            yield from check_bean_reference(bean[1], entry.line, entry.file, beans, project, is_readable, dsl)


def _check_catalog_key(
    entry: ConfigurationProperty, kind: str, name: str, option: str, project: Project
) -> Iterator[Problem]:
    """Check `entry`, whose key is `camel.<kind>.<name>.<option>`, against the catalog."""
    catalog, prefix = project.catalog, f"camel.{kind}.{name}."
    catalog_entry = catalog.get_entry(kind, name) if name in catalog.list_names(kind) else None
    if catalog_entry is None:
        if project.runtime != "spring-boot" and not project.mentions(name):
            suggestion = (
                catalog.resolve_dataformat_name(name, {})
                if catalog.get_entry(kind, name)
                else find_suggestion(name, catalog.list_names(kind))
            )
            fix = f"write camel.{kind}.{suggestion}.{option}" if suggestion else "remove it"
            is_certain = project.is_self_contained or bool(suggestion and suggestion not in name)
            yield Problem("unknown-property", entry.line, f"there is no {kind} {name}", fix, is_certain)
        return
    head = normalize_option_name(re.split(r"[.\[]", option)[0])
    if head in {"enabled", "customizer", "configuration"} or (project.runtime == "spring-boot" and head == "mapping"):
        return
    options = catalog_entry["componentProperties" if kind == "component" else "properties"]
    options_by_key = {normalize_option_name(key): value for key, value in options.items()}
    if head in options_by_key:
        yield from (
            _check_property_value(entry, options_by_key[head], project) if normalize_option_name(option) == head else ()
        )
    elif head in map(normalize_option_name, catalog_entry["properties"]):
        message = f"{option} is an option of {name}'s endpoints, and not of the component"
        yield Problem("unknown-property", entry.line, message, "move it to the endpoint's URI or parameters")
    else:
        # A data format or a language binds more than the catalog lists.
        fix = (
            format_suggestion(entry.key, [prefix + key for key in options], max_listed=6)
            if not find_suggestion(option, options)
            else f"write {prefix}{find_suggestion(option, options)}"
        )
        suggestion = find_suggestion(option, options, 0.85)
        is_complete = kind == "component" and not may_have_newer_options(catalog_entry, project)
        is_certain = is_complete or bool(suggestion and normalize_option_name(suggestion) not in head)
        yield Problem(
            "unknown-property",
            entry.line,
            f"the {name} {kind} has no option {option}",
            fix,
            is_certain,
            is_misspelling=bool(suggestion),
        )
    if project.runtime == "main" and not entry.in_profile:
        yield from check_required_artifacts(
            [RequiredArtifact(catalog_entry["artifactId"], entry.key, entry.line)], project
        )


def _check_main_key(entry: ConfigurationProperty, project: Project) -> Iterator[Problem]:
    """Check `entry` against the options of Camel Main."""
    options, groups = _index_main_options(project.catalog)
    key = normalize_option_name(entry.key)
    prefixes = [key[: match.start()] for match in re.finditer(r"[.\[]", key)]
    if key in options:
        yield from _check_property_value(entry, options[key], project)
        if key in FEATURE_ARTIFACTS and entry.value == "true" and project.runtime == "main" and not entry.in_profile:
            yield from check_required_artifacts(
                [RequiredArtifact(FEATURE_ARTIFACTS[key], entry.key, entry.line)], project
            )
    elif group := next((step for step in reversed(prefixes) if step in groups), None):
        is_spring_boot_option = project.runtime != "main" and key.rpartition(".")[2] in _SPRING_BOOT_OPTIONS
        if is_spring_boot_option or any(
            step in options and options[step]["type"] not in _SCALAR_TYPES for step in prefixes
        ):
            return
        names = {name.rpartition(".")[2]: name for name in groups[group]}
        last = entry.key.rpartition(".")[2]
        suggestion = find_suggestion(last, names, 0.75)
        if project.runtime == "main" or suggestion or (project.runtime == "quarkus" and group == "camel.main"):
            fix = f"write {names[suggestion]}" if suggestion else _suggest_related_options(last, names, group, options)
            is_misspelling = bool(find_suggestion(last, names, 0.9))
            is_certain = is_misspelling or group == "camel.main" or project.declared_target is not None
            message = f"Camel has no property {entry.key}"
            yield Problem("unknown-property", entry.line, message, fix, is_certain, is_misspelling=is_misspelling)
    elif key.startswith("camel.springboot.") and project.camel_release >= (4, 13):
        fix = f"write {entry.key.replace('springboot', 'main', 1)}"
        yield Problem("unknown-property", entry.line, "camel.springboot.* is ignored since Camel 4.13", fix, False)
    elif suggestion := find_suggestion(entry.key, (option["name"] for option in options.values()), 0.92):
        yield Problem("unknown-property", entry.line, f"Camel ignores {entry.key}", f"write {suggestion}", False)


def _suggest_related_options(
    name: str, names: Mapping[str, str], group: str, options: Mapping[str, CatalogEntry]
) -> str:
    """Return a fix that lists the `names` of `group` whose name or description shares a word with `name`."""
    words = [word.lower() for word in re.findall(r"[A-Za-z][a-z]{3,}", name)]

    def compute_distance(key: str) -> tuple[int, int]:
        text = f"{key} {options[normalize_option_name(names[key])].get('description', '')[:80]}".lower()
        return -sum(word in text for word in words), len(key)

    ranked = sorted(names, key=compute_distance)[:5]
    common_names = ["name"] if "name" in names and "name" not in ranked else []
    return f"write one of {', '.join(names[key] for key in (*common_names, *ranked))}; or remove it from {group}.*"


@lru_cache(maxsize=8)
def _index_main_options(catalog: Catalog) -> tuple[dict[str, CatalogEntry], dict[str, list[str]]]:
    options = {normalize_option_name(name): option for name, option in catalog.get_main_options().items()}
    groups: dict[str, list[str]] = {}
    for key, option in options.items():
        groups.setdefault(key.rpartition(".")[0], []).append(option["name"])
    return options, groups


def _check_property_value(entry: ConfigurationProperty, option: CatalogEntry, project: Project) -> Iterator[Problem]:
    """Report the value of `entry` if it does not have the type of `option`."""
    value = resolve_placeholders(entry.value, project.values)
    is_checkable = value[:1] not in "#@" and "{" not in value and not (option.get("enum") and "," in value)
    if (
        is_checkable
        and not has_open_values(entry.key, option)
        and (fix := suggest_value_fix(value, option["type"], option.get("enum", ())))
    ):
        message = f"{entry.key} cannot have this value"
        fix += "; in a properties file, quotes are part of the value" if value.startswith(("'", '"')) else ""
        scheme = entry.key.removeprefix("camel.component.").partition(".")[0]
        is_certain = is_enforced(scheme, option) or not entry.key.startswith(("camel.component.", "camel.main.dump"))
        yield Problem("property-value", entry.line, message, fix, is_certain and project.runtime != "spring-boot")
