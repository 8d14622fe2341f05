"""Validates a design against the project and the catalog, and summarizes it for the controller."""

lazy from collections.abc import Iterator

from attrs import evolve

from camel_kit_catalog.catalog import open_catalog
from camel_kit_checks.api import check_endpoint
from camel_kit_citrus.generator import get_test_path
from camel_kit_citrus.header_placeholders import check_header_placeholders
from camel_kit_citrus.sql_scope import check_sql_scope
from camel_kit_core.api import DesignSummary, Finding, FlowSummary, compute_digest
from camel_kit_design.delivery import accepts_loss, get_delivery
from camel_kit_design.input_files import list_input_files
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.planner import compute_waves, find_gaps
from camel_kit_project.checksum_header import add_checksum_header, is_user_modified
from camel_kit_project.conflicts import find_conflicts
from camel_kit_project.defaults.design_errors import find_violations
from camel_kit_project.defaults.project import ProjectDefaults
from camel_kit_project.in_place import list_generated_flows
from camel_kit_project.inventory import read_existing_definitions
from camel_kit_project.layout import find_route_files
from camel_kit_project.manifest import ChecksumManifest
from camel_kit_project.route_builder import format_designed_route
from camel_kit_project.target import resolve_project_target
from camel_kit_stages.delivery import RouteUpgrade, list_replay_confirmations, plan_route_upgrades
from camel_kit_stages.design_changes import map_to_input_lines, merge_with_project
from camel_kit_stages.in_place.design_check import check_existing_routes
from camel_kit_stages.overwrites import find_test_overwrites
from camel_kit_stages.read_delay import find_read_delay_conflict
from camel_kit_stages.tracing import (
    find_deleted_requirements,
    find_requirement_changes,
    find_tracing_errors,
    find_tracing_gaps,
    split_input_statements,
)
from camel_kit_stages.unread_variables import find_unread_variables
from camel_kit_stages.unused_credentials import find_unused_credentials
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Context, DesignInput
lazy from camel_kit_design.model import Design, Flow


def read_design(design_input: DesignInput, context: Context) -> DesignSummary | tuple[Finding, ...]:
    """Return the summary of `design_input` merged with the project's design, or the errors that prevent it."""
    previous_design, manifest = (
        _parse_previous_design(design_input),
        ChecksumManifest(design_input.source_directory, context.project),
    )
    statements = split_input_statements(design_input, context)
    try:
        design, confirmations, generated_parts = merge_with_project(design_input, previous_design, manifest, statements)
    except DesignError as error:
        return error.findings
    errors = (
        *_find_missing_files(design_input, design),
        *_find_rewritten_files(design_input, design),
        *_find_uncovered_criteria(design_input, design),
        *find_tracing_errors(design, design_input.file),
        *find_deleted_requirements(design_input, design),
        *find_conflicts(design_input.source_directory, design),
        *check_sql_scope(design, design_input.source_directory, design_input.file),
        *check_header_placeholders(design, previous_design, design_input.file),
    )
    if errors := errors or tuple(_find_endpoint_errors(design_input, design, context)):
        return map_to_input_lines(errors, design.text, design_input)
    catalog = open_catalog(resolve_project_target(design_input.source_directory, design), context)
    defaults = ProjectDefaults(design_input.source_directory, design, catalog, declined=design_input.declined)
    if errors := (
        *check_existing_routes(design_input, design, previous_design, catalog),
        *_find_delivery_errors(design_input, defaults),
        *_find_credential_errors(design_input, design, previous_design, catalog, context),
        *_find_variable_errors(design_input, design),
        *_find_read_delay_errors(design_input, defaults),
    ):
        return map_to_input_lines(errors, design.text, design_input)
    implemented_flows = [
        name for name, flow in design.flows.items() if (design_input.source_directory / flow.route_file).is_file()
    ]
    wave_by_flow = {name: number for number, wave in enumerate(compute_waves(design), 1) for name in wave}
    flows = {
        name: _summarize_flow(
            design_input, defaults, flow, wave=wave_by_flow[name], previous_design=previous_design, manifest=manifest
        )
        for name, flow in design.flows.items()
    }
    shipped = {name for name, flow in flows.items() if flow.shipped}
    upgrades = plan_route_upgrades(defaults, design_input.source_directory, context, shipped)
    return DesignSummary(
        digest=design_input.save_blob(design.text),
        title=design.name,
        flows={name: _upgrade_route(flow, upgrades.get(name), design_input) for name, flow in flows.items()},
        confirmations=(
            *confirmations,
            *list_replay_confirmations(defaults, design_input.source_directory),
            *(upgrade.confirmation for upgrade in upgrades.values()),
            *find_test_overwrites(manifest, design, context, design_input.declined),
        ),
        generated_parts=generated_parts,
        needs_recording=any(
            _needs_recording(flow, design_input, is_shipped=flow.id in shipped) for flow in design.flows.values()
        )
        or any(_edits_user_bean(flow, design, design_input) for flow in flows.values()),
        gaps=(
            *find_gaps(
                design,
                *read_existing_definitions(design_input.source_directory, context),
                implemented_flows=implemented_flows,
            ),
            *find_tracing_gaps(design, statements, previous_design if implemented_flows else None),
        ),
        requirement_changes=tuple(find_requirement_changes(design_input.accepted_design, design, statements)),
    )


