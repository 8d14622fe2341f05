"""Merges a new design with the project's existing one, and finds the changes that the user must confirm."""

from typing import NamedTuple
lazy from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import evolve

from camel_kit_core.api import DESIGN_FILE, Confirmation, compute_digest, mask_secrets, read_text
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.model import get_criterion_flow_id
from camel_kit_design.revision.merger import PROJECT_KEY, index_sections, merge_designs
from camel_kit_design.revision.redefinitions import find_redefinitions
from camel_kit_design.revision.tracing_merger import merge_tracing, rename_colliding_requirements
from camel_kit_design.revision.user_text import compute_part_digest, find_removed_text, list_part_digests, restore_text
from camel_kit_design.sections import split_document
from camel_kit_design.tracing import index_covering_criteria
from camel_kit_project.configuration.properties import is_option, read_project_properties, read_user_properties
from camel_kit_project.layout import find_route_files
from camel_kit_routes.cli_directory import is_cli_directory
from camel_kit_stages.tracing import write_placeholders
lazy from camel_kit_core.api import DesignInput, Finding
lazy from camel_kit_design.cli_layout import add_layout_key
lazy from camel_kit_design.model import Design
lazy from camel_kit_design.revision.redefinitions import Redefinition
lazy from camel_kit_design.revision.user_text import RemovedText
lazy from camel_kit_design.statements import Statement
lazy from camel_kit_project.manifest import ChecksumManifest

MAX_SHOWN_ITEMS = 10
MAX_EXCERPT_CHARACTERS = 100


class MergedDesign(NamedTuple):
    design: Design
    confirmations: tuple[Confirmation, ...]
    generated_parts: tuple[str, ...]


def merge_with_project(
    design_input: DesignInput,
    previous_design: Design | None,
    manifest: ChecksumManifest,
    statements: Sequence[Statement],
) -> MergedDesign:
    """Merge `design_input` with `previous_design` and with the user's text in DESIGN_FILE. Raises DesignError.

    The result has a placeholder for each of `statements` that it does not trace.
    """
    path = design_input.source_directory / DESIGN_FILE
    current = read_text(path) if path.is_file() else ""
    flows = previous_design.flows.values() if previous_design else ()
    shipped = [flow.id for flow in flows if (design_input.source_directory / flow.route_file).is_file()]
    is_declined = DESIGN_FILE in design_input.declined
    text = _merge_sections(design_input, [flow.id for flow in flows] if is_declined else shipped)
    try:
        design = parse_design(text, design_input.file)
    except DesignError as error:
        raise DesignError(map_to_input_lines(error.findings, text, design_input)) from None
    if not design.has_cli_layout and is_cli_directory(design_input.source_directory):
        text = add_layout_key(text)
        design = parse_design(text, design_input.file)
    if statements and (completed_text := write_placeholders(design, statements)) != design.text:
        text, design = completed_text, parse_design(completed_text, design_input.file)
    generated = _list_generated_parts(current, shipped, manifest)
    removed = [] if design_input.is_complete else find_removed_text(current, text, generated)
    # Prose is restored without a confirmation if it cannot contradict a flow that the new design redefines.
    if restored := [item for item in removed if is_declined or design_input.accepted_design or item.key == PROJECT_KEY]:
        if any(item.above or item.below or item.comments or is_declined for item in restored):
            text = restore_text(
                current, text, restored, restores_flows=is_declined and not design_input.accepted_design
            )
            design = parse_design(text, design_input.file)
        removed = [] if design_input.accepted_design else find_removed_text(current, text, generated)
    confirmations = list(_confirm_redefinitions(design_input, previous_design, design, is_declined=is_declined))
    if removed:
        confirmations.insert(0, _confirm_removal(design_input, removed, is_declined=is_declined))
    user_parts = list_part_digests(current) - generated
    return MergedDesign(design, tuple(confirmations), tuple(sorted(list_part_digests(design.text) - user_parts)))


def map_to_input_lines(findings: Iterable[Finding], merged_text: str, design_input: DesignInput) -> tuple[Finding, ...]:
    """Return `findings`, with the line numbers of `design_input` for the blocks that `merged_text` took from it."""
    input_sections = index_sections(split_document(design_input.text))
    input_lines: dict[int, int] = {}
    for key, merged in index_sections(split_document(merged_text)).items():
        if (original := input_sections.get(key)) and original.block.text == merged.block.text:
            offset = original.block.start - merged.block.start
            input_lines |= {line: line + offset for line in range(merged.block.start + 1, merged.block.end + 1)}
    return tuple(
        evolve(finding, line=input_lines.get(finding.line, finding.line))
        if finding.file == design_input.file
        else finding
        for finding in findings
    )


def _merge_sections(design_input: DesignInput, retained_flows: Collection[str]) -> str:
    """Merge the text of `design_input` into the accepted design, or with `retained_flows` of the previous one."""
    text, earlier_text = design_input.text, design_input.previous_design
    if accepted_text := design_input.accepted_design:
        return merge_tracing(accepted_text, text, merge_designs(accepted_text, text))
    if design_input.is_complete or not retained_flows:
        return text
    earlier = parse_design(earlier_text)
    protected_ids = set(earlier.tracing.requirements)
    if not design_input.requirements:  # a design that the user gives may reword the requirements of its own flows
        other_flow_ids = set(retained_flows) - index_sections(split_document(text)).keys()
        if not other_flow_ids:
            return merge_designs(earlier_text, text, retained_flows)
        protected_ids -= {
            requirement_id
            for requirement_id, criteria in index_covering_criteria(earlier).items()
            if other_flow_ids.isdisjoint(map(get_criterion_flow_id, criteria))
        }
    text = rename_colliding_requirements(earlier_text, text, protected_ids)
    return merge_tracing(earlier_text, text, merge_designs(earlier_text, text, retained_flows))


