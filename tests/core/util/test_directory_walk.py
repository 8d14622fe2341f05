"""The shared directory walk."""

import pytest

from camel_kit_core.api import find_files, walk_directory
from tests.support import write_files


def test_walk_directory_is_sorted_and_skips_removed_subdirectories(tmp_path):
    write_files(tmp_path, dict.fromkeys(["z.txt", "y.txt", "b/1.txt", "a/c/2.txt", "a/target/3.txt"], ""))
    visited = []
    for prefix, subdirectories, files in walk_directory(tmp_path):
        subdirectories[:] = [entry for entry in subdirectories if entry.name != "target"]
        visited.append((prefix, [entry.name for entry in files]))
    assert visited == [("", ["y.txt", "z.txt"]), ("a/", []), ("a/c/", ["2.txt"]), ("b/", ["1.txt"])]


def test_walk_directory_raises_only_without_ignore_errors(tmp_path):
    assert list(walk_directory(tmp_path / "missing")) == []
    with pytest.raises(FileNotFoundError):
        list(walk_directory(tmp_path / "missing", ignore_errors=False))


def test_find_files_matches_names_and_does_not_follow_directory_links(tmp_path):
    write_files(tmp_path, dict.fromkeys(["a/A.java", "a/.hidden/B.java", "a/C.kt"], ""))
    (tmp_path / "a/cycle").symlink_to(tmp_path, target_is_directory=True)
    assert list(find_files(tmp_path, "*.java")) == [tmp_path / "a/A.java", tmp_path / "a/.hidden/B.java"]
