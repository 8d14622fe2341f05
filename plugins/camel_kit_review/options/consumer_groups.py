"""Whether a route may choose a Kafka consumer group that the design's URI does not give."""

import re
lazy from collections.abc import Iterator

from camel_kit_project.layout import find_route_files
from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_routes.uris import EndpointUri


def is_group_allowed(review: ReviewContext, topics: str, group: str) -> bool:
    """Return whether `group` is a fixed name from the design, and no other route reads one of `topics` in it.

    Two consumers in one group share a topic's records, so that each would miss some.
    """
    if not re.fullmatch(r"[\w.-]+", group) or not _is_named_by_design(review, group):
        return False
    return not any(
        review.scope.get_option(uri, "groupId") == group
        for uri in _list_other_sources(review)
        if uri.scheme == "kafka" and not set(uri.path.split(",")).isdisjoint(topics.split(","))
    )


def _is_named_by_design(review: ReviewContext, group: str) -> bool:
    """Return whether `group` contains the flow's id or the project's name, or the design calls it a group."""
    design, flow = review.design, review.flow
    if flow.id in group or design.name in group:
        return True
    lines = f"{design.project_section}\n{flow.section}"
    name = re.compile(rf"(?<![\w.-]){re.escape(group)}(?![\w-]|\.\w)")
    return any("group" in sentence.lower() and name.search(sentence) for sentence in re.split(r"\.\s|\n\n", lines))


def _list_other_sources(review: ReviewContext) -> Iterator[EndpointUri]:
    """Yield the source URIs of the design's other flows, and of other route files that use Kafka."""
    yield from (review.resolve_uri(flow.source) for flow in review.design.flows.values() if flow.id != review.flow.id)
    for path in find_route_files(review.root):
        if path == review.parsed_file.path or b"kafka" not in path.read_bytes():
            continue
        if path.suffix in {".yaml", ".yml"}:
            sources = (route.source for route in parse_route_file(path, review.catalog).routes if route.source)
            yield from (source.resolve_uri(review.properties, review.catalog) for source in sources)
        else:
            text = path.read_text(encoding="utf-8", errors="replace").replace("&amp;", "&")
            yield from map(review.resolve_uri, re.findall(r'"(kafka:[^"\n]+)"', text))