def _list_generated_parts(current: str, shipped: Collection[str], manifest: ChecksumManifest) -> set[str]:
    """Return the digests of the parts that may be replaced: those that a run wrote, and the published blocks."""
    if not current:
        return set()
    if compute_digest(current) in manifest.history.designs:
        return list_part_digests(current)
    if manifest.exists or not shipped:
        return manifest.design_parts
    sections = index_sections(split_document(current))
    published = (section.block.text for key, section in sections.items() if key == PROJECT_KEY or key in shipped)
    return manifest.design_parts | set(map(compute_part_digest, published))


def _confirm_removal(design_input: DesignInput, removed: Sequence[RemovedText], *, is_declined: bool) -> Confirmation:
    """Return the confirmation for deleting the user's `removed` text from DESIGN_FILE."""
    items = []
    for item in removed:
        if item.has_block:
            items.append("the project block" if item.key == PROJECT_KEY else f"the block of flow {item.key}")
        items += [f'"{_format_excerpt(part)}"' for part in (*item.above, *item.comments, *item.below)]
    more = [f"and {len(items) - MAX_SHOWN_ITEMS} more"] if len(items) > MAX_SHOWN_ITEMS else []
    has_alternative = not is_declined and any(item.key != PROJECT_KEY for item in removed)
    return Confirmation(
        key=DESIGN_FILE,
        message=f"The new design removes or replaces text in {DESIGN_FILE} that you wrote or that has not shipped.",
        details=(*items[:MAX_SHOWN_ITEMS], *more),
        alternative="your flows and prose stay in the design, and ship with it." if has_alternative else "",
        path=DESIGN_FILE,
        blob_digest=design_input.save_blob((design_input.source_directory / DESIGN_FILE).read_bytes()),
    )


def _confirm_redefinitions(
    design_input: DesignInput, previous_design: Design | None, design: Design, *, is_declined: bool
) -> Iterator[Confirmation]:
    """Yield a confirmation for each shared definition that `design` changes and that other routes use."""
    if design_input.accepted_design:
        previous_design = parse_design(design_input.accepted_design)
    if previous_design is None or design_input.is_complete or design_input.text == design_input.previous_design:
        return
    restated = index_sections(split_document(design_input.text))
    flow_paths = {
        design_input.source_directory / flow.route_file
        for flow in (*previous_design.flows.values(), *design.flows.values())
    }
    texts = {
        path.relative_to(design_input.source_directory).as_posix(): path.read_text(encoding="utf-8", errors="replace")
        for path in find_route_files(design_input.source_directory)
        if path not in flow_paths
    }
    for flow in previous_design.flows.values():
        paths = [
            design_input.source_directory / name
            for name in (flow.route_file, *flow.files)
            if (design_input.source_directory / name).is_file()
        ]
        if flow.id in design.flows and flow.id not in restated and (paths or is_declined):
            contents = (path.read_text(encoding="utf-8", errors="replace") for path in paths)
            texts[f"flow {flow.id}"] = "\n".join([flow.section, *contents])
    if not texts:
        return
    user_keys = read_user_properties(
        design_input.source_directory
    ).keys()  # these keep the user's value, whatever a design says
    added_by_workers = {
        key: value
        for key, value in read_project_properties(design_input.source_directory).items()
        if key in design.properties
    }
    previous_design = evolve(previous_design, properties=added_by_workers | dict(previous_design.properties))
    for change in find_redefinitions(previous_design, design, texts):
        is_applied = change.name in design.properties or is_option(change.name)  # any other key is never removed
        if change.kind != "property" or (is_applied and change.name not in user_keys):
            yield _confirm_redefinition(change)


def _confirm_redefinition(change: Redefinition) -> Confirmation:
    values = ""
    if change.kind in {"property", "dependency", "schema file"} and change.after:
        before, after = (
            _format_excerpt(f"{change.name}={value}").partition("=")[2] for value in (change.before, change.after)
        )
        values = f" from `{before}` to `{after}`" if change.before else f" to `{after}`"
    users = ", ".join(change.users[:MAX_SHOWN_ITEMS]) + (" and others" if len(change.users) > MAX_SHOWN_ITEMS else "")
    return Confirmation(
        key=f"{change.kind}:{change.name}",
        message=(
            f"The new design {'changes' if change.after else 'removes'} the {change.kind} `{change.name}`{values}, "
            f"which also applies to {users}. To avoid that, use another name or the earlier value in the new design."
        ),
        digest=compute_digest(f"{change.before}\n{change.after}"),
    )


def _format_excerpt(text: str) -> str:
    """Return `text` as one truncated line with its secrets masked."""
    line = " ".join(mask_secrets(text).split())
    return line if len(line) <= MAX_EXCERPT_CHARACTERS else f"{line[:MAX_EXCERPT_CHARACTERS]}..."
