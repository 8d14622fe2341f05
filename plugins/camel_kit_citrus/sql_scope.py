"""Finds SQL in a design that would reach outside the tests' throwaway database.

The harness enforces the same limit with the database's own permissions. This check reports it early, with a line.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_core.api import Finding, read_text
from camel_kit_design.infrastructure import detect_database_vendor, find_embedded_database_url, has_database
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_design.model import Design

_MAX_VIOLATIONS = 20
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
# A quoted identifier is matched only so that a quote or a comment marker inside it starts nothing.
_MYSQL_NON_CODE = re.compile(
    rf"(?P<identifier>`[^`]*+`)|/\*M?!\d*|\*/|{_BLOCK_COMMENT}|(?:#|--(?=\s))[^\n]*"
    r"""|(?P<string>'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)""",
    re.DOTALL,
)
_STANDARD_NON_CODE = re.compile(
    rf"""(?P<identifier>"[^"]*+"|`[^`]*+`)|{_BLOCK_COMMENT}|--[^\n]*"""
    r"|(?P<string>\b[eE]'(?:[^'\\]|\\.)*+'?|'[^']*+'?)",
    re.DOTALL,
)
_CAMEL_PARAMETER = re.compile(r"(?::#)?\$\{[^{}]*\}|\{\{[^{}]*\}\}|:#[\w.:]*|#")
_STATEMENT_START = r"(?:\A|[;$]|\b(?:begin|then)\b)\s*+"
_SERVER_STATEMENT = (
    r"(?:create|drop|alter)\s++(?:or\s++replace\s++)?"
    r"(?:database(?!\s++(?:character|default|collate)\b)|user|role|tablespace|server|system|subscription)"
)
_STATEMENTS = {
    "mysql": r"use|(?:create|drop|alter)\s++schema|grant|revoke|set\s++(?:@@)?(?:global|persist)|load\s++(?:data|xml)",
    "postgresql": r"reassign\s++owned|drop\s++owned|copy\s[^;$']{0,1000}\b(?:from|to)\s++(?:program|(?='))",
    "h2": r"create\s++(?:force\s++)?(?:alias|aggregate|trigger|(?:\w++\s++){0,2}linked)|runscript|script|backup",
}
_EXPRESSIONS = {
    "mysql": r"into\s++(?:outfile|dumpfile)\b|load_file(?=\s*\()",
    "postgresql": r"(?:dblink\w*|pg_read_\w*file|pg_ls_dir|lo_import|lo_export)(?=\s*\()"
    r'|extension\s++(?:if\s++not\s++exists\s++)?"?(?:dblink|\w+_fdw)\b',
    "h2": r"(?:file_read|file_write|csvread|csvwrite|link_schema)(?=\s*\()",
}
_NAME_CHAIN = re.compile(r"(?:`[^`]*+`|[\w$@]++)(?:\s*+\.\s*+(?:`[^`]*+`|[\w$]++|\*))*+")
_TABLE_KEYWORDS = frozenset({"table", "into", "join", "exists", "references", "truncate"})
_IMPLICIT_QUALIFIERS = frozenset({"new", "old", "information_schema"})


class SqlViolation(NamedTuple):
    offset: int
    text: str


def find_sql_violations(sql: str, dialect: str) -> list[SqlViolation]:
    """Return the parts of `sql` that reach outside its database; `dialect` is `mysql`, `postgresql` or `h2`."""
    code = (_MYSQL_NON_CODE if dialect == "mysql" else _STANDARD_NON_CODE).sub(_blank_non_code, sql)
    statements = rf"{_STATEMENT_START}((?:{_SERVER_STATEMENT}|{_STATEMENTS[dialect]})(?![\w=]))"
    matches = re.finditer(rf"{statements}|\b({_EXPRESSIONS[dialect]})", code, re.IGNORECASE)
    violations = [SqlViolation(match.start(match.lastindex or 0), match[1] or match[2]) for match in matches]
    return sorted([*violations, *(_find_database_qualifiers(code) if dialect == "mysql" else ())])


