"""The GitHub Actions workflow that `init --ci github` writes."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_core.api import ErrorCode, Refusal, enter_module
from camel_kit_core.installer.models import Asset
from camel_kit_core.models import ModuleRequest
from camel_kit_github.settings import CI_INSTALL, CI_SECRETS
from camel_kit_templates import render_template_file
lazy from camel_kit_core.api import Context
lazy from camel_kit_core.installer.models import InitRequest

DEFAULT_JAVA_VERSION = 25
MINIMUM_JAVA_VERSION = 21  # the newest Camel needs it, and it compiles for every earlier release
# The npm package and the key's variable, for hosts that need no other setup. Others use the two settings.
PRECONFIGURED_HOSTS = {
    "claude": ("@anthropic-ai/claude-code", "ANTHROPIC_API_KEY"),
    "gemini": ("@google/gemini-cli", "GEMINI_API_KEY"),
    "codex": ("@openai/codex", "CODEX_API_KEY"),
    "copilot": ("@github/copilot", "COPILOT_GITHUB_TOKEN"),
}


def build_workflow_asset(request: InitRequest) -> Asset:
    """Render the workflow for the first host of `request`, with the `github.ci.*` settings applied."""
    settings = request.context.settings
    package, key = PRECONFIGURED_HOSTS.get(request.hosts[0] if request.hosts else "", ("", ""))
    install = shlex.join(settings[CI_INSTALL] or (["npm", "install", "--global", package] if package else []))
    if "${{" in install:
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{CI_INSTALL.key} cannot hold a workflow expression; write the value itself"
        )
    text = render_template_file(
        "github/workflow.yml.j2",
        project=request.context.project,
        java_version=_select_java_version(request.context.project),
        state_directory=_find_state_directory(request.context),
        python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
        install=json.dumps(install) if install else "",
        secrets=dict.fromkeys(settings[CI_SECRETS] or ([key] if key else [])),
    )
    return Asset(".github/workflows/camel-kit.yml", text)


def _find_state_directory(context: Context) -> str:
    """Return the `.camel-kit` directory in which `watch` stores runs, which may be that of a module."""
    try:
        module = enter_module(context, ModuleRequest("watch")).project
    except Refusal:  # `watch` gives the same error
        return ".camel-kit"
    path = Path(os.path.relpath(module.resolve(), context.project.resolve()), ".camel-kit").as_posix()
    if not re.fullmatch(r"[\w.][\w./ -]*", path):
        raise Refusal(ErrorCode.INVALID_INPUT, f"a workflow cannot name the directory {path!r}; rename the module")
    return shlex.quote(path)


def _select_java_version(project: Path) -> int:
    """Return the Java release of the build in `project`, at least MINIMUM_JAVA_VERSION; the default if it has none."""
    try:
        pom = detect_build(project).read_declarations()
    except Refusal:  # a broken build file, which `validate` reports
        return DEFAULT_JAVA_VERSION
    return max(pom.java_release, MINIMUM_JAVA_VERSION) if pom and pom.java_release else DEFAULT_JAVA_VERSION
