"""Runs git, and finds the GitHub repository of a checkout."""

import os
import re
import shutil
from pathlib import Path
lazy from collections.abc import Mapping

from camel_kit_core.api import ErrorCode, ProcessResult, Refusal, build_git_environment, run_process
from camel_kit_github.settings import REMOTE
lazy from camel_kit_core.api import Settings

REMOTE_URL = re.compile(
    r"(?:(?P<web>https?://)|ssh://|git://|(?=[^/]+:(?!//)))(?:[^/@]+@)?(?P<host>\w[\w.-]+)(?P<port>:\d+(?=/))?"
    r"[:/]/?(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def try_run_git(directory: Path, *arguments: str, env: Mapping[str, str] = {}, stdin: str = "") -> ProcessResult:
    """Run git with `arguments` in `directory`, and return the result whatever its exit code."""
    if not (program := shutil.which("git")):
        raise Refusal(ErrorCode.MISSING_TOOL, "git is not installed; get it from https://git-scm.com")
    environment = build_git_environment() | {"GIT_TERMINAL_PROMPT": "0", **env}
    return run_process([program, *arguments], cwd=directory, timeout=600, env=environment, stdin=stdin)


def run_git(
    directory: Path,
    *arguments: str,
    env: Mapping[str, str] = {},
    stdin: str = "",
    success_codes: tuple[int, ...] = (0,),
) -> str:
    """Run git with `arguments` in `directory` and return its output; raise unless it exits with `success_codes`."""
    result = try_run_git(directory, *arguments, env=env, stdin=stdin)
    if result.exit_code not in success_codes:
        cause = result.stop_reason or " ".join(result.stderr.split())[-600:]
        raise Refusal(ErrorCode.GIT_FAILED, f"git {arguments[0]}: {re.sub(r'://[^/@ ]+@', '://', cause)}")
    return result.stdout.removesuffix("\n")


def list_remote_branches(directory: Path, remote: str, pattern: str) -> dict[str, str]:
    """Map each branch of `remote` that matches `pattern` to its commit."""
    lines = run_git(
        directory, "ls-remote", "--heads", _get_push_target(directory, remote), f"refs/heads/{pattern}"
    ).splitlines()
    return {ref.removeprefix("refs/heads/"): commit for commit, ref in map(str.split, lines)}


def fetch_commit(directory: Path, remote: str, branch: str, commit: str) -> None:
    """Fetch `branch` from `remote` unless `commit` is present, without changing any local reference."""
    if try_run_git(directory, "cat-file", "-e", f"{commit}^{{commit}}").exit_code:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=")
        run_git(directory, "fetch", *options, _get_push_target(directory, remote), f"refs/heads/{branch}")


def _get_push_target(directory: Path, remote: str) -> str:
    """Return `remote`, or its push URL if that differs: a fetch mirror lags behind newly pushed branches."""
    push_url = run_git(directory, "remote", "get-url", "--push", remote)
    return remote if push_url == run_git(directory, "remote", "get-url", remote) else push_url


def find_repository(project: Path, settings: Settings) -> str:
    """Return [HOST/]OWNER/NAME from the variable GH_REPO, or else from the URL of the remote of `project`."""
    if configured := os.environ.get("GH_REPO"):
        if not (
            repository := parse_repository_url(configured)
            or "".join(re.findall(r"^(?:[^/]+/)?[\w.-]+/[\w.-]+$", configured))
        ):
            raise Refusal(ErrorCode.INVALID_INPUT, f"GH_REPO must be [HOST/]OWNER/NAME, not {configured!r}")
        return repository
    remote = settings[REMOTE]
    # As the user wrote it, and then as `url.*.insteadOf` rewrites it.
    for query in (("config", "--get", f"remote.{remote}.url"), ("remote", "get-url", remote)):
        if repository := parse_repository_url(try_run_git(project, *query).stdout.strip()):
            return repository
    raise Refusal(
        ErrorCode.MISSING_PREREQUISITE,
        f"{project} has no git remote {remote} on GitHub; add it, or set {REMOTE.key} or the variable GH_REPO",
    )


def parse_repository_url(url: str) -> str:
    """Return [HOST/]OWNER/NAME for the git remote `url`, or "" if it has another form."""
    if not (parts := REMOTE_URL.fullmatch(url)):
        return ""
    if os.environ.get("GH_HOST"):
        return parts["name"]
    host = parts["host"] + (parts["port"] or "") if parts["web"] else _resolve_ssh_alias(parts["host"])
    return f"{re.sub(r'^(ssh|www)[.](?=github[.]com$)', '', host.lower())}/{parts['name']}"


def _resolve_ssh_alias(host: str) -> str:
    """Return the host name that the user's SSH configuration gives for `host`."""
    if host == "github.com" or not (ssh := shutil.which("ssh")):
        return host
    match = re.search(r"(?m)^hostname (\S+)", run_process([ssh, "-G", host], cwd=Path.cwd(), timeout=10).stdout)
    return match[1] if match else host
