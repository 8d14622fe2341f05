import json
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camel_kit_core.models import WorkerResult
from camel_kit_headless.output import ProgramOutput, parse_events
from tests.hosts.install import PACKAGES
from tests.support import REPOSITORY

FIELDS = "type message role content text usage result error errors is_error stats models tokens part data item"
KEYS = st.sampled_from(FIELDS.split())
LEAVES = st.none() | st.booleans() | st.integers() | st.text() | st.just("assistant")
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=4)
KINDS = "result error text step_finish message_end session.error assistant.message turn.failed item.completed"
NOISE = st.sampled_from(["", "warning: old version\n", "[WARN] slow\n", "{ not json\n", "[1, 2]\n", "\r\n"])


@given(st.lists(OBJECTS, max_size=3), NOISE, st.sampled_from([None, 2]), st.booleans())
def test_parse_events_finds_events_in_any_layout_among_noise(events, noise, indent, as_array):
    values = [events] if as_array else events
    text = noise + "".join(f"{json.dumps(value, indent=indent, ensure_ascii=False)}\n{noise}" for value in values)

    assert list(parse_events(text + '{"cut": "off')) == events


@pytest.mark.parametrize("host", PACKAGES)
@given(
    st.lists(st.builds(lambda body, kind: body | {"type": kind}, OBJECTS, st.sampled_from(KINDS.split())), max_size=2)
)
def test_parse_output_accepts_events_of_any_shape(host, events):
    result = import_module(f"camel_kit_{host}.worker").parse_output(
        ProgramOutput(events, "", REPOSITORY / "no-such-directory")
    )

    assert isinstance(result, WorkerResult)
    assert isinstance(result.text, str)
    assert isinstance(result.error, str)
