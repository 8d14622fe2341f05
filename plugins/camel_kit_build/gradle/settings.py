"""Finds the scripts of a Gradle build, its root and its projects."""

import os
import re
from pathlib import Path

from camel_kit_build.gradle.syntax import list_strings, read_script, walk_statements

SETTINGS_FILES = ("settings.gradle", "settings.gradle.kts")
ROOT_PROJECT_PATH = ":"
_PROJECT_DIRECTORY = re.compile(r"(?:find)?[pP]roject ?\([^()]*\)\??\.projectDir ?=")


def find_build_script(directory: Path, name: str) -> str:
    """Return the file name of the build script in `directory`, whose project is called `name`, or ""."""
    file_names = (f"{stem}.gradle{suffix}" for stem in ("build", name) for suffix in ("", ".kts"))
    return next((file_name for file_name in file_names if (directory / file_name).is_file()), "")


def find_settings_file(directory: Path) -> Path | None:
    return next((directory / name for name in SETTINGS_FILES if (directory / name).is_file()), None)


def find_root_directory(directory: Path) -> Path:
    """Return the directory of the nearest settings file if its build includes `directory`, or else `directory`."""
    root = next(filter(find_settings_file, (directory, *directory.parents)), directory)
    projects = read_projects(root)
    if directory in projects.values() or (
        _has_computed_includes(root) and find_build_script(directory, directory.name)
    ):
        return root
    return directory


def read_projects(root: Path) -> dict[str, Path]:
    """Return the directory of each project of the build in `root`, by its path, such as `:services:orders`."""
    projects = {ROOT_PROJECT_PATH: root}
    for text in _list_settings_statements(root):
        strings = list_strings(text)
        if re.match(r"include\b", text):
            for names in (string.strip(":").split(":") for string in strings if "$" not in string):
                for count in range(1, len(names) + 1):
                    projects.setdefault(":" + ":".join(names[:count]), root.joinpath(*names[:count]))
        elif _PROJECT_DIRECTORY.match(text) and len(strings) == 2:
            relative_path = re.sub(r"^\$\{?(?:rootDir|settingsDir)\}?/", "", strings[1])
            projects[":" + strings[0].strip(":")] = Path(os.path.normpath(root / relative_path))
    if _has_computed_includes(root):
        for script in sorted(path for pattern in ("*", "*/*") for path in root.glob(f"{pattern}/build.gradle*")):
            names = list(script.parent.relative_to(root).parts)
            is_own_build = names[0] == "buildSrc" or names[0][0] == "." or find_settings_file(root / names[0])
            if not is_own_build and script.parent not in projects.values():
                projects[":" + ":".join(names)] = script.parent
    return projects


def _has_computed_includes(root: Path) -> bool:
    """Return whether the settings in `root` include a project whose name is not a literal."""
    return any(
        re.match(r"(?:[\w, ]+-> ?)?include\b", text) and (not list_strings(text) or "$" in text or "+" in text)
        for text in _list_settings_statements(root)
    )


def _list_settings_statements(root: Path) -> list[str]:
    path = find_settings_file(root)
    return [statement.text for statement in walk_statements(read_script(path))] if path else []
