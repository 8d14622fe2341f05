"""The project-level definitions that a later design changes for flows that it does not itself restate."""

import json
import re
from typing import Literal, NamedTuple
lazy from collections.abc import Iterator, Mapping

from camel_kit_design.revision.merger import list_table_statements
lazy from camel_kit_catalog.schemes import DATABASE_SCHEMES, JMS_SCHEMES, PLATFORM_HTTP_SCHEMES
lazy from camel_kit_design.model import Design

type DefinitionKind = Literal["property", "bean", "service", "dependency", "table", "schema file"]

_WORD = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_URI_SCHEME = re.compile(r"(?<![\w-])([a-z][a-z0-9-]*):(?=\S)")
# The key prefixes that configure endpoints of these schemes without being named in a route.
_IMPLICIT_KEYS = (
    (("db.", "spring.datasource.", "quarkus.datasource.", "camel.beans.dataSource"), DATABASE_SCHEMES),
    (("jms.", "spring.artemis.", "spring.activemq.", "camel.beans.connectionFactory"), JMS_SCHEMES),
    (("camel.rest.", "camel.server.", "server.", "quarkus.http."), PLATFORM_HTTP_SCHEMES),
)


class Redefinition(NamedTuple):
    kind: DefinitionKind
    name: str
    before: str  # empty if it was not defined
    after: str  # empty if it is removed
    users: tuple[str, ...]  # the affected keys of `route_texts`


class _References(NamedTuple):
    words: set[str]
    schemes: set[str]


def find_redefinitions(earlier: Design, later: Design, route_texts: Mapping[str, str]) -> Iterator[Redefinition]:
    """Yield each definition of `earlier` that `later` changes and that one of `route_texts` depends on.

    `route_texts` maps the name of each unchanged flow or route to all of its text.
    """
    before, after = _list_definitions(earlier), _list_definitions(later)
    changed = [item for item in before | after if before.get(item) != after.get(item)]
    if not changed:
        return
    named = {name: value for (kind, name), value in before.items() if kind in {"property", "bean"}}
    references_by_user = {user: _collect_references(text, named) for user, text in route_texts.items()}
    for kind, name in changed:
        if (kind, name) in before:
            users = [user for user, references in references_by_user.items() if _is_affected(kind, name, references)]
        else:  # a new key matters only where it overrides a placeholder's default
            users = [user for user, text in route_texts.items() if kind == "property" and f"{{{{{name}:" in text]
        if users:
            yield Redefinition(kind, name, before.get((kind, name), ""), after.get((kind, name), ""), tuple(users))


def _list_definitions(design: Design) -> dict[tuple[DefinitionKind, str], str]:
    """Return a comparable text for each project-level definition of `design`, by kind and name."""
    definitions: dict[tuple[DefinitionKind, str], str] = {
        ("property", key): value for key, value in design.properties.items()
    }
    for bean in design.beans:
        definitions["bean", bean["name"]] = json.dumps(bean, sort_keys=True, default=str)
    for service in design.services:
        definitions["service", service.name] = json.dumps([service.image, service.ports, service.environment])
    for dependency in design.dependencies:
        definitions["dependency", ":".join(dependency.split(":")[:2])] = dependency
    for table, statements in list_table_statements(design.schema).items():
        definitions["table", table] = re.sub(r"\s+|if not exists", "", ";".join(statements).lower())
    if design.schema_file:
        definitions["schema file", "database.schema"] = design.schema_file
    return definitions


def _collect_references(text: str, named: Mapping[str, str]) -> _References:
    """Collect the words and URI schemes of `text` and of the properties and beans that it names, transitively."""
    references, texts = _References(set(), set()), [text]
    for current in texts:
        words = set(_WORD.findall(current)) - references.words
        references.words.update(words)
        references.schemes.update(_URI_SCHEME.findall(current))
        texts += [named[word] for word in words if word in named]
        texts += [value for key, value in named.items() if _get_bean_name(key) in words]
    return references


def _get_bean_name(key: str) -> str:
    return key.split(".")[2] if key.startswith("camel.beans.") else ""


def _is_affected(kind: DefinitionKind, name: str, references: _References) -> bool:
    """Return whether a route with `references` depends on the definition `name` of `kind`."""
    match kind:
        case "property":
            return (
                name in references.words
                or _get_bean_name(name) in references.words
                or _is_applied_implicitly(name, references)
            )
        case "bean":  # Camel autowires a data source or a connection factory by type
            return name in references.words or bool(references.schemes & (DATABASE_SCHEMES | JMS_SCHEMES))
        case "table":
            return name.rpartition(".")[2] in {word.lower().rpartition(".")[2] for word in references.words}
        case "schema file":
            return bool(references.schemes & DATABASE_SCHEMES)
    return True


def _is_applied_implicitly(key: str, references: _References) -> bool:
    if key.startswith("camel.component."):
        return key.split(".")[2] in references.schemes
    for prefixes, schemes in _IMPLICIT_KEYS:
        if key.startswith(prefixes):
            return bool(references.schemes & schemes)
    return key.startswith(("camel.", "spring.", "quarkus.")) and not _get_bean_name(key)
