"""Checks that a worker's edit of a user's file holds only the change: no other route, and no reformatting."""

import re
lazy from collections.abc import Collection, Iterator

from camel_kit_core.api import Finding
from camel_kit_review.context import SPEC_CHECK_ID
from camel_kit_review.in_place.line_diff import align_sequences
from camel_kit_review.in_place.route_diff import diff_route_files, strip_whitespace
from camel_kit_review.in_place.route_lines import collect_node_lines, get_route_lines
from camel_kit_routes.route_names import name_routes
lazy from camel_kit_review.in_place.line_diff import AlignedBlock
lazy from camel_kit_routes.model import Route, RouteFile

OTHER_ROUTE_RULE = "spec-other-route"
REFORMATTED_RULE = "spec-reformatted"
MAX_LISTED_LINES = 10

_COMMENT_PATTERNS = {
    "java": r'"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|(?P<comment>//.*|/\*(?s:.*?)\*/)',
    "xml": r"(?P<comment><!--(?s:.*?)-->)",
    "yaml": r"(?m)^ *(?P<comment>#.*)",
}


def find_changed_routes(
    before: RouteFile, after: RouteFile, file: str, protected_names: Collection[str]
) -> Iterator[Finding]:
    """Yield a finding for each route of `before` in `protected_names` whose source `after` changes or removes."""
    new_routes = dict(name_routes(after))
    diff = diff_route_files(before, after)
    changed_definitions = {node.get_definition() for node in (*diff.removed, *diff.added, *diff.shortened)}
    for name, old_route in name_routes(before):
        if name not in protected_names:
            continue
        new_route = new_routes.get(name)
        if new_route and (
            _read_route_source(before, old_route) == _read_route_source(after, new_route)
            or new_route.element.get_definition() not in changed_definitions  # it shares a line with the flow's route
        ):
            continue
        message = f"the edit {'changes' if new_route else 'removes'} the route {name}, which is not this flow's"
        fix = "restore that route line for line; if it must change too, the design has to say so"
        line = new_route.line if new_route else 0
        yield Finding(SPEC_CHECK_ID, "important", message, OTHER_ROUTE_RULE, file=file, line=line, fix=fix)


def find_reformatting(before: RouteFile, after: RouteFile, file: str) -> Iterator[Finding]:
    """Yield a finding if `after` rewrites lines of `before` that are no part of a change to its meaning."""
    if numbers := sorted(set(_ReformattingDetector(before, after).list_lines())):
        listed = ", ".join(map(str, numbers[:MAX_LISTED_LINES])) + (", ..." if numbers[MAX_LISTED_LINES:] else "")
        message = "the edit reformats, moves or drops lines that are no part of the change"
        fix = f"restore these lines of the original exactly, with their indentation and comments: {listed}"
        yield Finding(SPEC_CHECK_ID, "important", message, REFORMATTED_RULE, file=file, fix=fix)


def _read_route_source(route_file: RouteFile, route: Route) -> str:
    lines = get_route_lines(route_file, route)
    return strip_whitespace("\n".join(route_file.text.split("\n")[lines.start - 1 : lines.stop - 1]))


class _ReformattingDetector:
    """Classifies the differing lines of two versions. Line numbers start at 1, and indexes at 0."""

    def __init__(self, before: RouteFile, after: RouteFile) -> None:
        self._is_code = before.dsl == "java"
        self._old_lines, self._new_lines = before.text.split("\n"), after.text.split("\n")
        self._old_tokens = list(map(strip_whitespace, self._old_lines))
        self._new_tokens = list(map(strip_whitespace, self._new_lines))
        diff = diff_route_files(before, after)
        self._old_changes = collect_node_lines(before, diff.removed)
        self._new_changes = collect_node_lines(after, diff.added)
        self._old_route_lines = {line for route in before.routes for line in get_route_lines(before, route)}
        self._old_code = _blank_comments(before).split("\n")

    def list_lines(self) -> Iterator[int]:
        """Yield the number, in the old version, of each line that was rewritten for no reason."""
        blocks = align_sequences(self._old_tokens, self._new_tokens)
        for index, block in enumerate(blocks):
            if block.is_equal:
                yield from self._list_respaced_lines(block, is_enclosed=0 < index < len(blocks) - 1)
            elif not self._has_changed_node(block) and self._is_cosmetic(block):
                yield from [old_index + 1 for old_index in block.old] or [block.old.start + 1]

    def _list_respaced_lines(self, block: AlignedBlock, *, is_enclosed: bool) -> list[int]:
        """Return the lines of the equal `block` whose whitespace differs, unless the change has nested them anew."""
        pairs = [(old, new) for old, new in zip(block.old, block.new, strict=True) if self._old_tokens[old]]
        respaced = [(old, new) for old, new in pairs if self._old_lines[old].rstrip() != self._new_lines[new].rstrip()]
        is_outside_routes = all(old + 1 not in self._old_route_lines for old, _ in pairs)
        if self._is_code and is_enclosed and is_outside_routes and respaced == pairs:
            return []  # statements that are now inside an `if` or a `try`, or no longer are
        return [old + 1 for old, new in respaced if new + 1 not in self._new_changes]

    def _has_changed_node(self, block: AlignedBlock) -> bool:
        return any(index + 1 in self._old_changes for index in block.old) or any(
            index + 1 in self._new_changes for index in block.new
        )

    def _is_cosmetic(self, block: AlignedBlock) -> bool:
        """Return whether `block`, which changes no node, only wraps lines, drops comments or restyles a route."""
        old_tokens = [self._old_tokens[index] for index in block.old]
        if "".join(old_tokens) == "".join(self._new_tokens[index] for index in block.new):
            return True
        code_indexes = [index for index in block.old if self._old_code[index].strip()]
        if any(old_tokens) and not code_indexes:
            return not any(self._new_tokens[index] for index in block.new)
        if self._is_code:
            return any(tokens.startswith("import") and tokens in self._new_tokens for tokens in old_tokens)
        return any(
            index + 1 in self._old_route_lines and not self._old_tokens[index].startswith("</")
            for index in code_indexes
        )


def _blank_comments(route_file: RouteFile) -> str:
    """Return the text of `route_file` without its comments, and with all of its lines."""
    pattern = _COMMENT_PATTERNS.get(route_file.dsl)
    if pattern is None:
        return route_file.text
    return re.sub(pattern, lambda match: "\n" * match[0].count("\n") if match["comment"] else match[0], route_file.text)
