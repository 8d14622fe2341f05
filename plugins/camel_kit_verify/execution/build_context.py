"""Prepares all that running a project's tests needs: a suitable JDK, the class path and the sandbox."""

from typing import NamedTuple
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_catalog.versions import get_minimum_java_version
from camel_kit_citrus.generator import list_server_dependencies, load_fixtures
from camel_kit_citrus.paths import SERVER_SOURCE_ROOT
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_jvm.classpath import resolve_classpath
from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
from camel_kit_jvm.server_libraries import SERVER_DIRECTORY_PROPERTY, prepare_server_directory
from camel_kit_jvm.snapshot import select_files
from camel_kit_maven.tools import get_java_version
from camel_kit_project.target import resolve_project_target
from camel_kit_routes.cli_directory import is_cli_directory
from camel_kit_verify.execution.services import select_services
from camel_kit_verify.failures.build_error import BuildError, classify_tool_errors
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.classpath import ClassPath
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_verify.execution.cli_build import store_derived_pom
lazy from camel_kit_verify.execution.sources import BuildSources
lazy from camel_kit_verify.failures.artifacts import explain_missing_artifact


class BuildContext(NamedTuple):
    root: Path  # the directory that has the POM
    owner: Path  # the project directory whose daemon and pass cache are used
    sources: BuildSources
    classpath: ClassPath
    sandbox: Sandbox
    context: Context


def prepare_build(root: Path, sources: BuildSources, context: Context, owner: Path | None = None) -> BuildContext:
    """Prepare to run `sources` with the POM in `root`, in the daemon of `owner`, which defaults to `root`.

    Raises `BuildError` if a dependency does not resolve, and refuses with `missing-tool` if the JDK is too old.
    """
    _require_java_version(root, resolve_project_target(root, sources.design).camel_version)
    try:
        with classify_tool_errors():
            classpath = resolve_classpath(get_build_directory(root, sources), context)
    except BuildError as error:
        findings = []
        for finding in error.findings:
            findings += explain_missing_artifact(finding, root, sources.design, context, present_paths=sources.files)
        raise BuildError(findings) from None
    services = select_services(sources.design, classpath, context)
    if select_files(sources.generated_files, SERVER_SOURCE_ROOT):
        dependencies = list_server_dependencies(sources.design, fixtures=load_fixtures(context))
        server_properties = {SERVER_DIRECTORY_PROPERTY: str(prepare_server_directory(dependencies, context))}
        services = services._replace(properties={**services.properties, **server_properties})
    sandbox = create_jvm_sandbox(context, services)
    return BuildContext(
        root=root, owner=owner or root, sources=sources, classpath=classpath, sandbox=sandbox, context=context
    )


def get_build_directory(root: Path, sources: BuildSources) -> Path:
    """Return the directory of the build file for `sources`, which is `root` unless the Camel CLI runs that."""
    return store_derived_pom(sources.files) if is_cli_directory(root) else root


def _require_java_version(root: Path, camel_version: str) -> None:
    """Refuse if the installed JDK is older than `camel_version` needs, or than the POM in `root` compiles for."""
    minimum = get_minimum_java_version(camel_version)
    cause = f"Camel {camel_version} needs Java {minimum}"
    build = detect_build(root)
    pom = build.read_declarations()
    selects_other_jdk = pom and any(plugin.artifact == "maven-toolchains-plugin" for plugin in pom.plugins)
    if pom and pom.java_release and pom.java_release > minimum and not selects_other_jdk:
        minimum, cause = pom.java_release, f"{build.build_file} compiles for Java {pom.java_release}"
    if (installed := get_java_version()) < minimum:
        fix = f"install a JDK {minimum} or newer and point JAVA_HOME at it"
        raise Refusal(ErrorCode.MISSING_TOOL, f"{cause}, and the installed Java is {installed}; {fix}")
