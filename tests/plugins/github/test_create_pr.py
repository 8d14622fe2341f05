import re
import subprocess

import pytest

from camel_kit_core import api
from camel_kit_core.run_queries import load_run
from camel_kit_github import worktree
from tests.support import run_cli, write_files
from tests.support.github import InjectedFailure, format_relay_design, run_git

DOCUMENTS = ["docs/design-spec.md", "docs/implementation-plan.md", "docs/verification-report.md"]


def run_ship(github, name="orders", *arguments, project=None, env=None):
    source = write_files(github.project.parent, {f"{name}.md": format_relay_design(name)}) / f"{name}.md"
    return run_cli("ship", source, "--ask", "never", "--create-pr", *arguments, cwd=project or github.project, env=env)


def get_checkout_state(project):
    status = [line for line in run_git(project, "status", "--porcelain").splitlines() if ".camel-kit" not in line]
    views = ("diff", "diff --cached", "branch --show-current", "for-each-ref refs/heads", "worktree list", "stash list")
    return status, [run_git(project, *view.split()) for view in views]


def list_changed_files(github, branch):
    return run_git(github.remote, "diff", "--name-only", f"main...{branch}").splitlines()


@pytest.mark.jvm
def test_create_pr_pushes_only_run_files_once_and_preserves_checkout(github):
    project = github.project
    github.push_files({".gitignore": "pom.xml\n"})
    run_git(project, "switch", "--quiet", "-c", "mine")
    write_files(project, {"unpushed.txt": "private", "staged.txt": "staged", "pom.xml": "mine", "README.md": "edited"})
    run_git(project, "add", "unpushed.txt")
    run_git(project, "commit", "--quiet", "-m", "Not for the remote")
    run_git(project, "add", "staged.txt")
    before = get_checkout_state(project)

    route = "src/main/resources/camel/orders-relay.camel.yaml"
    write_files(project, {route: "my draft"})
    rejected = run_ship(github, "orders", "-p", "github.allowed.paths=pom.xml")
    assert (rejected.returncode, github.list_branches()) == (1, []), rejected.stdout + rejected.stderr
    assert f"would add {route} (untracked in your checkout, with other content)." in rejected.stdout
    (project / route).unlink()

    github.injected_failures = [InjectedFailure("POST /pulls", 403)]
    failed = run_cli("ship", "--resume", cwd=project)
    assert (failed.returncode, len(github.list_branches()), github.pulls) == (1, 1, []), failed.stdout + failed.stderr
    github.name, github.injected_failures = "newco/renamed", [InjectedFailure("POST /pulls", is_applied=True)]
    resumed = run_cli("ship", "--resume", cwd=project)

    assert resumed.returncode == 0, resumed.stderr
    assert 'Created PR #1: "relays: orders-relay"' in resumed.stdout
    [pull_request], [branch], [run_id] = github.pulls, github.list_branches(), api.list_run_ids(project)
    run = load_run(project, run_id)
    assert (pull_request["base"], run_git(github.remote, "rev-list", "--count", f"main..{branch}")) == ("main", "1")
    assert list_changed_files(github, branch) == sorted(run.published)
    assert {*DOCUMENTS, "pom.xml", route} <= set(run.published)
    assert re.match(r"[^\n]*git-ignored or untracked:\n\n```+\w*\npom.xml\n", pull_request["body"])
    assert get_checkout_state(project) == before
    assert (project / "pom.xml").read_text() == "mine"
    assert not run.tree.exists()


@pytest.mark.jvm
@pytest.mark.extended
def test_create_pr_reuses_open_pull_request_for_same_design(github):
    assert "Created PR #1" in run_ship(github).stdout
    assert "Kept PR #1" in run_ship(github).stdout
    assert len(github.pulls) == 1


@pytest.mark.jvm
@pytest.mark.extended
def test_create_pr_preserves_commits_merged_during_run(github):
    assert run_ship(github, "orders", "--stop-after", "plan").returncode == 0
    assert run_ship(github, "alerts").returncode == 0
    run_git(github.remote, "update-ref", "refs/heads/main", github.pulls[0]["head"]["ref"])

    resumed = run_cli("ship", "--resume", api.list_run_ids(github.project)[0], cwd=github.project)

    assert "Created PR #2" in resumed.stdout
    run_git(github.project, "pull", "--quiet", "origin", "main")
    run_git(github.project, "fetch", "--quiet", "origin", github.pulls[1]["head"]["ref"])
    with pytest.raises(subprocess.CalledProcessError):
        run_git(github.project, "merge", "FETCH_HEAD")
    assert all(f"{name}-relay" in (github.project / DOCUMENTS[0]).read_text() for name in ("orders", "alerts"))


