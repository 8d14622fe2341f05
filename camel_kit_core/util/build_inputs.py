"""The git-ignored files without which a project would build or start differently."""

import re
lazy from collections.abc import Collection, Iterator
lazy from pathlib import Path

from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.util.files import MAX_TEXT_BYTES

_MODULE = r"(?:.*/)?"
_RESOURCES = r"src/(?:main|test)/resources"
_SOURCES = r"src/(?:main|test)/(?:java|kotlin|groovy|scala)"
_CONFIGURATION = r"(?:(?:application|bootstrap)(?:-[\w.-]+)?|microprofile-config(?:-[\w-]+)?)\.(?:properties|ya?ml)"
_BUILD_INPUT = (
    rf"{re.escape(DESIGN_FILE)}|mvnw(?:\.cmd)?|\.mvn/(?:[^/]+\.(?:config|xml)|wrapper/[^/]+)"
    rf"|gradlew(?:\.bat)?|gradle/wrapper/[^/]+|{_MODULE}(?:gradle\.properties|[^/]+\.gradle(?:\.kts)?)"
    rf"|(?:config/)?{_CONFIGURATION}|{_MODULE}pom\.xml|{_MODULE}{_SOURCES}/.*\.(?:java|kt|groovy|scala)"
    rf"|{_MODULE}{_RESOURCES}/(?:(?:config/|META-INF/)?{_CONFIGURATION}"
    r"|.*\.(?:camel|kamelet|citrus\.it)\.(?:ya?ml|xml)|(?:camel|routes)/.*\.(?:ya?ml|xml)|camelkit/[^/]+)"
)
_BUILD_DIRECTORY = (
    rf"docs|config|\.mvn(?:/wrapper)?|src(?:/(?:main|test))?|{_MODULE}{_SOURCES}(?:/.*)?"
    rf"|{_MODULE}{_RESOURCES}(?:/(?:config|META-INF|camel|routes|kamelets|camelkit))?"
)
_REFERRING_SUFFIXES = (".properties", ".yaml", ".yml", ".xml", ".xsl", ".xslt", ".xsd", ".wsdl", ".java", ".kt")
# The value of a design's key that names files: a flow sequence, or a scalar and the block sequence below it.
_DESIGN_FILE_VALUE = r"\b(?:bodyFile|schema|resources|files)[\"']?: *(\[[^\[\]]*\]|[^\n,}]*(?:\n *- [^\n]*)*)"
_MAX_SUBSTRING_SEARCHES = 100  # up to here, searching a file for each ignored name is faster than splitting it
_FLOW_ID = r"(?m)^id: *[\"']?(\w[\w.-]{0,200})"


def is_build_input(name: str) -> bool:
    """Return whether the build, the runtime or a check loads the file at this relative path by convention."""
    return re.fullmatch(_BUILD_INPUT, name) is not None


def is_build_directory(name: str) -> bool:
    """Return whether the directory at this relative path is a conventional location of build inputs."""
    return re.fullmatch(_BUILD_DIRECTORY, name) is not None


def find_referenced_files(root: Path, included: Collection[str], ignored: Collection[str]) -> set[str]:
    """Return the files at or below the `ignored` paths that the design or an `included` source file names.

    Outside the class path only the design's file keys count: a key file that a property names is not a build input.
    """

    def select_ignored_files(names: Iterator[str]) -> set[str]:
        return {name for name in set(names) if is_at_or_below(name, ignored) and (root / name).is_file()}

    design = _read_text(root / DESIGN_FILE) if DESIGN_FILE in included else ""
    found = select_ignored_files(_extract_paths("\n".join(re.findall(_DESIGN_FILE_VALUE, design))))
    for flow_id in set(re.findall(_FLOW_ID, design)):  # a flow's generated tests are in a directory of its name
        tests = (root / "src/test/resources" / flow_id).glob("*.citrus.it.yaml")
        found |= select_ignored_files(test.relative_to(root).as_posix() for test in tests)
    resources = [match for name in ignored if (match := re.match(rf"({_MODULE}{_RESOURCES}/)(?:.*/)?(.*)", name))]
    class_path, ignored_names = tuple({match[1] for match in resources}), {match[2] for match in resources}
    pending = [*included, *found] if resources else []
    while pending:
        name = pending.pop()
        is_source = name in {DESIGN_FILE, "pom.xml"} or ("src/" in name and name.endswith(_REFERRING_SUFFIXES))
        text = _read_text(root / name) if is_source else ""
        if name in found or len(ignored_names) > _MAX_SUBSTRING_SEARCHES or any(map(text.__contains__, ignored_names)):
            paths = set(_extract_paths(text))
            candidates = (base + path for base in {*class_path, name.rpartition("/")[0] + "/", ""} for path in paths)
            referenced = select_ignored_files(path for path in candidates if path.startswith(class_path)) - found
            found |= referenced
            pending += referenced
    return found


def _extract_paths(text: str) -> Iterator[str]:
    """Yield each word of `text`, and each run of words, that could be a relative path."""
    for phrase in re.findall(r"[\w.@+/ -]+", text):
        for word in {phrase.strip().removeprefix("- "), *phrase.split()}:
            path = word.removeprefix("./").lstrip("/")
            if 0 < len(path) < 256 and {"", ".", ".."}.isdisjoint(path.split("/")):
                yield path


def is_at_or_below(name: str, paths: Collection[str]) -> bool:
    """Return whether `name` or one of its parent directories is in `paths`."""
    while name and name not in paths:
        name = name.rpartition("/")[0]
    return bool(name)


def _read_text(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as stream:
        return stream.read(MAX_TEXT_BYTES)