def _edits_user_bean(flow: FlowSummary, design: Design, design_input: DesignInput) -> bool:
    """Return whether `flow` may change a Java file of the user's, in a project with routes that `design` lacks."""
    root = design_input.source_directory
    return (
        not flow.shipped
        and any(path.endswith(".java") for path in flow.user_files - {flow.in_place_file})
        and bool(set(find_route_files(root)) - {root / other.route_file for other in list_generated_flows(design)})
    )


def _needs_recording(flow: Flow, design_input: DesignInput, *, is_shipped: bool) -> bool:
    """Return whether `flow` has an input to record, or is in place and states an example that may be new."""
    return any(
        example.record
        or (
            flow.is_in_place
            and not example.recorded
            and not (is_shipped and (design_input.source_directory / get_test_path(flow.id, example)).is_file())
        )
        for example in flow.examples
    )


def _parse_previous_design(design_input: DesignInput) -> Design | None:
    """Return the project's existing design, or None if it has none or `design_input` replaces it entirely."""
    try:
        return parse_design(design_input.previous_design) if design_input.previous_design.strip() else None
    except DesignError as error:
        if design_input.is_complete or design_input.previous_design == design_input.text:
            return None
        raise DesignError(error.findings) from None  # the user's file, which no worker may overwrite


def _create_design_finding(design_input: DesignInput, line: int, message: str, fix: str, flow: str = "") -> Finding:
    return Finding("design", "important", message, flow=flow, file=design_input.file, line=line, fix=fix)


def _find_endpoint_errors(design_input: DesignInput, design: Design, context: Context) -> Iterator[Finding]:
    """Report invalid endpoint URIs in `design`. A route must copy them unchanged, so no fixer could correct them."""
    catalog = open_catalog(resolve_project_target(design_input.source_directory, design), context)
    for flow in list_generated_flows(design):  # the static check covers the URIs of an in-place route
        for uri in (flow.source, *flow.sinks.values()):
            if catalog.get_presence("component", uri.partition(":")[0]) != "present":
                continue  # the probe reports a missing component and triggers a re-plan
            violations = check_endpoint(
                uri.replace("*", "{{dynamic}}"), "consumer" if uri is flow.source else "producer", catalog
            )
            line = _find_line(design, uri, flow.line)
            yield from (
                _create_design_finding(design_input, line, violation.message, violation.fix, flow.id)
                for violation in violations
                if violation.severity == "error"
            )


