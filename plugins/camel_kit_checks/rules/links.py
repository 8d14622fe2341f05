"""References between route files: consumers, beans, templates and components."""

import re
from functools import lru_cache
from pathlib import Path
lazy from collections.abc import Iterator, Sequence

from camel_kit_checks import snippets
from camel_kit_checks.analysis import external_definitions
from camel_kit_checks.rules.dependencies import get_declared_artifacts
from camel_kit_checks.unread_routes import is_unread_route_file
from camel_kit_routes.discovery import read_text_or_empty
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import find_suggestion
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols

_SUCCESSORS = {
    "direct-vm": "direct",
    "vm": "seda",
    "disruptor-vm": "disruptor",
    "rabbitmq": "spring-rabbitmq",
    "http4": "http",
    "https4": "https",
    "netty4": "netty",
    "netty4-http": "netty-http",
    "quartz2": "quartz",
    "mongodb3": "mongodb",
    "mina2": "mina",
    "mqtt": "paho-mqtt5",
    "websocket": "vertx-websocket",
    "ahc": "http",
    "s3": "aws2-s3",
    "sqs": "aws2-sqs",
    "aws-s3": "aws2-s3",
    "aws-sqs": "aws2-sqs",
    "redis": "spring-redis",
    "postgres": "sql",
    "postgresql": "sql",
    "mysql": "sql",
    "email": "smtp",
    "mail": "smtp",
    "restlet": "platform-http",
}
# Spring Boot and Quarkus make such beans from their own properties.
_RUNTIME_BEAN_NAMES = r"(?i)datasource|factory|manager|template|mapper|client|registry|executor|PROPAGATION_"
_CONSUMING_CODE = r"@Consume\b|[cC]onsumerTemplate|create(?:Polling)?Consumer\(|(?:load|update)Routes\w*\("
_MAX_CANDIDATES = 200


