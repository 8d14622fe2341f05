import io
import json
import re
import tomllib

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from camel_kit_core.errors import Refusal
from camel_kit_core.installer.block_yaml import format_block_yaml
from camel_kit_core.installer.config_merger import ConfigMerger
from camel_kit_core.installer.models import Entry, Item
from tests.support.hosts import load_yaml

MODE = {"slug": "generated", "groups": ["read"]}
GENERATED_MODE = Item("", ("modes",), MODE, key="slug")
GENERATED_SERVER = Entry("", ("servers", "generated"), {"command": "x"})
GENERATED_RULE = Item("", ("allow",), "generated")


def merge_parts(path, text, *parts, force=False):
    merger = ConfigMerger(path, text, {}, force)
    for part in parts:
        merger.add_part(part)
    return merger.build_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"allow": ["a"]}', '{"allow": ["a", "generated"]}\n'),
        ('{"allow": ["a",],}', '{"allow": ["a", "generated",],}\n'),
        ('{"url": "http://x/*", "b": "*/"}', '{"url": "http://x/*", "b": "*/", "allow": ["generated"]}\n'),
        (
            '{\n\t"allow": [\n\t\t"a" // why, so\n\t]\n}\n',
            '{\n\t"allow": [\n\t\t"a", // why, so\n\t\t"generated"\n\t]\n}\n',
        ),
        ('{\n  "allow": [ // none\n  ]\n}\n', '{\n  "allow": [ // none\n    "generated"\n  ]\n}\n'),
        ('{\n    "allow": null /* ] */\n}\n', '{\n    "allow": [\n        "generated"\n    ] /* ] */\n}\n'),
        ("// later\n", '// later\n{\n  "allow": [\n    "generated"\n  ]\n}\n'),
        ("{}", '{\n  "allow": [\n    "generated"\n  ]\n}\n'),
        ('{"allow": [1], "allow": ["é"]}', '{"allow": [1], "allow": ["é", "generated"]}\n'),
    ],
)
def test_merge_preserves_json_comments_and_layout(before, after):
    assert merge_parts("a.json", before, GENERATED_RULE) == after


BLOCK = "  - slug: generated\n    groups:\n      - read\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("modes: []\n", f"modes:\n{BLOCK}"),
        ("modes: [] # none yet", f"modes: # none yet\n{BLOCK}"),
        ("modes:\n", f"modes:\n{BLOCK}"),
        ("modes: # none\nother: 1\n", f"modes: # none\n{BLOCK}other: 1\n"),
        ("# mine\n---\n", f"# mine\n---\nmodes:\n{BLOCK}"),
        ("other: 1 # é😀\n", f"other: 1 # é😀\nmodes:\n{BLOCK}"),
        ("modes:\n  - slug: a\n    # off: 1\n# end\n", f"modes:\n  - slug: a\n    # off: 1\n{BLOCK}# end\n"),
        ("modes:\n  - text: |\n      # a\n\nother: 1\n", f"modes:\n  - text: |\n      # a\n\n{BLOCK}other: 1\n"),
        ("modes:\n  - slug: a\n    empty:\nother: 1\n", f"modes:\n  - slug: a\n    empty:\n{BLOCK}other: 1\n"),
        ("a: &a {slug: a}\nmodes:\n  - *a\n", f"a: &a {{slug: a}}\nmodes:\n  - *a\n{BLOCK}"),
        ("modes:\n- slug: a\n", "modes:\n- slug: a\n- slug: generated\n  groups:\n    - read\n"),
        ("modes: [{slug: a}] # c\n", 'modes: [{slug: a}, {"slug": "generated", "groups": ["read"]}] # c\n'),
    ],
)
def test_merge_preserves_yaml_comments_and_layout(before, after):
    assert merge_parts("a.yaml", before, GENERATED_MODE) == after


@pytest.mark.parametrize(
    "before",
    [
        "# mine\n",
        'model = "m" # mine\n',
        '[servers.mine] # mine\ncommand = "y"\n\n[other]\na = 1\n',
        'servers = { mine = { command = "y" } } # mine\n',
        'servers.mine.command = "y" # mine\nother = 1\n',
        "[servers.a] # mine\n[other]\n[servers.b]\n",
    ],
)
def test_merge_preserves_toml_comments(before):
    after = merge_parts("a.toml", before, GENERATED_SERVER)

    expected = tomllib.loads(before)
    expected.setdefault("servers", {})["generated"] = {"command": "x"}
    assert tomllib.loads(after) == expected
    assert "# mine" in after


