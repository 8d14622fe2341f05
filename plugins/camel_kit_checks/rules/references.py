"""Classes and resource files that a route names."""

import re
from functools import lru_cache
lazy from collections.abc import Iterator

from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import find_suggestion
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile

_CLASS_KEYS = ("beanType", "exceptionType", "resultType", "unmarshalType", "collectionType")
_TYPED_NODES = frozenset({"beans", "convertBodyTo", "convertHeaderTo", "convertVariableTo"})
_UNQUALIFIED_TYPES = frozenset(
    {"String", "Boolean", "Integer", "Long", "Short", "Byte", "Float", "Double", "Object", "Character"}
    | {"boolean", "int", "long", "short", "byte", "float", "double", "char", "void"}
)
_WELL_KNOWN_CLASSES = {
    name: f"{package}.{name}"
    for package, names in {
        "java.lang": "Exception RuntimeException Throwable IllegalArgumentException IllegalStateException "
        "NumberFormatException NullPointerException String Integer",
        "java.io": "IOException FileNotFoundException InputStream",
        "java.net": "ConnectException SocketTimeoutException UnknownHostException",
        "java.util": "Map List HashMap ArrayList",
        "java.math": "BigDecimal",
        "org.apache.camel.http.base": "HttpOperationFailedException",
    }.items()
    for name in names.split()
}
_PROJECT_PACKAGES = ("com.example.", "org.example.", "com.acme.", "org.acme.")
_CLASS_AS_BEAN = r"(?!#class:|#type:|#bean:)(?:#?\w+:)?((?:[a-z]\w*\.){2,}[A-Z]\w+)"
_COMPOUND_PATH_SCHEMES = frozenset({"language", "flatpack"})  # their path is not just a file
_QUERY_FILE_SCHEMES = frozenset({"sql", "sql-stored"})


