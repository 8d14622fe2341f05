"""The installer of the hosts, with stubs for `npm` and `micromamba`."""

import json
import subprocess
import sys

import pytest

from tests.hosts import sandbox
from tests.hosts.install import FD, PACKAGES, get_program_path, read_install_errors
from tests.support import REPOSITORY, write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the hosts are tested on Linux")

# It fails if an argument contains $UNAVAILABLE, and installs nothing.
INSTALLER_STUB = """#!/bin/sh
case "$*" in *"$UNAVAILABLE"*) echo "404 Not Found" >&2; exit 1;; esac
"""
NPM_ERROR = "npm exited with 1: 404 Not Found"


def write_installed_hosts(directory, hosts):
    for host in hosts:
        package = PACKAGES[host]
        manifest = json.dumps({"version": package.version})
        write_files(
            directory / "hosts" / host / "node_modules", {f"{package.name}/package.json": manifest, package.program: ""}
        )


def run_install(directory, *hosts, unavailable="no such package", programs=("npm", "micromamba")):
    for program in programs:
        (write_files(directory / "bin", {program: INSTALLER_STUB}) / program).chmod(0o755)
    return subprocess.run(
        [sys.executable, "-m", "tests.hosts.install", directory / "hosts", *hosts],
        cwd=REPOSITORY,
        env={"PATH": str(directory / "bin"), "UNAVAILABLE": unavailable},
        capture_output=True,
        text=True,
        check=False,
    )


def test_install_skips_unavailable_host_until_it_installs(tmp_path, monkeypatch):
    write_installed_hosts(tmp_path, PACKAGES.keys() - {"pi"})
    monkeypatch.setenv("CAMEL_KIT_TEST_HOSTS", str(tmp_path / "hosts"))
    monkeypatch.setattr(sandbox, "find_unshare_command", lambda: sandbox.UNSHARE)

    result = run_install(tmp_path, unavailable=PACKAGES["pi"].name)

    assert result.returncode == 0, result.stderr
    assert f"pi {PACKAGES['pi'].version} SKIPPED: {NPM_ERROR}\n" in result.stdout
    reasons = {host: reason for host in PACKAGES if (reason := sandbox.get_unavailable_reason(host))}
    assert reasons == {"pi": f"pi did not install: {NPM_ERROR}"}

    assert run_install(tmp_path, "claude").returncode == 0
    assert sandbox.get_unavailable_reason("pi") == reasons["pi"]

    write_installed_hosts(tmp_path, ["pi"])
    assert run_install(tmp_path, "pi").returncode == 0
    assert sandbox.get_unavailable_reason("pi") == ""


def test_install_fails_if_named_host_is_unavailable(tmp_path):
    write_installed_hosts(tmp_path, ["claude"])

    result = run_install(tmp_path, "claude", "codex", unavailable=PACKAGES["codex"].name)

    assert result.returncode == 1
    assert f"codex {PACKAGES['codex'].version} FAILED: {NPM_ERROR}\n" in result.stdout


def test_install_fails_if_no_host_installs(tmp_path):
    result = run_install(tmp_path, programs=())

    assert result.returncode == 1
    assert result.stdout.count("FAILED: npm did not start") == len(PACKAGES)


def test_install_skips_only_hosts_that_need_unavailable_tool(tmp_path):
    write_installed_hosts(tmp_path, PACKAGES)

    assert run_install(tmp_path, unavailable=FD).returncode == 0
    assert read_install_errors(tmp_path / "hosts") == {"pi": f"{FD}: micromamba exited with 1: 404 Not Found"}


def test_install_skips_host_whose_platform_package_is_missing(tmp_path):
    write_installed_hosts(tmp_path, PACKAGES)
    get_program_path(tmp_path / "hosts", "opencode").unlink()

    assert run_install(tmp_path).returncode == 0
    assert read_install_errors(tmp_path / "hosts") == {
        "opencode": f"npm did not install {PACKAGES['opencode'].program}"
    }
