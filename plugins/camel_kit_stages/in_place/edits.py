"""Applies and checks a worker's edits of the user's files in an in-place flow."""

from difflib import unified_diff
lazy from collections.abc import Iterator, Mapping, Sequence
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Finding, Refusal, is_hidden_file, mask_secrets
from camel_kit_project.configuration.properties import read_effective_properties
from camel_kit_project.in_place import RouteFileVersions, is_file_changed
from camel_kit_review.context import SPEC_CHECK_ID
from camel_kit_review.in_place.edit_scope import find_changed_routes, find_reformatting
from camel_kit_routes.loader import parse_route_file, parse_route_text
from camel_kit_routes.model import RouteFile
from camel_kit_routes.route_names import find_route, name_routes
from camel_kit_stages.in_place.source_text import (
    SourceText,
    apply_answer,
    count_masked_values,
    decode_source,
    mask_lines,
)
from camel_kit_stages.secrets import create_brief_masker
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Context, StageContext
lazy from camel_kit_design.model import Design, Flow


def list_existing_files(case: StageContext, flow: Flow) -> list[str]:
    """Return the files of `flow` that the project had before the run `case`, if the flow is in place."""
    names = (flow.route_file, *flow.files) if flow.is_in_place else ()
    return [name for name in names if (case.base / name).is_file()]


def read_source(path: Path) -> SourceText:
    return decode_source(path.read_bytes(), path)


def read_start_version(case: StageContext, flow: Flow, name: str) -> SourceText:
    """Return the version of the existing file `name` that a worker's answer for `flow` applies to.

    An attempt that has not passed is no part of it, so a refused edit leaves no trace in the next one.
    """
    path = case.run.candidate / name
    if flow.id not in case.edit_baselines:
        return read_source(path)
    if name == flow.route_file:
        return decode_source(case.edit_baselines[flow.id], path)
    versions = case.user_files.get(name)
    return decode_source(versions[-1], path) if versions else read_source(case.base / name)


def apply_edits(case: StageContext, flow: Flow, files: Mapping[str, str], context: Context) -> dict[str, bytes]:
    """Return the content of the existing files of `flow` after a worker's answer `files`.

    The answer replaces an attempt that has not passed, also in the files that it leaves out.
    """
    contents = {}
    for name in list_existing_files(case, flow):
        source = read_start_version(case, flow, name)
        if name in files and is_hidden_file(case.base / name):
            cause = f"{name} is git-ignored and private, so a run cannot edit it"
            raise Refusal(ErrorCode.MALFORMED_RESULT, f"{cause}; leave it out of the answer")
        if name in files:
            contents[name] = apply_answer(source, files[name], name, create_brief_masker(case, context))
        elif flow.id in case.edit_baselines and source != read_source(case.run.candidate / name):
            contents[name] = source.content
    return contents


def parse_edit(case: StageContext, flow: Flow, catalog: Catalog) -> RouteFileVersions:
    """Return the route file of `flow` before and after its worker's edit, which has not passed yet."""
    path = case.run.candidate / flow.route_file
    old_text = read_start_version(case, flow, flow.route_file).text
    return RouteFileVersions(parse_route_text(old_text, catalog, path), parse_route_file(path, catalog))


def check_edit_scope(case: StageContext, design: Design, flow: Flow, catalog: Catalog) -> Iterator[Finding]:
    """Yield a finding if the pending edit of `flow` changes another route, or lines that are no part of the change."""
    if flow.id not in case.edit_baselines:
        return
    before, after = parse_edit(case, flow, catalog)
    yield from find_changed_routes(before, after, flow.route_file, _list_protected_routes(case, design, flow, catalog))
    versions_by_name = {flow.route_file: RouteFileVersions(before, after)}
    for name in set(list_existing_files(case, flow)).intersection(flow.files):
        path = case.run.candidate / name
        sources = read_start_version(case, flow, name), read_source(path)
        versions_by_name[name] = RouteFileVersions(
            *(RouteFile(path, source.text, path.suffix[1:]) for source in sources)
        )
    for name, (old, new) in versions_by_name.items():
        yield from find_reformatting(old, new, name)
        yield from _find_new_secrets(old.text, new.text, name, design)


def _find_new_secrets(old_text: str, new_text: str, name: str, design: Design) -> Iterator[Finding]:
    """Yield a finding if the edit of the file `name` writes a literal secret, or the mask that stood for one."""
    adds_mask = count_masked_values(new_text) > count_masked_values(old_text)
    if adds_mask and mask_secrets(old_text) != old_text:
        message, fix = "the edit writes `***`, which stands for a secret", "leave each line that has a secret as it is"
    elif mask_secrets(new_text, public_text=f"{old_text}\n{design.text}") != new_text:
        message, fix = "the edit writes a literal secret", "refer to a property, as in {{service.password}}"
    else:
        return
    yield Finding(SPEC_CHECK_ID, "important", message, "literal-secret", file=name, fix=fix)


def _list_protected_routes(case: StageContext, design: Design, flow: Flow, catalog: Catalog) -> set[str]:
    """Return the names of the user's routes in the file of `flow`, except for its own."""
    original = parse_route_file(case.base / flow.route_file, catalog)
    properties = read_effective_properties(case.base, design)
    own_route = find_route(original, flow.id, flow.source, catalog, properties)
    return {name for name, route in name_routes(original) if route is not own_route}


def diff_existing_files(case: StageContext, design: Design, context: Context) -> dict[str, str]:
    """Map each existing file of an in-place flow that the run `case` has changed to its masked diff."""
    names = dict.fromkeys(name for flow in design.flows.values() for name in list_existing_files(case, flow))
    diffs = {}
    for name in (name for name in names if is_file_changed(case.base, case.run.candidate, name)):
        mask = create_brief_masker(case, context)
        old_lines, new_lines = (
            mask_lines(read_source(root / name).lines, mask) for root in (case.base, case.run.candidate)
        )
        diffs[name] = format_diff(old_lines, new_lines, context_line_count=3)
    return diffs


def format_diff(old_lines: Sequence[str], new_lines: Sequence[str], context_line_count: int) -> str:
    """Return the unified diff from `old_lines` to `new_lines`, without its header."""
    return "\n".join(list(unified_diff(old_lines, new_lines, lineterm="", n=context_line_count))[2:])
