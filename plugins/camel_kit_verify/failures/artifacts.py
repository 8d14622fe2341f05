"""Explains an artifact that does not resolve: which flows need it, and what the repository has instead."""

import contextlib
lazy from collections.abc import Container, Iterator
lazy from pathlib import Path

from attrs import evolve

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_tested_releases
from camel_kit_core.api import Refusal
from camel_kit_maven.artifacts import download_artifacts
from camel_kit_project.target import resolve_project_target
lazy from camel_kit_catalog.brief_summary import find_alternative_schemes
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Context, Finding
lazy from camel_kit_design.model import Design
lazy from camel_kit_routes.dependencies import find_runtime_artifacts
lazy from camel_kit_routes.loader import parse_route_file

MAX_SUGGESTED_COMPONENTS = 2


def explain_missing_artifact(
    finding: Finding, root: Path, design: Design, context: Context, *, present_paths: Container[str]
) -> list[Finding]:
    """Return a copy of `finding`, with alternatives as its fix, for each flow whose route needs its artifact.

    Only the route files of `root` that are in `present_paths` count. A finding with no artifact is returned unchanged.
    """
    if not (artifact := finding.facts.get("artifact")):
        return [finding]
    catalog = open_catalog(resolve_project_target(root, design), context)
    flows = [
        flow
        for flow in design.flows.values()
        if flow.route_file in present_paths
        and artifact in find_runtime_artifacts(parse_route_file(root / flow.route_file, catalog), catalog)
    ]
    suggestions: list[str] = []
    with contextlib.suppress(Refusal):  # the repository is unreachable; the finding is valid without suggestions
        suggestions += _suggest_alternatives(artifact, catalog, context)
    finding = evolve(finding, fix="; or ".join(suggestions) or finding.fix)
    if not flows:  # a fixer has no route to rewrite
        return [evolve(finding, remedy="replan")]
    return [evolve(finding, flow=flow.id, file=flow.route_file) for flow in flows]


def _suggest_alternatives(artifact: str, catalog: Catalog, context: Context) -> Iterator[str]:
    """Yield the languages, components and Camel versions that avoid `artifact` and that the repository has."""
    provided_names = {
        kind: [name for name in catalog.list_names(kind) if catalog.get_artifact(kind, name) == artifact]
        for kind in ("component", "language", "dataformat")
    }
    if provided_names["language"]:
        yield f"Write simple instead of {provided_names['language'][0]}, which needs no artifact"
    schemes = [scheme for name in provided_names["component"] for scheme in find_alternative_schemes(catalog, name)]
    suggestions = {}  # by the coordinates that must resolve
    for scheme in schemes[:MAX_SUGGESTED_COMPONENTS]:
        alternative = catalog.get_artifact("component", scheme)
        if alternative != artifact and (version := catalog.get_artifact_version(alternative)):
            suggestions[f"{alternative}:{version}"] = f"use {scheme}, which resolves"
    if any(provided_names.values()):
        for camel_version, release in get_tested_releases(catalog.target.runtime).items():
            if camel_version != catalog.target.camel_version:
                coordinates = f"{artifact}:{release.get('camel-quarkus', camel_version)}"
                suggestions[coordinates] = f"set `camelVersion: {camel_version}`, in which it resolves"
    yield from (suggestions[coordinates] for coordinates in download_artifacts(list(suggestions), context))
