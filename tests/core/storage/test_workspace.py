import pytest

from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.storage.workspace import Workspace
from tests.support import write_files


def list_copied_files(project):
    workspace = Workspace(RunStore(project, "run"), project, ["target"])
    workspace.copy_project()
    return {path.relative_to(workspace.root).as_posix() for path in workspace.root.rglob("*") if path.is_file()}


def test_copy_project_excludes_secrets_and_build_output(tmp_path):
    included = {"pom.xml", ".mvn/maven.config", "src/main/java/com/target/A.java", "src/test/resources/.done/a.csv"}
    excluded = {".env", "src/.env.local", ".ssh/id_rsa", "target/a.jar", "web/node_modules/a.js"}
    assert list_copied_files(write_files(tmp_path, dict.fromkeys(included | excluded, "x"))) == included


@pytest.mark.parametrize("target", [".env", ".ssh/id_rsa", ".git/config", "../outside.txt"])
def test_copy_project_copies_a_symlink_only_if_its_target_is_included(tmp_path, target):
    project = write_files(tmp_path / "project", {"pom.xml": "x", target: "secret"})
    (project / "notes.txt").symlink_to(target)
    (project / "same.xml").symlink_to("pom.xml")
    assert list_copied_files(project) == {"pom.xml", "same.xml"}
