"""Requires that an example reaches each step that a run adds to, or changes in, a route file of the user's."""

from collections import Counter
lazy from collections.abc import Callable, Collection, Iterable, Iterator

from camel_kit_citrus.coverage import find_step_node
from camel_kit_citrus.harness_result import StepLocation
from camel_kit_core.api import Finding
from camel_kit_review.in_place.route_diff import diff_route_files
lazy from camel_kit_core.api import Evidence
lazy from camel_kit_project.in_place import RouteFileVersions
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

CHECK_ID = "coverage"
RULE = "unreached-change"
_BRANCHES = frozenset({"when", "otherwise", "filter", "doCatch", "onException", "onFallback"})
# These steps configure the ones after them, and Camel does not trace them.
_UNTRACED_STEPS = frozenset({"transacted", "policy", "saga"})


def find_unreached_changes(
    versions: RouteFileVersions, file: str, evidence: Evidence, exempt_roots: Collection[RouteNode] = ()
) -> Iterator[tuple[RouteNode, Finding]]:
    """Yield each changed step of `file` that no example in `evidence` reached, with its finding.

    A step within another such step is left out, and so is each one below the top-level nodes `exempt_roots`.
    """
    diff = diff_route_files(*versions)
    reached = _collect_reached_nodes(versions.after, file, evidence)
    changed_nodes = (node for node in (*diff.added, *diff.shortened) if node.get_root() not in exempt_roots)
    unreached = {step: None for node in changed_nodes for step in _list_proving_steps(node) if step not in reached}
    for step in unreached:
        if unreached.keys().isdisjoint(step.iter_ancestors()):
            message = f"no example reaches the step `{step.name}`, which the change adds or affects"
            fix = "undo what the flow does not require; if it requires this step, the design needs an example for it"
            yield (
                step,
                Finding(
                    CHECK_ID, "important", message, RULE, file=file, line=step.line, fix=fix, remedy="replan-after-fix"
                ),
            )


def find_unproven_removals(
    versions: RouteFileVersions, file: str, run_before_edit: Callable[[], Evidence]
) -> list[Finding]:
    """Return a finding for each branch that the edit of `file` removes, and that no example reached before it."""
    diff = diff_route_files(*versions)
    lost_counts = Counter(node.name for node in diff.removed) - Counter(node.name for node in diff.added)
    branches = [node for node in diff.removed if node.name in _BRANCHES and lost_counts[node.name]]
    reached = _collect_reached_nodes(versions.before, file, run_before_edit()) if branches else set()
    fix = "restore it; if the flow requires its removal, the design needs an example of an input that took it"
    messages = (
        f"the edit removes the `{node.name}` of line {node.line}, whose behaviour no example shows"
        for node in branches
        if any(step not in reached for step in _list_proving_steps(node))
    )
    return [
        Finding(CHECK_ID, "important", text, RULE, file=file, fix=fix, remedy="replan-after-fix") for text in messages
    ]


def _collect_reached_nodes(route_file: RouteFile, file: str, evidence: Evidence) -> set[RouteNode]:
    """Return the steps of `route_file` that `evidence` shows as reached, with the nodes that contain them."""
    reached: set[RouteNode] = set()
    for step_file, line, name in evidence.reached:
        if step_file == file and (node := find_step_node(route_file, StepLocation(file, line, name))):
            # Camel locates a step only by its line, so equal steps on one line count only if all are reached.
            steps = [other for other in route_file.elements if (other.line, other.name) == (node.line, node.name)]
            if len(steps) == 1 or (file, line, name) not in evidence.unreached_locations:
                reached.update(item for step in steps for item in (step, *step.iter_ancestors()))
    return reached


def _list_proving_steps(node: RouteNode) -> Iterable[RouteNode]:
    """Return the steps that must run to prove a change to `node`: its own, and the first one that it guards."""
    for owner in (node, *node.iter_ancestors()):
        first_steps = [child for child in owner.children if _is_traced_step(child)][:1]
        if steps := [owner, *first_steps] if _is_traced_step(owner) else first_steps:
            return steps
    return ()


def _is_traced_step(node: RouteNode) -> bool:
    is_empty_block = node.name in {"onException", "onCompletion", "doCatch", "doFinally"} and not any(
        child.is_step for child in node.children
    )
    is_in_other_file = node.path.suffix == ".java" and node.span is None  # as in a base class
    return node.is_step and node.name not in _UNTRACED_STEPS and not (is_empty_block or is_in_other_file)