def test_merge_adds_line_only_if_missing():
    line = Item("", (), "/runs/")
    assert merge_parts(".gitignore", "target", line) == "target\n/runs/\n"
    assert merge_parts(".gitignore", "/runs/ \ntarget\n", line) is None


def test_merge_updates_outdated_entry_unless_edited():
    old = ConfigMerger("a.yaml", "", {}, force=False)
    old.add_part(Item("", ("modes",), {"slug": "generated", "groups": ["old"]}, key="slug"))
    text = old.build_text().replace("slug: generated", "slug: generated # note")

    unedited = ConfigMerger("a.yaml", text, old.entry_digests, force=False)
    unedited.add_part(GENERATED_MODE)
    edited = ConfigMerger("a.yaml", text.replace("old", "mine"), old.entry_digests, force=False)
    edited.add_part(GENERATED_MODE)

    assert unedited.build_text() == text.replace("old", "read")
    assert (edited.build_text(), edited.user_modified_entries) == (None, ["modes.generated"])


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("a.json", '{\n"a": }', "line 2"),
        ("a.json", '{"a": 1} /* open', "line 1"),
        ("a.json", "{,}", "line 1"),
        ("a.json", "[]", "mapping at the top"),
        ("a.json", '{"modes": {}}', "list at modes"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.yaml", "modes:\n\t- a\n", "line 2"),
        ("a.yaml", "a: secret\na: secret\n", 'duplicate key "a": line 2'),
        ("a.yaml", "a: 1\n---\nb: 2\n", "another document"),
        ("a.yaml", "a: &a [1]\nmodes: *a\n", "cannot be edited safely"),
        ("a.yaml", "a: &a [*a, *a]\n", "aliases that expand"),
        ("a.yaml", "# padding\n" * 60_000, "over the limit"),
        ("a.toml", "a = \n", "line 1"),
    ],
    ids=lambda value: value[:20],
)
def test_merge_refuses_invalid_or_unsafe_file(path, text, cause):
    with pytest.raises(Refusal, match=cause):
        merge_parts(path, text, GENERATED_MODE)


words = st.text(st.sampled_from("ab -:#/*\"'\\,{}[]\né😀"), max_size=6) | st.sampled_from(["no", "null", "1", "a b"])
data = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
documents = st.fixed_dictionaries(
    {},
    optional={
        "first": data,
        "modes": st.lists(data | st.fixed_dictionaries({"slug": st.just("custom"), "groups": data}), max_size=2),
        "servers": st.dictionaries(st.sampled_from(["a", "generated"]), data),
        "last": data,
    },
)


def add_generated_entries(document):
    servers = document.get("servers", {}) | {"generated": GENERATED_SERVER.value}
    return document | {"modes": [*document.get("modes", []), MODE], "servers": servers}


@given(documents, st.sampled_from([None, 0, 2, "\t"]))
def test_merge_preserves_data_of_any_json(document, indent):
    text = merge_parts("a.json", json.dumps(document, indent=indent), GENERATED_MODE, GENERATED_SERVER, force=True)
    assert json.loads(text) == add_generated_entries(document)


@settings(max_examples=60)
@given(documents, st.sampled_from([True, False, None]), st.sampled_from([0, 2]))
def test_merge_preserves_data_of_any_yaml(document, flow_style, offset):
    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = flow_style
    writer.indent(sequence=offset + 2, offset=offset)
    writer.dump(json.loads(json.dumps(document)), stream)
    assume(not re.search(r"[ \[{]:\S", stream.getvalue()))  # the library writes this, and cannot read it

    text = merge_parts("a.yaml", stream.getvalue(), GENERATED_MODE, GENERATED_SERVER, force=True)
    assert load_yaml(text) == add_generated_entries(load_yaml(stream.getvalue()))


@given(data)
def test_format_block_yaml_round_trips(value):
    assert load_yaml(format_block_yaml(value)) == value
