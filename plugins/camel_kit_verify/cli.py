"""The `verify` command."""

import json
import sys
from functools import partial
lazy from collections.abc import Sequence
lazy from pathlib import Path

import click

from camel_kit_core.api import (
    CORE_SETTINGS,
    MAVEN_REPOSITORY,
    ErrorCode,
    Refusal,
    add_settings_options,
    build_option_layer,
    create_context,
    project_dir_option,
)
from camel_kit_verify import formatter
from camel_kit_verify.verifier import verify_project
lazy from camel_kit_core import hookspecs
lazy from camel_kit_core.api import Context, enter_module
lazy from camel_kit_core.models import ModuleRequest
lazy from camel_kit_design.loader import load_design
lazy from camel_kit_design.model import DESIGN_FILE
lazy from camel_kit_verify.mutation.runner import MutationResult, run_mutation_tests
lazy from camel_kit_verify.watch.session import WatchSession


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--fresh", is_flag=True, help="Reuse no earlier result.")
@click.option("--resilience", is_flag=True, help="Also run each flow through outages, crashes and bad input.")
@click.option("--mutate", is_flag=True, help="Then break each route in small ways, and list what no example notices.")
@click.option("--watch", is_flag=True, help="Verify again after each save, until Ctrl-C.")
@add_settings_options
@project_dir_option
def verify(
    as_json: bool,
    fresh: bool,
    resilience: bool,
    mutate: bool,
    watch: bool,
    maven_repository: Path | None,
    config: tuple[Path, ...],
    property: tuple[str, ...],  # noqa: A002 - the option's name
    project_dir: Path,
) -> None:
    """Check, build, start and test the project. Exits 0 only if everything ran and passed."""
    repository_properties = [f"{MAVEN_REPOSITORY.key}={maven_repository.absolute()}"] if maven_repository else []
    load_context = partial(_load_context, project_dir, config, [*property, *repository_properties])
    if watch and mutate:
        raise click.UsageError("--watch cannot be combined with --mutate; run `camel-kit verify --mutate` on its own")
    if watch:
        build_option_layer(config, property)  # refuses a malformed option, which no save could correct
        sys.exit(not WatchSession(project_dir, load_context, as_json, resilience).watch_project(config, fresh=fresh))
    context = load_context()
    if mutate:
        context = enter_module(context, ModuleRequest("verify --mutate"))
        project_dir = context.project
        _require_design(project_dir)
    evidence = verify_project(project_dir, context, fresh=fresh, resilience=resilience)
    mutations = _run_mutations(project_dir, context) if mutate and evidence.status == "PASS" else None
    if mutate and mutations is None:
        context.progress("No change was tried: --mutate starts from a project that passes.")
    if as_json:
        click.echo(json.dumps(formatter.build_json_report(evidence, mutations, project_dir), indent=1))
    else:
        click.echo(formatter.format_text_report(evidence, mutations, project_dir))
    sys.exit(evidence.status != "PASS")


def _load_context(project_dir: Path, config_files: Sequence[Path], properties: Sequence[str]) -> Context:
    """Return the context of `project_dir`, with the settings of `config_files` and `properties`, all validated."""
    context = create_context(project_dir)
    context = context._replace(settings=context.settings.merge_layer(build_option_layer(config_files, properties)))
    if context.settings.values:
        for key in context.settings.validate_values(
            [*CORE_SETTINGS, *context.plugins.collect_items(hookspecs.register_settings)]
        ):
            context.progress(f"warning: no plugin declares the setting {key}")
    return context


def _require_design(root: Path) -> None:
    if not (root / DESIGN_FILE).is_file():
        raise Refusal(
            ErrorCode.MISSING_PREREQUISITE, f"--mutate tests the examples in {DESIGN_FILE}, and there is no such file"
        )


def _run_mutations(root: Path, context: Context) -> list[MutationResult]:
    design = load_design(root)
    return run_mutation_tests(root, design, context) if design else []