def _blank_non_code(match: re.Match[str]) -> str:
    """Replace a comment or a string by as many spaces, so that offsets stay valid. A string keeps one quote."""
    return match["identifier"] or ("'" if match["string"] else "").ljust(len(match[0]))


def _find_database_qualifiers(code: str) -> Iterator[SqlViolation]:
    """Yield each dotted name whose first part is not a table or an alias that `code` names."""
    chains = [(match, re.findall(r"`[^`]*`|[^\s.]+", match[0].lower())) for match in _NAME_CHAIN.finditer(code)]
    local_names = {parts[0].strip("`") for _, parts in chains if len(parts) == 1} | _IMPLICIT_QUALIFIERS
    previous_word = ""
    for match, parts in chains:
        qualifier = parts[0].strip("`")
        is_name = len(parts) > 1 and not re.match(r"@|\d+$", parts[0]) and qualifier != "information_schema"
        if is_name and (qualifier not in local_names or previous_word in _TABLE_KEYWORDS or len(parts) > 2):
            yield SqlViolation(match.start(), match[0])
        previous_word = match[0].lower()


def check_sql_scope(design: Design, root: Path, design_file: str) -> Iterator[Finding]:
    """Yield a finding for each violation in the schema, SQL endpoints and table names of `design`.

    :param root: the project, from which SQL files are read.
    :param design_file: the file name for findings in the design's text.
    """
    dialect = "h2" if find_embedded_database_url(design) else detect_database_vendor(design).replace("mariadb", "mysql")
    if not (has_database(design) and dialect):
        return
    for file, sql in _list_sql_texts(design, root):
        for violation in find_sql_violations(sql, dialect)[:_MAX_VIOLATIONS]:
            text, offset = (
                (sql, violation.offset) if file else (design.text, _find_design_offset(design, sql, violation))
            )
            yield Finding(
                check="design",
                severity="important",
                message=f"`{' '.join(violation.text.split())}` reaches outside the tests' throwaway database",
                rule="sql-outside-database",
                file=file or design_file,
                line=text.count("\n", 0, offset) + 1,
                fix="remove the statement, or the database's name; the connection's URL selects the database",
            )


def _list_sql_texts(design: Design, root: Path) -> Iterator[tuple[str, str]]:
    """Yield each SQL text with the path of its file, which is empty for a text in the design."""
    files, texts = [design.schema_file], [design.schema]
    for flow in design.flows.values():
        for uri in (flow.source, *flow.sinks.values()):
            scheme, _, rest = resolve_placeholders(uri, design.properties).partition(":")
            statement, _, query = rest.removeprefix("//").partition("?")
            if scheme not in {"sql", "sql-stored"}:
                continue
            if statement.startswith("classpath:"):
                files.append(f"{design.resource_prefix}{statement.removeprefix('classpath:').lstrip('/')}")
            else:
                statements = [statement, *re.findall(r"(?:^|&)onConsume\w*=([^&]*)", query)]
                texts += (_CAMEL_PARAMETER.sub("?", unquote(text)) for text in statements)
        texts += (table for example in flow.examples for table in (*example.rows_before, *example.rows_after))
    yield from (("", text) for text in dict.fromkeys(texts))
    for file in dict.fromkeys(files):
        if (root / file).is_file() and (root / file).resolve().is_relative_to(root.resolve()):
            text = read_text(root / file)
            yield file, text if file == design.schema_file else _CAMEL_PARAMETER.sub("?", text)


def _find_design_offset(design: Design, sql: str, violation: SqlViolation) -> int:
    """Return the offset in the design's text of `violation`, or of its project block if it is spelt differently."""
    rest_of_line = sql[violation.offset :].partition("\n")[0].partition("?")[0]
    return max(design.text.find(rest_of_line), design.text.find("yaml project"))
