"""Resolves the class path of a Gradle project with an init script."""

import json
import os
import re
from pathlib import Path
lazy from collections.abc import Iterator

from camel_kit_build.gradle.build import GradleBuild
from camel_kit_build.gradle.declarations import HARNESS_SCRIPT
from camel_kit_core.api import compute_digest, create_scratch_directory, find_files, read_bytes, write_atomically
from camel_kit_jvm import cache, settings
from camel_kit_jvm.gradle.copies import copy_other_projects, write_project_files
from camel_kit_jvm.gradle.runner import INIT_SCRIPT, USER_CONFIGURATION_NAMES, find_gradle, get_user_home, run_gradle
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_jvm.toolchain import GradleResolutionError, LibraryListing, ResolvedLibrary
from camel_kit_maven.tools import find_java
lazy from camel_kit_core.api import Context, ProcessResult

_LISTING_FILE = "camel-kit-libraries.json"
_BUILD_FILE_PATTERNS = ("*.gradle", "*.gradle.kts", "gradle.properties", "*.lockfile", "libs/*.jar", "lib/*.jar")
_BUILD_LOGIC_DIRECTORIES = ("buildSrc", "build-logic")
_DYNAMIC_VERSION = re.compile(r".*-SNAPSHOT|.*\+|[\[(\]].*,.*|latest\.\w+")
_VARIABLE_NAME = re.compile(r"""(?:getenv|environmentVariable) ?\(? ?["'](\w+)|\benv\.(\w+)""")


class GradleToolchain:
    """The `Toolchain` of a Gradle project."""

    def compute_key(self, root: Path, context: Context) -> cache.KeyParts:
        build = GradleBuild(root)
        source = " ".join(statement.text for statement in build.declarations.statements)
        variable_names = {"".join(groups) for groups in _VARIABLE_NAME.findall(source)}
        variable_names.update(name for name in os.environ if name.startswith(("GRADLE_", "ORG_GRADLE_PROJECT_")))
        java, gradle, home = find_java().resolve(), find_gradle(root), get_user_home()
        tool_files = [INIT_SCRIPT, *(home / name for name in USER_CONFIGURATION_NAMES), *find_files(home / "init.d")]
        if gradle.parent != build.root_directory:
            tool_files.append(gradle.resolve())
        sibling_files = [path for directory in build.list_siblings() for path in find_files(directory / "src/main")]
        return {
            "Gradle project": build.origin.relative_to(build.root_directory).as_posix(),
            "Gradle's build files": _digest_files(build, list(_list_build_files(build))),
            "sibling projects": _digest_files(build, sibling_files),
            "Gradle's environment variables": cache.compute_key({name: os.getenv(name) for name in variable_names}),
            "JDK": cache.compute_fingerprint([java, java.parents[1] / "release"]),
            "Gradle or its settings": cache.compute_fingerprint(tool_files),
        }

    def list_libraries(self, root: Path, context: Context, output_directory: Path) -> LibraryListing:
        context.progress("Resolving the dependencies with Gradle...")
        with create_scratch_directory() as scratch:
            directory = copy_other_projects(root, scratch)
            write_project_files(root, read_snapshot(root), directory)
            process = download_dependencies(directory, context)
            if process.exit_code or not (directory / _LISTING_FILE).is_file():
                raise GradleResolutionError(process)
            return _read_listing(GradleBuild(directory), scratch.resolve(), output_directory)


def download_dependencies(directory: Path, context: Context) -> ProcessResult:
    """Download all that the scratch copy in `directory` needs. This runs its build scripts, and none of its tests."""
    arguments = ["camelKitResolve", f"-PcamelKitOutput={directory / _LISTING_FILE}"]
    return run_gradle(directory, arguments, timeout_seconds=context.settings[settings.BUILD_TIMEOUT])


def _list_build_files(build: GradleBuild) -> Iterator[Path]:
    """Yield the files that configure `build`, at their locations in the user's directory."""
    logic_directories = [build.root_directory / name for name in _BUILD_LOGIC_DIRECTORIES]
    for directory in (*build.projects.values(), *logic_directories):
        for pattern in _BUILD_FILE_PATTERNS:
            actual_directory = build.locate_file(directory)
            yield from (directory / path.relative_to(actual_directory) for path in actual_directory.glob(pattern))
    for directory in (build.root_directory / "gradle", *(directory / "src" for directory in logic_directories)):
        yield from find_files(directory)
    yield from (*build.declarations.scripts, build.origin / HARNESS_SCRIPT)


def _digest_files(build: GradleBuild, paths: list[Path]) -> str:
    """Return a digest of the contents of `paths`, which does not depend on the location of `build`."""
    return cache.compute_key(
        {
            os.path.relpath(path, build.root_directory): compute_digest(read_bytes(build.locate_file(path)))
            for path in paths
            if build.locate_file(path).is_file()
        }
    )


def _read_listing(build: GradleBuild, scratch: Path, output_directory: Path) -> LibraryListing:
    """Read the libraries that Gradle listed for `build`. Those in `scratch` are copied to `output_directory`."""
    listing = json.loads((build.directory / _LISTING_FILE).read_bytes())
    keys = {scope: {entry["key"] for entry in listing.get(scope, ())} for scope in ("compile", "runtime")}
    tested_keys = {entry["key"] for entry in listing.get("test", ())}
    entries = [*listing.get("test", ()), *(e for e in listing.get("compile", ()) if e["key"] not in tested_keys)]
    versions = [item.version for item in (*build.declarations.pom.boms, *build.declarations.pom.dependencies)]
    dynamic_inputs = list(filter(_DYNAMIC_VERSION.fullmatch, [*versions, *(entry["version"] for entry in entries)]))
    siblings, libraries = build.list_siblings(), []
    for index, entry in enumerate(entries):
        path, key = Path(entry["path"]), entry["key"]
        if not path.is_file() or path.suffix != ".jar":
            continue
        if path.resolve().is_relative_to(scratch):
            copy_path = output_directory / f"{index}-{path.name}"
            write_atomically(copy_path, path.read_bytes())
            path = copy_path
        if entry["project"] and Path(entry["project"]).resolve() not in siblings:  # the key lacks its sources
            dynamic_inputs.append(key)
        scopes = ("test", "runtime") if key not in keys["compile"] else ("provided", "compile")
        scope = scopes[key in keys["runtime"]]
        libraries.append(ResolvedLibrary(key, entry["version"], scope, str(path), is_sibling=bool(entry["project"])))
    return LibraryListing(tuple(libraries), next(iter(dynamic_inputs), ""))
