"""Designs and helpers for tests of a run in a project that already has files. None of them starts a JVM."""

import json
import shutil

from camel_kit_core.bootstrap import load_installed_plugins
from camel_kit_core.context import Context
from camel_kit_core.document_paths import DOCUMENTS
from camel_kit_core.settings import Settings
from camel_kit_core.storage.document_footer import add_footer
from camel_kit_core.storage.run_store import open_store
from camel_kit_design.loader import parse_design
from camel_kit_project.generator import FileProvenance, generate_project
from tests.support import write_files
from tests.support.hosts import invoke_cli

DESIGN_FILE = DOCUMENTS["design"]
_DESIGN = """\
# {title}

```yaml project
name: shop
properties:
  {key}: {topic}
  camel.component.kafka.brokers: localhost:9092
{project}```

## Flow: {flow}

{prose}

```yaml flow
id: {flow}
description: Copy each message
from: kafka:{flow}-in
to:
  {sink}: kafka:{{{{{key}}}}}
steps:
  - to: {{uri: "kafka:{{{{{key}}}}}"}}
examples:
  - name: a message is copied
    given: {{body: a}}
    expect:
      {sink}: {{body: a}}
```
"""


def build_design(flow="order-copy", key="topic.out", topic="order-copies", sink="out", **parts):
    parts = {"title": "Copy", "project": "", "prose": "Each message is copied."} | parts
    return _DESIGN.format(flow=flow, key=key, topic=topic, sink=sink, **parts)


FIRST_DESIGN = build_design()
SECOND_DESIGN = build_design("audit-copy", key="topic.audit", topic="audit-copies", sink="audit", title="Audit")
ROUTE_FILE = "src/main/resources/camel/order-copy.camel.yaml"
TEST_FILE = "src/test/resources/order-copy/a-message-is-copied.citrus.it.yaml"


def create_context(project):
    return Context(project, Settings({}), load_installed_plugins(), lambda _: None)


def run_ship(project, *arguments):
    """Run `ship --json` in this process, and return its handoff."""
    result = invoke_cli(project, "ship", *map(str, arguments), "--json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def start_run(project, design, *options):
    """Ship `design`, saved as `input.md`, up to the plan. If `design` is None, ship the project's design file."""
    arguments = [write_files(project, {"input.md": design}) / "input.md"] if design else []
    return run_ship(project, *arguments, "--backend", "builtin", "--ask", "never", "--stop-after", "plan", *options)


def answer_question(project, option):
    return run_ship(project, "--resume", "--answer", option)


def is_at_plan(handoff):
    return handoff["question"]["text"].startswith("The plan is complete")


def publish_unverified(project, design=FIRST_DESIGN, *, in_place=False):
    """Write the files that shipping `design` would publish, without running checks or leaving a stored run."""
    write_files(project, {DESIGN_FILE: design} if in_place else {})
    assert is_at_plan(start_run(project, None if in_place else design))
    store = open_store(project, None)
    state = store.load_state()
    write_files(
        project, {path: store.read_blob(digest) for flow in state.flows.values() for path, digest in flow.files.items()}
    )
    write_files(project, {DOCUMENTS["report"]: add_footer("# Verification report")})
    provenance = FileProvenance(design_parts=state.design_summary.generated_parts)
    generate_project(
        project, parse_design((project / DESIGN_FILE).read_text()), create_context(project), provenance=provenance
    )
    shutil.rmtree(project / ".camel-kit")
    return project


def append_text(path, text):
    path.write_text(path.read_text() + text)
