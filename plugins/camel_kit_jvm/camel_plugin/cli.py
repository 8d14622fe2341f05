"""`camel-kit install-camel-plugin`."""

import re
import sys
lazy from pathlib import Path

import click

from camel_kit_core.api import ErrorCode, Refusal, project_dir_option
from camel_kit_jvm.camel_plugin.artifact import PluginArtifact, compute_version, parse_version
from camel_kit_jvm.camel_plugin.camel_cli import CamelCli, describe_failure, find_camel_cli
from camel_kit_jvm.camel_plugin.plugin_config import COMMAND_NAME, PluginConfig

# Older versions look for a parent POM of the plugin's own version. Camel 4.24 has another plugin interface.
MIN_CLI_VERSION = "4.18.1"
FIRST_UNSUPPORTED_CLI_VERSION = "4.24"


@click.command("install-camel-plugin")
@click.option("--force", is_flag=True, help="Replace another plugin named `kit` without asking.")
@click.option("--uninstall", is_flag=True, help="Remove the plugin.")
@project_dir_option
def install_camel_plugin(force: bool, uninstall: bool, project_dir: Path) -> None:
    """Add `camel kit` to the Camel CLI on the PATH. `camel kit ARGUMENTS` then runs `camel-kit ARGUMENTS`."""
    camel = find_camel_cli(project_dir)
    config = PluginConfig(camel.config_path)
    if uninstall:
        _uninstall_plugin(camel, config)
        return
    _check_cli_version(camel)
    if not force:
        _confirm_replacement(config)
    _install_plugin(camel, config)
    click.echo(f"`camel kit` is installed in the Camel CLI {camel.version}. Try `camel kit --help`.")


def _check_cli_version(camel: CamelCli) -> None:
    minimum, actual, limit = (
        tuple(map(int, re.findall(r"\d+", version)))
        for version in (MIN_CLI_VERSION, camel.version, FIRST_UNSUPPORTED_CLI_VERSION)
    )
    if not minimum <= actual < limit:
        raise Refusal(
            ErrorCode.MISSING_PREREQUISITE,
            f"{camel.executable} is the Camel CLI {camel.version}, and the plugin supports only versions from "
            f"{MIN_CLI_VERSION} and before {FIRST_UNSUPPORTED_CLI_VERSION}; install one, or run `camel-kit` directly",
        )


def _confirm_replacement(config: PluginConfig) -> None:
    """Raise `Refusal` if `config` has another plugin named `kit`, unless the user agrees to replace it."""
    for name, entry in config.kit_entries.items():
        if parse_version(entry.get("dependency")):
            continue
        conflict = f"`camel kit` belongs to another plugin, {entry.get('dependency', name)}"
        if not (sys.stdin.isatty() and click.confirm(f"{conflict}. Replace it?", err=True)):
            raise Refusal(ErrorCode.INVALID_INPUT, f"{conflict}; pass --force to replace it")


def _install_plugin(camel: CamelCli, config: PluginConfig) -> None:
    """Register the plugin in `config`, and restore the previous entries if `camel` cannot run it."""
    artifact = PluginArtifact(camel.local_repository, compute_version(camel.config_path))
    previous_versions = _get_installed_versions(config)
    if not artifact.is_installed():
        artifact.install_files()
    if previous_versions != {COMMAND_NAME: artifact.version} or len(config.kit_entries) > 1:
        entry = {"name": COMMAND_NAME, "command": COMMAND_NAME, "description": "Run camel-kit"}
        config.write_kit_entries({COMMAND_NAME: entry | {"dependency": artifact.coordinates}})
    process = camel.run_command(COMMAND_NAME, "--version")
    if process.exit_code or "camel-kit" not in process.stdout:
        config.write_kit_entries(config.kit_entries)
        if artifact.version not in previous_versions.values():
            artifact.remove_files()
        raise Refusal(
            ErrorCode.MISSING_PREREQUISITE,
            f"`camel kit --version` failed, so the plugin list was restored: {describe_failure(process)}. "
            "The CLI downloads its parent POM when it first loads a plugin; check its Maven settings",
        )
    for version in set(previous_versions.values()) - {artifact.version}:
        PluginArtifact(camel.local_repository, version).remove_files()


def _uninstall_plugin(camel: CamelCli, config: PluginConfig) -> None:
    if not (versions := _get_installed_versions(config)):
        click.echo("Camel-Kit's plugin is not installed in the Camel CLI.")
        return
    config.write_kit_entries({name: entry for name, entry in config.kit_entries.items() if name not in versions})
    for version in versions.values():
        PluginArtifact(camel.local_repository, version).remove_files()
    click.echo("`camel kit` was removed from the Camel CLI.")


def _get_installed_versions(config: PluginConfig) -> dict[str, str]:
    """Return the version of each entry of `config` that is Camel-Kit's, by the entry's name."""
    entries = config.kit_entries.items()
    return {name: version for name, entry in entries if (version := parse_version(entry.get("dependency")))}
