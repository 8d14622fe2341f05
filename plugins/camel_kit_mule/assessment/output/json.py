"""An assessment as JSON."""

import json

lazy from camel_kit_mule.assessment.classification import Classification
lazy from camel_kit_mule.assessment.model import Assessment, FlowAssessment, Portfolio


def format_json(portfolio: Portfolio) -> str:
    applications = [_describe_application(item, portfolio.get_name(item.path)) for item in portfolio.applications]
    skipped = [
        {"path": str(source.path), "kind": source.kind.value, "reason": source.unsupported_reason}
        for source in portfolio.skipped_sources
    ]
    return json.dumps({"applications": applications, "skipped": skipped}, indent=1)


def _describe_application(assessment: Assessment, name: str) -> dict[str, object]:
    return {
        "path": str(assessment.path),
        "name": name,
        "complete": assessment.is_complete,
        "problems": [
            {"file": item.file, "line": item.line, "message": item.message, "blocking": item.is_blocking}
            for item in assessment.problems
        ],
        "notes": assessment.notes,
        "elements": [
            {"name": item.name, "file": item.file, "line": item.line, "flow": item.flow}
            | _describe_classification(item.classification)
            for item in assessment.elements
        ],
        "flows": list(map(_describe_flow, assessment.flows)),
        "connectors": [
            {"name": item.name, "status": item.status, "counterparts": item.counterparts, "uses": item.element_count}
            for item in assessment.connectors
        ],
        "scripts": [
            {
                "file": item.file,
                "line": item.line,
                "flow": item.flow,
                "lines": item.line_count,
                "output": item.output_type,
            }
            for item in assessment.scripts
        ],
        "expressions": assessment.expression_count,
        "tests": [
            {
                "name": item.name,
                "file": item.file,
                "line": item.line,
                "status": "converted" if item.is_converted else "not-converted",
                "reason": item.reason,
            }
            for item in assessment.tests
        ],
    }


def _describe_classification(classification: Classification) -> dict[str, object]:
    return {"status": classification.status, "counterpart": classification.counterpart, "reason": classification.reason}


def _describe_flow(flow: FlowAssessment) -> dict[str, object]:
    return {
        "name": flow.name,
        "kind": flow.kind,
        "file": flow.file,
        "line": flow.line,
        **_describe_classification(flow.classification),
        "migrated": flow.is_migrated,
        "calls": flow.calls,
        "callers": flow.callers,
        "tests": flow.tests,
        "reachedByTests": flow.is_reached_by_tests,
    }