def _find_delivery_errors(design_input: DesignInput, defaults: ProjectDefaults) -> Iterator[Finding]:
    """Report URIs in the design that contradict their flow's delivery guarantee."""
    design = defaults.design
    for violation in find_violations([defaults.create_scope(flow) for flow in design.flows.values()]):
        if design.flows[violation.flow].is_in_place and design.flows[violation.flow].delivery is None:
            continue
        line = _find_line(design, violation.uri, design.flows[violation.flow].line)
        yield _create_design_finding(design_input, line, violation.message, violation.fix, violation.flow)


def _find_credential_errors(
    design_input: DesignInput, design: Design, previous_design: Design | None, catalog: Catalog, context: Context
) -> Iterator[Finding]:
    """Report each unused user or password property that a model adds in a `ship` run."""
    if not design_input.requirements or design_input.is_complete:
        return
    accepted_design = parse_design(design_input.accepted_design) if design_input.accepted_design else None
    exempt_keys = {key for earlier in (previous_design, accepted_design) if earlier for key in earlier.properties}
    for key, fix in find_unused_credentials(design_input.source_directory, design, catalog, context, exempt_keys):
        message = f"nothing reads the property `{key}`, so the application would connect without it"
        yield _create_design_finding(design_input, _find_line(design, f"{key}:", design.line), message, fix)


def _is_first_draft(design_input: DesignInput) -> bool:
    """Return whether a model wrote the design in a `ship` run that has accepted no design yet."""
    return design_input.kind == "ship" and not design_input.is_complete and not design_input.accepted_design


def _find_variable_errors(design_input: DesignInput, design: Design) -> Iterator[Finding]:
    """Report each environment variable of the requirements that a model's design never reads. A revision is exempt."""
    if not _is_first_draft(design_input):
        return
    for name in find_unread_variables(design_input.source_directory, design, design_input.requirements):
        message = f"the requirements name the environment variable `{name}`, which the design never reads"
        fix = (
            f"give the property that it configures the value `{{{{env:{name}}}}}`; "
            f'if the application does not need it, write "`{name}` is not used" in the prose, with the reason'
        )
        yield _create_design_finding(design_input, design.line, message, fix)


def _find_read_delay_errors(design_input: DesignInput, defaults: ProjectDefaults) -> Iterator[Finding]:
    """Report each file source of a model's design whose default read lock exceeds a limit. A revision is exempt."""
    if not _is_first_draft(design_input):
        return
    for flow in list_generated_flows(defaults.design):
        if conflict := find_read_delay_conflict(defaults.create_scope(flow), design_input.requirements):
            message = (
                f"by default the source reads a file only after it is unchanged for {conflict.delay_seconds} s, "
                f"and the requirements have a time limit of {conflict.limit_seconds} s"
            )
            fix = (
                "if senders rename each finished file, select the final name with `antInclude` and add "
                "`readLock=none`; otherwise add the `readLockMinAge`, in milliseconds, that this flow's limits allow"
            )
            line = _find_line(defaults.design, flow.source, flow.line)
            yield _create_design_finding(design_input, line, message, fix, flow.id)


def _upgrade_route(flow: FlowSummary, upgrade: RouteUpgrade | None, design_input: DesignInput) -> FlowSummary:
    return (
        evolve(
            flow,
            existing_file_digests=flow.existing_file_digests | {upgrade.path: design_input.save_blob(upgrade.text)},
        )
        if upgrade
        else flow
    )


def _find_line(design: Design, text: str, start: int) -> int:
    """Return the first line of `design`, from `start` on, that contains `text`; else `start`."""
    lines = design.text.split("\n")
    return next((number for number in range(start, len(lines)) if text in lines[number - 1]), start)


def _find_missing_files(design_input: DesignInput, design: Design) -> Iterator[Finding]:
    for path in list_input_files(design):
        if not (design_input.source_directory / path).is_file():
            line = _find_line(design, path.rpartition("/")[2], design.line)
            yield _create_design_finding(
                design_input, line, f"the project has no file {path}", "add it, or give its content in the design"
            )


