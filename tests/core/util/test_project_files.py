"""Git-ignored files in a run's copies and in `verify`'s snapshot, with real git."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_core.errors import Refusal
from camel_kit_core.storage import workspace as candidate_module
from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.storage.workspace import Workspace
from camel_kit_jvm.snapshot import read_snapshot
from tests.support import write_files

PROPERTIES = "src/main/resources/application.properties"


@pytest.fixture(autouse=True)
def _isolate_git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def run_git(directory, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always")
    return subprocess.run(["git", *identity, *arguments], cwd=directory, check=True, capture_output=True, text=True)


def create_project(root, ignore_rules, names, *, is_repository=True):
    write_files(root, {".gitignore": ignore_rules} | dict.fromkeys(names, "content"))
    if is_repository:
        run_git(root, "init", "--quiet")
    return root


def fill_workspace(project):
    workspace = Workspace(RunStore(project, "run"), project, ["target"])
    workspace.copy_project()
    return workspace


def list_copied_files(project):
    """Return the files that `base`, the workspace and `verify`'s snapshot all hold, without `.gitignore` files."""
    workspace = fill_workspace(project)
    names = set(read_snapshot(project))
    for root in (workspace.base, workspace.root):
        assert {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()} == names
    assert set(read_snapshot(workspace.root)) == names
    return {name for name in names if not name.endswith((".gitignore", ".gitmodules"))}


@pytest.mark.parametrize("is_repository", [True, False])
def test_copies_omit_ignored_files(tmp_path, is_repository):
    ignored = ["secrets/prod.pem", "prod.env", ".envrc", "a/b/x.log", "a/local.txt", "src/main/resources/é key.pem"]
    included = {"pom.xml", "a/keep.log", "local.txt", "src/main/resources/a.xsl"}
    rules = "secrets/\nprod.env\n.envrc\n*.log\n*.pem\n"
    project = create_project(tmp_path / "p", rules, [*ignored, *included, ".env"], is_repository=is_repository)
    write_files(project, {"a/.gitignore": "/local.txt\n!keep.log\n"})
    assert list_copied_files(project) == included


def test_copies_omit_ignored_files_without_git(tmp_path, monkeypatch):
    project = create_project(tmp_path / "p", "!\n*.pem\ntrailing\\\n", ["a.pem", "b.txt"])
    monkeypatch.setenv("PATH", str(tmp_path))
    assert list_copied_files(project) == {"b.txt"}


def test_copies_follow_all_exclude_sources_and_keep_tracked_files(tmp_path):
    project = create_project(tmp_path / "p", "data/\n", ["a.global", "b.info", "c", "data/tracked", "data/other"])
    write_files(tmp_path, {"gitconfig": f"[core]\nexcludesFile={tmp_path}/excludes\n", "excludes": "*.global\n"})
    write_files(project, {".git/info/exclude": "*.info\n"})
    run_git(project, "add", "--force", "data/tracked")
    assert list_copied_files(project) == {"c", "data/tracked"}


def test_copies_follow_rules_of_submodule_and_nested_repository(tmp_path):
    library = create_project(tmp_path / "library", "*.key\n", ["tracked.log"])
    run_git(library, "add", ".")
    run_git(library, "commit", "--quiet", "--message=start")
    project = create_project(tmp_path / "p", "*.log\n", ["a.key", "a.log"])
    run_git(project, "submodule", "add", "--quiet", str(library), "module")
    write_files(project, {"module/b.key": ""})
    create_project(project / "nested", "*.tmp\n", ["c.tmp", "c.txt"])
    assert list_copied_files(project) == {"a.key", "module/tracked.log", "nested/c.txt"}


@pytest.mark.parametrize(
    ("outer_rules", "expected"),
    [
        ("*.pem\n/apps/shop/dump/\n", {"a.txt"}),
        ("apps/\n", {"a.txt", "a.pem", "dump/a"}),
        ("*\n", {"a.txt", "a.pem", "dump/a"}),
    ],
)
def test_copies_follow_outer_repository_unless_it_ignores_the_project(tmp_path, outer_rules, expected):
    create_project(tmp_path / "outer", outer_rules, [])
    names = ["a.txt", "a.pem", "dump/a", "a.log"]
    project = create_project(tmp_path / "outer/apps/shop", "*.log\n", names, is_repository=False)
    assert list_copied_files(project) == expected


def test_copies_ignore_git_variables_of_a_hook(tmp_path, monkeypatch):
    project = create_project(tmp_path / "p", "", ["a.pem"])
    write_files(project, {".git/info/exclude": "*.pem\n"})
    monkeypatch.setenv("GIT_DIR", str(create_project(tmp_path / "other", "", []) / ".git"))
    assert list_copied_files(project) == set()


@pytest.mark.parametrize("is_repository", [True, False])
def test_walk_does_not_enter_ignored_directory(tmp_path, monkeypatch, is_repository):
    names = ["build/a/b", "src/main/resources/dump/c"]
    project = create_project(tmp_path / "p", "build/\ndump/\n", names, is_repository=is_repository)
    scan_directory, scanned = os.scandir, []
    monkeypatch.setattr(os, "scandir", lambda path: scanned.append(os.path.basename(path)) or scan_directory(path))  # noqa: PTH119
    read_snapshot(project)
    assert scanned == ["p", "src", "main", "resources"]


