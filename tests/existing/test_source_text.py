"""How a worker's answer gets the secrets and the encoding of a user's file."""

import pytest
from attrs import evolve

from camel_kit_core.api import Refusal, create_context, hide_values
from camel_kit_core.testing import sample_run
from camel_kit_stages.delivery import complete_files
from camel_kit_stages.in_place.source_text import apply_answer, count_masked_values, decode_source
from tests.support import write_files
from tests.support.stages import build_stage_context

ROUTE_FILE, LISTED_FILE = "src/main/resources/camel/a.yaml", "src/main/resources/prices.properties"
DESIGN = f"""\
```yaml project
name: orders
```
```yaml flow
id: a
description: d
from: direct:a
routeFile: {ROUTE_FILE}
files: [{LISTED_FILE}]
examples: [{{name: e, given: {{body: a}}, expect: {{reply: {{body: a}}}}}}]
```
"""


def mask_text(text):
    return text.replace("s1", "***").replace("s2", "***")


def apply_lines(tmp_path, old_lines, new_lines):
    source = decode_source("\n".join(old_lines).encode(), tmp_path / "a.yaml")
    return apply_answer(source, mask_text("\n".join(new_lines)), "a.yaml", mask_text).decode().split("\n")


@pytest.mark.parametrize(
    ("old_lines", "new_lines"),
    [
        (["to a?password=s1", "to b?password=s2"], ["  to a?password=s1", "  to b?password=s2"]),
        (["to a?password=s1", "to b?password=s2"], ["to b?password=s2&c=1", "to a?password=s1&c=1"]),
        (["to a?password=s1", "to b?password=s2"], ["to b?password=s2&c=1"]),
        (["password: s1", "password: s2"], ["  password: s1", "  password: s2"]),
        (["password: s1", "a", "b"], ["a", "b", "  password: s1"]),
        (["to a?key=s1&pw=s2"], ["to b?key=s1&pw=s2"]),
    ],
    ids=["nested", "swapped", "removed", "equal when masked", "moved", "adjacent"],
)
def test_changed_lines_keep_their_own_secrets(tmp_path, old_lines, new_lines):
    assert apply_lines(tmp_path, old_lines, new_lines) == new_lines


def test_new_line_gets_no_secret_of_another_line(tmp_path):
    lines = apply_lines(tmp_path, ["to a?password=s1"], ["  to other?password=***", "  to a?password=***"])
    assert lines == ["  to other?password=***", "  to a?password=s1"]


def test_masked_values_are_counted_in_every_syntax():
    assert count_masked_values('password: ***\nto: a?password=RAW(***)&key=***\n"***"\n/*** a */ log("*** b")') == 4


def test_answer_is_encoded_only_with_escapes_that_the_file_has(tmp_path):
    source = decode_source(b"\xe9\n", tmp_path / "a.properties")
    assert apply_answer(source, "\xe9\n\u20ac\n", "a.properties", mask_text) == b"\xe9\n\\u20ac\n"
    with pytest.raises(Refusal, match="U\\+20AC"):
        apply_answer(source, "\xe9\n\u20ac\n", "a.csv", mask_text)


def create_case(project):
    files = {ROUTE_FILE: "old\n", LISTED_FILE: "nails=3\r\n"}
    run = sample_run(project, "builtin")
    base = project / ".camel-kit/runs/run/base"
    for root in (project, base, run.candidate):
        write_files(root, {name: text.encode() for name, text in files.items()})
    return build_stage_context(run=run, base=base, design=DESIGN, outline=None)


def test_answer_undoes_refused_edit_of_file_that_it_leaves_out(tmp_path):
    case = evolve(create_case(tmp_path), edit_baselines={"a": b"old\n"})
    write_files(case.run.candidate, {ROUTE_FILE: "refused\n", LISTED_FILE: "nails=4\n"})
    files = complete_files(case, "a", {ROUTE_FILE: "new\n"}, {}, create_context(tmp_path))
    assert files == {ROUTE_FILE: b"new\n", LISTED_FILE: b"nails=3\r\n"}


def test_answer_cannot_replace_file_whose_content_is_hidden(tmp_path):
    case = create_case(tmp_path)
    path = case.base / LISTED_FILE
    path.write_bytes(hide_values(path, path.read_bytes()))
    with pytest.raises(Refusal, match="git-ignored"):
        complete_files(case, "a", {LISTED_FILE: "screws=1\n"}, {}, create_context(tmp_path))
