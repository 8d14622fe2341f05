"""Finds and reads the `.mvn` directory that applies to a module."""

import re
lazy from pathlib import Path

from camel_kit_core.api import read_text

_PROPERTY_OPTION = re.compile(r"(?<!\S)(?:-D\s*|--define[\s=]+)([^\s=]+)=(\S*)")


def find_configuration_root(directory: Path) -> Path | None:
    """Return the nearest directory at or above `directory`, a resolved path, that has a `.mvn`, as Maven does."""
    for ancestor in (directory, *directory.parents):
        if ancestor.name == ".camel-kit":
            break  # a run's worktree is not part of the checkout around it
        if (ancestor / ".mvn").is_dir():
            return ancestor
    return None


def read_configured_properties(directory: Path) -> dict[str, str]:
    """Return the properties, such as `revision`, that `.mvn/maven.config` sets for the module in `directory`."""
    root = find_configuration_root(directory)
    if not root or not (path := root / ".mvn/maven.config").is_file():
        return {}
    return dict(_PROPERTY_OPTION.findall(re.sub(r"(?m)^\s*#.*", "", read_text(path))))
