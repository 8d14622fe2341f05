"""Header names that this version of Camel spells differently."""

import re
from functools import lru_cache
lazy from collections.abc import Iterator, Mapping

from camel_kit_routes.dependencies import iter_simple_texts
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import find_suggestion
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile

# Only a name such as CamelKafkaKey, kafka.KEY or CCB_KEY can be one of Camel's headers.
_CAMEL_HEADER_NAME = re.compile(r"[A-Z]\w+|[a-z]+\.[\w.]+")
_HEADER_REFERENCE = re.compile(r"\$\{(?:in\.)?headers?[.:\[]['\"]?([A-Z]\w+|[a-z]+\.[A-Z_]+)\b")


def check_headers(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each header in `route_file` that is a renamed or misspelt header of a component."""
    catalog, used_schemes = project.catalog, {endpoint.scheme for endpoint in route_file.endpoints}
    for name, line in _iter_header_names(route_file):
        if any(name in (catalog.get_component(scheme) or {}).get("headers", ()) for scheme in used_schemes):
            continue
        schemes_by_header = catalog.get_schemes_by_header()
        spellings = _index_header_spellings(catalog).get(_normalize_header_name(name), [])
        if name.lower() in map(str.lower, spellings) or (spellings and _is_own_header(name, route_file, project)):
            continue
        used_spellings = [header for header in spellings if used_schemes.intersection(schemes_by_header[header])]
        is_dotted = spellings and "." in name + spellings[0]
        if is_dotted or (
            used_spellings
            and (name.startswith("Camel") or _starts_with_component_name(name, used_spellings[0], schemes_by_header))
        ):
            spelling = (used_spellings or spellings)[0]
            message = f"in Camel {catalog.target.camel_version} the header {name} is called {spelling}"
            yield Problem(
                "header-name",
                line,
                message,
                f"write {spelling}",
                bool(used_spellings and project.declared_target),
            )
        elif name.startswith("Camel"):
            used_headers = [
                header
                for scheme in sorted(used_schemes)
                for header in (catalog.get_component(scheme) or {}).get("headers", ())
            ]
            if suggestion := find_suggestion(name, used_headers, 0.94):
                yield Problem("header-name", line, f"no component reads or sets {name}", f"write {suggestion}", False)


def _is_own_header(name: str, route_file: RouteFile, project: Project) -> bool:
    """Return whether the code of `project` or `route_file` both sets and reads `name`, which is not in Camel's form."""
    if name.startswith("Camel") or "." in name:
        return False
    text, escaped = f"{route_file.text.lower()}\n{project.source_text}", re.escape(name.lower())
    is_read = re.search(rf"""(?:headers?[.:\[]'?|\b(?:get)?header\("|<header>){escaped}\b""", text)
    return bool(is_read and re.search(rf"""(?:setheader\(|name[=:]\s*)["']?{escaped}\b""", text))


def _starts_with_component_name(name: str, header: str, schemes_by_header: Mapping[str, list[str]]) -> bool:
    """Return whether `name` starts with a scheme of `header`, as MustacheTemplate does. FileName may be the user's."""
    return any(
        name.lower().startswith(scheme) and scheme not in {"file", "http", "sql"}
        for scheme in schemes_by_header[header]
    )


def _iter_header_names(route_file: RouteFile) -> Iterator[tuple[str, int]]:
    """Yield the name and line of each header in `route_file` that may be one of Camel's."""
    for node in route_file.elements:
        if node.name in {"setHeader", "headers", "removeHeader"} and _CAMEL_HEADER_NAME.fullmatch(
            node.get_text("name")
        ):
            yield node.get_text("name"), node.get_line("name")
        elif node.name == "header" and _CAMEL_HEADER_NAME.fullmatch(node.get_text("expression")):
            yield node.get_text("expression"), node.get_line("expression")
    if route_file.dsl == "java" or _HEADER_REFERENCE.search(route_file.text):
        yield from (
            (name, line) for text, line in iter_simple_texts(route_file) for name in _HEADER_REFERENCE.findall(text)
        )


@lru_cache(maxsize=8)
def _index_header_spellings(catalog: Catalog) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for header in catalog.get_schemes_by_header():
        spellings.setdefault(_normalize_header_name(header), []).append(header)
    return spellings


def _normalize_header_name(name: str) -> str:
    return name.lower().removeprefix("camel").replace(".", "").replace("_", "")
