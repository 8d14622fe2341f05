"""The stored form of `RunState`.

`formats/N.json` is a state in format N with an instance of every stored class. Never edit one: a change to a stored
class needs a migration in `storage/migrations.py` and a file for the new format.
"""

import json
from pathlib import Path
from typing import get_args

import attrs
import pytest

from camel_kit_core.controller.state import RunState
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.storage.migrations import READABLE_FORMATS, STATE_FORMAT
from camel_kit_core.storage.state_codec import decode_state, encode_state
from camel_kit_core.util.files import compute_digest


def read_sample(stored_format):
    return json.loads((Path(__file__).with_name("formats") / f"{stored_format}.json").read_bytes())


def decode_sample(stored_state, stored_format):
    digest = compute_digest(json.dumps(stored_state, separators=(",", ":")))
    return decode_state(json.dumps({"format": stored_format, "digest": digest, "state": stored_state}).encode(), "run")


def find_declared_classes(annotation):
    """Return the attrs classes that `annotation` refers to, directly or through their fields."""
    if attrs.has(annotation):
        return {annotation}.union(*(find_declared_classes(field.type) for field in attrs.fields(annotation)))
    return set().union(*map(find_declared_classes, get_args(annotation)))


def find_instantiated_classes(value):
    """Return the classes of the attrs instances in `value`."""
    if attrs.has(type(value)):
        return {type(value)} | find_instantiated_classes(attrs.astuple(value, recurse=False))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return set().union(*map(find_instantiated_classes, items))


def test_current_format_matches_the_state_classes():
    sample = read_sample(STATE_FORMAT)
    state = decode_sample(sample, STATE_FORMAT)
    assert json.loads(encode_state(state))["state"] == sample
    assert find_instantiated_classes(state) == find_declared_classes(RunState)


@pytest.mark.parametrize("stored_format", READABLE_FORMATS)
def test_decode_reads_every_format(stored_format):
    state = decode_sample(read_sample(stored_format), stored_format)
    assert state.release_digests == {"pom.xml": "pom"}
    assert decode_state(encode_state(state), "run") == state


@pytest.mark.parametrize("stored_format", READABLE_FORMATS)
@pytest.mark.parametrize("get_object", [lambda state: state, lambda state: state["tasks"][0]["usage"]])
def test_decode_refuses_an_unknown_key(stored_format, get_object):
    sample = read_sample(stored_format)
    get_object(sample)["extra"] = 1
    with pytest.raises(Refusal, match=r"unknown keys \['extra'\]") as refusal:
        decode_sample(sample, stored_format)
    assert refusal.value.code == ErrorCode.HANDOFF_READ_FAILED


@pytest.mark.parametrize("stored_format", READABLE_FORMATS)
def test_decode_refuses_each_missing_key(stored_format):
    sample = read_sample(stored_format)
    for key in sample:
        with pytest.raises(Refusal, match=f"missing key.*'{key}'"):
            decode_sample({name: value for name, value in sample.items() if name != key}, stored_format)


@pytest.mark.parametrize("key", ["step", "status"])
def test_decode_refuses_an_unknown_value(key):
    with pytest.raises(Refusal, match="does not match format"):
        decode_sample(read_sample(STATE_FORMAT) | {key: "other"}, STATE_FORMAT)


def test_decode_refuses_a_later_format():
    with pytest.raises(Refusal, match="stored by a later Camel-Kit"):
        decode_sample(read_sample(STATE_FORMAT), STATE_FORMAT + 1)


@pytest.mark.parametrize(
    ("sentence", "kind", "arguments"),
    [
        ("added dependency g:a", "add-dependency", {"dependency": "g:a"}),
        ("replaced dependency g:a with g:b", "replace-dependency", {"old": "g:a", "new": "g:b"}),
        ("took g:a in place of g:a-starter", "substitute-artifact", {"substitute": "g:a", "missing": "g:a-starter"}),
        ("added property a as another name for as", "alias-property", {"alias": "a", "key": "as"}),
        ("renamed property a to b", "rename-property", {"old": "a", "new": "b"}),
        ("replaced image db:1.9 with db:1", "replace-image", {"old": "db:1.9", "new": "db:1"}),
        ("moved port 5432 to 40123", "move-port", {"old": "5432", "new": "40123"}),
        ("restarted the broker", "note", {}),
    ],
)
def test_format_1_migration_parses_repairs(sentence, kind, arguments):
    sample = read_sample(1)
    for holder in (sample, sample["probe_evidence"], sample["evidence"]):
        holder["repairs"] = [sentence]
    state = decode_sample(sample, 1)
    [repair] = state.repairs
    assert (repair.kind, dict(repair.arguments), str(repair)) == (kind, arguments, sentence)
    assert state.probe_evidence.repairs == state.evidence.repairs == (repair,)


@pytest.mark.parametrize(
    ("failure", "expected_code"), [("git-failed: no remote", "git-failed"), ("The budget is spent: 11 of 10", "")]
)
def test_format_1_migration_extracts_the_error_code(failure, expected_code):
    state = decode_sample(read_sample(1) | {"failure": failure}, 1)
    assert (state.failure, state.error_code) == (failure, expected_code)
