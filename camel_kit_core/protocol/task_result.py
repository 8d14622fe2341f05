"""The parser of a worker's result: a YAML head and files between a start marker and an end marker."""

import re
from typing import Any, get_args

lazy from ruamel.yaml import YAML, events
lazy from ruamel.yaml.error import YAMLError

from camel_kit_core.controller.task_result import TaskResult, WorkerQuestion
from camel_kit_core.errors import ErrorCode, Refusal, find_closest_match
from camel_kit_core.evidence import Finding, Severity

MAX_HEAD_CHARACTERS = 50_000
MAX_HEAD_NESTING = 20
MAX_QUESTIONS = 10
MAX_OPTIONS = 8

# Other text, a fence or a host's wrapper may precede the start marker; a fence or wrapper may follow the end marker.
_START_MARKER = re.compile(r"^(?P<indent>[ \t]*+).*?=== camel-kit result +(?P<task>[^\s*`]++)[ \t*`]*$", re.MULTILINE)
_END_MARKER = re.compile(r"^[ \t*`]*=== end[ \t]*(?:[<*`].*)?$", re.MULTILINE)
_FILE_MARKER = re.compile(r"^=== file\b[ \t]*(.*?)[ \t]*(?:\n|\Z)", re.MULTILINE)
_FREE_TEXT = re.compile(r"^()(summary|strategy):[ \t]++(?![|>\"'])(.+)$", re.MULTILINE)
_NESTED_TEXT = re.compile(r"^( *- +| +)(message|fix|text):[ \t]++(?![|>\"'])(?=`|.*(?:: | #))(.*[^,\n])$", re.MULTILINE)
_FENCED = re.compile(r"\A\s*(`{3,}+)[\w-]*\n((?:(?!^\1).)*)^\1\s*\Z", re.MULTILINE | re.DOTALL)
_FENCED_MARKDOWN = re.compile(r"\A\s*(```)(?:markdown|md)\n(.*)^```\s*\Z", re.MULTILINE | re.DOTALL)


def parse_task_result(raw_text: str) -> TaskResult:
    """Parse the one result in `raw_text`, ignoring the text around it. Raises `Refusal` if it is malformed."""
    text = raw_text.removeprefix("\ufeff").replace("\r\n", "\n")
    starts = list(_START_MARKER.finditer(text))
    if not starts:
        raise _create_format_error("it has no line `=== camel-kit result TASK_ID`; save the worker's whole reply")
    attempts = [(start["task"], _extract_block(text, start, starts)) for start in starts if start["task"] != "TASK_ID"]
    if attempts and attempts[-1][1] is None:  # only an earlier attempt may be truncated
        raise _create_format_error("it was cut off: there is no `=== end`; get the whole answer from the worker")
    task_ids, blocks = {task_id for task_id, _ in attempts}, {block for _, block in attempts if block is not None}
    if len(task_ids) != 1 or len(blocks) != 1:
        raise _create_format_error("it must hold exactly one answer, with the task's id after `=== camel-kit result`")
    [task_id], [block] = task_ids, blocks
    head, *parts = _FILE_MARKER.split(block)
    files = dict(zip(parts[::2], map(_strip_code_fence, parts[1::2]), strict=True))
    if len(files) * 2 != len(parts):
        raise _create_format_error("it gives the same file twice")
    if "" in files:
        raise _create_format_error("a `=== file` line has no path")
    return _build_task_result(task_id, f"=== camel-kit result {task_id}\n{block}=== end\n", _parse_head(head), files)


def _extract_block(text: str, start: re.Match[str], starts: list[re.Match[str]]) -> str | None:
    """Return the dedented lines of `text` between `start` and its end marker.

    Return None if no end marker precedes the next of `starts`.
    """
    limit = next((next_start.start() for next_start in starts if next_start.start() > start.start()), len(text))
    ends = list(_END_MARKER.finditer(text, start.end(), limit))
    if not ends:
        return None
    if _FILE_MARKER.search(text, ends[0].end(), ends[-1].end()):
        raise _create_format_error("`=== end` stands before a further file; write it once, after the last file")
    lines = text[start.end() + 1 : ends[0].start()].splitlines(keepends=True)
    indent = start["indent"] if ends[0][0].startswith(start["indent"]) else ""  # both markers must have it
    return "".join(line.removeprefix(indent) for line in lines)


def _strip_code_fence(text: str) -> str:
    """Return `text` without a code fence that encloses all of it, which models often add."""
    fenced = _FENCED.match(text) or _FENCED_MARKDOWN.match(text)
    return fenced[2] if fenced else text


def _format_block_scalar(line: re.Match[str]) -> str:
    """Rewrite `line` as a YAML block scalar, so that a colon or `#` in its text is neither an error nor a comment."""
    return f"{line[1]}{line[2]}: |-\n{' ' * len(line[1])}  {line[3]}"


