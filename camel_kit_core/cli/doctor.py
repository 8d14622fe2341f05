"""`camel-kit doctor`."""

import json
import sys
lazy from pathlib import Path

import click
from attrs import asdict

from camel_kit_core.bootstrap import create_context
from camel_kit_core.commands import project_dir_option
from camel_kit_core.installer.diagnosis import collect_diagnoses

STATUS_COLORS = {"ok": "green", "warning": "yellow", "error": "red"}


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@project_dir_option
def diagnose_project(as_json: bool, project_dir: Path) -> None:
    """Check the tools, the hosts and the generated files. Exit 1 on an error."""
    diagnoses = collect_diagnoses(create_context(project_dir))
    if as_json:
        click.echo(json.dumps({"checks": [asdict(diagnosis) for diagnosis in diagnoses]}, indent=2))
    else:
        for diagnosis in diagnoses:
            status = click.style(f"{diagnosis.status:<8}", fg=STATUS_COLORS[diagnosis.status])
            click.echo(f"{status}{diagnosis.subject}: {diagnosis.detail}")
    sys.exit(1 if any(diagnosis.status == "error" for diagnosis in diagnoses) else 0)
