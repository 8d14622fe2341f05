"""Running the rules over a project."""

from functools import lru_cache
from pathlib import Path
lazy from collections.abc import Collection, Iterable, Sequence

from camel_kit_checks import hookspecs
from camel_kit_checks.problems import Rule, RuleViolation
from camel_kit_checks.settings import RULE_SEVERITY
from camel_kit_checks.symbols import RouteFileSymbols, collect_symbols, drop_uniqueness
from camel_kit_checks.versions import filter_by_version
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_routes.discovery import read_text_or_empty
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import format_suggestion
lazy from camel_kit_checks.project import Project
lazy from camel_kit_core.api import Context

_MAX_SEARCH_WORDS = 200  # with more, searching a file for each word costs more than parsing it


def load_rules(context: Context, constitution: bool = True) -> dict[str, Rule]:
    """Return the enabled rules by id, with the severities from the settings of `context`.

    Without `constitution`, a rule of the constitution is enabled only if its violation stops Camel.
    """
    rules = {rule.id: rule for rule in context.plugins.collect_items(hookspecs.register_rules)}
    for rule_id, severity in context.settings.get_family(RULE_SEVERITY).items():
        if rule_id not in rules:
            location = context.settings.get_value(RULE_SEVERITY.get_member(rule_id)).location
            cause = f"{location}: there is no rule {rule_id}; {format_suggestion(rule_id, rules)}"
            raise Refusal(ErrorCode.INVALID_INPUT, cause)
        if severity == "off":
            del rules[rule_id]
        elif severity != "default":
            # The configured severity also applies in a run, where `harm` would otherwise decide.
            rules[rule_id] = rules[rule_id]._replace(severity="error" if severity == "error" else "warning", harm=None)
    return {rule.id: rule for rule in rules.values() if constitution or not rule.article or rule.stops_camel}


class ProjectChecker:
    """Applies `rules`, by default the enabled ones, to the files of `project`."""

    def __init__(self, project: Project, rules: dict[str, Rule] | None = None) -> None:
        self.project = project
        self.rules = rules or load_rules(project.context, project.options.constitution)
        if not project.options.dependencies:
            self.rules.pop("missing-dependency", None)
        self._checks = list(dict.fromkeys(rule.check for rule in self.rules.values() if rule.check))

    def check_files(self, paths: Iterable[Path]) -> tuple[list[RuleViolation], list[RouteFileSymbols]]:
        """Run each rule's `check` on `paths`. Only a file's symbols are retained, to bound the memory use."""
        violations, file_symbols = [], []
        for path in paths:
            route_file = self.project.parse_file(path)
            problems = [*route_file.problems]
            for check in self._checks:
                problems += check(route_file, self.project)
            # Any other problem on the line of a discarded value is a consequence of that.
            discarded_lines = {problem.line for problem in route_file.value_problems}
            problems = [
                *route_file.value_problems,
                *(problem for problem in problems if problem.line not in discarded_lines),
            ]
            violations += self._build_violations(problems, path)
            file_symbols.append(collect_symbols(route_file, self.project))
        return violations, file_symbols

    def check_across_files(
        self, file_symbols: Sequence[RouteFileSymbols], reported_paths: Collection[Path]
    ) -> list[RuleViolation]:
        """Run each rule's `check_project` on `file_symbols`. Report only on `reported_paths` and the POM."""
        # The related files come first, so that of two routes with one id the requested one is reported.
        linked = (symbols for module in self.project.linked_projects for symbols in _read_linked_module(module))
        all_symbols = [*linked, *self._read_related_files(file_symbols), *file_symbols]
        checks = dict.fromkeys(rule.check_project for rule in self.rules.values() if rule.check_project)
        problems = [problem for check in checks for problem in check(all_symbols, self.project)]
        return [
            violation
            for violation in self._build_violations((*self.project.problems, *problems), self.project.root)
            if violation.file in reported_paths or violation.file.name == self.project.build.build_file
        ]

    def _read_related_files(self, file_symbols: Sequence[RouteFileSymbols]) -> list[RouteFileSymbols]:
        """Return the symbols of the project's other route files that share a word with `file_symbols`."""
        checked_paths = {symbols.path for symbols in file_symbols}
        other_paths = [path for path in self.project.parsable_files if str(path) not in checked_paths]
        if not other_paths:
            return []
        words = {"beans"}
        for symbols in file_symbols:
            references = (*symbols.ids, *symbols.beans_used, *symbols.unknown_schemes, *symbols.templates_used)
            words.update(name for name, _ in references)
            words.update(name.partition(":")[0] for name, _ in (*symbols.sent_to, *symbols.consumed))
        related = [
            collect_symbols(self.project.parse_file(path), self.project)
            for path in other_paths
            # Java may take any name from a constant in another file.
            if len(words) > _MAX_SEARCH_WORDS
            or path.suffix == ".java"
            or any(map(read_text_or_empty(path).__contains__, words))
            if self.project.is_route_file(path)
        ]
        # Files outside a project may be alternatives of each other.
        return related if self.project.whole else [drop_uniqueness(symbols) for symbols in related]

    def _build_violations(self, problems: Iterable[Problem], default_path: Path) -> list[RuleViolation]:
        """Return a violation for each distinct one of `problems` whose rule is enabled."""
        return [
            RuleViolation(
                rule=rule.id,
                severity=rule.severity if problem.certain else "warning",
                file=Path(problem.file or default_path),
                line=problem.line,
                message=problem.message,
                fix=problem.fix,
                endpoint=problem.endpoint,
            )
            for problem in filter_by_version(dict.fromkeys(problems), self.project)
            if (rule := self.rules.get(problem.rule))
        ]


@lru_cache(maxsize=256)
def _read_linked_module(module: Project) -> list[RouteFileSymbols]:
    """Return what the routes of `module` offer to other modules. Its own check reports their problems."""
    paths = filter(module.is_route_file, module.parsable_files)
    all_symbols = (drop_uniqueness(collect_symbols(module.parse_file(path), module)) for path in paths)
    return [symbols._replace(sent_to=[], beans_used=[], unknown_schemes=[]) for symbols in all_symbols]