def _parse_head(head: str) -> dict[str, Any]:
    """Parse the YAML `head` with every scalar as a string. Aliases and deep nesting are refused."""
    if len(head) > MAX_HEAD_CHARACTERS:
        raise _create_format_error(f"its head is over {MAX_HEAD_CHARACTERS} characters")
    quoted = _FREE_TEXT.sub(_format_block_scalar, _NESTED_TEXT.sub(_format_block_scalar, _strip_code_fence(head)))
    try:
        depth = 0
        for event in YAML(typ="base", pure=True).parse(quoted):
            depth += isinstance(event, events.CollectionStartEvent) - isinstance(event, events.CollectionEndEvent)
            if depth > MAX_HEAD_NESTING or isinstance(event, events.AliasEvent):
                raise _create_format_error(f"its head uses an alias or nests deeper than {MAX_HEAD_NESTING}")
        values = YAML(typ="base", pure=True).load(quoted)
    except YAMLError as error:
        problem = getattr(error, "problem", None) or "it holds a character that YAML forbids"
        raise _create_format_error(f"its head is not YAML ({problem}); put each text in double quotes") from None
    return _parse_mapping(values, "the head", ("status", "summary", "strategy", "properties", "questions", "findings"))


def _build_task_result(task_id: str, text: str, head: dict[str, Any], files: dict[str, str]) -> TaskResult:
    """Validate the parsed `head`, and combine it with `task_id`, `text` and `files`."""
    properties = _parse_mapping(head.get("properties") or {}, "properties")
    result = TaskResult(
        task_id=task_id,
        text=text,
        status=_get_choice(head, "status", ("done", "blocked", "replan", "failed")),
        summary=_get_text(head, "summary"),
        strategy=_get_text(head, "strategy"),
        properties={key: _get_text(properties, key) for key in properties},
        questions=tuple(map(_parse_question, _get_list(head, "questions", MAX_QUESTIONS))),
        findings=tuple(map(_parse_finding, _get_list(head, "findings", 100))),
        files=files,
    )
    if result.status == "blocked" and not result.questions:
        raise _create_format_error("`status: blocked` needs `questions`")
    if result.status == "replan" and not result.summary:
        raise _create_format_error("`status: replan` needs a `summary` that says what is wrong in the design")
    return result


def _parse_question(item: object) -> WorkerQuestion:
    values = _parse_mapping(item, "a question", ("text", "options", "default"))
    options = tuple(_get_text({"option": option}, "option") for option in _get_list(values, "options", MAX_OPTIONS))
    if not _get_text(values, "text") or any(map(_is_too_long, (*options, _get_text(values, "default")))):
        raise _create_format_error("a question needs `text`, and options of at most 200 characters")
    return WorkerQuestion(_get_text(values, "text"), options, _get_text(values, "default"))


def _is_too_long(option: str) -> bool:
    """Return whether `option` exceeds 200 UTF-16 code units. It is also an id, which the handoff cannot truncate."""
    return len(option.encode("utf-16-le", "replace")) > 2 * 200


def _parse_finding(item: object) -> Finding:
    """Convert `item`, an element of the head's `findings`, to a `Finding`."""
    values = _parse_mapping(item, "a finding", ("review", "severity", "file", "line", "message", "fix"))
    if not _get_text(values, "message"):
        raise _create_format_error("a finding needs `message`")
    line = _get_text(values, "line")
    return Finding(
        check=_get_choice({"review": "spec"} | values, "review", ("spec", "quality")),
        severity=_get_choice(values, "severity", get_args(Severity)),
        message=_get_text(values, "message"),
        file=_get_text(values, "file"),
        line=int(line) if re.fullmatch(r"[0-9]{1,9}", line) else 0,
        fix=_get_text(values, "fix"),
    )


def _parse_mapping(value: object, name: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return `value` as a mapping called `name`. With `keys`, lowercase its keys and refuse any other key."""
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise _create_format_error(f"{name} must be `key: value` pairs" + (f" ({', '.join(keys)})" if keys else ""))
    if not keys:
        return value
    # A misspelled `findings` key must not be taken for a review with no findings.
    for key in value:
        if key.lower() not in keys:
            suggestion = find_closest_match(key, keys)
            raise _create_format_error(
                f"{name} has no key {key[:80]!r}; " + (f"write {suggestion}" if suggestion else "quote its texts")
            )
    return {key.lower(): item for key, item in value.items()}


def _get_list(values: dict[str, Any], key: str, limit: int) -> list[Any]:
    """Return the list of at most `limit` items at `key` of `values`. A missing or null value is an empty list."""
    items = values.get(key, [])
    if items in ("", "null", "~", "none", "None"):
        return []
    if not isinstance(items, list) or len(items) > limit:
        raise _create_format_error(f"`{key}` must be a list of at most {limit}")
    return items


def _get_text(values: dict[str, Any], key: str) -> str:
    value = values.get(key, "")
    if not isinstance(value, str):
        raise _create_format_error(f"`{key[:80]}` must be text; put it in double quotes")
    return value.strip()


def _get_choice(values: dict[str, Any], key: str, choices: tuple[str, ...]) -> Any:
    if (value := _get_text(values, key).lower()) not in choices:
        raise _create_format_error(f"`{key}` must be one of {', '.join(choices)}")
    return value


def _create_format_error(cause: str) -> Refusal:
    return Refusal(ErrorCode.MALFORMED_RESULT, f"the answer cannot be read: {cause}")