@pytest.mark.jvm
@pytest.mark.extended
def test_create_pr_preserves_commit_pushed_to_its_branch(github):
    number = github.open_issue("Relay", format_relay_design("orders"), labels=())
    shipping = ("ship", "--issue", number, "--create-pr", "--ask=never")
    run_cli(*shipping, cwd=github.project)
    github.edit_body(number, "maintainer", format_relay_design("alerts"))
    run_cli(*shipping, "--stop-after", "plan", cwd=github.project)
    [branch] = github.list_branches()
    foreign_commit = run_git(github.remote, "commit-tree", "-p", branch, "-m", "Theirs", f"{branch}^{{tree}}")
    run_git(github.remote, "update-ref", f"refs/heads/{branch}", foreign_commit)

    assert "branch-moved" in run_cli("ship", "--resume", cwd=github.project).stdout
    assert (run_git(github.remote, "rev-parse", branch), len(github.pulls)) == (foreign_commit, 1)


@pytest.mark.jvm
@pytest.mark.extended
def test_create_pr_supports_subdirectory_project_with_fetch_mirror(github):
    github.push_files({"services/camel/README.md": "Here\n"})
    run_git(github.project, "remote", "set-url", "--push", "origin", github.remote)
    run_git(github.project, "config", "--rename-section", f"url.{github.remote}", f"url.{github.remote}.mirror")
    assert run_ship(github, project=github.project / "services/camel").returncode == 0
    assert "services/camel/pom.xml" in list_changed_files(github, github.list_branches()[0])


@pytest.mark.parametrize(
    ("env", "arguments", "cause"),
    [
        ({"GH_TOKEN": "wrong", "GH_ENTERPRISE_TOKEN": "wrong"}, (), "gh auth login"),
        ({"GH_TOKEN": "", "GH_ENTERPRISE_TOKEN": ""}, (), "gh auth login"),
        ({"GH_REPO": "acme/other"}, (), "cannot see acme/other"),
        ({"PATH": ""}, (), "missing-tool: gh is not installed"),
        ({}, ("-p", "github.remote=upstream"), "no git remote upstream"),
        ({}, ("-p", "github.base=develop"), "origin has no branch develop"),
    ],
)
def test_create_pr_fails_at_start_when_prerequisite_is_missing(github, env, arguments, cause):
    result = run_ship(github, "orders", *arguments, env=env)
    assert result.returncode == 1
    assert cause in result.stderr
    assert api.list_run_ids(github.project) == []


def test_create_pr_fails_at_start_when_remote_rejects_push(github):
    run_git(github.project, "config", "remote.origin.receivepack", "false")
    assert run_ship(github).stderr.startswith("git-failed: git push")


@pytest.mark.jvm
def test_create_pr_removes_worktree_of_rejected_or_aborted_run(github):
    before = get_checkout_state(github.project)
    broken = write_files(github.project.parent, {"broken.md": format_relay_design("orders").replace("from:", "form:")})
    assert "invalid-input" in run_cli("ship", broken / "broken.md", "--create-pr", cwd=github.project).stderr
    assert get_checkout_state(github.project) == before

    run_ship(github, "orders", "--stop-after", "plan")
    assert get_checkout_state(github.project) != before
    run_cli("ship", "--abort", cwd=github.project)
    assert get_checkout_state(github.project) == before

    # As if the run had been killed between its end and the removal of its worktree.
    run = load_run(github.project, api.list_run_ids(github.project)[0])
    worktree.add_worktree(github.project, run.directory, "HEAD")
    assert run_cli("clean", cwd=github.project).returncode == 0
    assert get_checkout_state(github.project) == before


def test_doctor_reports_gh_status(github):
    assert "with a login" in run_cli("doctor", cwd=github.project).stdout
    logged_out = {"GH_TOKEN": "", "GH_ENTERPRISE_TOKEN": ""}
    assert "gh auth login" in run_cli("doctor", cwd=github.project, env=logged_out).stdout
