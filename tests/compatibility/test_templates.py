"""The release's templates work as project overrides, and each receives its documented variables."""

import re
from importlib.resources import files

import pytest

from camel_kit_core.testing import ScriptedAgent
from tests.compatibility.support import ROUTE_FILE, read_documented_members, read_files
from tests.support import run_cli, write_files

DOCUMENTED_VARIABLES = read_documented_members("templates")
MACROS_TEMPLATE = "briefs/_parts.md.j2"


def write_overrides(project, release_directory):
    """Override each template with the release's text, extended to fail on an undefined variable and print a marker."""
    for name, expressions in DOCUMENTED_VARIABLES.items():
        text = (release_directory / "templates" / name).read_text(encoding="utf-8")
        checks = "".join(f"{{% if {value} is undefined %}}{{{{ {value} }}}}{{% endif %}}" for value in expressions)
        addition = f"{checks}\n\n# override of {name}\n"
        if name == MACROS_TEMPLATE:  # `import` discards the output outside macros
            text = text.replace("{% endmacro %}", addition + "{% endmacro %}")
        elif text.startswith("{% extends"):  # `extends` discards the output after it
            text = addition + text
        else:
            text += addition
        write_files(project / ".camel-kit/templates", {name: text})
    return project


def find_rendered_overrides(contents):
    return {name.decode() for content in contents for name in re.findall(rb"# override of (\S+\.j2)", content)}


def find_run_overrides(project):
    paths = [*project.glob(".camel-kit/runs/*/briefs/*"), *project.glob("docs/*.md")]
    return find_rendered_overrides(path.read_bytes() for path in paths)


def test_init_renders_overridden_templates(copy_project, release_directory):
    project = write_overrides(copy_project("init"), release_directory)

    result = run_cli("init", "--here", cwd=project)

    assert result.returncode == 0, result.stderr
    expected = {name for name in DOCUMENTED_VARIABLES if not name.startswith(("briefs/", "documents/"))}
    assert find_rendered_overrides(read_files(project).values()) == expected


@pytest.mark.jvm
def test_design_and_plan_stages_render_overridden_templates(release_directory, tmp_path):
    project = write_overrides(tmp_path, release_directory)
    design = (release_directory / "published/docs/design-spec.md").read_text(encoding="utf-8")
    agent = ScriptedAgent(project, "claude-native", {"docs/design-spec.md": design})

    outcome = agent.ship("--text", "Forward orders.", "--stop-after", "plan", "-p", "plan.review.rounds=1")

    assert outcome.status == "PAUSED", outcome
    briefs = {f"briefs/{name}.md.j2" for name in ("design", "critique", "_format", "_parts")}
    assert find_run_overrides(project) == {*briefs, "documents/plan.md.j2"}


@pytest.mark.jvm
@pytest.mark.extended
def test_execute_and_verify_stages_render_overridden_templates(copy_project, release_directory):
    project = write_overrides(copy_project("pending"), release_directory)
    route = (release_directory / "published" / ROUTE_FILE).read_text(encoding="utf-8")
    agent = ScriptedAgent(project, "claude-native", {ROUTE_FILE: [route.replace("filter:", "filtre:"), route]})

    outcome = agent.resume()

    assert outcome.status == "PAUSED", outcome
    assert find_run_overrides(project) >= {"briefs/route.md.j2", "briefs/review.md.j2", "documents/report.md.j2"}


def test_briefs_call_only_macros_that_an_old_override_defines(release_directory):
    old_macros = (release_directory / "templates" / MACROS_TEMPLATE).read_text(encoding="utf-8")
    briefs = [path.read_text(encoding="utf-8") for path in (files("camel_kit_templates") / "briefs").iterdir()]

    called_macros = {name for text in briefs for name in re.findall(r"\bparts\.(\w+)\(", text)}

    assert called_macros == set(re.findall(r"{% macro (\w+)", old_macros))
