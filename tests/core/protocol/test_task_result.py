import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camel_kit_core.errors import Refusal
from camel_kit_core.protocol.task_result import parse_task_result

VALID_RESULT = (
    "=== camel-kit result t1\nstatus: done\nsummary: one line\n=== file a.yaml\n- route:\n    id: a\n=== end\n"
)


def format_result(head):
    return f"=== camel-kit result t1\n{head}\n=== end\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is:\n```\n{VALID_RESULT}```\nAnything else?",
        f"<task_result>{VALID_RESULT.strip()}</task_result>",
        "\ufeff" + VALID_RESULT.replace("\n", "\r\n"),
        VALID_RESULT.strip(),
        f"Here it is: {VALID_RESULT}",
        f" {VALID_RESULT}",
        f"```{VALID_RESULT.strip()}```",
        f'<result id="1"><text>{VALID_RESULT.strip()}</text></result>',
        f"{VALID_RESULT[:50]}\nSorry, once more:\n{VALID_RESULT}",
        "".join(f"\t{line}" for line in VALID_RESULT.splitlines(keepends=True)),
        VALID_RESULT + VALID_RESULT,
        "".join(f"    {line}" for line in VALID_RESULT.splitlines(keepends=True)),
        f"The format is\n=== camel-kit result TASK_ID\n...\n=== end\nand mine:\n{VALID_RESULT}",
    ],
)
def test_parse_ignores_surrounding_text(text):
    assert parse_task_result(text) == parse_task_result(VALID_RESULT)
    assert parse_task_result(text).files == {"a.yaml": "- route:\n    id: a\n"}


def test_parse_strips_only_a_fence_around_the_whole_file():
    fenced = parse_task_result(format_result("status: done\n=== file a.yaml\n```yaml\na: 1\n```\n"))
    design = "```yaml project\na: 1\n```\n```yaml flow\nb: 2\n```"
    assert fenced.files == {"a.yaml": "a: 1\n"}
    assert parse_task_result(format_result(f"status: done\n=== file d.md\n{design}")).files == {"d.md": design + "\n"}
    for fence in ("```markdown", "````"):
        wrapped = f"status: done\n=== file d.md\n{fence}\n{design}\n{fence.removesuffix('markdown')}"
        assert parse_task_result(format_result(wrapped)).files == {"d.md": design + "\n"}
    assert parse_task_result(format_result("```yaml\nstatus: failed\n```")).status == "failed"


@pytest.mark.parametrize("message", ["it uses #bean:a, not b", "the rule says: ten is big", "`choice` is wrong"])
@pytest.mark.parametrize("layout", ["- message: {}\n  severity: critical", "  - severity: critical\n    message: {}"])
def test_parse_preserves_an_unquoted_finding_message(layout, message):
    [finding] = parse_task_result(format_result(f"status: done\nfindings:\n{layout.format(message)}")).findings
    assert (finding.severity, finding.message) == ("critical", message)


def test_parse_preserves_head_values_as_strings():
    result = parse_task_result(
        format_result("Status: Done\nsummary: fixed: the #1 fault\nproperties: {a: 30.0, b: no, c: 010}")
    )
    assert (result.status, result.summary) == ("done", "fixed: the #1 fault")
    assert result.properties == {"a": "30.0", "b": "no", "c": "010"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I could not do it.", "no line `=== camel-kit result"),
        (VALID_RESULT.removesuffix("=== end\n"), "cut off"),
        (VALID_RESULT + VALID_RESULT[:50], "cut off"),
        (VALID_RESULT + VALID_RESULT.replace("t1", "t2"), "exactly one answer"),
        (VALID_RESULT + "=== file b.yaml\nb\n=== end\n", "before a further file"),
        (VALID_RESULT.replace("=== end", "=== file a.yaml\nagain\n=== end"), "same file twice"),
        (format_result("status: replan"), "needs a `summary`"),
        (format_result("summary: no status"), "`status` must be one of"),
        (format_result("status: done\nfinding: [{severity: important, message: m}]"), "write findings"),
        (format_result("status: done\nfindings: [{severity: major, message: m}]"), "`severity` must be one of"),
        (format_result("status: done\nfindings: it is wrong"), "must be a list"),
        (format_result("status: done\nfindings: [{severity: important, message: m}]\nfindings: []"), "not YAML"),
        (format_result("status: blocked"), "needs `questions`"),
        (format_result("status: [done"), "not YAML"),
        (format_result("status: &a done\nproperties: {b: *a}"), "alias"),
        (format_result("status: " + "[" * 5000), "nests deeper"),
    ],
)
def test_parse_names_the_cause_of_a_malformed_result(text, cause):
    with pytest.raises(Refusal) as refusal:
        parse_task_result(text)
    assert refusal.value.code == "malformed-result"
    assert cause in str(refusal.value)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n=`")), min_size=1))
def test_parse_preserves_any_file_text(lines):
    text = "\n".join(lines)
    assert parse_task_result(format_result(f"status: done\n=== file a\n{text}")).files == {"a": text + "\n"}


@given(st.integers(0, len(VALID_RESULT) - 2))
def test_parse_refuses_any_truncated_result(length):
    with pytest.raises(Refusal):
        parse_task_result(VALID_RESULT[:length])


@given(st.lists(st.sampled_from(["status: done", "\n", "questions:", "findings:", *" -:[]{},?!%|&\"'a", "text", "\t"])))
def test_parse_accepts_or_refuses_any_head(pieces):
    with contextlib.suppress(Refusal):
        assert parse_task_result(format_result("".join(pieces))).status == "done"
