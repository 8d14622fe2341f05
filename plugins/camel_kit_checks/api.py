"""The entry points of the checker, for the command, the MCP server and a run."""

from functools import cache
from typing import NamedTuple
lazy from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
lazy from pathlib import Path

from camel_kit_checks.engine import ProjectChecker, load_rules
from camel_kit_checks.problems import Harm, OpaqueItem, Rule, RuleSeverity, RuleViolation
from camel_kit_checks.project import Project, ValidationOptions
from camel_kit_checks.selection import FileSelection, make_absolute, select_directory, select_files
from camel_kit_checks.style import STYLE_RULES, relax_style_rules
from camel_kit_checks.unread_routes import UNREAD_ROUTES, report_unread_files, report_unread_modules
from camel_kit_checks.versions import describe_assumed_version
from camel_kit_maven.reactor import cache_reactors
from camel_kit_routes.discovery import is_configuration_name
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_catalog.versions import CamelTarget
lazy from camel_kit_checks.parallel import check_in_parallel
lazy from camel_kit_checks.rules import BUILT_IN_RULES
lazy from camel_kit_checks.rules.standalone_uri import check_standalone_uri
lazy from camel_kit_core.api import CheckResult, Context, Evidence, Finding, Severity, log_debug
lazy from camel_kit_routes.uris import EndpointRole

__all__ = ["EndpointViolation", "ValidationResult", "check_endpoint", "check_paths", "run_static_check"]

_MIN_PARALLEL_FILES = 100


class ValidationResult(NamedTuple):
    """The result of `check_paths`."""

    violations: list[RuleViolation]  # sorted by file and line
    file_count: int  # of the files that were checked
    route_file_count: int  # of those among them that contain routes
    opaque_items: list[OpaqueItem]  # sorted by file and line
    notices: list[str]  # on what was not checked, for lack of the project's own catalog

    @property
    def unread_count(self) -> int:
        return _count_unread(self.violations)

    def describe_gaps(self) -> dict[str, object]:
        """Return the JSON keys `opaque` and `notices`, each only if there is something that was not checked."""
        gaps = {"opaque": len(self.opaque_items), "notices": self.notices}
        return {key: value for key, value in gaps.items() if value}

    @property
    def has_failed(self) -> bool:
        """Whether there is an error, or there are routes and none of them was checked."""
        has_error = any(violation.severity == "error" for violation in self.violations)
        return has_error or (self.unread_count > 0 and self.route_file_count == 0)


class EndpointViolation(NamedTuple):
    """A violation in a URI that is in no file."""

    rule: str
    severity: RuleSeverity
    message: str
    fix: str


@cache_reactors()
def check_paths(
    paths: Sequence[Path], context: Context, options: ValidationOptions, process_count: int = 1
) -> ValidationResult:
    """Check the files and directories in `paths`, each within its project, on up to `process_count` processes."""
    context = context._replace(progress=cache(context.progress))  # many modules would repeat one notice
    selections = select_files(paths, context, options)
    results = [_check_selection(selection, process_count) for selection in selections]
    notices = (describe_assumed_version(selection.project) for selection in selections if selection.readable)
    files = [path for selection in selections for path in selection.readable]
    return ValidationResult(
        violations=_sort_violations(violation for violations, _ in results for violation in violations),
        file_count=len(files),
        route_file_count=sum(not _is_configuration_file(path) for path in files),
        opaque_items=sorted(item for _, items in results for item in items),
        notices=list(dict.fromkeys(filter(None, notices))),
    )


