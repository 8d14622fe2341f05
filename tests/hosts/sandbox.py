"""Runs a real host on a scripted model, with an empty environment, a fresh HOME, a made-up key and only loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.hosts import install
from tests.support import CLI_PATH, REPOSITORY, write_files
from tests.support.model import ScriptedModel

PORT = 8700  # each sandbox has a loopback of its own
URL = f"http://127.0.0.1:{PORT}"
KEY = "made-up-key-0123456789"
MODEL, OTHER_MODEL = "scripted-model", "other-model"
DEFAULT_HOSTS = ("claude", "codex")  # the two that start fastest
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
# Only these are on the PATH, so that no agent program of the machine's own can be started.
SYSTEM_PROGRAMS = (
    "bash sh env git node java javac mvn cat ls dirname basename uname tr sed expr which readlink touch id"
)

NO_TELEMETRY_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
CODEX_CONFIG = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
OPENAI = {"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": MODEL}

ENVIRONMENT = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    },
    "gemini": {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY},
    "qwen": OPENAI,
    "opencode": {
        f"OPENCODE_DISABLE_{part}": "1" for part in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    },
    "copilot": {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": MODEL,
    },
    "codex": {"SCRIPTED_KEY": KEY},
    "pi": {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"},
    "openai": OPENAI,
}
USER_FILES = {
    "gemini": {
        ".gemini/settings.json": NO_TELEMETRY_SETTINGS
        | {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
    },
    "qwen": {".qwen/settings.json": NO_TELEMETRY_SETTINGS | {"security": {"auth": {"selectedType": "openai"}}}},
    "opencode": {
        ".config/opencode/opencode.json": {
            "provider": {
                "scripted": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
                    "models": {MODEL: {}, OTHER_MODEL: {"variants": {"low": {"reasoningEffort": "low"}}}},
                }
            },
            "enabled_providers": ["scripted"],
            "model": f"scripted/{MODEL}",
            "share": "disabled",
        }
    },
    "codex": {".codex/config.toml": CODEX_CONFIG},
    "pi": {
        ".pi/agent/settings.json": {"defaultProvider": "scripted", "defaultModel": MODEL},
        ".pi/agent/models.json": {
            "providers": {
                "scripted": {
                    "baseUrl": f"{URL}/v1",
                    "api": "openai-completions",
                    "apiKey": KEY,
                    "models": [{"id": MODEL}, {"id": OTHER_MODEL, "reasoning": True}],
                }
            }
        },
    },
}


class SandboxResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str
    requests: list


def get_hosts_directory():
    return Path(os.environ["CAMEL_KIT_TEST_HOSTS"]).resolve()


@cache
def find_unshare_command():
    """Return the command that creates the namespaces, or None if this user may not."""
    for command in (UNSHARE, [*UNSHARE, "--map-root-user"]) if shutil.which("unshare") else ():
        if subprocess.run([*command, "true"], capture_output=True, check=False).returncode == 0:
            return [shutil.which("unshare"), *command[1:]]
    return None


def get_unavailable_reason(host):
    if not find_unshare_command():
        return "a host runs only in a network namespace of its own, and `unshare` cannot make one here"
    is_configured = bool(os.environ.get("CAMEL_KIT_TEST_HOSTS"))
    if is_configured and (error := install.read_install_errors(get_hosts_directory()).get(host)):
        return f"{host} did not install: {error}"
    if host in install.PACKAGES and not (is_configured and install.is_installed(get_hosts_directory(), host)):
        return f"run `python -m tests.hosts.install DIR {host}` and set CAMEL_KIT_TEST_HOSTS=DIR"
    return ""


def parametrize_hosts(*hosts, always=DEFAULT_HOSTS):
    """Run a test in each of these hosts, or in all. Those not in `always` are left to the extended run."""
    marks = {
        host: [pytest.mark.host] if host in always else [pytest.mark.host, pytest.mark.extended]
        for host in hosts or install.PACKAGES
    }
    return pytest.mark.parametrize("host", [pytest.param(host, marks=marks[host]) for host in marks])


def write_config(root, files):
    write_files(root, {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()})


class HostSandbox:
    def __init__(self, host, directory):
        self.host, self.directory = host, directory
        self.home, self.project, self.bin = directory / "home", directory / "project", directory / "bin"
        for subdirectory in (self.home, self.project, self.bin, directory / "tmp"):
            subdirectory.mkdir()
        write_config(self.home, USER_FILES.get(host, {}))
        for name, target in self._find_programs().items():
            if target:
                (self.bin / name).symlink_to(target)
        self.program = self.bin / host
        self.environment = ENVIRONMENT[host] | {
            "HOME": str(self.home),
            "TMPDIR": str(directory / "tmp"),
            "PATH": str(self.bin),
            "SHELL": str(self.bin / "bash"),
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "PYTHONPATH": str(REPOSITORY),
            "PYTHONPYCACHEPREFIX": sys.pycache_prefix or "",
            "npm_config_offline": "true",
        }

    def _find_programs(self):
        programs = {name: shutil.which(name) for name in SYSTEM_PROGRAMS.split()} | {"camel-kit": CLI_PATH}
        if self.host in install.PACKAGES:
            tools = get_hosts_directory() / "tools/bin"
            programs |= {name: shutil.which(name, path=tools) or programs.get(name) for name in ("node", "rg", "fd")}
            programs[self.host] = install.get_program_path(get_hosts_directory(), self.host)
        return programs

    def extend_user_config(self, name, addition):
        """Add `addition` to the file `name` in HOME: text is appended, and a mapping's keys are set."""
        base_content = USER_FILES.get(self.host, {}).get(name, type(addition)())
        write_config(
            self.home, {name: base_content + addition if isinstance(addition, str) else base_content | addition}
        )

    def run_command(self, *command, script, stdin="", timeout=600):
        """Run `command` in the project, with `script` as its model, and save its requests as `requests.json`.

        Every process that it started is killed when it exits.
        """
        parent_socket, child_socket = socket.socketpair()
        enter = [sys.executable, "-IS", Path(__file__).with_name("enter.py"), child_socket.fileno(), PORT]
        with (
            parent_socket,
            child_socket,
            subprocess.Popen(
                [*find_unshare_command(), *map(str, [*enter, *command])],
                cwd=self.project,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                pass_fds=[child_socket.fileno()],
            ) as process,
        ):
            try:
                child_socket.close()
                _, sockets, _, _ = socket.recv_fds(parent_socket, 1, 1)
                assert sockets, process.stderr.read()
                with ScriptedModel(script, socket.socket(fileno=sockets[0])) as model:
                    stdout, stderr = process.communicate(stdin, timeout)
                    write_config(self.directory, {"requests.json": [request.body for request in model.requests]})
            finally:
                process.kill()
        return SandboxResult(process.returncode, stdout, stderr, model.requests)
