"""Collects what a worker sees when it is asked for inputs: the steps not reached, their routes and their beans."""

import re
lazy from collections.abc import Sequence
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.api import find_files
from camel_kit_design.infrastructure import has_database
from camel_kit_design.loader import parse_design
from camel_kit_design.revision.example_writer import format_example, format_value
from camel_kit_stages.in_place.beans import map_routes_to_bean_files
from camel_kit_stages.recording.project_routes import ProjectRoutes
from camel_kit_verify.recording.expectations import keep_inputs
lazy from camel_kit_core.api import BriefRequest, Context, StageContext
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_stages.recording.project_routes import ProjectRoute

UNREACHED_RULE = "unreached-step"

MAX_SHOWN_STEPS = 100
MAX_CODE_CHARACTERS = 40_000
MAX_INPUT_CHARACTERS = 600  # of the one known input that is shown for each flow
_IMPORT = re.compile(r"\s*(?:import|package)\s.*;\s*")
_COMMENT_HEADER = re.compile(r"(?s)\A\s*/\*.*?\*/")


def build_input_variables(case: StageContext, request: BriefRequest, context: Context) -> dict[str, object]:
    """Return the template variables of the brief for `request`, whose `draft` is the design recorded so far."""
    design, project_routes = parse_design(request.draft), ProjectRoutes(case.base, context)
    unreached = [finding for finding in request.findings if finding.rule == UNREACHED_RULE][:MAX_SHOWN_STEPS]
    flow_ids = {finding.flow for finding in unreached}
    flows = [
        flow
        for flow in design.flows.values()
        if flow.is_in_place and not flow_ids.isdisjoint(other.id for other in design.get_reachable_flows(flow.id))
    ]
    routes = [route for flow in flows if (route := project_routes.find_flow_route(flow))]
    sources = _format_sources(routes)
    return {
        "findings": "\n".join(f"{item.flow}: {item.file}:{item.line} {item.message}" for item in unreached),
        "errors": "\n".join(str(finding) for finding in request.findings if finding.rule != UNREACHED_RULE),
        "inventory": "\n".join(_describe_flow(design, flow) for flow in flows),
        "current": sources,
        "resources": _read_used_code(case.base, routes, "\n".join(sources.values()), context),
        "has_database": has_database(design),
    }


def _describe_flow(design: Design, flow: Flow) -> str:
    sinks = {name: uri for reached in design.get_reachable_flows(flow.id) for name, uri in reached.sinks.items()}
    example = min(flow.examples, key=lambda example: example.error)
    known_input = format_example(evolve(keep_inputs(example), name="a known input"))[:MAX_INPUT_CHARACTERS]
    return f"id: {flow.id}\nfrom: {flow.source}\nto: {format_value(sinks)}\n{known_input.rstrip()}\n"


def _format_sources(routes: Sequence[ProjectRoute]) -> dict[str, str]:
    """Return the numbered lines of `routes` by path, with what their files have above the first route."""
    sources = {}
    for path, file in {route.path: route.file for route in routes}.items():
        header = _COMMENT_HEADER.match(file.text)
        first_line = header[0].count("\n") + 2 if header else 1
        numbers = set(range(first_line, min(route.line for route in (*file.routes, *file.rest_operations))))
        for route in routes:
            numbers.update(range(route.route.line, route.end_line + 1) if route.path == path else ())
        lines = enumerate(file.text.split("\n"), 1)
        sources[path] = "\n".join(
            f"{number} {line}"
            for number, line in lines
            if number in numbers and line.strip() and not _IMPORT.match(line)
        )
    return sources


def _read_used_code(root: Path, routes: Sequence[ProjectRoute], route_text: str, context: Context) -> dict[str, str]:
    """Return the beans of `routes`, the Java classes that `route_text` names, and the classes that those name."""
    route_paths = {root / route.path for route in routes}
    texts = {
        path: _COMMENT_HEADER.sub("", path.read_text("utf-8", "replace"))
        for path in sorted([*find_files(root / "src/main/java", "*.java"), *root.glob("*.java")])
        if path not in route_paths
    }
    bean_files = map_routes_to_bean_files(root, context)
    bean_paths = {
        root / name for route in routes for name in bean_files.get((route.path, route.route.element.line), ())
    }
    used = [path for path in texts if path in bean_paths or _is_mentioned(path, route_text)]
    used += [path for path in texts if path not in used and any(_is_mentioned(path, texts[other]) for other in used)]
    code, remaining_characters = {}, MAX_CODE_CHARACTERS
    for path in used:
        text = "\n".join(line for line in texts[path].split("\n") if line.strip() and not _IMPORT.match(line))
        if (remaining_characters := remaining_characters - len(text)) < 0:
            break
        code[path.relative_to(root).as_posix()] = text
    return code


def _is_mentioned(path: Path, text: str) -> bool:
    """Return whether `text` has the name of the class in `path`, or that name with a lower-case first letter."""
    return bool(re.search(rf"\b(?i:{re.escape(path.stem[:1])}){re.escape(path.stem[1:])}\b", text))