def run_static_check(
    root: Path,
    context: Context,
    *,
    target: CamelTarget | None = None,
    skip: Collection[Path | str] = (),
    only: Collection[str] | None = None,
    existing_files: Collection[str] = (),
    dependencies: bool = True,
    blocking_harms: Mapping[str, Collection[Harm]] | None = None,
    is_ignored: Callable[[str, RuleViolation], bool] | None = None,
) -> Evidence:
    """Return the check `static` of the project in `root`, against `target` or else the POM's Camel.

    The files in `skip` count as absent. With `only`, just these relative files are reported on. `dependencies` enables
    the rule `missing-dependency`. A violation is dropped if `is_ignored` is true of its relative file and itself.

    The style rules block the files in `only`, or without it the files that the project's design shows a run to have
    written. They do not apply to `existing_files`, the user's own files among `only`.

    `blocking_harms` maps each relative file that a run writes to the values of `Rule.harm` that block it. In such a
    file any other harm is accepted, and is not reported. In all other files a rule with a harm gives a suggestion.
    """
    root = make_absolute(root)
    skipped_paths = frozenset(root / path for path in skip)
    generated = None if only is None else frozenset(root / path for path in only if path not in existing_files)
    options = ValidationOptions(
        target, dependencies=dependencies, skip=skipped_paths, trusted=True, generated=generated
    )
    project = Project(root, whole=True, options=options, context=context)
    selection = select_directory(project, root)
    if only is not None:
        readable = {path: None for path in selection.readable if path.relative_to(root).as_posix() in only}
        selection = FileSelection(project, readable, unread={})
    # With the severity `error`, a rule's certain violations can be told from its uncertain ones.
    rules = {rule.id: rule._replace(severity="error") if rule.harm else rule for rule in load_rules(context).values()}
    violations, opaque_items = _check_selection(selection, process_count=1, rules=rules)
    if only is None:
        violations += report_unread_modules(project, rules)
    findings = []
    for violation in _sort_violations(violations):
        rule, file = rules[violation.rule], violation.file.relative_to(root).as_posix()
        harms = (blocking_harms or {}).get(file)
        is_accepted_harm = rule.harm and harms is not None and rule.harm not in harms
        is_exempt = rule.id in STYLE_RULES and file in existing_files
        if not is_accepted_harm and not is_exempt and not (is_ignored and is_ignored(file, violation)):
            is_blocking = violation.severity == "error" and not (rule.harm and harms is None)
            findings.append(_build_finding(violation, rule, file, is_blocking=is_blocking))

    error_count = sum(finding.blocks for finding in findings)
    reason = f"files: {len(selection.readable)}, errors: {error_count}, warnings: {len(findings) - error_count}"
    reason += f", opaque items: {len(opaque_items)}" if opaque_items else ""
    check = CheckResult("static", "FAIL" if error_count else "PASS", reason)
    if not error_count and (unread_count := _count_unread(violations)):
        check = CheckResult("static", "SKIPPED", f"route files or modules not checked: {unread_count}; {reason}")
    elif not selection.readable and only is None:
        check = CheckResult("static", "SKIPPED", "there is no route and no configuration")
    return Evidence(checks=(check,), findings=tuple(findings))


def check_endpoint(uri: str, role: EndpointRole, catalog: Catalog) -> list[EndpointViolation]:
    """Check a design's `uri`, used in `role`, against `catalog`. In `uri`, `*` may stand for a dynamic part."""
    severities = {rule.id: rule.severity for rule in BUILT_IN_RULES}
    return [
        EndpointViolation(
            problem.rule, severities[problem.rule] if problem.certain else "warning", problem.message, problem.fix
        )
        for problem in check_standalone_uri(uri, role, catalog)
    ]


def _check_selection(
    selection: FileSelection, process_count: int, rules: dict[str, Rule] | None = None
) -> tuple[list[RuleViolation], list[OpaqueItem]]:
    """Apply `rules`, by default the enabled ones, to `selection` on up to `process_count` processes."""
    project = selection.project
    if not selection.readable and not selection.unread:
        return [], []
    route_paths = []
    for path in selection.readable:
        if _is_configuration_file(path):
            project.add_configuration(path)
        else:
            route_paths.append(path)
    checker = ProjectChecker(project, rules)
    log_debug(
        __name__, "checking %d route files in %s with %d rules", len(route_paths), project.root, len(checker.rules)
    )
    if process_count > 1 and len(route_paths) >= _MIN_PARALLEL_FILES:
        violations, file_symbols = check_in_parallel(checker, route_paths, process_count)
    else:
        violations, file_symbols = checker.check_files(route_paths)
    violations += checker.check_across_files(file_symbols, selection.readable)
    violations = [*relax_style_rules(violations, project), *report_unread_files(selection.unread, checker.rules)]
    return violations, [
        OpaqueItem(Path(symbols.path), *item) for symbols in file_symbols for item in symbols.unresolved
    ]


def _build_finding(violation: RuleViolation, rule: Rule, file: str, *, is_blocking: bool) -> Finding:
    severity: Severity = ("critical" if rule.stops_camel else "important") if is_blocking else "suggestion"
    return Finding(
        "static", severity, violation.message, rule=rule.id, file=file, line=violation.line, fix=violation.fix
    )


def _sort_violations(violations: Iterable[RuleViolation]) -> list[RuleViolation]:
    return sorted(violations, key=lambda violation: (violation.file, violation.line))


def _count_unread(violations: Iterable[RuleViolation]) -> int:
    return sum(violation.rule == UNREAD_ROUTES for violation in violations)


def _is_configuration_file(path: Path) -> bool:
    return is_configuration_name(path.name) or path.name.endswith(".properties")
