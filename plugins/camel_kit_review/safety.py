"""Rejects code execution that the design does not allow, because verification runs model-written routes.

Java files need no rule here: a task can write only the files that its flow lists.
"""

import json
import re
lazy from collections.abc import Iterator, Mapping, Sequence
lazy from pathlib import Path

from camel_kit_core.api import Finding, read_text
from camel_kit_project.defaults.beans import find_generated_beans
from camel_kit_review.code_execution import CodeExecutionRisk, find_risks_in_route, find_risks_in_text
from camel_kit_review.context import SPEC_CHECK_ID, ReviewContext, create_review_context
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.cli_layout import convert_to_cli_path
lazy from camel_kit_design.model import Design, Flow

RULE = "unsafe-code"
_FIX = "use Camel's own steps and Simple; only the design can allow this, in `dependencies`, `files` or `beans`"
_ARTIFACT_NAMES = {"js": "javascript", "java": "joor"}  # languages whose artifact has another name
# Keys that decide what the application loads or exposes. `worker_properties` checks the other options.
_RUNTIME_KEY = re.compile(
    r"(%[\w,-]+\.)?(spring|quarkus|management|logging|loader|smallrye|mp"
    r"|camel(?!\.(component\.(?!properties\.|bean\.|kamelet\.)|dataformat\.|rest\.|threadpool\.|resilience4j\.)))\.",
    re.IGNORECASE,
)


def find_unsafe_code(
    root: Path, design: Design, flow_id: str, context: Context, *, base: Path | None = None
) -> list[Finding]:
    """Return a critical finding for each risk in the files of `flow_id` that `design` does not allow.

    An in-place flow may keep the risks that it has in `base`, the unchanged project, and may use its classes.
    """
    review = create_review_context(root, design, flow_id, context)
    flow, catalog = review.flow, review.catalog
    designed_risks = {risk for risk, _ in find_risks_in_route(review.designed_route_file, review.properties, catalog)}
    first_lines = _find_risks(review)
    if flow.is_in_place:
        existing = _find_risks(create_review_context(base or root, design, flow_id, context))
        designed_risks |= {risk for risk, _ in existing}
        designed_risks |= {risk for risk, _ in first_lines if _is_own_class(review, risk)}
    return [
        Finding(SPEC_CHECK_ID, "critical", _format_risk_message("this", risk), RULE, flow_id, file, line, _FIX)
        for (risk, file), line in first_lines.items()
        if risk not in designed_risks and not _is_allowed_by_design(risk, design, [flow])
    ]


def _find_risks(review: ReviewContext) -> dict[tuple[CodeExecutionRisk, str], int]:
    """Return the first line of each risk in each file of the flow of `review`."""
    flow = review.flow
    generated_beans = [] if flow.is_in_place else find_generated_beans(review.scope)
    first_lines: dict[tuple[CodeExecutionRisk, str], int] = {}
    for risk, line in find_risks_in_route(review.parsed_file, review.properties, review.catalog, generated_beans):
        first_lines.setdefault((risk, flow.route_file), line)
    for risk, file, line in _find_risks_in_resources(review.root, flow):
        first_lines.setdefault((risk, file), line)
    return first_lines


def _is_own_class(review: ReviewContext, risk: CodeExecutionRisk) -> bool:
    """Return whether `risk` is a class of the project, or one that a Java route could call in any case."""
    path = f"src/main/java{_get_source_suffix(risk.name)}"
    path = convert_to_cli_path(path) if review.design.has_cli_layout else path
    return risk.kind == "class" and (review.parsed_file.dsl == "java" or (review.root / path).is_file())


def _get_source_suffix(class_name: str) -> str:
    return f"/{class_name.partition('$')[0].replace('.', '/')}.java"


def find_unsafe_properties(design: Design, properties: Mapping[str, str]) -> list[Finding]:
    """Return a critical finding for each of a worker's `properties` that configures the runtime or runs code."""
    findings = []
    for key, value in properties.items():
        if design.properties.get(key) == value:
            continue
        if _RUNTIME_KEY.match(key.strip()):
            message = f"the property {key} configures the runtime itself, which only the design may do"
            findings.append(Finding(SPEC_CHECK_ID, "critical", message, RULE, fix="leave it out"))
        findings += [
            Finding(SPEC_CHECK_ID, "critical", _format_risk_message(f"the property {key}", risk), RULE, fix=_FIX)
            for risk in dict.fromkeys(
                find_risks_in_text(resolve_placeholders(value, {**properties, **design.properties}))
            )
            if not _is_allowed_by_design(risk, design, list(design.flows.values()))
        ]
    return findings


def _find_risks_in_resources(root: Path, flow: Flow) -> Iterator[tuple[CodeExecutionRisk, str, int]]:
    """Yield the risk, the path and the line for the files of `flow` that are not Java or Groovy sources."""
    for name in flow.files:
        if (root / name).is_file() and not name.endswith((".java", ".groovy")):
            for line, text in enumerate(read_text(root / name).splitlines(), 1):
                yield from ((risk, name, line) for risk in find_risks_in_text(text) if risk.kind != "component")


def _format_risk_message(origin: str, risk: CodeExecutionRisk) -> str:
    construct = f"reflection ({risk.name})" if risk.kind == "reflection" else f"the {risk.kind} {risk.name}"
    return f"{origin} uses {construct}, which can run any code and which the design does not name"


def _is_allowed_by_design(risk: CodeExecutionRisk, design: Design, flows: Sequence[Flow]) -> bool:
    """Return whether the YAML blocks of `design` and `flows` allow `risk`. Prose does not count."""
    name = re.escape(risk.name)
    uris = [uri for flow in flows for uri in (flow.source, *flow.sinks.values())]
    if risk in {
        designed_risk for text in (*uris, *design.properties.values()) for designed_risk in find_risks_in_text(text)
    }:
        return True
    if risk.kind == "class":
        source = _get_source_suffix(risk.name)
        files = [*design.resources, *(file for flow in design.flows.values() for file in flow.files)]
        beans = json.dumps(design.beans, default=str)
        return any(file.endswith(source) for file in files) or bool(re.search(rf"(?<![\w.]){name}(?![\w.])", beans))
    artifact = re.compile(rf":camel-(quarkus-)?{re.escape(_ARTIFACT_NAMES.get(risk.name, risk.name))}(-starter)?(:|$)")
    return any(map(artifact.search, design.dependencies))
