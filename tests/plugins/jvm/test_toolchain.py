"""The toolchain key, the cache's key comparison, and snapshots."""

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.settings import build_option_layer
from camel_kit_jvm.cache import describe_key_change
from camel_kit_jvm.snapshot import FileContent, read_snapshot, write_snapshot
from camel_kit_jvm.toolchains import compute_toolchain_key
from tests.support import write_files
from tests.support.jvm import NEEDS_MAVEN

pytestmark = pytest.mark.integration

CHILD_POM = "<project><parent><artifactId>all</artifactId></parent><name>${env.FLAVOUR}</name></project>"
POMS = {"pom.xml": "<project><artifactId>all</artifactId></project>", "app/pom.xml": CHILD_POM}


@NEEDS_MAVEN[1]
@pytest.mark.parametrize(
    ("files", "variables", "settings"),
    [
        ({"app/pom.xml": CHILD_POM + " "}, {}, []),
        ({"pom.xml": "<project/>"}, {}, []),
        ({".mvn/maven.config": "-Pother"}, {}, []),
        ({"home/.m2/settings.xml": "<settings/>"}, {}, []),
        ({}, {"FLAVOUR": "other"}, []),
        ({}, {"MAVEN_OPTS": "-Dother"}, []),
        ({}, {}, ["maven.repository=other"]),
    ],
)
def test_toolchain_key_changes_with_each_resolution_input(tmp_path, monkeypatch, files, variables, settings):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    root = write_files(tmp_path, POMS) / "app"
    context = create_context(root)
    before = compute_toolchain_key(root, context)
    assert compute_toolchain_key(root, context) == before
    write_files(tmp_path, files)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (
        compute_toolchain_key(
            root, context._replace(settings=context.settings.merge_layer(build_option_layer([], settings)))
        )
        != before
    )


def test_read_snapshot_excludes_tool_directories_outside_src(tmp_path):
    write_files(tmp_path, {"target/a": "", ".git/b": "", "src/main/java/target/C.java": "", "data/d": ""})
    (tmp_path / "data/loop").symlink_to(tmp_path)
    assert list(read_snapshot(tmp_path)) == ["data/d", "src/main/java/target/C.java"]


def test_write_snapshot_restores_directory_without_following_links(tmp_path):
    directory = write_files(tmp_path / "copy", {"modified": "changed", "out/obsolete": ""})
    outside = write_files(tmp_path / "outside", {"file": "original"})
    (directory / "linked").symlink_to(outside)
    files = {"modified": FileContent.from_text("first"), "linked/file": FileContent.from_text("second")}
    write_snapshot(files, directory)
    assert read_snapshot(directory) == files
    assert (outside / "file").read_text() == "original"


@pytest.mark.parametrize(
    ("stored_key", "expected"),
    [
        ({"a": "1", "b": "2"}, ""),
        (None, "no entry"),
        ("the digest that an older release stored", "no entry"),
        ({"a": "1", "b": "0"}, "changed: b"),
        ({"a": "1", "removed": "3"}, "changed: removed, b"),
        (dict.fromkeys("abcdefg", "0"), "changed: a, b, c, d, e and 2 more"),
    ],
)
def test_describe_key_change_names_differing_parts(stored_key, expected):
    assert describe_key_change(stored_key, {"a": "1", "b": "2"}) == expected
