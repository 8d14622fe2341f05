"""A run's copies of git-ignored configuration hold no value, and publication loses no byte of the user's."""

import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from camel_kit_core.storage import publisher
from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.storage.workspace import Workspace
from camel_kit_core.util.files import compute_file_digest, read_bytes, read_text, write_atomically
from camel_kit_core.util.hidden_values import hide_values
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_project.configuration.properties import read_project_properties, update_properties_file
from tests.support import write_files

PROPERTIES = "src/main/resources/application.properties"
ORIGINAL = (
    b"\xef\xbb\xbf# old: MADEUP1\r\nchat.webhook = MADEUP2\\\r\n   MADEUP3\r\n\r\nMADEUP4\r\nname:MADEUP5\xe9\r\n"
    b"store=classpath:client.p12\r\n#---\r\ntopic=MADEUP6"
)
IGNORED_FILES = {
    PROPERTIES: ORIGINAL,
    "src/main/resources/application-prod.yaml": b"partner:\n  key: MADEUP7 # MADEUP8\n",
    "src/main/resources/client.p12": b"\0MADEUP9",
    "src/test/resources/application.properties": b"broken=\\uMADEUP\n",
}


@pytest.fixture
def workspace(tmp_path):
    write_files(tmp_path, {**IGNORED_FILES, ".gitignore": "application*\n*.p12\n", "pom.xml": "<project/>"})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    copies = Workspace(RunStore(tmp_path, "20270101-000000-abcdef"), tmp_path, ())
    copies.copy_project()
    return copies


def stamp_with_added_key(workspace):
    """Do what generation and the stamp do, and return the digests of the files to publish."""
    content = hide_values(workspace.root / PROPERTIES, update_properties_file(workspace.base, {"topic": "orders"}))
    for directory in (workspace.root, workspace.store.published):
        write_atomically(directory / PROPERTIES, content)
    return workspace.compute_changes()


def find_files_with_values(directory):
    return [path for path in directory.rglob("*") if path.is_file() and b"MADEUP" in path.read_bytes()]


def test_copy_project_hides_values_that_readers_still_get(workspace):
    assert find_files_with_values(workspace.store.directory) == []
    assert b"chat.webhook=<camel-kit-hidden:" in (workspace.root / PROPERTIES).read_bytes()
    tree = read_snapshot(workspace.root)
    assert {name: tree[name].read_bytes() for name in IGNORED_FILES} == IGNORED_FILES
    assert read_project_properties(workspace.base)["chat.webhook"] == "MADEUP2MADEUP3"
    assert "MADEUP7" in read_text(workspace.root / "src/main/resources/application-prod.yaml")
    assert workspace.compute_changes() == {}


def test_publish_adds_keys_to_the_users_file_and_can_be_repeated(workspace):
    expected = update_properties_file(workspace.source_directory, {"topic": "orders"})
    files = stamp_with_added_key(workspace)

    for _ in range(2):
        assert publisher.publish_files(workspace.store, workspace.source_directory, files) == []
        assert (workspace.source_directory / PROPERTIES).read_bytes() == expected
    assert list(files) == [PROPERTIES]
    assert find_files_with_values(workspace.store.directory) == []

    publisher.roll_back_publication(workspace.store, workspace.source_directory, files)
    assert (workspace.source_directory / PROPERTIES).read_bytes() == ORIGINAL


@pytest.mark.parametrize("edited", [ORIGINAL + b"\r\nmine=1", ORIGINAL.replace(b"MADEUP2", b"changed"), b"only=1"])
def test_publish_keeps_edit_made_after_the_stamp(workspace, edited):
    files = stamp_with_added_key(workspace)
    (workspace.source_directory / PROPERTIES).write_bytes(edited)

    assert publisher.publish_files(workspace.store, workspace.source_directory, files) != []
    assert (workspace.source_directory / PROPERTIES).read_bytes() == edited


def test_import_source_changes_hides_value_added_during_the_run(workspace):
    (workspace.source_directory / PROPERTIES).write_bytes(b"added=MADEUP0\r\n" + ORIGINAL[3:])

    workspace.import_source_changes(also=lambda _: False)

    assert find_files_with_values(workspace.store.directory) == []
    assert compute_file_digest(workspace.root / PROPERTIES) == compute_file_digest(
        workspace.source_directory / PROPERTIES
    )


FRAGMENTS = [b"a", b"b", b"=", b":", b" ", b"\\", b"\n", b"\r", b"\r\n", b"#", b"\x85", b"\xef\xbb\xbf", b"\\u00e9"]


@settings(
    derandomize=True, max_examples=200, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(content=st.lists(st.sampled_from(FRAGMENTS), max_size=25).map(b"".join))
def test_hide_values_is_reversible_for_any_file(tmp_path, content):
    name = f".camel-kit/runs/1/base/{PROPERTIES}"
    write_files(tmp_path, {PROPERTIES: content})
    write_files(tmp_path, {name: hide_values(tmp_path / name, content)})
    assert read_bytes(tmp_path / name) == content
