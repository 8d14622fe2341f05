"""A pull request for one module of a multi-module build."""

import pytest

from tests.support import run_cli, write_files
from tests.support.existing_projects import PROJECTS_DIRECTORY
from tests.support.github import format_relay_design, run_git


@pytest.mark.jvm
@pytest.mark.extended
def test_create_pr_builds_module_with_committed_siblings(github):
    sample = PROJECTS_DIRECTORY / "multi-module"
    paths = (path for path in sample.rglob("*") if path.is_file())
    github.push_files({path.relative_to(sample).as_posix(): path.read_text() for path in paths})
    write_files(github.project, {"common/src/main/java/Unfinished.java": "class {"})
    source = write_files(github.project.parent, {"design.md": format_relay_design("orders")}) / "design.md"
    result = run_cli("ship", source, "--ask", "never", "--create-pr", cwd=github.project)
    assert result.returncode == 0, result.stdout + result.stderr
    (branch,) = github.list_branches()
    changed_files = run_git(github.remote, "diff", "--name-only", f"main...{branch}").splitlines()
    assert "app/src/main/resources/camel/orders-relay.camel.yaml" in changed_files
    assert all(name.startswith("app/") for name in changed_files)
