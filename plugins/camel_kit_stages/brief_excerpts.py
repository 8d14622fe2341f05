"""Selects the examples and findings that a brief quotes."""

import re
lazy from collections.abc import Collection, Sequence

from camel_kit_core.api import RESILIENCE_CHECK
lazy from camel_kit_core.api import Finding
lazy from camel_kit_design.model import Example, Flow

_EXAMPLES = re.compile(r"^(examples:.*\n)((?:[ \t#-].*\n|\n)*)", re.MULTILINE)
_FILE_LIST = re.compile(r"^files:(?: \[.*\]\n+|\n(?: *- .*\n)+)", re.MULTILINE)
_LIST_ITEM = re.compile(r"^ *- ", re.MULTILINE)
_YAML_ANCHOR = re.compile(r"[:,\[-] *&[\w-]+\s")


def remove_examples(flow: Flow) -> str:
    """Return the design section of `flow` without its `examples` key."""
    return _EXAMPLES.sub("", flow.section + "\n")


def remove_file_list(section: str) -> str:
    """Return the design `section` of a flow without its `files` key."""
    return _FILE_LIST.sub("", section)


def split_examples(flow: Flow) -> dict[str, str]:
    """Map the criterion of each example of `flow` to its text in the design section.

    The result is empty unless the examples are a block sequence without YAML anchors.
    """
    block = _EXAMPLES.search(flow.section)
    first_item = _LIST_ITEM.search(block[2]) if block else None
    if not block or not first_item or _YAML_ANCHOR.search(block[2]):
        return {}
    _, *items = re.split(f"(?m)^(?={first_item[0]})", block[2])
    criteria = [example.criterion for example in flow.examples]
    return dict(zip(criteria, items, strict=True)) if len(items) == len(set(criteria)) == len(criteria) else {}


def abridge_examples(flow: Flow, criteria: Collection[str]) -> str:
    """Return the design section of `flow`, in which each example that is not in `criteria` has only its name.

    The others lose their `covers` line. The section is unchanged if `split_examples` returns no example.
    """
    if not (texts := split_examples(flow)):
        return flow.section
    shown, omitted_names = [], []
    for example in flow.examples:
        if example.criterion in criteria:
            covers_line = rf"(?m)^ +covers: {re.escape(f'[{", ".join(example.covers)}]')}\n"
            shown.append(re.sub(covers_line, "", texts[example.criterion], count=1))
        else:
            omitted_names.append(" ".join(example.name.split()))
    examples_text = "".join(texts.values())
    if omitted_names:
        shown.append(f"{examples_text.partition('-')[0]}# Further examples, not shown: {'; '.join(omitted_names)}\n")
    return flow.section.replace(examples_text, "".join(shown), 1)


def select_representative_criteria(flow: Flow) -> set[str]:
    """Return the criteria of those examples of `flow` that are the first to use a sink, a stub or a kind of step."""
    criteria, seen_features = set(), set[tuple[str, str]]()
    for example in flow.examples:
        if not (features := _collect_features(example)) <= seen_features:
            criteria.add(example.criterion)
            seen_features |= features
    return criteria


def _collect_features(example: Example) -> set[tuple[str, str]]:
    """Return the parts of the example format that `example` uses."""
    optional_parts = {
        "reply": example.reply,
        "error": example.error,
        "properties": example.properties,
        "before": example.rows_before,
        "after": example.rows_after,
        "filesAfter": example.files_after,
    }
    return {
        *(("given", type(action).__name__) for action in example.given),
        *(("expect", name) for name in example.expect),
        *(("replies", name) for name in example.replies),
        *(("failure", name) for name, replies in example.replies.items() if any(reply.error for reply in replies)),
        *(("part", name) for name, value in optional_parts.items() if value),
    }


def group_findings(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Group the `findings` of examples that fail with the same message, result and trace. Any other stays alone."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        is_example = finding.criterion and finding.check != RESILIENCE_CHECK
        key = (finding.check, finding.file, finding.line, finding.message, finding.actual, finding.trace, finding.fix)
        groups.setdefault(key if is_example else index, []).append(finding)
    return list(groups.values())
