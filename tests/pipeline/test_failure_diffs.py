"""A wrong message is shown as a diff, from real Camel to the terminal."""

import json

import pytest

from tests.support import run_cli, write_files

ROWS = "".join(f"store-{number},1,2.00\n" for number in range(200))
CASES = {  # the route copies each given message
    "text": ({"body": f"{ROWS}south,1,3.00"}, {"body": f"{ROWS}south,1,3.50"}, ["- south,1,3.50", "+ south,1,3.00"]),
    "json": (
        {"body": {"total": 4, "session": "unlisted", "rows": ROWS}},
        {"body": {"rows": ROWS, "session": "@ignore@", "total": 3}},
        ['-   "total": 3', '+   "total": 4'],
    ),
    "header": (
        {"body": "a", "headers": {"city": "New\N{NO-BREAK SPACE}York"}},
        {"headers": {"city": "New York"}},
        ["- city: New York", "+ city: New<U+00A0>York"],
    ),
}
EXAMPLES = [
    {"name": name, "given": given, "expect": {"out": [expected]}} for name, (given, expected, _) in CASES.items()
]
DESIGN = f"""\
```yaml project
name: copying
```

## Flow: message-copy

```yaml flow
id: message-copy
description: Copy a message
from: direct:in
to:
  out: mock:out
steps:
  - to: {{uri: "mock:out"}}
examples: {json.dumps(EXAMPLES)}
```
"""


@pytest.mark.jvm
def test_ship_question_shows_each_difference(tmp_path):
    write_files(tmp_path, {"design.md": DESIGN})

    question = run_cli("ship", "design.md", "--ask", "never", cwd=tmp_path).stdout

    for _, _, expected_lines in CASES.values():
        assert "".join(f"    {line}\n" for line in expected_lines) in question, question
    assert "@@ line 201, column 11" in question
    assert "unlisted" not in question
