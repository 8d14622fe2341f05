"""Requirements in a Word file, a PDF or a directory."""

import json
from pathlib import Path

import pytest

from camel_kit_core.input_documents.reader import read_input
from tests.support.hosts import invoke_cli
from tests.support.input_documents import (
    HEADING,
    NUMBERED,
    build_pdf,
    build_word_file,
    build_zip,
    draw_text,
    format_paragraph,
    format_row,
    format_run,
)

ENCRYPTION = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'01' * 32}> /U <{'02' * 32}> >>"


def write_documents(root, contents):
    for name, content in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def run_ship(project, *arguments):
    result = invoke_cli(project, "ship", *map(str, arguments), "--json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def read_latest_brief(project):
    return max(project.glob(".camel-kit/runs/*/briefs/*")).read_text(encoding="utf-8")


def test_word_file_keeps_its_structure_without_tracked_deletions(tmp_path):
    changes = (
        "<w:del><w:r><w:delText>twice</w:delText></w:r></w:del>"
        f"<w:ins>{format_run('once')}</w:ins><w:moveFrom>{format_run(' and archived')}</w:moveFrom>"
    )
    content = build_word_file(
        format_paragraph("Orders", HEADING),
        format_paragraph("An order is stored ", NUMBERED, changes),
        format_paragraph("Its order_id is logged", NUMBERED, f"<w:moveTo>{format_run(' and archived')}</w:moveTo>"),
        f"<w:tbl>{format_row('Id', 'Rule')}{format_row('R1', 'a|b')}",
        f"{format_row('R2', 'Drop', properties='<w:del/>')}</w:tbl>",
    )
    assert read_input(write_documents(tmp_path, {"a.docx": content}) / "a.docx").text == (
        "# Orders\n\n1. An order is stored once\n2. Its order_id is logged and archived\n\n"
        "| Id | Rule |\n| --- | --- |\n| R1 | a\\|b |\n"
    )


def test_pdf_keeps_its_structure_without_footers(tmp_path):
    table = "".join(
        f"{x} {y} 100 20 re S\n{draw_text(text, y + 6, x + 4)}"
        for text, x, y in [("Id", 72, 600), ("Rule", 172, 600), ("R1", 72, 580), ("Retry", 172, 580)]
    )
    first_page = [
        draw_text("Orders", 700, font_size=18),
        draw_text("1. An order that arrives twice is stored", 670),
        draw_text("only once.", 657),
        draw_text("2. Its id is logged.", 644),
        table,
        draw_text("Acme, page 1", 30),
    ]
    content = build_pdf("".join(first_page), draw_text("- Archive it.", 700) + draw_text("Acme, page 2", 30))
    assert read_input(write_documents(tmp_path, {"a.pdf": content}) / "a.pdf").text == (
        "# Orders\n\n1. An order that arrives twice is stored only once.\n\n2. Its id is logged.\n\n"
        "| Id | Rule |\n| --- | --- |\n| R1 | Retry |\n\n- Archive it.\n"
    )


@pytest.mark.parametrize(
    ("name", "build_content", "expected"),
    [
        ("a.pdf", lambda: build_pdf("72 72 100 100 re f"), "has no text, as in a scan"),
        ("a.pdf", lambda: build_pdf(draw_text("Secret", 700), trailer=ENCRYPTION), "is encrypted"),
        ("a.pdf", lambda: build_pdf(draw_text("Orders", 700))[:90], "is a corrupt PDF"),
        ("a.pdf", lambda: build_pdf(" " * 3_000_000), "expands to more than"),
        ("a.pdf", lambda: build_pdf(*[""] * 301), "has 301 pages"),
        ("a.doc", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "is a legacy Office file"),
        ("a.docx", lambda: b"Not found", "is corrupt"),
        ("a.docx", lambda: build_word_file("<w:p>"), "is a corrupt Word file"),
        ("a.docx", lambda: build_word_file(" " * 17_000_000), "expands to more than"),
        ("a.docx", lambda: build_word_file(format_paragraph("word " * 41_000)), "over the limit of 200,000"),
        ("a.xlsx", lambda: build_zip({"xl/workbook.xml": ""}), "not a Word file"),
        ("a/b.pdf", lambda: build_pdf(""), "b.pdf has no text"),
        ("a/b.png", lambda: b"", "has no document with text"),
    ],
)
def test_ship_refuses_an_unreadable_document(tmp_path, name, build_content, expected):
    input_name = Path(name).parts[0]
    write_documents(tmp_path, {name: build_content()})
    result = invoke_cli(tmp_path, "ship", str(tmp_path / input_name), "--backend", "claude-native")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert expected in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == [input_name]


def test_ship_reads_a_directory_in_order_and_detects_a_change(tmp_path):
    contents = {
        "10-archive.md": b"Archive each order.\r\n",
        "2-Store.docx": build_word_file(format_paragraph("Store each order.")),
        "1/intake.pdf": build_pdf(draw_text("Accept each order.", 700)),
        "old.doc": b"\xd0\xcf\x11\xe0",
    }
    directory = write_documents(tmp_path / "docs", contents)
    handoff = run_ship(tmp_path, directory, "--backend", "claude-native")
    assert "Skipped (not Markdown, text, .docx or PDF): old.doc" in handoff["run"]["message"]
    brief = read_latest_brief(tmp_path)
    assert brief.index("Accept each order.") < brief.index("Store each order.") < brief.index("Archive each order.")

    write_documents(directory, {"~$Store.docx": b"lock", "implementation-plan.md": b"A run wrote this."})
    assert run_ship(tmp_path, "--resume")["tasks"][0]["taskId"] == handoff["tasks"][0]["taskId"]
    write_documents(directory, {"2-Store.docx": build_word_file(format_paragraph("Store each order once."))})
    assert run_ship(tmp_path, "--resume")["tasks"][0]["taskId"] != handoff["tasks"][0]["taskId"]
    assert "Store each order once." in read_latest_brief(tmp_path)
