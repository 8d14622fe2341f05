"""A run asks before it replaces the user's design, plan, report or definitions. These runs stop after the plan."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from camel_kit_core.document_paths import DOCUMENTS, GENERATED_DOCUMENT_MARKER
from camel_kit_design.loader import parse_design
from tests.support import CLI_PATH, write_files
from tests.support.hosts import invoke_cli, run_git
from tests.support.sample_design import read_user_files
from tests.support.second_ship import (
    DESIGN_FILE,
    FIRST_DESIGN,
    SECOND_DESIGN,
    TEST_FILE,
    answer_question,
    append_text,
    build_design,
    is_at_plan,
    publish_unverified,
    run_ship,
    start_run,
)

pytestmark = pytest.mark.integration

NOTES = "\n## Notes\n\nTwo days of my own notes.\n"
USER_ROUTE = '- route:\n    id: my-route\n    from: {uri: "kafka:mine", steps: [{to: {uri: "log:mine"}}]}\n'
EXTRAS = """\
beans:
  - {name: store, type: java.util.HashMap}
services:
  - {name: cache, image: "redis:7"}
dependencies: [org.example:library:1.0]
database: {schema: "CREATE TABLE orders (id INT)"}
"""


def read_design(project):
    return (project / DESIGN_FILE).read_text()


def get_blocker_text(handoff):
    assert handoff["question"]["blocker"], handoff
    return handoff["question"]["text"]


def test_ship_asks_before_replacing_a_draft_and_keep_merges_it(tmp_path):
    write_files(tmp_path, {DESIGN_FILE: FIRST_DESIGN + NOTES})
    handoff = start_run(tmp_path, SECOND_DESIGN)
    assert "flow order-copy" in get_blocker_text(handoff)
    assert "Two days of my own notes." in get_blocker_text(handoff)
    assert run_ship(tmp_path, "--resume")["question"] == handoff["question"]
    assert read_design(tmp_path) == FIRST_DESIGN + NOTES
    assert is_at_plan(answer_question(tmp_path, "keep"))
    assert list(parse_design(read_design(tmp_path)).flows) == ["order-copy", "audit-copy"]
    assert NOTES in read_design(tmp_path)


@pytest.mark.parametrize("abort_arguments", [["--abort"], ["--resume", "--answer", "abort"]])
def test_abort_restores_a_draft_whose_replacement_was_approved(tmp_path, abort_arguments):
    write_files(tmp_path, {DESIGN_FILE: FIRST_DESIGN + NOTES})
    start_run(tmp_path, SECOND_DESIGN)
    assert is_at_plan(answer_question(tmp_path, "approve"))
    assert list(parse_design(read_design(tmp_path)).flows) == ["audit-copy"]
    run_ship(tmp_path, *abort_arguments)
    assert read_design(tmp_path) == FIRST_DESIGN + NOTES


def test_approval_does_not_apply_after_the_draft_is_edited(tmp_path):
    write_files(tmp_path, {DESIGN_FILE: FIRST_DESIGN})
    start_run(tmp_path, SECOND_DESIGN)
    append_text(tmp_path / DESIGN_FILE, NOTES)
    assert "Two days" in get_blocker_text(answer_question(tmp_path, "approve"))
    assert is_at_plan(answer_question(tmp_path, "approve"))
    assert list(parse_design(read_design(tmp_path)).flows) == ["audit-copy"]


def test_ship_replaces_an_aborted_runs_copy_of_its_input_without_a_question(tmp_path):
    start_run(tmp_path, FIRST_DESIGN)
    run_ship(tmp_path, "--abort")
    assert is_at_plan(start_run(tmp_path, SECOND_DESIGN))
    assert read_design(tmp_path) == SECOND_DESIGN


@pytest.mark.parametrize(
    "design",
    [SECOND_DESIGN, FIRST_DESIGN, build_design(topic="other", title="Other", prose="Other words."), None],
    ids=["new flow", "same design", "changed design", "in place"],
)
def test_second_ship_asks_nothing_when_no_file_was_edited(published, design):
    assert is_at_plan(start_run(published, design))


def test_second_ship_asks_nothing_after_line_end_conversion(published):
    write_files(
        published, {name: content.replace(b"\n", b"\r\n") for name, content in read_user_files(published).items()}
    )
    assert is_at_plan(start_run(published, build_design(prose="Other words.")))


def test_second_ship_keeps_the_users_introduction_and_comments_without_a_question(tmp_path):
    design = FIRST_DESIGN.replace("# Copy\n", "# Copy\n\nWhy we copy.\n\n```text\none\n\ntwo\n```\n")
    publish_unverified(tmp_path, design.replace("order-copies", "order-copies  # agreed with sales"), in_place=True)
    assert is_at_plan(start_run(tmp_path, SECOND_DESIGN))
    assert read_design(tmp_path).startswith("# Copy\n\nWhy we copy.\n\n```text\none\n\ntwo\n```\n")
    assert "# agreed with sales" in read_design(tmp_path)
    assert (
        parse_design(read_design(tmp_path)).flows["order-copy"].digest
        == parse_design(design).flows["order-copy"].digest
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("is copied.\n", "is copied.\n\nAsk sales first.\n", "Ask sales first."),
        ("steps:\n", "# Ask sales first.\nsteps:\n", "# Ask sales first."),
        ("{body: a}", "{body: mine}", "the block of flow order-copy"),
    ],
    ids=["prose", "comment", "example"],
)
def test_second_ship_asks_before_dropping_an_edit_to_a_flow_section(published, old, new, expected):
    write_files(published, {DESIGN_FILE: FIRST_DESIGN.replace(old, new)})
    assert expected in get_blocker_text(start_run(published, FIRST_DESIGN))
    assert is_at_plan(answer_question(published, "keep"))
    assert new.replace(old, "").strip() in read_design(published)


@pytest.mark.parametrize("document", ["plan", "report"])
@pytest.mark.parametrize("position", ["start", "end"])
def test_ship_asks_before_replacing_an_edited_document(published, document, position):
    path = published / DOCUMENTS[document]
    text = "Signed off\n" + path.read_text() if position == "start" else path.read_text() + "Signed off\n"
    path.write_text(text)
    assert DOCUMENTS[document] in get_blocker_text(start_run(published, SECOND_DESIGN))
    assert (path.read_text(), read_design(published)) == (text, FIRST_DESIGN)


def test_keep_renames_an_edited_plan(published):
    append_text(published / DOCUMENTS["plan"], "Roll out on Tuesday.\n")
    start_run(published, SECOND_DESIGN)
    assert is_at_plan(answer_question(published, "keep"))
    assert "Tuesday" in (published / f"{DOCUMENTS['plan']}.edited").read_text()
    assert "audit-copy" in (published / DOCUMENTS["plan"]).read_text()


def test_ship_asks_about_a_plan_that_was_edited_during_the_run(tmp_path):
    start_run(tmp_path, FIRST_DESIGN)
    append_text(tmp_path / DOCUMENTS["plan"], "Roll out on Tuesday.\n")
    write_files(tmp_path, {"input.md": build_design(prose="Other words.")})
    assert DOCUMENTS["plan"] in get_blocker_text(run_ship(tmp_path, "--resume"))
    assert is_at_plan(answer_question(tmp_path, "approve"))
    assert "Tuesday" not in (tmp_path / DOCUMENTS["plan"]).read_text()


def test_ship_replaces_a_document_with_only_the_marker_without_a_question(published):
    write_files(
        published, {DOCUMENTS[name]: f"# Earlier\n\n{GENERATED_DOCUMENT_MARKER}\n" for name in ("plan", "report")}
    )
    assert is_at_plan(start_run(published, SECOND_DESIGN))


def test_start_from_execute_leaves_the_users_plan(tmp_path):
    write_files(tmp_path, {DESIGN_FILE: FIRST_DESIGN, DOCUMENTS["plan"]: "Roll out on Tuesday.\n"})
    options = ["--start-from", "execute", "--backend", "builtin", "-p", "approval.required=true"]
    assert is_at_plan(run_ship(tmp_path, *options))
    assert (tmp_path / DOCUMENTS["plan"]).read_text() == "Roll out on Tuesday.\n"


@pytest.mark.parametrize("name", [TEST_FILE, "test-harness/src/main/java/camelkit/Harness.java"])
def test_ship_asks_before_replacing_an_edited_test_file(published, name):
    append_text(published / name, "\n")
    assert name in get_blocker_text(start_run(published, SECOND_DESIGN))
    assert is_at_plan(answer_question(published, "keep"))


def test_second_ship_asks_before_moving_an_earlier_flow_to_another_topic(published):
    text = get_blocker_text(start_run(published, build_design("audit-copy", topic="security-alerts")))
    assert "`topic.out` from `order-copies` to `security-alerts`, which also applies to flow order-copy" in text
    assert read_design(published) == FIRST_DESIGN
    write_files(published, {"input.md": SECOND_DESIGN})
    assert is_at_plan(run_ship(published, "--resume"))
    assert parse_design(read_design(published)).properties["topic.out"] == "order-copies"


def test_second_ship_asks_about_a_component_option_and_the_users_own_route(published):
    write_files(published, {"src/main/resources/camel/mine.camel.yaml": USER_ROUTE})
    text = get_blocker_text(start_run(published, SECOND_DESIGN.replace("localhost:9092", "other:9092")))
    assert "`camel.component.kafka.brokers`" in text
    assert "mine.camel.yaml, flow order-copy" in text


def test_second_ship_asks_before_removing_an_option_of_the_users_own_route(published):
    write_files(published, {"src/main/resources/camel/mine.camel.yaml": USER_ROUTE})
    design = FIRST_DESIGN.replace("  camel.component.kafka.brokers: localhost:9092\n", "")
    assert "removes the property `camel.component.kafka.brokers`" in get_blocker_text(start_run(published, design))
    assert is_at_plan(start_run(published, FIRST_DESIGN)), "a new run replaces one that has written nothing"


def test_second_ship_asks_about_each_redefined_bean_service_dependency_and_table(tmp_path):
    publish_unverified(tmp_path, build_design(project=EXTRAS, prose="It uses store and orders."))
    changed = EXTRAS.replace("HashMap", "TreeMap").replace("redis:7", "redis:8").replace("1.0", "2.0")
    second = SECOND_DESIGN.replace("9092\n", "9092\n" + changed.replace("id INT", "code INT"))
    text = get_blocker_text(start_run(tmp_path, second))
    for expected in ("bean `store`", "service `cache`", "dependency `org.example:library`", "table `orders`"):
        assert expected in text
    write_files(tmp_path, {"input.md": SECOND_DESIGN.replace("9092\n", f"9092\n{EXTRAS}")})
    assert is_at_plan(run_ship(tmp_path, "--resume"))


def test_second_ship_refuses_a_sink_name_with_another_uri(published):
    write_files(published, {"input.md": build_design("audit-copy", key="topic.audit")})
    result = invoke_cli(published, "ship", str(published / "input.md"), "--backend", "builtin")
    assert "`out` is another URI in flow `order-copy`" in result.stderr
    assert read_design(published) == FIRST_DESIGN


@pytest.mark.parametrize(
    ("design", "invalid_text"),
    [
        (build_design("audit-copy", key="topic.audit"), "  out: kafka:"),
        (SECOND_DESIGN.replace("\nto:", "?noSuchOption=1\nto:"), "noSuchOption"),
        (SECOND_DESIGN.replace("\nto:", "?breakOnFirstError=false\nto:"), "breakOnFirstError"),
    ],
    ids=["sink-name", "option", "delivery"],
)
def test_second_ship_reports_an_error_at_its_line_in_the_input(published, design, invalid_text):
    write_files(published, {"input.md": design})
    result = invoke_cli(published, "ship", str(published / "input.md"), "--backend", "builtin")
    line = design[: design.index(invalid_text)].count("\n") + 1
    assert f"input.md:{line}: " in result.stderr


@pytest.mark.parametrize("edited_file", ["input.md", DESIGN_FILE])
@pytest.mark.parametrize("options", [["--ask", "always"], ["--stop-after", "brainstorm"], ["--stop-after", "plan"]])
def test_approve_asks_again_after_the_design_was_edited(tmp_path, edited_file, options):
    write_files(tmp_path, {"input.md": FIRST_DESIGN})
    before = run_ship(tmp_path, tmp_path / "input.md", "--backend", "builtin", *options)["question"]
    write_files(tmp_path, {edited_file: build_design(topic="other")})
    after = run_ship(tmp_path, "--resume", "--question", before["id"], "--answer", "approve")["question"]
    assert (after["text"], read_design(tmp_path)) == (before["text"], build_design(topic="other"))
    assert after["id"] != before["id"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("%FDF-1.2\n1 0 obj\n<< /FDF << >> >>\nendobj\n%%EOF\n", "a PDF"),
        ("{\\rtf1\\ansi Copy each order.}", "an RTF"),
        ("%!PS-Adobe-3.0\n(Copy each order.) show\n", "a PostScript"),
        ("%!\n(Copy each order.) show\n", "a PostScript"),
        ('MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\n', "an MHTML"),
        ('<?xml version="1.0"?>\n<?mso-application progid="Word.Document"?>\n<w:wordDocument/>', "an office XML"),
    ],
)
def test_ship_refuses_a_document_format_with_only_ascii_bytes(tmp_path, content, expected):
    write_files(tmp_path, {"requirements": content})
    result = invoke_cli(tmp_path, "ship", str(tmp_path / "requirements"), "--backend", "claude-native")
    assert f"is {expected} document; export it" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["requirements"]


def test_ship_accepts_requirements_that_mention_a_signature(tmp_path):
    write_files(tmp_path, {"input.md": "Reject files that start with\n%PDF-1.4\nor {\\rtf1."})
    assert run_ship(tmp_path, tmp_path / "input.md", "--backend", "claude-native")["tasks"][0]["role"] == "designer"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/stdin")
def test_ship_reads_requirements_from_a_pipe(tmp_path):
    command = [CLI_PATH, "ship", "/dev/stdin", "--backend", "claude-native", "--json"]
    process = subprocess.run(command, cwd=tmp_path, input=b"Copy each order.", capture_output=True, check=False)
    assert process.returncode == 0, process.stderr
    assert "Copy each order." in Path(json.loads(process.stdout)["tasks"][0]["brief"]).read_text("utf-8")


@pytest.mark.parametrize("files", [{}, {".camel-kit/.gitignore": "/runs/"}], ids=["no ignore file", "earlier init"])
def test_ship_state_is_ignored_by_git(tmp_path, files):
    run_git(write_files(tmp_path, files), "init")
    start_run(tmp_path, FIRST_DESIGN)
    assert (tmp_path / ".camel-kit/ship-state.json").exists()
    untracked = run_git(tmp_path, "ls-files", "--others", "--exclude-standard", ".camel-kit").split()
    assert untracked == [*files, ".camel-kit/config.properties"]
