"""Evidence that something outside a project's files supplies its properties, beans, components or libraries."""

import re
from functools import lru_cache
from itertools import islice
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_core.api import walk_directory
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_checks.project import ModuleCache, Project

_PUBLIC_PARENT_GROUPS = ("org.springframework.boot", "org.apache", "io.quarkus")
_CONTAINER_ARTIFACT = (
    r"^camel-(spring(-xml|-main|-javaconfig)?|blueprint|cdi|guice|core-osgi)$|^spring-context$|osgi|karaf|wildfly"
)
_SOURCE_KEY = (
    r"(?i)properties\.location|file-?configurations|cloud-?properties-?location|config\.(import|locations?|additional)"
    r"|spring\.cloud\.(config|vault|consul|kubernetes)|kubernetes-config"
)
_SOURCE_ARTIFACT = (
    r"cloud.*(config|vault|bootstrap|secret|parameter-store)|(kubernetes|consul|zookeeper)-config|config-(client|source)"
    r"|quarkus-vault|archaius|apollo-client|nacos"
)
_SOURCE_CODE = (
    r"propert(?:y|ies)-?(?:source|placeholder|component)|configsource|environmentpostprocessor"
    r"|(?:initial|override|default)properties"
)
_DYNAMIC_REGISTRATION = r"\b(?:addcomponent|bind|register(?:bean\w*|singleton))\(\s*(?!\"[^\"]*\"\s*,|[\w.]+\.class)"
_DEPLOYMENT_NAME = r"(?i)(docker|container|jenkins|proc)file|compose.*\.ya?ml|chart\.yaml|kustomiz|deploy|configmap"
_SETTINGS_NAME = r"(?i).*\.(ya?ml|properties|cfg|conf|env|json|sh|tf|md|adoc|tpl|j2|template|example)|pom\.xml|\w+file"
_EXTERNAL_LOCATION = r"file:(?!src/|target/)|https?:|github:|[{]"
_MAX_SEARCHED_FILES = 2000
_MAX_SEARCHED_BYTES = 256 * 1024


def has_private_parent(project: Project) -> bool:
    """Return whether `project` inherits from a POM that is not on disk, and that may add any dependency."""
    parent = project.pom.remote_parent if project.pom else None
    return parent is not None and not parent.group.startswith(_PUBLIC_PARENT_GROUPS)


@lru_cache(maxsize=8)
def runs_in_container(project: Project) -> bool:
    """Return whether Spring, CDI, OSGi or an application server hosts `project`, which is on no other runtime."""
    return project.runtime == "main" and (
        any(re.search(_CONTAINER_ARTIFACT, dependency.artifact) for dependency in project.dependencies)
        or any(is_provided_by_container(module) for module in (project, *project.linked_projects))
    )


@lru_cache(maxsize=8)
def is_provided_by_container(project: Project) -> bool:
    """Return whether `project` is an OSGi bundle, or otherwise gets Camel from where it is deployed."""
    pom = project.pom
    return pom is not None and (
        any(re.search("bundle|bnd|karaf|wildfly", plugin.artifact) for plugin in pom.plugins)
        or any(item.scope == "provided" and item.artifact in {"camel-core", "camel-cdi"} for item in pom.dependencies)
        or any("OSGI-INF" in path.parts for path in project.files.code)
    )


def has_known_class_path(project: Project) -> bool:
    """Return whether the build files of `project` show every Camel artifact that it runs with."""
    # A Camel library of another group brings artifacts that no table lists.
    return (
        project.is_self_contained
        and not has_private_parent(project)
        and not any(
            "camel" in dependency.key and not dependency.group.startswith("org.apache.camel")
            for dependency in project.dependencies
        )
    )


def registers_computed_names(project: Project) -> bool:
    """Return whether the code of `project` registers a component or a bean under a name that it computes."""
    return any(re.search(_DYNAMIC_REGISTRATION, index.definition_text) for index in project.source_indexes)


@lru_cache(maxsize=8)
def has_external_property_source(project: Project) -> bool:
    """Return whether the configuration, a dependency or the code of `project` names another source of properties."""
    return (
        any(re.search(_SOURCE_KEY, entry.key) for entry in project.shared_configuration)
        or any(re.search(_SOURCE_ARTIFACT, dependency.artifact) for dependency in project.dependencies)
        or any(path.stem == "bootstrap" for path in (*project.files.yaml, *project.files.properties))
        or any(re.search(_SOURCE_CODE, index.definition_text) for index in project.source_indexes)
    )


def loads_external_routes(project: Project) -> bool:
    """Return whether the configuration of `project` loads routes from outside its class path."""
    return any(
        _normalize_key(entry.key).endswith("routesincludepattern") and re.search(_EXTERNAL_LOCATION, entry.value)
        for entry in project.shared_configuration
    )


def is_set_by_deployment(key: str, project: Project) -> bool:
    """Return whether a manifest, a script or a document near `project` names `key`, in any spelling."""
    directories = {project.build.origin, project.build.root_directory}
    return any(_normalize_key(key) in _read_deployment_keys(directory, project.cache) for directory in directories)


def has_deployment_files(project: Project) -> bool:
    """Return whether `project` is deployed as a container or by a pipeline, which usually sets properties."""
    directories = {project.build.origin, project.build.root_directory}
    paths = (path for directory in directories for path in _list_files(directory, project.cache))
    return any(re.search(_DEPLOYMENT_NAME, path.name) for path in paths)


@lru_cache(maxsize=4)
def _read_deployment_keys(directory: Path, cache: ModuleCache) -> set[str]:
    """Return the normalized keys that the settings files and documents in `directory` assign a value to."""
    paths = (
        path
        for path in _list_files(directory, cache)
        if re.fullmatch(_SETTINGS_NAME, path.name) and "src/main/resources" not in path.as_posix()
        if ".camel." not in path.name and path.is_file() and path.stat().st_size <= _MAX_SEARCHED_BYTES
    )
    pattern = r"(?<![\w.{-])(?:-D|--)?([\w.-]++)(?=\s*[=:>])|\b([A-Z][A-Z0-9]*+_[A-Z0-9_]++)"
    matches = (match for path in paths for match in re.finditer(pattern, read_text_or_empty(path)))
    # One word, such as `name:` or `port:`, occurs in any manifest.
    return {
        _normalize_key(key) for match in matches if not (key := match[1] or match[2]).isalpha() or not key.islower()
    }


@lru_cache(maxsize=4)
def _list_files(directory: Path, cache: ModuleCache) -> list[Path]:
    """List the files in `directory`. `cache` is only part of the cache key, so that each check lists them again."""
    return list(islice(_iter_files(directory), _MAX_SEARCHED_FILES))


def _iter_files(directory: Path) -> Iterator[Path]:
    """Yield the files in `directory`, except for sources, build output and hidden directories."""
    for prefix, subdirectories, entries in walk_directory(directory):
        subdirectories[:] = [
            entry
            for entry in subdirectories
            if entry.name[0] != "." and entry.name not in {"target", "build", "node_modules", "java", "test-harness"}
            if not entry.is_symlink()
        ]
        yield from (directory / prefix / entry.name for entry in entries)


def _normalize_key(key: str) -> str:
    return re.sub(r"[._-]", "", key).lower()
