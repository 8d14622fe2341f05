"""Route files that `validate` cannot check. They are reported, so that no result implies that they are correct."""

import re
lazy from collections.abc import Iterable, Iterator, Mapping
lazy from pathlib import Path

from camel_kit_checks.problems import RuleViolation
from camel_kit_routes.discovery import YAML_SUFFIXES, classify_project_files, is_yaml_route_file, read_text_or_empty
lazy from camel_kit_checks.problems import Rule
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.discovery import ROUTE_FORMATS, find_first_route_line

UNREAD_ROUTES = "unread-routes"

_JAVA_ROUTE = r'(?m)(?:^|[{;])\s*+(?:\w+\.)?fromF?\(\s*"(?:[a-z][\w+.-]*:|\{\{)'
_FIX = f"cover them with tests; set rules.{UNREAD_ROUTES}.severity=off to accept that they are not checked"


def is_unread_route_file(path: Path) -> bool:
    """Return whether `path` holds routes in a form that the checker does not read."""
    if path.suffix == ".java":  # the parser knows builders; this may be one whose base class is in a library
        return bool(re.search(_JAVA_ROUTE, read_text_or_empty(path)))
    is_yaml = path.suffix.lower() in YAML_SUFFIXES
    return not (is_yaml and is_yaml_route_file(path)) and find_first_route_line(path) > 0


def report_unread_files(paths: Iterable[Path], rules: Mapping[str, Rule]) -> Iterator[RuleViolation]:
    """Yield a violation for each of `paths`, whose routes were not read, unless the rule is off in `rules`."""
    if rule := rules.get(UNREAD_ROUTES):
        for path in paths:
            name = ROUTE_FORMATS[path.suffix.lower()].name
            subject = f"routes in this form of {name}" if name in {"Java", "XML"} else f"routes in {name}"
            message = f"{subject} are not checked"
            yield RuleViolation(rule.id, rule.severity, path, find_first_route_line(path), message, _FIX)


def report_unread_modules(project: Project, rules: Mapping[str, Rule]) -> Iterator[RuleViolation]:
    """Yield a violation for each module of `project`'s POM that holds routes, for a check of `project` alone."""
    if (rule := rules.get(UNREAD_ROUTES)) and project.pom and project.pom.modules:
        for module in filter(_has_routes, project.files.modules):
            message = f"the routes of the module {module.relative_to(project.root).as_posix()} are not checked"
            yield RuleViolation(
                rule.id, rule.severity, project.root / "pom.xml", 1, message, "run the command in that module"
            )


def _has_routes(module: Path) -> bool:
    files = classify_project_files(module)
    return any(map(find_first_route_line, (*files.yaml, *files.code))) or any(map(_has_routes, files.modules))
