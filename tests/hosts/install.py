"""Install the pinned agent hosts for the tests: `python -m tests.hosts.install DIR [HOST...]`.

The tests find them through `CAMEL_KIT_TEST_HOSTS=DIR`. It needs npm, and micromamba for a host with `tools`.
Each HOST is required: the exit code is 1 if one does not install. Without HOST, a host that does not install is
skipped, and the exit code is 1 only if none installs.
"""

import argparse
import json
import platform
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple


class HostPackage(NamedTuple):
    name: str
    version: str
    program: str  # under node_modules; no install script runs, so a native host is taken from its platform's package
    tools: tuple[str, ...] = ()  # from conda-forge


ERRORS_FILE = "install-errors.json"  # noxfile.py reads it too
TIMEOUT_SECONDS = 900
MAX_ERROR_LENGTH = 300
PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
NODE, RIPGREP, FD = "nodejs>=22.19,<27", "ripgrep", "fd-find"
PACKAGES = {
    "claude": HostPackage("@anthropic-ai/claude-code", "2.1.358", f"@anthropic-ai/claude-code-{PLATFORM}/claude"),
    "gemini": HostPackage("@google/gemini-cli", "0.72.0", ".bin/gemini", (NODE,)),
    "qwen": HostPackage("@qwen-code/qwen-code", "0.24.4", ".bin/qwen", (NODE,)),
    "opencode": HostPackage("opencode-ai", "1.19.5", f"opencode-{PLATFORM}/bin/opencode", (RIPGREP,)),
    "copilot": HostPackage("@github/copilot", "1.0.102", ".bin/copilot"),
    "codex": HostPackage("@openai/codex", "0.177.4", ".bin/codex"),
    "pi": HostPackage("@earendil-works/pi-coding-agent", "1.11.0", ".bin/pi", (NODE, RIPGREP, FD)),
}


def get_program_path(directory, host):
    return directory / host / "node_modules" / PACKAGES[host].program


def is_installed(directory, host):
    package = PACKAGES[host]
    manifest = directory / host / "node_modules" / package.name / "package.json"
    return (
        get_program_path(directory, host).exists() and json.loads(manifest.read_bytes())["version"] == package.version
    )


def run_installer(*command):
    """Run `command`. Return "" if it succeeds, and otherwise the cause of its failure on one line."""
    try:
        result = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=TIMEOUT_SECONDS, check=False
        )
    except OSError as error:
        return f"{command[0]} did not start: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"{command[0]} did not finish in {TIMEOUT_SECONDS} s"
    output = textwrap.shorten(result.stderr or result.stdout, MAX_ERROR_LENGTH)
    return f"{command[0]} exited with {result.returncode}: {output}" if result.returncode else ""


def install_host(directory, host):
    """Install the npm package of `host` in `directory`. Return the error, or "" on success."""
    if is_installed(directory, host):
        return ""
    package = PACKAGES[host]
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    error = run_installer("npm", "install", "--prefix", directory / host, *options, f"{package.name}@{package.version}")
    # npm exits with 0 if it cannot download an optional dependency, such as the package for this platform.
    return error or ("" if is_installed(directory, host) else f"npm did not install {package.program}")


def install_tools(directory, tools):
    """Install `tools` in `directory`. Return the error of each tool that did not install."""
    action = "install" if (directory / "tools/conda-meta").is_dir() else "create"
    error = run_installer("micromamba", action, "-qy", "-p", directory / "tools", "-c", "conda-forge", *tools)
    if not error:
        return {}
    if len(tools) == 1:
        return {tools[0]: f"{tools[0]}: {error}"}
    # One unavailable tool fails the whole transaction.
    return {name: cause for tool in tools for name, cause in install_tools(directory, [tool]).items()}


def install_hosts(directory, hosts):
    """Install `hosts` and their tools in `directory`. Return the error of each host that did not install."""
    tools = sorted({tool for host in hosts for tool in PACKAGES[host].tools})
    with ThreadPoolExecutor(3) as pool:
        tools_job = pool.submit(install_tools, directory, tools) if tools else None
        host_jobs = {host: pool.submit(install_host, directory, host) for host in hosts}
    tool_errors = tools_job.result() if tools_job else {}
    errors = {
        host: job.result() or "; ".join(tool_errors[tool] for tool in PACKAGES[host].tools if tool in tool_errors)
        for host, job in host_jobs.items()
    }
    return {host: error for host, error in errors.items() if error}


def read_install_errors(directory):
    """Return the error of each host whose latest installation in `directory` failed."""
    path = directory / ERRORS_FILE
    return json.loads(path.read_bytes()) if path.exists() else {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("hosts", nargs="*", metavar="host", help=f"any of {', '.join(PACKAGES)}; default: all")
    arguments = parser.parse_args()
    directory, hosts = arguments.directory.resolve(), arguments.hosts or list(PACKAGES)
    if unknown := set(hosts) - set(PACKAGES):
        parser.error(f"unknown host: {', '.join(sorted(unknown))}")
    directory.mkdir(parents=True, exist_ok=True)
    errors = install_hosts(directory, hosts)
    other_errors = {host: error for host, error in read_install_errors(directory).items() if host not in hosts}
    (directory / ERRORS_FILE).write_text(json.dumps(other_errors | errors), encoding="utf-8")
    is_failure = bool(errors) if arguments.hosts else len(errors) == len(hosts)
    for host in hosts:
        status = f"{'FAILED' if is_failure else 'SKIPPED'}: {errors[host]}" if host in errors else "installed"
        sys.stdout.write(f"{host} {PACKAGES[host].version} {status}\n")
    return int(is_failure)


if __name__ == "__main__":
    sys.exit(main())
