"""The checks of `doctor`: the plugins' diagnoses, the settings, the hosts and the generated files."""

import shutil
lazy from collections.abc import Iterator

from camel_kit_core import hookspecs
from camel_kit_core.core_settings import CORE_SETTINGS
from camel_kit_core.errors import Refusal
from camel_kit_core.installer.manifest import MANIFEST_FILE
from camel_kit_core.installer.models import Diagnosis
from camel_kit_core.installer.parts import PROGRAM
from camel_kit_core.installer.planner import FileChange, get_available_hosts, get_configured_hosts, plan_changes
lazy from camel_kit_core.context import Context


def collect_diagnoses(context: Context) -> list[Diagnosis]:
    """Return all diagnoses for `context`. A check that raises becomes an error diagnosis, and the others still run."""
    diagnoses: list[Diagnosis] = []

    def add_error(subject: str, error: Exception) -> None:
        diagnoses.append(Diagnosis(subject, "error", error.message if isinstance(error, Refusal) else repr(error)))

    plugin_results = context.plugins.call_all_isolated(
        lambda name, error: add_error(f"Plugin {name}", error), hookspecs.diagnose, context=context
    )
    diagnoses[:0] = (diagnosis for result in plugin_results for diagnosis in result)
    core_checks = {"Settings": _diagnose_settings, "Hosts": _diagnose_hosts, "Generated files": _diagnose_drift}
    for subject, run_check in core_checks.items():
        try:
            diagnoses += list(run_check(context))
        except Exception as error:
            add_error(subject, error)
    load_errors = context.plugins.load_errors.items()
    return [*diagnoses, *(Diagnosis(f"Plugin {name}", "error", f"broken: {cause}") for name, cause in load_errors)]


def _diagnose_settings(context: Context) -> Iterator[Diagnosis]:
    declared = [*CORE_SETTINGS, *context.plugins.collect_items(hookspecs.register_settings)]
    if unknown_keys := context.settings.validate_values(declared):
        yield Diagnosis("Settings", "warning", f"no plugin reads {', '.join(unknown_keys)}")


def _diagnose_hosts(context: Context) -> Iterator[Diagnosis]:
    """Look for each configured host's program on the PATH. Starting one could log in, update or cost money."""
    names, hosts = get_configured_hosts(context), get_available_hosts(context)
    if not names:
        yield Diagnosis("Hosts", "warning", "none is set up; run `camel-kit init --here --ai HOST`")
        return
    backends = context.plugins.collect_items(hookspecs.register_backends)
    programs = {backend.host: backend.program for backend in backends if backend.program}
    for name in names:
        if name not in hosts:
            yield Diagnosis(name, "error", "no plugin supplies this host; install one, or remove it from `hosts`")
        elif name not in programs:
            yield Diagnosis(hosts[name].title, "ok", "set up; it has no program to look for")
        elif program_path := shutil.which(programs[name]):
            yield Diagnosis(hosts[name].title, "ok", program_path)
        else:
            yield Diagnosis(hosts[name].title, "warning", f"`{programs[name]}` is not on the PATH")
    if not shutil.which(PROGRAM):
        yield Diagnosis(PROGRAM, "warning", "not on the PATH, where the skills and the MCP entries look for it")


def _diagnose_drift(context: Context) -> Iterator[Diagnosis]:
    """Report each file that differs from what `init` would write."""
    host_names = get_configured_hosts(context)
    if not (context.project / MANIFEST_FILE).exists() and not host_names:
        return
    changes = [change for change in plan_changes(context, host_names) if not change.path.startswith(".camel-kit/")]
    diagnoses = [_describe_drift(change) for change in changes if change.action != "none"]
    yield from diagnoses or [Diagnosis("Generated files", "ok", f"{len(changes)} up to date")]


def _describe_drift(change: FileChange) -> Diagnosis:
    if change.action == "keep":
        return Diagnosis(change.path, "warning", f"{change.detail}; `camel-kit init --here --force` replaces it")
    if change.action == "create":
        return Diagnosis(change.path, "error", "missing; run `camel-kit init --here`")
    return Diagnosis(change.path, "warning", "out of date; run `camel-kit init --here`")
