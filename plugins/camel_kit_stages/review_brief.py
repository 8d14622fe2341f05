"""The variables of a reviewer's brief: the flow's files in compact form and, after a fix, their changes."""

import difflib
import re
lazy from collections.abc import Mapping

from camel_kit_design.loader import parse_design
from camel_kit_stages.brief_excerpts import remove_examples, remove_file_list
from camel_kit_stages.compact_source import compact_source
from camel_kit_stages.delivery import open_defaults
from camel_kit_stages.generated_parts import AbridgedRoute, remove_generated_parts
from camel_kit_stages.java_outline import OMITTED_BODY, abridge_unaffected_methods
from camel_kit_stages.secrets import create_brief_masker
lazy from camel_kit_core.api import BriefRequest, Context, StageContext

MAX_DIFF_LENGTH_RATIO = 1.5  # relative to the file, which replaces a longer diff
_ID_LINE = re.compile(r"^(?:## Flow|id): [\w-]+\n+", re.MULTILINE)  # the title of the brief has the id
_HTTP_URI = re.compile(r"[\w-]*http|rest|\$?\{")  # a placeholder can have any scheme


def build_review_variables(
    case: StageContext, request: BriefRequest, files: Mapping[str, str], context: Context
) -> dict[str, object]:
    """Return the template variables for the reviewer of `files`, which maps each path of the flow to its text."""
    design = parse_design(case.design)
    flow, mask = design.flows[request.task.flow], create_brief_masker(case, context)
    defaults = open_defaults(case, design, context)

    def abridge_file(path: str, text: str) -> AbridgedRoute:
        if path == flow.route_file:
            return remove_generated_parts(defaults, flow, mask(text))
        return AbridgedRoute(compact_source(path, mask(text)), [])

    abridged_files = {path: abridge_file(path, text) for path, text in files.items()}
    finding_text = mask("\n".join(f"- {each.severity}: {each.message}" for each in request.review_findings))
    changed_java_paths = {
        path for path, text in files.items() if path.endswith(".java") and text != request.reviewed_files.get(path)
    }
    shown_files, diffs, has_omitted_members = {}, {}, False
    for path, (text, _) in abridged_files.items():
        if path not in request.reviewed_files:
            shown_files[path] = text
            continue
        old_text, new_text = abridge_file(path, request.reviewed_files[path]).text, text
        has_finding = any(finding.file == path for finding in request.review_findings)
        # Dependencies between files are not traced, so a change to another Java file can affect any member.
        if path.endswith(".java") and changed_java_paths <= {path} and (old_text != new_text or not has_finding):
            old_text, new_text = abridge_unaffected_methods(old_text, new_text, finding_text)
            has_omitted_members |= new_text != text
        if old_text == new_text:
            shown_files[path] = new_text
        elif len(diff := _format_whole_diff(old_text, new_text)) <= MAX_DIFF_LENGTH_RATIO * len(text):
            diffs[path] = diff
        else:
            shown_files[path] = text
    return {
        "flow_text": _ID_LINE.sub("", remove_file_list(remove_examples(flow))),
        "compact_files": shown_files,
        "fix_diffs": diffs,
        "guarantees": [guarantee for file in abridged_files.values() for guarantee in file.guarantees],
        "may_call_http": any(_HTTP_URI.match(uri) for uri in flow.sinks.values()),
        "has_java": any(path.endswith(".java") for path in files),
        "is_repeated_review": bool(request.reviewed_files),
        "earlier_findings": finding_text,
        "omitted_body": OMITTED_BODY if has_omitted_members else "",
    }


def _format_whole_diff(old_text: str, new_text: str) -> str:
    """Return the lines of a unified diff from `old_text` to `new_text` that has every unchanged line as context."""
    old_lines, new_lines = old_text.split("\n"), new_text.split("\n")
    _, _, _, *lines = difflib.unified_diff(old_lines, new_lines, n=len(old_lines))
    return "\n".join(lines).rstrip()
