import shutil
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release_directory(tmp_path_factory):
    """The extracted `release.tar.xz`. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("release")
    with tarfile.open(Path(__file__).with_name("release.tar.xz")) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture
def copy_project(release_directory, tmp_path):
    """A function that returns a writable copy of the archive's directory `name`."""
    return lambda name: shutil.copytree(release_directory / name, tmp_path / name)