def check_references(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the classes and resource files that `route_file` names and `project` lacks."""
    # The compiler checks the classes that Java names.
    for reference, line in _iter_class_references(route_file) if route_file.dsl != "java" else ():
        yield from check_class(reference, line, project)
    for value in route_file.typed_values:
        if value.type == "bean" and route_file.dsl != "java" and (match := re.fullmatch(_CLASS_AS_BEAN, value.text)):
            yield Problem("unknown-bean", value.line, f"{value.key} takes a bean's name", f'write "#class:{match[1]}"')
    for location, line in _iter_resource_references(route_file, project):
        yield from _check_resource(location, line, route_file, project)


def check_class(reference: str, line: int, project: Project) -> Iterator[Problem]:
    """Report the class `reference` at `line` if it is misspelt, has no package or is missing from `project`."""
    name = resolve_placeholders(reference, project.values).removeprefix("#class:").removeprefix("#type:")
    name = re.split(r"[(#\[]", name)[0].strip()
    if (
        name not in _UNQUALIFIED_TYPES
        and re.fullmatch(r"[\w.$]+", name)
        and (class_fix := _suggest_class_fix(name, project))
    ):
        yield Problem("unknown-class", line, f"there is no class {name}", *class_fix)


def _iter_class_references(route_file: RouteFile) -> Iterator[tuple[str, int]]:
    """Yield each class reference in `route_file` with its line."""
    for node in route_file.elements:
        key_lines = node.lines
        if not key_lines.keys().isdisjoint(_CLASS_KEYS):
            keys = (key for key in _CLASS_KEYS if key in key_lines and node.name not in {"xpath", "xquery"})
            yield from ((node.get_text(key), node.get_line(key)) for key in keys)
        if node.name in _TYPED_NODES and "script" not in key_lines and "scriptLanguage" not in key_lines:
            yield node.get_text("type"), node.get_line("type")
        elif "exception" in key_lines:
            yield from ((exception.text, exception.line) for exception in node.get_list("exception"))
    yield from ((value.text, value.line) for value in route_file.typed_values if value.text.startswith("#class:"))


def _suggest_class_fix(name: str, project: Project) -> tuple[str, bool] | None:
    """Return the fix for the class `name` and whether it is certainly missing, or None if it may exist."""
    package, _, simple_name = name.rpartition(".")
    if simple_name.partition("$")[0] in _get_source_names(project) or name == _WELL_KNOWN_CLASSES.get(simple_name):
        return None
    if qualified_name := _find_known_class(package, simple_name, project):
        return None if qualified_name == name else (f"write {qualified_name}", True)
    if not package:
        return "write it with its package", project.pom is not None
    is_declared = re.search(
        rf"\b(?:class|interface|record|enum|object) {re.escape(simple_name.lower())}\b", project.source_text
    )
    if not is_declared and _is_project_class_name(name, project):
        suggestion = find_suggestion(simple_name, sorted(_get_source_names(project)))
        return (
            f"write {package}.{suggestion}" if suggestion else f"add src/main/java/{name.replace('.', '/')}.java",
            True,
        )
    return None


def _find_known_class(package: str, simple_name: str, project: Project) -> str:
    """Return the JDK or Camel class that `package` and `simple_name` probably denote, or ""."""
    known_names = [*_WELL_KNOWN_CLASSES, *project.catalog.list_names("bean")]
    suggestion = (
        simple_name
        if simple_name in known_names
        else find_suggestion(simple_name, known_names, 0.9 if len(simple_name) < 12 else 0.94)
    )
    if not suggestion:
        return ""
    qualified_name: str = (
        _WELL_KNOWN_CLASSES.get(suggestion) or (project.catalog.get_entry("bean", suggestion) or {})["javaType"]
    )
    is_reserved_package = not package or package.startswith(
        ("java.lang", "java.io", "java.net", "java.util", "org.apache.camel.")
    )
    return (
        qualified_name
        if is_reserved_package or find_suggestion(package, [qualified_name.rpartition(".")[0]], 0.9)
        else ""
    )


def _is_project_class_name(name: str, project: Project) -> bool:
    """Return whether only the sources of `project` can have the class `name`, and no plugin or dependency."""
    pom = project.pom
    return bool(
        pom
        and project.is_self_contained
        and name.startswith((f"{pom.group}.", *_PROJECT_PACKAGES))
        and not any(
            re.search("gen|xjc|jaxb|avro|proto|pojo|openapi", dependency.artifact) for dependency in pom.plugins
        )
        and not any(name.startswith(dependency.group) for dependency in pom.dependencies)
    )


@lru_cache(maxsize=8)
def _get_source_names(project: Project) -> set[str]:
    return {path.stem for module in (project, *project.linked_projects) for path in module.files.code}


def _iter_resource_references(route_file: RouteFile, project: Project) -> Iterator[tuple[str, int]]:
    """Yield the location and line of each resource file that `route_file` loads."""
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        options = (project.catalog.get_component(uri.scheme) or {}).get("properties", {})
        if uri.scheme in _QUERY_FILE_SCHEMES and uri.path.startswith(("classpath:", "file:")):
            yield uri.path, endpoint.get_option_line("query")
        elif (
            "resourceUri" in options
            and uri.scheme not in _COMPOUND_PATH_SCHEMES
            and "allowTemplateFromHeader" not in uri.options
        ):
            yield uri.path, endpoint.get_option_line("resourceUri")
    for expression in route_file.expressions:
        if expression.text.startswith("resource:"):
            yield resolve_placeholders(expression.text.removeprefix("resource:"), project.values), expression.line


def _check_resource(location: str, line: int, route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the resource `location`, at `line` of `route_file`, if `project` has no such file."""
    is_file_url = location.startswith("file:")
    name = location.removeprefix("file:" if is_file_url else "classpath:")
    if not name or "{" in name or ":" in name or (is_file_url and name.startswith("/")):
        return
    name = name.lstrip("/").removeprefix("./")
    project_files = _list_relative_files(project)
    if is_file_url or project.pom is None or not (project.root / "src/main/resources").is_dir():
        exists = any(f"/{file}".endswith(f"/{name}") for file in project_files)
        exists = exists or (len(name) < 200 and (route_file.path.parent / name).exists())
    else:
        exists = f"src/main/resources/{name}" in project_files or _is_in_other_resource_directory(name, project_files)
    linked_files = (file for module in project.linked_projects for file in _list_relative_files(module))
    if not exists and not any(f"/{file}".endswith(f"/{name}") for file in linked_files):
        suggestion = find_suggestion(
            name, [file.removeprefix("src/main/resources/") for file in project_files][:2000], 0.6
        )
        fix = (
            f"write {suggestion}, or " if suggestion else ""
        ) + f"add {name if is_file_url else f'src/main/resources/{name}'}"
        yield Problem(
            "missing-resource", line, f"there is no file {name}", fix, project.is_self_contained and not is_file_url
        )


def _is_in_other_resource_directory(name: str, project_files: list[str]) -> bool:
    """Return whether `project_files` has `name` outside `src/main/resources`, as a POM may configure."""
    return any(f"/{file}".endswith(f"/{name}") and not file.startswith("src/main/resources/") for file in project_files)


@lru_cache(maxsize=8)
def _list_relative_files(project: Project) -> list[str]:
    """Return the relative paths of the files of `project` that may be resources."""
    files = project.files
    paths = (
        *files.others,
        *files.code,
        *files.properties,
        *(path for path in files.yaml if ".camel." not in path.name),
    )
    return [path.relative_to(project.root).as_posix() for path in paths]
