"""Downloads what any design needs on a project's runtime: the catalog, the libraries and Maven's plugins."""

import re
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_build.model import BuildKind
from camel_kit_catalog.index_cache import get_bom_index_path, get_camel_index_path
from camel_kit_catalog.versions import (
    CAMEL_GROUP,
    detect_target,
    get_default_target,
    get_pinned_coordinates,
    get_runtime_bom,
)
from camel_kit_core.api import MAVEN_REPOSITORY
from camel_kit_maven.local_repository import find_local_repository
from camel_kit_project.target import has_user_build, resolve_project_target
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_catalog.catalog import open_catalog
lazy from camel_kit_catalog.versions import CamelTarget
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.loader import parse_design
lazy from camel_kit_jvm.classpath import resolve_classpath
lazy from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
lazy from camel_kit_jvm.snapshot import FileContent, read_snapshot
lazy from camel_kit_verify.execution.build_tool import BuildTask
lazy from camel_kit_verify.execution.maven_build import STUB_SOURCES, MavenBuildTool
lazy from camel_kit_verify.execution.services import select_services
lazy from camel_kit_verify.probe.skeleton import create_skeleton

_RUNTIME_PATTERNS = {"quarkus": r"(?i)\bquarkus\b", "spring-boot": r"(?i)\bspring[ -]?boot\b"}
_RUNTIME_ARTIFACTS = {
    "quarkus": ["org.apache.camel.quarkus:camel-quarkus-core-deployment"],
    "spring-boot": ["org.apache.camel.springboot:camel-spring-boot"],
}
_MINIMAL_DESIGN = """\
```yaml project
name: prefetch
runtime: {target.runtime}
camelVersion: "{target.camel_version}"
```
```yaml flow
id: camel-kit-prefetch
description: Return the message
from: direct:camel-kit-prefetch
examples:
  - {{name: returns the message, given: {{body: a}}, expect: {{reply: {{body: a}}}}}}
```
"""


def has_missing_downloads(root: Path, requirements: str, context: Context) -> bool:
    """Return whether `prefetch_dependencies` has work to do. It tests a few paths, and starts no process."""
    target = _predict_target(root, requirements)
    bom = get_runtime_bom(target)
    paths = [get_bom_index_path(bom)] if bom else []
    paths += [get_camel_index_path(target.camel_version)] if target.camel_version else []
    if _is_built_by_maven(root):
        repository = Path(context.settings[MAVEN_REPOSITORY] or find_local_repository())
        for coordinates in _list_indicator_artifacts(root, target):
            group, *other_parts = coordinates.split(":")
            paths.append(repository.joinpath(*group.split("."), *other_parts))
    return not all(path.exists() for path in paths)


def prefetch_dependencies(root: Path, requirements: str, context: Context) -> None:
    """Resolve and build a temporary project with the build of `root`, a minimal design and empty classes.

    If `root` has no build, `requirements` select the runtime. Only the catalog is fetched for Gradle and the Camel CLI.
    """
    target = open_catalog(_predict_target(root, requirements), context).target
    if not _is_built_by_maven(root):
        return
    design = parse_design(_MINIMAL_DESIGN.format(target=target))
    with create_skeleton(root, design, context) as skeleton:
        classpath = resolve_classpath(skeleton, context)
        sandbox = create_jvm_sandbox(context, select_services(design, classpath, context))
        files = {
            path: content
            for path, content in read_snapshot(skeleton, is_copy=True).items()
            if not path.startswith(("src/", "test-harness/"))
        }
        files |= {path: FileContent.from_text(text) for path, text in STUB_SOURCES.items()}
        with MavenBuildTool().run_task(skeleton, files, BuildTask.ALL_TESTS, sandbox, context):
            pass  # the build downloads the plugins that it lacks


def _predict_target(root: Path, requirements: str) -> CamelTarget:
    """Return the target of the project in `root`, else that of the only runtime in `requirements`, else the default."""
    runtimes = [runtime for runtime, pattern in _RUNTIME_PATTERNS.items() if re.search(pattern, requirements)]
    if len(runtimes) == 1 and not has_user_build(root) and not detect_target(root):
        return get_default_target(runtimes[0])
    return resolve_project_target(root, None)


def _is_built_by_maven(root: Path) -> bool:
    return detect_build(root).kind is not BuildKind.GRADLE and not is_cli_directory(root)


def _list_indicator_artifacts(root: Path, target: CamelTarget) -> list[str]:
    """List the `group:artifact[:version]` of artifacts whose absence from the local repository shows a cold build."""
    artifacts = [get_pinned_coordinates("citrus-base"), "org.apache.maven.surefire:surefire-junit-platform"]
    artifacts += [f"{CAMEL_GROUP}:camel-main:{target.camel_version}"] if target.camel_version else []
    build = detect_build(root)
    if pom := build.read_declarations():
        sibling_poms = filter(None, (detect_build(path).read_declarations() for path in build.list_siblings()))
        sibling_keys = {f"{sibling.group}:{sibling.artifact}" for sibling in sibling_poms}
        artifacts += (item.key for item in pom.dependencies if item.key not in sibling_keys and "$" not in item.key)
    return artifacts + _RUNTIME_ARTIFACTS.get(target.runtime, [])
