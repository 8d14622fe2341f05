"""Reads `versions.toml`, and detects the runtime and the Camel version of a project."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
lazy import tomllib
lazy from collections.abc import Mapping

from camel_kit_core.api import ErrorCode, Refusal
lazy from camel_kit_build.detection import detect_build
lazy from camel_kit_build.model import ProjectBuild
lazy from camel_kit_maven.pom import MavenDependency, Pom

RUNTIME_NAMES = ("main", "spring-boot", "quarkus")
CAMEL_GROUP = "org.apache.camel"
CAMEL_SPRING_BOOT_GROUP = "org.apache.camel.springboot"
CAMEL_QUARKUS_GROUP = "org.apache.camel.quarkus"
_CAMEL_GROUPS = frozenset({CAMEL_GROUP, CAMEL_SPRING_BOOT_GROUP, CAMEL_QUARKUS_GROUP})


class CamelTarget(NamedTuple):
    """A runtime and a Camel version. For an unlisted Quarkus release, `open_catalog(target).target` has the version."""

    runtime: str
    camel_version: str
    bom: str = ""  # a Quarkus project's own, as group:artifact:version; `camel_version` may then be empty


def get_default_target(runtime: str = "main") -> CamelTarget:
    return CamelTarget(runtime, _get_runtime_table(runtime)["default"])


def get_tested_releases(runtime: str) -> Mapping[str, Mapping[str, str]]:
    """Return the Camel versions that are tested on `runtime`, each with its Spring Boot or Quarkus versions."""
    known: Mapping[str, Mapping[str, str]] = _get_runtime_table(runtime)["releases"]
    return known


def get_release_versions(target: CamelTarget) -> Mapping[str, str]:
    """Return the Spring Boot or Quarkus versions for `target`. Refuse an untested Camel version."""
    known = get_tested_releases(target.runtime)
    if target.camel_version not in known:
        raise Refusal(
            ErrorCode.INVALID_INPUT,
            f"it is not known which {target.runtime} goes with Camel {target.camel_version}; "
            f"set `camelVersion` to {' or '.join(known)}, or start from a POM of your own",
        )
    return known[target.camel_version]


def get_plain_artifacts(runtime: str) -> Mapping[str, list[str]]:
    """Return the plain Camel jars that replace a starter or an extension on `runtime`, with their libraries."""
    plain: Mapping[str, list[str]] = _get_runtime_table(runtime).get("plain", {})
    return plain


def get_pinned_coordinates(name: str, *, for_user_pom: bool = False) -> str:
    """Return `group:artifact:version` of the library or Maven plugin `name`, an artifact id or `group:artifact`.

    With `for_user_pom`, the version also works with the older Maven and plugins that such a POM may use.
    """
    pins = _load_versions()["pins"] | (_load_versions()["user-pom-pins"] if for_user_pom else {})
    by_name = {alias: f"{key}:{version}" for key, version in pins.items() for alias in (key, key.split(":")[1])}
    return by_name[name]


def get_default_java_release() -> int:
    """Return the Java release of a new project."""
    return int(_load_versions()["java-release"])


def get_minimum_java_version(camel_version: str) -> int:
    """Return the oldest Java feature release that runs `camel_version`; that of Camel 4.0 if it is empty."""
    return 21 if parse_release(camel_version) >= (4, 24) else 17


def parse_release(camel_version: str) -> tuple[int, ...]:
    """Return the major and minor number of `camel_version`, such as (4, 22)."""
    return tuple(int(part) for part in camel_version.replace("-", ".").split(".")[:2] if part.isdigit())


def get_runtime_bom(target: CamelTarget) -> str:
    """Return the BOM of the starters or extensions of `target`; "" for Camel Main, and if none is known."""
    if target.runtime == "spring-boot":
        return f"{CAMEL_SPRING_BOOT_GROUP}:camel-spring-boot-bom:{target.camel_version}"
    if (
        target.runtime == "quarkus"
        and not target.bom
        and (release := get_tested_releases("quarkus").get(target.camel_version))
    ):
        return f"{CAMEL_QUARKUS_GROUP}:camel-quarkus-bom:{release['camel-quarkus']}"
    return target.bom


def choose_target(root: Path, runtime: str | None = None, camel_version: str | None = None) -> CamelTarget:
    """Return `runtime` and `camel_version`. One that is not given comes from the POM in `root`, or is the default."""
    target = detect_target(root) or get_default_target()
    if runtime and runtime != target.runtime:
        target = get_default_target(runtime)
    return (
        CamelTarget(target.runtime, camel_version)
        if camel_version and camel_version != target.camel_version
        else target
    )


def detect_target(root: Path) -> CamelTarget | None:
    """Return the target of the build file in `root`, or None if there is none or it names no target.

    A module may get Camel, or its runtime, only through the siblings that it depends on.
    """
    build = detect_build(root)
    if not (pom := build.read_declarations()):
        return None
    for sibling in filter(None, (detect_build(directory).read_declarations() for directory in build.list_siblings())):
        inherited = tuple(dependency for dependency in sibling.dependencies if dependency.is_transitive)
        # A sibling's BOM decides only the version, so it must not select another runtime.
        boms = tuple(bom for bom in sibling.boms if _detect_runtime([bom]) in {"main", _detect_runtime([*inherited])})
        pom = pom._replace(dependencies=pom.dependencies + inherited + boms)
    return detect_pom_target(_add_downloaded_version(pom, build))


def _add_downloaded_version(pom: Pom, build: ProjectBuild) -> Pom:
    """Return `pom` with the Camel version of a remote parent or BOM of `build`, if no POM on disk states one."""
    declared = [*pom.boms, *pom.managed, *pom.dependencies, *filter(None, [pom.remote_parent])]
    camel = [item for item in declared if item.group in _CAMEL_GROUPS or item.artifact == "quarkus-camel-bom"]
    if not camel or any(_is_exact_version(dependency.version) for dependency in camel):
        return pom
    return pom._replace(managed=(*pom.managed, camel[-1]._replace(version=build.find_managed_version(camel[-1].key))))


def detect_pom_target(pom: Pom) -> CamelTarget | None:
    """Return the runtime and the Camel version that `pom` builds on, or None if it names neither."""
    named = [*pom.boms, *pom.managed, *pom.dependencies, *filter(None, [pom.remote_parent])]
    versioned = [dependency for dependency in named if _is_exact_version(dependency.version)]
    runtime = _detect_runtime(named)
    if runtime == "quarkus" and (target := _detect_quarkus_target(versioned)):
        return target
    versions = [
        dependency.version for dependency in versioned if dependency.group in {CAMEL_GROUP, CAMEL_SPRING_BOOT_GROUP}
    ]
    versions += [pom.properties.get(name, "") for name in ("camel.version", "camel-version")]
    if version := next(filter(_is_exact_version, versions), None):
        return CamelTarget(runtime, version)
    return None if runtime == "main" else _choose_initial_target(runtime, versioned)


def _choose_initial_target(runtime: str, versioned: list[MavenDependency]) -> CamelTarget:
    """Return the target for a project without Camel, by its Quarkus platform or its major Spring Boot version."""
    for dependency in versioned:
        if dependency.artifact == "quarkus-bom" and dependency.group.endswith(".platform"):
            return CamelTarget(runtime, "", f"{dependency.group}:quarkus-camel-bom:{dependency.version}")
    majors = {
        dependency.version.split(".")[0] for dependency in versioned if dependency.group == "org.springframework.boot"
    }
    compatible = (
        camel for camel, release in get_tested_releases(runtime).items() if release[runtime].split(".")[0] in majors
    )
    return CamelTarget(runtime, next(compatible, get_default_target(runtime).camel_version))


def _detect_runtime(named: list[MavenDependency]) -> str:
    groups = {dependency.group for dependency in named}
    if any(group == CAMEL_QUARKUS_GROUP or group.endswith(("io.quarkus", "quarkus.platform")) for group in groups):
        return "quarkus"
    started_by_boot = any(dependency.artifact.startswith("spring-boot-starter") for dependency in named)
    return "spring-boot" if CAMEL_SPRING_BOOT_GROUP in groups or started_by_boot else "main"


def _detect_quarkus_target(versioned: list[MavenDependency]) -> CamelTarget | None:
    for dependency in versioned:
        if dependency.artifact == "quarkus-camel-bom":
            return CamelTarget("quarkus", "", dependency.coordinates)
        if dependency.group == CAMEL_QUARKUS_GROUP:
            for camel_version, release in get_tested_releases("quarkus").items():
                if release["camel-quarkus"] == dependency.version:
                    return CamelTarget("quarkus", camel_version)
            return CamelTarget("quarkus", "", f"{CAMEL_QUARKUS_GROUP}:camel-quarkus-bom:{dependency.version}")
    return None


def _is_exact_version(version: str) -> bool:
    return version[:1].isdigit() and "$" not in version


def _get_runtime_table(name: str) -> Any:
    if name not in RUNTIME_NAMES:
        raise Refusal(ErrorCode.INVALID_INPUT, f"there is no runtime {name!r}; write one of {', '.join(RUNTIME_NAMES)}")
    return _load_versions()["runtimes"][name]


@cache
def _load_versions() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("versions.toml").read_text(encoding="utf-8"))
