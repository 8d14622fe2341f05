"""A nested `choice()` in Java that takes the branches, or keeps open the branch, of the `choice()` around it."""

lazy from collections.abc import Iterator

from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_BRANCH_NAMES = frozenset({"when", "otherwise"})
_INNER_END_CHOICE_SINCE = (4, 12)


def check_nested_choices(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each inner choice of `route_file` whose indentation shows another nesting than Camel builds."""
    if route_file.dsl != "java" or "choice" not in route_file.eips or project.camel_release < _INNER_END_CHOICE_SINCE:
        return
    lines = route_file.text.split("\n")
    for inner in route_file.elements:
        branch = inner.parent
        is_nested = inner.name == "choice" and branch and branch.name in _BRANCH_NAMES
        if is_nested and branch and (problem := _check_choice(inner, branch, lines)):
            yield problem


def _check_choice(inner: RouteNode, outer_branch: RouteNode, lines: list[str]) -> Problem | None:
    """Return the problem of the choice `inner`, which is a step of `outer_branch`, in the source `lines`."""
    outer_indent, inner_indent = _get_indent(outer_branch, lines), _get_indent(inner, lines)
    if outer_indent is None or inner_indent is None or inner_indent <= outer_indent:
        return None
    for branch in inner.children[1:]:
        if branch.name in _BRANCH_NAMES and _get_indent(branch, lines) == outer_indent:
            message = (
                f"{branch.name}() at line {branch.line} is indented for the outer choice, "
                f"but belongs to the inner one at line {inner.line}"
            )
            line = next((line for line in (branch.line - 1, branch.line - 2) if ".endChoice()" in lines[line - 1]), 0)
            fix = "close the inner choice first: `.end().endChoice()`"
            return Problem("nested-choice", line or branch.line, message, fix, certain=bool(line))
    following = outer_branch.children[outer_branch.children.index(inner) + 1 :]
    choice_indent = _get_indent(outer_branch.parent or outer_branch, lines)
    for step in following[:1]:
        if choice_indent is not None and _get_indent(step, lines) == choice_indent:
            message = (
                f"this step is indented to follow the outer choice, but is in its branch at line {outer_branch.line}"
            )
            return Problem("nested-choice", step.line, message, "close each choice with its own `.end()`", False)
    return None


def _get_indent(node: RouteNode, lines: list[str]) -> int | None:
    """Return the indentation of the call of `node`, or None if that call does not start its line."""
    line = lines[node.line - 1].expandtabs(4) if 0 < node.line <= len(lines) else ""
    return len(line) - len(line.lstrip()) if line.lstrip().startswith(f".{node.name}(") else None
