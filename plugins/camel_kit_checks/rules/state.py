"""State that a stop or a crash loses: open batches, duplicate filters and in-memory stores."""

import re
lazy from collections.abc import Iterator, Sequence

from camel_kit_catalog.schemes import SQL_SCHEMES
from camel_kit_checks import snippets
from camel_kit_checks.analysis.endpoint_options import get_attribute, get_bean_properties, is_computed, may_be_true
from camel_kit_core.api import is_secret_name
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_MEMORY_REPOSITORY = r"\b(Memory|Caffeine)(Idempotent|Aggregation|State)Repository\b"
_MEMORY_DATABASE = r"(?i)jdbc:(?:(?:h2|hsqldb):mem\b|derby:memory:|sqlite:(?:file:)?:memory:)"
_COMPLETES_ON_STOP = ("forceCompletionOnStop", "completeAllOnStop", "completionFromBatchConsumer")
_PERSISTENT_REPOSITORIES = {
    "Idempotent": "FileIdempotentRepository or JdbcMessageIdRepository",
    "Aggregation": "JdbcAggregationRepository",
    "State": "FileStateRepository",
}


def check_state(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the steps and beans in `route_file` whose state a stop or a crash loses."""
    is_read_only = bool(route_file.beans) and _is_read_only(route_file)
    for bean in route_file.beans.values():
        yield from _check_store(bean.get_text("type"), bean.get_line("type"))
        if not is_read_only:
            for value in get_bean_properties(bean).values():
                yield from _check_store(value.text, value.line)
    if "aggregate" in route_file.eips or "idempotentConsumer" in route_file.eips:
        for step in route_file.elements:
            if step.name == "aggregate" and step.is_valid:
                yield from _check_aggregator(step, route_file, project)
            elif step.name == "idempotentConsumer" and step.is_valid:
                yield from _check_duplicate_filter(step, route_file, project)
    if "global:" in route_file.text:
        yield from _check_global_variables(route_file)


def check_state_properties(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Report each property that selects an in-memory repository or database in production."""
    entries = [entry for entry in project.configuration if entry.is_for_production]
    overridden_keys = {entry.key for entry in entries if entry.in_profile}
    for entry in entries:
        if entry.in_profile or entry.key not in overridden_keys:
            yield from (problem._replace(file=entry.file) for problem in _check_store(entry.value, entry.line))


def _check_global_variables(route_file: RouteFile) -> Iterator[Problem]:
    """Report each global variable that gets a computed value, such as a watermark. A cached token is exempt."""
    for expression in route_file.expressions:
        owner, name = expression.owner, expression.owner.get_text("name")
        is_global = owner.name in {"setVariable", "variables"} and name.startswith("global:")
        if is_global and expression.language != "constant" and not is_secret_name(name.removeprefix("global:")):
            message = f"the variable {name} is in memory, and a restart forgets its value"
            yield Problem("volatile-state", owner.line, message, "store the value in a database row or a file")


def _is_read_only(route_file: RouteFile) -> bool:
    """Return whether `route_file` uses a database and only selects from it, so a restart loses none of its data."""
    statements = [endpoint.path.lower() for endpoint in route_file.endpoints if endpoint.scheme in SQL_SCHEMES]
    return bool(statements) and all(statement.startswith("select") for statement in statements)


def _check_store(value: str, line: int) -> Iterator[Problem]:
    """Report `value`, a class name or a JDBC URL, if it names an in-memory store."""
    if "Repository" in value and (repository := re.search(_MEMORY_REPOSITORY, value)):
        message = f"{repository[0]} keeps its entries in memory, and a restart forgets them"
        yield Problem("volatile-state", line, message, f"use {_PERSISTENT_REPOSITORIES[repository[2]]}")
    elif "jdbc:" in value and re.search(_MEMORY_DATABASE, value):
        fix = "write the URL of a database server or file, and keep this one in a dev or test profile"
        yield Problem("volatile-state", line, "the database is in memory, and a restart deletes all its rows", fix)


def _check_aggregator(step: RouteNode, route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the `aggregate` `step` if a stop or a restart loses its open batch."""
    yield from _check_store(step.get_text("aggregationRepository"), step.get_line("aggregationRepository"))
    is_persistent = not _is_in_memory(_get_repository_type(step, "aggregationRepository", route_file, project))
    if not is_persistent and not any(may_be_true(step, name, project) for name in _COMPLETES_ON_STOP):
        message = "the open batch is only in memory, and a stop discards it although its messages were acknowledged"
        option = snippets.format_option(route_file.dsl, "forceCompletionOnStop", "true")
        fix = f"write {option}; to survive a crash too, set a persistent aggregationRepository"
        yield Problem("aggregate-open-batch", step.line, message, fix)


def _check_duplicate_filter(step: RouteNode, route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the `idempotentConsumer` `step` if it loses its keys, or stores one for an undelivered message."""
    if is_computed(step, "idempotentRepository"):
        return
    repository_text = step.get_text("idempotentRepository") or "MemoryIdempotentRepository"
    yield from _check_store(repository_text, step.get_line("idempotentRepository"))
    repository = _get_repository_type(step, "idempotentRepository", route_file, project)
    if get_attribute(step, "removeOnFailure", project).lower() == "false":
        message = "the key of a failed message is kept, so its redelivery is dropped as a duplicate"
        yield Problem("idempotent-eager", step.get_line("removeOnFailure"), message, "remove removeOnFailure", False)
    is_transacted = any(block.name == "transacted" for block in step.iter_ancestors())
    is_rolled_back = is_transacted and not re.search("(?i)file|kafka|redis", repository)
    is_eager = get_attribute(step, "eager", project).lower() in {"", "true"}
    if is_eager and not is_rolled_back and not _is_in_memory(repository):
        message = (
            "the key is stored before delivery, so after a crash the undelivered message is dropped as a duplicate"
        )
        fix = f"write {snippets.format_option(route_file.dsl, 'eager', 'false')}"
        yield Problem("idempotent-eager", step.line, message, fix)


def _get_repository_type(step: RouteNode, attribute: str, route_file: RouteFile, project: Project) -> str:
    """Return the class of the repository that `attribute` names, or its name if `route_file` does not define it."""
    name = get_attribute(step, attribute, project).removeprefix("#").removeprefix("bean:")
    return (
        route_file.beans[name].get_text("type")
        if name in route_file.beans
        else project.values.get(f"camel.beans.{name}", name)
    )


def _is_in_memory(repository_type: str) -> bool:
    return not repository_type or bool(re.search(_MEMORY_REPOSITORY, repository_type))
