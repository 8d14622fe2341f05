"""The `gh` check of `doctor`. It makes no network request."""

import shutil

from camel_kit_core.api import run_process
from camel_kit_core.installer.models import Diagnosis
lazy from camel_kit_core.api import Context

USAGE_NOTE = "only --issue, --create-pr and watch need it"


def diagnose_gh(context: Context) -> Diagnosis:
    """Report whether `gh` is installed, runs and has a login."""
    if not (gh := shutil.which("gh")):
        return Diagnosis("gh", "warning", f"not installed ({USAGE_NOTE}); get it from https://cli.github.com")
    version = run_process([gh, "--version"], cwd=context.project, timeout=20)
    if version.exit_code:
        return Diagnosis("gh", "warning", f"{gh} does not run ({USAGE_NOTE}); install it again")
    if run_process([gh, "auth", "token"], cwd=context.project, timeout=20).exit_code:
        return Diagnosis("gh", "warning", f"not logged in ({USAGE_NOTE}); run `gh auth login`")
    return Diagnosis("gh", "ok", version.stdout.partition("\n")[0] + ", with a login")
