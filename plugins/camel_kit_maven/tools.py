"""Finding Java and Maven."""

import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path
lazy import codecs
lazy import locale

from camel_kit_core.api import ErrorCode, Refusal, find_original_directory, read_text
from camel_kit_maven.configuration import find_configuration_root
lazy from camel_kit_core.api import run_process

MIN_JAVA_VERSION = 17
_INSTALL_JAVA = {"darwin": "brew install --cask temurin@21", "win32": "winget install EclipseAdoptium.Temurin.21.JDK"}
_INSTALL_MAVEN = {"darwin": "brew install maven", "win32": "scoop install maven"}


def find_java() -> Path:
    """Return the `java` that Maven will use: that of JAVA_HOME, else the one on the PATH."""
    java = _locate_java()
    version = _read_java_version(java)
    if _parse_feature_release(version) < MIN_JAVA_VERSION:
        raise _build_missing_java_error(f"{java} is Java {version}")
    return java


def get_java_version() -> int:
    """Return the feature release of `find_java()`, such as 25."""
    return _parse_feature_release(_read_java_version(find_java()))


def get_java_locale_overrides() -> dict[str, str]:
    """Return the environment variables that let Java open non-ASCII paths, which it cannot in the C locale."""

    is_ascii_locale = sys.platform == "linux" and codecs.lookup(locale.getencoding()).name == "ascii"
    return {"LC_ALL": "C.UTF-8"} if is_ascii_locale else {}


def find_maven(root: Path) -> Path:
    """Return the Maven wrapper in `root` or beside the `.mvn` directory above it, else the installed Maven."""
    is_windows = sys.platform == "win32"
    for directory in filter(None, (root.absolute(), find_configuration_root(find_original_directory(root)))):
        if (wrapper := directory / ("mvnw.cmd" if is_windows else "mvnw")).is_file():
            return wrapper
    if installed := shutil.which("mvn.cmd" if is_windows else "mvn"):
        return Path(installed)
    install_command = _INSTALL_MAVEN.get(sys.platform, "sudo apt install maven")
    raise Refusal(
        ErrorCode.MISSING_TOOL,
        f"Maven was not found; install it (`{install_command}`, or see https://maven.apache.org)",
    )


def build_maven_command(root: Path) -> list[str]:
    """Return the command that starts Maven for the project in `root`."""
    maven = find_maven(root)
    # A wrapper that was committed from Windows or unpacked from a zip has lost its execute bit.
    return [str(maven)] if os.access(maven, os.X_OK) else ["/bin/sh", str(maven)]


def _locate_java() -> Path:
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which("java", path=Path(home, "bin") if home else None):
        return Path(java)
    raise _build_missing_java_error(f"JAVA_HOME ({home}) holds no Java" if home else "Java was not found")


@cache
def _read_java_version(java: Path) -> str:
    """Return the full version of the executable `java`."""
    # Reading the JDK's `release` file saves starting a JVM. A version manager's shim has no such file.
    release = java.resolve().parent.parent / "release"
    if release.is_file() and (recorded := re.search(r'^JAVA_VERSION="(\d[^"]*)"', read_text(release), re.MULTILINE)):
        return recorded[1]
    result = run_process([str(java), "-version"], cwd=Path.cwd(), timeout=60)
    if match := re.search(r'version "(\d[^"]*)"', result.stderr + result.stdout):
        return match[1]
    raise _build_missing_java_error(f"{java} does not run")


def _parse_feature_release(version: str) -> int:
    return int(re.split(r"\D", version.removeprefix("1."))[0])


def _build_missing_java_error(cause: str) -> Refusal:
    install_command = _INSTALL_JAVA.get(sys.platform, "sudo apt install default-jdk")
    return Refusal(
        ErrorCode.MISSING_TOOL,
        f"{cause}; install a JDK {MIN_JAVA_VERSION} or newer (`{install_command}`, or see https://adoptium.net)",
    )
