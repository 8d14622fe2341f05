"""The types of a validation rule and of its results."""

from typing import Literal, NamedTuple
lazy from collections.abc import Callable, Iterable, Sequence
lazy from pathlib import Path

from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols
lazy from camel_kit_routes.model import RouteFile

__all__ = ["Harm", "Problem", "Rule", "RuleSeverity", "RuleViolation"]

type RuleSeverity = Literal["error", "warning"]
type Harm = Literal["loss", "leak"]
# The value of an alias is evaluated on first use, so that declaring a rule does not import the checker.
type _FileCheck = Callable[[RouteFile, Project], Iterable[Problem]]
type _ProjectCheck = Callable[[Sequence[RouteFileSymbols], Project], Iterable[Problem]]


class Rule(NamedTuple):
    """A rule and the functions that find its problems. Rules may share a function, which then runs once.

    `check` gets each route file, possibly in another process. `check_project` gets the symbols of all route files of
    a project, and must set the `file` of each problem.
    """

    id: str
    severity: RuleSeverity
    summary: str
    check: _FileCheck | None = None
    check_project: _ProjectCheck | None = None
    article: int = 0  # of the constitution; `--no-constitution` disables such a rule, unless `stops_camel`
    stops_camel: bool = False  # the application does not build, load or start
    harm: Harm | None = None  # the effect of a violation on data; such a rule blocks the routes that a run writes


class OpaqueItem(NamedTuple):
    """Source in a route that no rule can check, such as a lambda or a computed URI."""

    file: Path
    line: int
    text: str


class RuleViolation(NamedTuple):
    """A `Problem` with its file and its effective severity."""

    rule: str
    severity: RuleSeverity
    file: Path
    line: int
    message: str
    fix: str
    endpoint: str = ""  # as in `Problem`

    def build_json(self, file_name: str) -> dict[str, object]:
        """Return the object that `--format json` and the MCP server report, with `file_name` as its file."""
        return {
            "rule": self.rule,
            "severity": self.severity,
            "file": file_name,
            "line": self.line,
            "message": self.message,
            "fix": self.fix,
        }