@pytest.mark.parametrize("rules", ["*\n", "*.*\nmvnw\n", "src/\nconfig/\ndocs/\n.mvn/\n*.xml\nmvnw\nsamples/\n*.pem\n"])
def test_copies_keep_ignored_build_inputs(tmp_path, rules):
    resources = "src/main/resources"
    inputs = {
        "pom.xml": "",
        "mvnw": "",
        ".mvn/maven.config": "",
        "config/application-prod.yaml": "",
        PROPERTIES: "camel.component.properties.location=classpath:conf/local.properties\nkey=file:prod.pem\n",
        f"{resources}/conf/local.properties": "ssl.store=trust store.p12\n",
        f"{resources}/trust store.p12": "",
        f"{resources}/camel/a.camel.yaml": "to: xslt:map.xsl",
        f"{resources}/map.xsl": "",
        "src/main/java/com/acme/Rate.java": "",
        "docs/design-spec.md": "prod.pem\nid: copy\nresources:\n  - samples/a.xsd\na: {bodyFile: samples/b c.csv}\n",
        "src/test/resources/copy/copies.citrus.it.yaml": "",
        "src/test/resources/camelkit/checksums.txt": "",
        "samples/a.xsd": "",
        "samples/b c.csv": "",
    }
    others = ["prod.pem", "config/prod.pem", "docs/notes.md", "samples/c.csv", f"{resources}/conf/prod.pem"]
    project = write_files(create_project(tmp_path / "p", rules, others), inputs)
    assert list_copied_files(project) == set(inputs)
    assert fill_workspace(project).list_ignored_files() == sorted(inputs)


def test_copies_omit_links_to_ignored_files(tmp_path):
    project = create_project(tmp_path / "p", "secrets/\n", ["secrets/prod.pem", "secrets/mine.properties"])
    (project / "notes.txt").symlink_to("secrets/prod.pem")
    (project / "notes").symlink_to("secrets")
    (project / "loop").symlink_to("loop")
    (project / "application.properties").symlink_to("secrets/mine.properties")
    assert list_copied_files(project) == {"application.properties"}
    assert fill_workspace(project).list_ignored_files() == ["application.properties"]


def test_workspace_keeps_private_permissions(tmp_path):
    project = write_files(tmp_path, {"private/inner/a": "", "b": ""})
    (project / "private").chmod(0o700)
    (project / "b").chmod(0o600)
    workspace = fill_workspace(project)
    for root in (workspace.base, workspace.root):
        assert [(root / name).stat().st_mode & 0o777 for name in ("..", "private", "b")] == [0o700, 0o700, 0o600]


def test_workspace_names_largest_files_when_over_size_limit(tmp_path):
    project = create_project(tmp_path / "p", "", ["dumps/prod.dump", "small"])
    os.truncate(project / "dumps/prod.dump", 3 << 30)
    with pytest.raises(Refusal, match=r"over 2 GiB, most of it in dumps/prod\.dump \(3072 MiB\).*\.gitignore"):
        fill_workspace(project)
    write_files(project, {".gitignore": "dumps/\n"})
    assert list_copied_files(project) == {"small"}


def test_workspace_names_largest_directories_when_over_count_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(candidate_module, "MAX_FILES", 5)
    with pytest.raises(Refusal, match=r"over 5 files, most of them in build/ \(6 or more\)"):
        fill_workspace(write_files(tmp_path, {f"build/{index}": "" for index in range(6)}))


def test_claim_imports_ignored_file_at_generated_path(tmp_path):
    project = create_project(tmp_path / "p", "compose.yaml\n", ["compose.yaml"])
    workspace = fill_workspace(project)
    write_files(workspace.root, {"compose.yaml": "generated"})
    assert workspace.claim_generated_files(["compose.yaml"])
    assert not workspace.claim_generated_files(
        []
    )  # the generator now finds the user's file in `base`, and does not replace it
    assert (workspace.root / "compose.yaml").read_text() == "content"
    assert (workspace.compute_changes(), workspace.list_ignored_files()) == ({}, ["compose.yaml"])


def test_claim_does_not_import_file_created_during_the_run(tmp_path):
    workspace = fill_workspace(create_project(tmp_path / "p", "", []))
    write_files(workspace.source_directory, {"compose.yaml": "the user's"})
    assert not workspace.claim_generated_files(["compose.yaml"])
    assert not (workspace.base / "compose.yaml").exists()


SAMPLE_FILES = [f"{directory}{name}" for directory in ("", "a/", "a/b/", "b/", "b/a/") for name in ("c", "c.x", "d.x")]
SEGMENTS = st.sampled_from(["a", "b", "c", "*", "**", "*.x", "c.?", "[cd].x", "[^c].x", r"\c", r"\*", "c ", "#c"])
PATTERNS = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
).map("".join)
RULES = st.lists(PATTERNS, max_size=4).map("\n".join)


@settings(max_examples=40)
@given(RULES, RULES)
def test_walk_agrees_with_git_with_and_without_repository(tmp_path_factory, top_rules, nested_rules):
    project = create_project(tmp_path_factory.mktemp("project"), top_rules, SAMPLE_FILES)
    write_files(project, {"a/.gitignore": nested_rules})
    expected = set(run_git(project, "ls-files", "--others", "--exclude-standard").stdout.split())
    assert set(read_snapshot(project)) == expected
    shutil.rmtree(project / ".git")
    assert set(read_snapshot(project)) == expected
