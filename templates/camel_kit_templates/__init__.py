"""Jinja2 templates for skills, briefs and generated projects, shared by all hosts."""

from functools import cache
from pathlib import Path

lazy from jinja2 import Environment, FileSystemLoader, StrictUndefined
lazy from jinja2.sandbox import SandboxedEnvironment

TEMPLATE_ROOT = Path(__file__).parent
OVERRIDE_DIRECTORY = ".camel-kit/templates"


def render_template_file(name: str, /, *, project: Path | None = None, **values: object) -> str:
    """Render the template `name` with `values`. A file of that name in `project`'s override directory wins."""
    return _create_environment(project).get_template(name).render(values)


@cache
def _create_environment(project: Path | None) -> Environment:
    directories = [project / OVERRIDE_DIRECTORY, TEMPLATE_ROOT] if project else [TEMPLATE_ROOT]
    # Sandboxed, because an override comes with the checkout and must not be able to run code.
    return SandboxedEnvironment(
        loader=FileSystemLoader(directories, encoding="utf-8-sig"),
        undefined=StrictUndefined,
        autoescape=lambda name: bool(name and name.endswith((".xml.j2", ".html.j2"))),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