def check_links(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Report the references in `file_symbols` that nothing in `project` defines."""
    is_readable = all(symbols.readable for symbols in file_symbols)
    yield from _check_consumers(file_symbols, project, is_readable)
    yield from _check_templates(file_symbols, project, is_readable)
    beans = collect_bean_names(file_symbols, project)
    for symbols in file_symbols:
        for name, line in symbols.beans_used:
            yield from check_bean_reference(name, line, Path(symbols.path), beans, project, is_readable, symbols.dsl)
        if symbols.autowired and not beans and _lacks_data_source(project):
            fix = snippets.DATA_SOURCE.format_for(symbols.dsl)
            yield Problem(
                "endpoint-required", symbols.autowired[0], "sql has no data source", fix, file=Path(symbols.path)
            )
        for scheme, line in symbols.unknown_schemes:
            if scheme not in beans and not _is_user_component(scheme, project):
                file, is_typo = Path(symbols.path), _is_typo(scheme, project.catalog)
                is_certain = is_typo or _has_only_known_components(file, project)
                yield describe_unknown_component(scheme, line, project.catalog)._replace(
                    certain=is_certain, file=file, is_misspelling=is_typo
                )


def collect_bean_names(file_symbols: Sequence[RouteFileSymbols], project: Project) -> set[str]:
    """Return the beans that `file_symbols` and the properties of `project` define."""
    keys = (
        entry.key
        for entry in project.shared_configuration
        if entry.key.startswith(("camel.beans.", "camel.threadpool."))
    )
    from_properties = {name for key in keys for name in re.findall(r"[\w-]+", key)[2:4]}
    return from_properties.union(*(symbols.beans for symbols in file_symbols))


def describe_unknown_component(scheme: str, line: int, catalog: Catalog) -> Problem:
    """Return the problem that `catalog` has no component `scheme`, with its successor or closest name."""
    successor = _SUCCESSORS.get(scheme) or _find_component(scheme, catalog, 0.7)
    fix = f"write {successor}:" if successor else "name a component that `camel-kit catalog` lists"
    return Problem("unknown-component", line, f"Camel {catalog.target.camel_version} has no component {scheme}", fix)


def _find_component(scheme: str, catalog: Catalog, cutoff: float) -> str | None:
    """Return the component in `catalog` that has the letters of `scheme`, or else one as similar as `cutoff`."""
    names = catalog.list_names("component")
    transposed = (name for name in names if name[0] == scheme[0] and sorted(name) == sorted(scheme))
    return next(transposed, None) or find_suggestion(scheme, names, cutoff)


def _lacks_data_source(project: Project) -> bool:
    named = project.mentions("dataSource") or any(
        key.startswith("camel.component.sql.") for key in project.property_keys
    )
    return _defines_all_beans(project) and not named


def _defines_all_beans(project: Project) -> bool:
    """Return whether the files of `project` show the name of each of its beans."""
    return (
        project.closed
        and project.runtime == "main"
        and not external_definitions.runs_in_container(project)
        and not external_definitions.registers_computed_names(project)
    )


def _is_user_component(scheme: str, project: Project) -> bool:
    """Return whether a dependency or the code of `project` may provide the component `scheme`."""
    is_in_dependency = any(
        scheme in dependency.artifact and dependency.group != "org.apache.camel" for dependency in project.dependencies
    )
    return (
        is_in_dependency or project.mentions(scheme) or project.catalog.get_presence("component", scheme) == "unknown"
    )


def _has_only_known_components(file: Path, project: Project) -> bool:
    """Return whether the routes in `file` can use no component beyond those that `project` shows."""
    if project.options.constitution and (not project.pom or file in project.generated_files):
        return True
    return external_definitions.has_known_class_path(project) and not (
        external_definitions.is_provided_by_container(project) or external_definitions.registers_computed_names(project)
    )


def _is_typo(scheme: str, catalog: Catalog) -> bool:
    """Return whether `scheme` is a typo, as `kafak` is. `kafka2` may be the name of a second Kafka component."""
    suggestion = _find_component(scheme, catalog, 0.8)
    return suggestion is not None and suggestion not in scheme and scheme not in _SUCCESSORS


def _check_consumers(
    file_symbols: Sequence[RouteFileSymbols], project: Project, is_readable: bool
) -> Iterator[Problem]:
    """Report each send to an internal endpoint with no consumer. `is_readable` is false if a file has syntax errors."""
    consumed = {name for symbols in file_symbols for name, _ in symbols.consumed}
    consumed.update(*(symbols.also_consumed for symbols in file_symbols))
    dynamic_prefixes = tuple(name.partition("{")[0].removesuffix("$") for name in consumed if "{" in name)
    for symbols in file_symbols:
        for name, line in symbols.sent_to:
            scheme, _, queue = name.partition(":")
            if name in consumed or name.startswith(dynamic_prefixes):
                continue
            unread_text = _read_hidden_consumers(project)
            if scheme in unread_text and re.search(rf"(?<![\w-]){re.escape(queue.lower())}(?![\w-])", unread_text):
                continue
            suggestion = find_suggestion(name, sorted(consumed)) if len(consumed) <= _MAX_CANDIDATES else None
            if suggestion and not find_suggestion(queue, [suggestion.partition(":")[2]], 0.6):
                suggestion = None  # they only share the scheme
            fix = f"add a route with {snippets.SOURCE.format_for(symbols.dsl, uri=name)}"
            fix = f"write {suggestion}, or {fix}" if suggestion else fix
            # A library's routes may send to a consumer that its users supply.
            is_application = project.has_configuration or symbols.dsl == "yaml" or bool(suggestion)
            is_certain = project.is_self_contained and is_readable and is_application and not unread_text
            is_certain = is_certain and not external_definitions.loads_external_routes(project)
            yield Problem(
                "no-consumer",
                line,
                f"no route consumes {name}",
                fix,
                is_certain,
                file=Path(symbols.path),
                endpoint=name,
            )


@lru_cache(maxsize=1)
def _read_hidden_consumers(project: Project) -> str:
    """Return, in lower case, the sources around `project` that may consume an endpoint without a parsed route."""
    texts = (
        text.lower()
        for module in (project, *project.linked_projects)
        for path in module.files.code
        if re.search(_CONSUMING_CODE, text := read_text_or_empty(path))
        or (is_unread_route_file(path) and not module.is_route_file(path))
    )
    return "\n".join(texts)


def _check_templates(
    file_symbols: Sequence[RouteFileSymbols], project: Project, is_readable: bool
) -> Iterator[Problem]:
    """Report each use of an undefined route template. `is_readable` is false if a file has syntax errors."""
    defined = {name for symbols in file_symbols for name in symbols.templates}
    for symbols in file_symbols:
        for name, line in symbols.templates_used:
            if name and name not in defined and "{" not in name and not project.mentions(name):
                suggestion = find_suggestion(name, sorted(defined))
                definition = snippets.ROUTE_TEMPLATE.format_for(symbols.dsl, name=name)
                fix = f"write {suggestion}" if suggestion else f"add {definition}"
                # A Kamelet is a template too.
                is_certain = (
                    project.is_self_contained
                    and is_readable
                    and not any("kamelet" in artifact for artifact in get_declared_artifacts(project))
                )
                yield Problem(
                    "unknown-template", line, f"no route template is named {name}", fix, is_certain, Path(symbols.path)
                )


def check_bean_reference(
    name: str, line: int, file: Path, beans: set[str], project: Project, is_readable: bool, dsl: str
) -> Iterator[Problem]:
    """Report the bean `name`, at `line` of `file`, unless it is in `beans` or `project` may define it."""
    if name in beans or project.mentions(name) or (project.runtime != "main" and re.search(_RUNTIME_BEAN_NAMES, name)):
        return
    suggestion = find_suggestion(name, sorted(beans)) if len(beans) <= _MAX_CANDIDATES else None
    fix = f"write {suggestion}" if suggestion else f"define it: {snippets.BEAN_DEFINITION.format_for(dsl, name=name)}"
    is_certain = is_readable and _defines_all_beans(project)
    yield Problem("unknown-bean", line, f"no bean is named {name}", fix, is_certain, file)
