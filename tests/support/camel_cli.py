"""Puts the real Camel CLI, or a script in its place, on the PATH."""

import os
import shutil
from pathlib import Path

from camel_kit_maven.artifacts import fetch_artifact
from tests.support import write_files
from tests.support.jvm import create_quiet_context


def install_camel_script(directory, monkeypatch, commands):
    """Write the shell `commands` to the program `camel` in `directory`, and put that first on the PATH."""
    write_files(directory, {"camel": f"#!/bin/sh\n{commands}\n"}).joinpath("camel").chmod(0o755)
    monkeypatch.setenv("PATH", f"{directory}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CAMEL_CLI_PLUGIN_CONFIG", raising=False)


def fetch_camel_launcher(directory):
    """Return the jar of Camel's launcher, and prepare `directory` as its `user.home`."""
    jar = fetch_artifact("org.apache.camel:camel-launcher:4.22.3", create_quiet_context(directory))
    (directory / ".m2").symlink_to(Path.home() / ".m2")
    return jar


def install_camel_cli(directory, monkeypatch):
    """Put Camel's launcher on the PATH, with `directory` as its `user.home`."""
    jar = fetch_camel_launcher(directory)
    options = f'-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "-Duser.home={directory}"'
    install_camel_script(directory, monkeypatch, f'exec "{shutil.which("java")}" {options} -jar "{jar}" "$@"')
