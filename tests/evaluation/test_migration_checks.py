import pytest

from tests.evaluation.migration_checks import compare_migration
from tests.support import write_files
from tests.support.jvm import NEEDS_MAVEN, write_generated_project
from tests.support.mule import write_application

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

MULE_FLOW = """
<sub-flow name="label">
  <set-variable variableName="size" value="#[sizeOf(payload)]"/>
  <choice>
    <when expression="#[vars.size > 3]"><set-payload value="#[upper(payload)]"/></when>
    <otherwise><set-payload value="#[payload ++ '!']"/></otherwise>
  </choice>
</sub-flow>
"""
# The route differs from the Mule flow for a text of more than 3 characters, which its only example does not have.
DESIGN = """# Labels

```yaml project
name: labels
```

```yaml flow
id: label
description: Label a text
from: direct:label
steps:
  - setVariable: {name: size, expression: {simple: {expression: "${body.length()}"}}}
  - setBody: {expression: {simple: {expression: "${body}!"}}}
examples:
  - name: short
    given: {body: a}
    expect: {reply: {body: a!}}
```
"""


def test_compare_migration_reports_each_mapping_and_skips_input_that_design_has(tmp_path):
    write_application(tmp_path / "mule", MULE_FLOW)
    write_generated_project(tmp_path / "project", DESIGN)
    texts = ["a", "b", "cd", "efg", "hi", "jk", "long"]
    examples = "".join(f"  - {{name: text {text}, given: {{body: {text}}}}}\n" for text in texts)
    write_files(tmp_path, {"inputs.md": f"```yaml flow\nid: label\nexamples:\n{examples}```\n"})

    comparison = compare_migration(tmp_path / "mule", tmp_path / "project", tmp_path / "inputs.md")

    assert list(comparison.skipped_inputs) == ["label/text a"]
    assert list(comparison.failures) == ["label/text long"]
    assert [(mapping.verdict, len(mapping.criteria)) for mapping in comparison.mappings] == [
        ("DISAGREES", 6),
        ("DISAGREES", 6),
        ("DISAGREES", 1),
        ("AGREES", 5),
    ]
