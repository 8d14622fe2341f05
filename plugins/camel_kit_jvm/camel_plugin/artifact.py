"""Compiles the plugin, and stores it in a local Maven repository."""

import io
import re
import shutil
import sys
import zipfile
from pathlib import Path

from camel_kit_core.api import (
    ErrorCode,
    Refusal,
    compute_digest,
    create_scratch_directory,
    run_process,
    write_atomically,
)
from camel_kit_maven.tools import MIN_JAVA_VERSION, find_java

GROUP_ID = "local.camelkit"
ARTIFACT_ID = "camel-jbang-plugin-kit"  # the CLI derives this name from the command's

_PACKAGE_DIRECTORY = Path(__file__).parent
_COORDINATES_PATTERN = re.compile(rf"{re.escape(GROUP_ID)}:{ARTIFACT_ID}:(\w[\w.-]*)")
_RESOURCES = {
    f"META-INF/services/org/apache/camel/camel-jbang-plugin/{ARTIFACT_ID}": "class=camelkit.cli.KitPlugin\n",
    "camelkit/cli/command.txt": "\n".join((sys.executable, "-P", "-m", "camel_kit_jvm.camel_plugin")),
}
_POM_TEMPLATE = """\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>{}</groupId>
  <artifactId>{}</artifactId>
  <version>{}</version>
</project>
"""


class PluginArtifact:
    """One `version` of the plugin in the local Maven repository `repository`."""

    def __init__(self, repository: Path, version: str) -> None:
        self.version = version
        self.coordinates = f"{GROUP_ID}:{ARTIFACT_ID}:{version}"
        directory = repository.joinpath(*GROUP_ID.split("."), ARTIFACT_ID, version)
        self._jar_path, self._pom_path = (directory / f"{ARTIFACT_ID}-{version}.{kind}" for kind in ("jar", "pom"))

    def is_installed(self) -> bool:
        """Return whether the repository has the jar and the POM."""
        return self._jar_path.is_file() and self._pom_path.is_file()

    def install_files(self) -> None:
        """Compile the plugin, and write its jar and its POM."""
        write_atomically(self._jar_path, _build_jar())
        write_atomically(self._pom_path, _POM_TEMPLATE.format(GROUP_ID, ARTIFACT_ID, self.version))

    def remove_files(self) -> None:
        """Remove this version's directory."""
        shutil.rmtree(self._jar_path.parent, ignore_errors=True)


def compute_version(config_path: Path) -> str:
    """Return a version that is unique to the sources, this Python and the plugin list at `config_path`."""
    texts = (str(config_path), *_RESOURCES.values(), *(path.read_text("utf-8") for path in _list_sources()))
    return f"1-{compute_digest('\0'.join(texts))[-12:]}"


def parse_version(coordinates: object) -> str | None:
    """Return the version in `coordinates`, or None if they are not this plugin's."""
    match = _COORDINATES_PATTERN.fullmatch(str(coordinates))
    return match[1] if match else None


def _list_sources() -> list[Path]:
    return sorted((_PACKAGE_DIRECTORY / "java").rglob("*.java"))


def _build_jar() -> bytes:
    """Compile against the signatures in `stubs`, which needs no download, and return the jar without them."""
    buffer = io.BytesIO()
    with create_scratch_directory() as scratch, zipfile.ZipFile(buffer, "w") as jar:
        # Relative paths keep non-ASCII characters, which Java rejects in the C locale, off the command line.
        shutil.copytree(_PACKAGE_DIRECTORY / "stubs", scratch / "stubs")
        sources = [Path(shutil.copy(path, scratch)).name for path in _list_sources()]
        options = ["--release", str(MIN_JAVA_VERSION), "-proc:none", "-implicit:none", "-sourcepath", "stubs"]
        process = run_process([_find_javac(), *options, "-cp", "stubs", "-d", ".", *sources], cwd=scratch, timeout=300)
        if process.exit_code:
            cause = process.stop_reason or process.stderr.strip()
            raise Refusal(ErrorCode.MISSING_TOOL, f"javac could not compile the plugin: {cause}; check the JDK")
        for path in sorted(scratch.rglob("*.class")):
            jar.write(path, path.relative_to(scratch).as_posix())
        for name, text in _RESOURCES.items():
            jar.writestr(name, text)
    return buffer.getvalue()


def _find_javac() -> str:
    java = find_java()
    if javac := shutil.which("javac", path=java.resolve().parent) or shutil.which("javac", path=java.parent):
        return javac
    raise Refusal(
        ErrorCode.MISSING_TOOL,
        f"there is no javac beside {java}; install a JDK {MIN_JAVA_VERSION} or newer, and set JAVA_HOME to it",
    )
