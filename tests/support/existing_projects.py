"""Small model-written Camel applications that stand for projects that users already have."""

import shutil

from tests.support import REPOSITORY, write_files

PROJECTS_DIRECTORY = REPOSITORY / "tests" / "existing" / "projects"


def copy_project(name, root, files=None):
    """Copy the project `name` to `root`, write the additional `files` there, and return `root`."""
    shutil.copytree(PROJECTS_DIRECTORY / name, root, dirs_exist_ok=True)
    return write_files(root, files or {})
