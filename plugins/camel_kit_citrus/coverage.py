"""The steps that tests did and did not reach, and their nodes in the route model."""

lazy from collections.abc import Collection

lazy from camel_kit_citrus.harness_result import HarnessResult, StepLocation
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.parsers.java.tree import JavaRouteNode


def list_reached_steps(results: Collection[HarnessResult]) -> list[StepLocation]:
    """List the steps that one of `results` reached, by file and line."""
    return sorted({result.locate_step(label) for result in results for label in result.reached_steps})


def list_unreached_steps(results: Collection[HarnessResult]) -> list[StepLocation]:
    """List the steps that none of `results` reached, by file and line."""
    reached_labels = {label for result in results for label in result.reached_steps}
    steps = {
        label: result.locate_step(label) for result in results for label in result.steps if label not in reached_labels
    }
    return sorted(steps.values(), key=lambda step: (step.file, step.line))


def find_step_node(route_file: RouteFile, location: StepLocation) -> RouteNode | None:
    """Return the node of `route_file` for the step at `location`, or None if it has no such step.

    Camel reports the last line of an XML start tag, so the node may begin on an earlier line.
    """
    if route_file.dsl == "java":
        candidates = [node for node in route_file.elements if _is_declared_at(node, location)]
    else:
        last_line = max((node.line for node in route_file.elements if node.line <= location.line), default=0)
        candidates = [node for node in route_file.elements if node.line == last_line]
    named_nodes = (node for node in candidates if node.name == location.name)
    # Camel's name can differ from the parser's, as `process` does for a lambda that sets the body.
    return next(named_nodes, None) or next((node for node in candidates if node.is_step), None)


def _is_declared_at(node: RouteNode, location: StepLocation) -> bool:
    """Return whether the call of the Java `node`, which may be in a base class or a helper, is at `location`."""
    declaration = node.declared_at if isinstance(node, JavaRouteNode) else node.location
    return declaration.line == location.line and declaration.path.as_posix().endswith(location.file)
