import errno

import pytest

from camel_kit_core.storage import publisher
from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.util.files import compute_digest
from tests.support import write_files

BEFORE = {"pom.xml": "old", "stale.yaml": "gone soon", "notes.txt": "mine"}
NEW = {"pom.xml": "new", "src/a/one.yaml": "1", "src/b/two.yaml": "2"}
FILES = {path: compute_digest(text) for path, text in NEW.items()} | {"stale.yaml": ""}


@pytest.fixture
def store(tmp_path):
    store = RunStore(write_files(tmp_path / "project", BEFORE), "run")
    write_files(store.base, BEFORE)
    write_files(store.published, NEW)
    return store


def read_project_files(root):
    paths = (path for path in root.rglob("*") if ".camel-kit" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_text() for path in paths if path.is_file()}


def test_publish_completes_a_partial_publication(store):
    write_files(store.project, {"src/a/one.yaml": "1"})
    assert publisher.publish_files(store, store.project, FILES) == []
    assert read_project_files(store.project) == NEW | {"notes.txt": "mine"}


@pytest.mark.parametrize("path", ["pom.xml", "src/b/two.yaml", "stale.yaml", "src/a"])
def test_publish_writes_nothing_when_the_user_changed_a_file(store, path):
    write_files(store.project, {path: "the user's"})
    assert len(publisher.publish_files(store, store.project, FILES)) == 1
    assert read_project_files(store.project) == BEFORE | {path: "the user's"}


def test_publish_writes_nothing_through_a_symlink(store, tmp_path):
    (tmp_path / "outside").mkdir()
    (store.project / "src").symlink_to(tmp_path / "outside")
    assert {finding.file for finding in publisher.publish_files(store, store.project, FILES)} == NEW.keys() - {
        "pom.xml"
    }
    assert not list((tmp_path / "outside").iterdir())


def test_publish_refuses_a_file_altered_after_the_release_gate(store):
    write_files(store.published, {"pom.xml": "altered"})
    assert "altered after the stamp" in publisher.publish_files(store, store.project, FILES)[0].message
    assert read_project_files(store.project) == BEFORE


def test_publish_rolls_back_after_a_write_error(store, monkeypatch):
    write = publisher.write_atomically

    def write_until_full(path, *arguments, **options):
        if path.name == "two.yaml":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, *arguments, **options)

    monkeypatch.setattr(publisher, "write_atomically", write_until_full)
    with pytest.raises(OSError, match="No space"):
        publisher.publish_files(store, store.project, FILES)
    assert read_project_files(store.project) == BEFORE
    assert not (store.project / "src").exists()
