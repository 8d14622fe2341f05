"""Pull requests that would add git-ignored or untracked paths. `test_create_pr` has the whole run."""

from types import SimpleNamespace

import pytest

from camel_kit_core import api
from camel_kit_core.document_paths import GENERATED_DOCUMENT_MARKER
from camel_kit_core.errors import Refusal
from camel_kit_core.settings import Settings, SettingValue
from camel_kit_github import worktree
from camel_kit_github.delivery.local_files import validate_added_paths
from tests.support import run_cli, write_files
from tests.support.github import format_relay_design, run_git

PROPERTIES = "src/main/resources/application.properties"
REPORT = "docs/verification-report.md"


@pytest.mark.parametrize("rule_source", ["base branch", "checkout", "info/exclude", "base branch only"])
def test_ship_rejects_to_start_when_properties_file_is_ignored(github, rule_source):
    rules = "target/\napplication.properties\n"
    if rule_source.startswith("base branch"):
        github.push_files({".gitignore": rules})
    else:
        write_files(github.project, {".gitignore" if rule_source == "checkout" else ".git/info/exclude": rules})
    if rule_source == "base branch only":
        run_git(github.project, "reset", "--hard", "HEAD^")
    write_files(github.project, {PROPERTIES: "db.password=made-up-only-copy\n"})

    result = run_cli("ship", "--text", format_relay_design("orders"), "--create-pr", "--ask=never", cwd=github.project)

    assert result.returncode == 1
    assert f"invalid-input: the pull request would add {PROPERTIES} (git-ignored)." in result.stderr
    assert (api.list_run_ids(github.project), github.list_branches()) == ([], [])
    assert len(run_git(github.project, "worktree", "list").splitlines()) == 1


def validate_publication(github, files, *, subdirectory="", allowed=""):
    project, parent = github.project / subdirectory, run_git(github.project, "rev-parse", "HEAD")
    tree = write_files(worktree.add_worktree(project, github.project.parent / "run", parent), files)
    settings = Settings({"github.allowed.paths": SettingValue(allowed, "project")})
    run = SimpleNamespace(project=project, tree=tree, settings=settings)
    return validate_added_paths(run, parent, worktree.write_tree(tree, parent, files))


@pytest.mark.parametrize("subdirectory", ["", "services/camel"])
def test_validate_added_paths_names_ignored_and_untracked_paths(github, subdirectory):
    github.push_files({".gitignore": "compose.yaml\nmaps/\n", "services/camel/README.md": ""})
    write_files(github.project / subdirectory, {"maps/é a.xsl": "mine", "draft.yaml": "mine", "directory/a": "mine"})
    files = dict.fromkeys(["compose.yaml", "maps/é a.xsl", "draft.yaml", "directory", "new.yaml"], "generated")
    untracked = "(untracked in your checkout, with other content)"
    with pytest.raises(Refusal) as refusal:
        validate_publication(github, files, subdirectory=subdirectory)
    expected = f"compose.yaml (git-ignored), directory {untracked}, draft.yaml {untracked}, maps/é a.xsl (git-ignored)."
    assert f"would add {expected}" in refusal.value.message


def test_validate_added_paths_accepts_paths_that_a_merge_cannot_lose(github):
    github.push_files({"pom.xml": "tracked"})
    github.push_files({".gitignore": "pom.xml\n"})
    write_files(
        github.project,
        {"same.md": "a\r\n", "staged.md": "mine", REPORT: f"An earlier report\n{GENERATED_DOCUMENT_MARKER}\n"},
    )
    run_git(github.project, "add", "staged.md")
    assert validate_publication(github, dict.fromkeys(["pom.xml", "same.md", "staged.md", REPORT], "a\n")) == []


def test_validate_added_paths_returns_allowed_paths(github):
    github.push_files({".gitignore": "docs/\n*.xml\n"})
    files = dict.fromkeys([REPORT, "pom.xml"], "generated")
    assert validate_publication(github, files, allowed="docs/, pom.xml") == [REPORT, "pom.xml"]
