import json

import pytest
from click.testing import CliRunner

from camel_kit_core.cli import main
from camel_kit_core.protocol.raw_output import read_raw_output
from camel_kit_core.storage.run_store import STATE_FILES, RunStore
from tests.support import write_files

RAW_OUTPUT = "=== camel-kit result t1-abc\nstatus: done\n=== file a.yaml\na:\n    b: x > 1\n=== end"
SUBMITTED_TEXT = "<result>" + RAW_OUTPUT.replace("    ", " ").replace(">", "&gt;")


@pytest.fixture
def store(tmp_path):
    store = RunStore(tmp_path, "run-abc")
    write_files(store.directory, {STATE_FILES[0]: "", "briefs/t1-abc.md": "", "briefs/t2-abc.md": ""})
    return store


def run_keep_reply(store, event):
    return CliRunner().invoke(main, ["keep-reply", "--project-dir", str(store.project)], input=event)


def test_read_raw_output_returns_the_output_that_the_hook_saved(store):
    assert read_raw_output(store, SUBMITTED_TEXT) == SUBMITTED_TEXT

    assert run_keep_reply(store, json.dumps({"last_assistant_message": RAW_OUTPUT})).exit_code == 0

    assert read_raw_output(store, SUBMITTED_TEXT) == RAW_OUTPUT
    assert read_raw_output(store, SUBMITTED_TEXT.replace("t1", "t2")) == SUBMITTED_TEXT.replace("t1", "t2")


@pytest.mark.parametrize(
    "reply", [None, "chatter", RAW_OUTPUT.replace("t1", "t9"), RAW_OUTPUT.replace("t1", "../briefs/t1")]
)
def test_keep_reply_saves_nothing_for_an_unknown_task(store, reply):
    assert run_keep_reply(store, json.dumps({"last_assistant_message": reply})).exit_code == 0
    assert not list(store.project.rglob("*.verbatim"))


def test_keep_reply_exits_with_1_on_an_invalid_event(store):
    assert run_keep_reply(store, "not json").exit_code == 1  # exit code 2 would make the host continue the worker
