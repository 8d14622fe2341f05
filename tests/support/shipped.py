"""Ship the designs and answers that are stored in `tests/production/shipped`."""

import shutil
from pathlib import Path

from camel_kit_core.testing import ScriptedAgent

SHIPPED_DIRECTORY = Path(__file__).parents[1] / "production" / "shipped"


def ship_stored_answers(name, project):
    """Ship the stored design and answers for `name` into the new directory `project`, and return that directory."""
    source = SHIPPED_DIRECTORY / name
    project.mkdir()
    shutil.copy(source / "design-spec.md", project)
    answers = {
        f"src/{path.relative_to(source / 'src').as_posix()}": path.read_text("utf-8")
        for path in (source / "src").rglob("*.*")
    }
    outcome = ScriptedAgent(project, "claude-native", answers).ship("design-spec.md", "--ask", "never")
    assert outcome.status == "COMPLETED", outcome
    return project