def _find_rewritten_files(design_input: DesignInput, design: Design) -> Iterator[Finding]:
    """Report each new entry of `files` whose class-path name is that of a user's file outside `src`."""
    root = design_input.source_directory
    for path in (path for flow in design.flows.values() for path in flow.files):
        name = path.removeprefix(design.resource_prefix)
        if (root / name).is_file() and not (root / path).exists():
            message = f"the user already has {name}, which no task may write again"
            fix = f"remove it from `files`, and add `resources: [{name}]` to the project block"
            yield _create_design_finding(design_input, _find_line(design, name, design.line), message, fix)


def _find_uncovered_criteria(design_input: DesignInput, design: Design) -> Iterator[Finding]:
    for name in design_input.must_cover:
        if not list_covering_criteria(design, name):
            yield _create_design_finding(
                design_input, 1, f"no example covers the required criterion `{name}`", "add an example of that name"
            )


def list_covering_criteria(design: Design, name: str) -> list[str]:
    """Return the criteria of the examples in `design` whose names contain the required `name`."""
    examples = (example for flow in design.flows.values() for example in flow.examples)
    return [example.criterion for example in examples if _normalize_name(name) in _normalize_name(example.name)]


def _normalize_name(text: str) -> str:
    """Return `text` in lower case with single spaces, padded so that `in` matches whole words."""
    return f" {' '.join(text.casefold().split())} "


def _summarize_flow(
    design_input: DesignInput,
    defaults: ProjectDefaults,
    flow: Flow,
    *,
    wave: int,
    previous_design: Design | None,
    manifest: ChecksumManifest,
) -> FlowSummary:
    """Return the summary of `flow`, and save its existing and generated files as blobs."""
    design = defaults.design
    previous_flow = previous_design.flows.get(flow.id) if previous_design else None
    files = (flow.route_file, *flow.files)
    existing_digests = {
        path: design_input.save_blob((design_input.source_directory / path).read_bytes())
        for path in files
        if (design_input.source_directory / path).is_file()
    }
    generated_digests = {}
    if flow.steps is not None and not is_user_modified(design_input.source_directory / flow.route_file):
        route = defaults.patch_route(flow, format_designed_route(design, flow))
        generated_digests[flow.route_file] = design_input.save_blob(add_checksum_header(flow.route_file, route))
    has_tests = (design_input.source_directory / "src/test/resources" / flow.id).is_dir()
    return FlowSummary(
        id=flow.id,
        digest=flow.digest,
        section_digest=compute_digest(" ".join(flow.section.split())),
        files=files,
        examples={example.criterion: example.digest for example in flow.examples},
        wave=wave,
        calls=flow.calls,
        derived=generated_digests,
        existing_file_digests=existing_digests,
        shipped=has_tests
        and len(existing_digests) == len(files)
        and previous_flow is not None
        and previous_flow.digest == flow.digest,
        outdated=previous_design is not None and not flow.is_in_place and _is_outdated(flow, design, previous_design),
        generated={
            path: blob_digest
            for path, blob_digest in existing_digests.items()
            if path != flow.existing_route_file
            if manifest.is_generated(path) or not is_user_modified(design_input.source_directory / path)
        },
        delivery="at-most-once" if accepts_loss(design, flow) else get_delivery(design, flow) or "",
        in_place_file=flow.existing_route_file,
    )


def _is_outdated(flow: Flow, design: Design, previous_design: Design) -> bool:
    """Return whether `flow` needs other files than in `previous_design`. With `steps`, its prose does not count."""
    previous_flow = previous_design.flows.get(flow.id)
    if previous_flow is None or previous_flow.digest == flow.digest:
        return False
    if flow.steps is None or previous_flow.steps is None or flow.files:
        return True
    return format_designed_route(design, flow) != format_designed_route(previous_design, previous_flow)
