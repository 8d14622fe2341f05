"""The matchers that recording derives for values that differ between runs or are private."""

import json
import random
import re
import string
from datetime import UTC, datetime
from uuid import UUID

import pytest

from camel_kit_core.api import create_context
from camel_kit_design.model import Example, ExampleMessage, MessageBody
from camel_kit_verify.recording.body_patterns import generalize_body
from camel_kit_verify.recording.expectations import RouteTraits, UnrecordableError, build_recorded_example
from camel_kit_verify.recording.observation import Observation, ObservedMessage
from camel_kit_verify.recording.private_values import PrivateValues
from camel_kit_verify.recording.text_patterns import TextGeneralizer
from tests.support import write_files

NOW = datetime(2031, 3, 14, 9, 26, tzinfo=UTC)
UUIDS = ("3f2b8c1e-0a4d-4c6b-9e2f-7a1d5b8c9e0f", "a1b2c3d4-e5f6-4a7b-8c9d-0e1f2a3b4c5d", str(UUID(int=0)))
EXAMPLE = Example(
    "one", "flow/one", "one", 0, "", given=(ExampleMessage(MessageBody("text", "in"), {"region": "north"}),)
)


def create_generalizer(input_text=""):
    return TextGeneralizer(input_text, lambda text: text, NOW)


def is_satisfied(expected, actual):
    matcher = re.fullmatch(r"(?s)@matches\('(.*)'\)@", expected)
    return bool(re.fullmatch(matcher[1], actual, re.DOTALL)) if matcher else expected in {actual, "@ignore@"}


def create_message(text, headers=None, **metadata):
    return ObservedMessage(text=text, base64=None, headers=headers or {}, metadata=metadata)


def record_messages(root, *runs, traits=None):
    observations = [Observation(messages={"out": tuple(messages)}) for messages in runs]
    private_values = PrivateValues(root, create_context(root))
    return build_recorded_example(EXAMPLE, observations, traits or RouteTraits(), private_values)


@pytest.mark.parametrize(
    ("runs", "later", "changed"),
    [
        ([f"order {UUIDS[0]} paid", f"order {UUIDS[1]} paid"], f"order {UUIDS[2]} paid", f"order {UUIDS[2]} due"),
        (["at 2031-03-14T09:26:01.5Z: 7"] * 2, "at 2032-01-01T00:00Z: 7", "at 2032-01-01T00:00Z: 8"),
        (["a-20310314.csv"] * 2, "a-20320101.csv", "b-20320101.csv"),
        (["14 March 2031", "13 March 2031"], "1 January 2032", "1-January 2032"),
        ([f"t={NOW.timestamp():.0f}123"] * 2, "t=1", "u=1"),
        (["com.acme.Order@1a2b3c4d"] * 2, "com.acme.Order@99ff001", "com.acme.Item@99ff001"),
        (["n=7 left", "n=-12 left"], "n=3 left", "n=3 right"),
        (["@ignore@"] * 2, "@ignore@", "other"),
        (["@matches('.*')@"] * 2, "@matches('.*')@", "other"),
    ],
)
def test_generalize_text_accepts_later_run_and_rejects_change(runs, later, changed):
    expected = create_generalizer().generalize_text(runs)

    assert all(is_satisfied(expected, text) for text in (*runs, later))
    assert not is_satisfied(expected, changed)


@pytest.mark.parametrize(
    "text", ["plain (text)\nof two lines", "due 2019-01-05", f"id {UUIDS[0]}", "given 2031-03-14", ""]
)
def test_generalize_text_keeps_constant_text(text):
    assert create_generalizer("given 2031-03-14").generalize_text([text, text]) == text


def test_generalize_text_matches_every_run_of_random_texts():
    generator = random.Random(15)
    pieces = [*string.punctuation, " ", "\n", "é", "a", "B7", "12", "0.5", "2031-03-14", "09:26", "@ignore@", *UUIDS]
    for _ in range(2000):
        base = generator.choices(pieces, k=generator.randrange(8))
        runs = [
            "".join(generator.choice(pieces) if generator.random() < 0.15 else part for part in base) for _ in range(3)
        ]
        expected = create_generalizer().generalize_text(runs)
        assert all(is_satisfied(expected, text) for text in runs), (runs, expected)


def test_generalize_body_narrows_matchers_to_json_members():
    runs = [f'{{"price": 9.50, "lines": [{{"id": "{uuid}", "n": {index}}}]}}' for index, uuid in enumerate(UUIDS[:2])]

    body = generalize_body(runs, create_generalizer())

    assert body.kind == "json"
    assert '"price":9.50' in body.text
    (line,) = json.loads(body.text)["lines"]
    assert is_satisfied(line["id"], UUIDS[2])
    assert is_satisfied(line["n"], "41")
    assert not is_satisfied(line["n"], "text")


def test_generalize_body_narrows_matchers_to_xml_nodes():
    runs = [f'<a id="{uuid}"><!-- {uuid} --><b>1 &lt; 2</b><c><![CDATA[@ignore@]]></c></a>' for uuid in UUIDS[:2]]

    body = generalize_body(runs, create_generalizer())

    assert body.kind == "xml"
    assert re.fullmatch(r"""<a id="@matches\(.*\)@"><b>1 &lt; 2</b><c>@matches\('@ignore@'\)@</c></a>""", body.text)


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"<<": 1}', '["\\ud800"]', "[NaN]", "[" * 90 + "]" * 90])
def test_generalize_body_records_json_that_yaml_cannot_hold_as_text(text):
    assert generalize_body([text, text], create_generalizer()) == MessageBody("text", text)


def test_recorded_example_has_no_private_value(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOYMENT_REGION", "eu-central-seven")
    files = {
        "src/main/resources/application.properties": "api.token=tr0ub4dor-and-3\ngreeting=Good morning\n",
        ".env": "PARTNER_HOST=partner.internal.example\n",
    }
    text = json.dumps({"a": "use tr0ub4dor-and-3 now", "b": "eu-central-seven", "c": "Good morning", "password": "x1"})
    message = create_message(text, {"Authorization": "Basic YTpi", "target": "partner.internal.example"})

    (recorded,) = record_messages(write_files(tmp_path, files), [message], [message]).expect["out"]

    assert json.loads(recorded.body.text) == {
        "a": "@matches('use .+ now')@",
        "b": "@matches('.+')@",
        "c": "Good morning",
        "password": "@ignore@",
    }
    assert recorded.headers == {"Authorization": "@ignore@", "target": "@matches('.+')@"}


def test_recorded_example_has_only_headers_that_route_controls(tmp_path):
    headers = {"CamelFileLength": "3", "User-Agent": "client/5", "lane": "bulk", "CamelHttpQuery": "a=1"}
    message = create_message("out", headers, key="k", file="a:b.txt")
    traits = RouteTraits(frozenset({"CamelHttpQuery"}), removes_headers=True)

    (recorded,) = record_messages(tmp_path, [message] * 2, [message] * 2, traits=traits).expect["out"]

    assert recorded.headers == {"lane": "bulk", "CamelHttpQuery": "a=1", "region": "@absent@"}
    assert (recorded.key, recorded.file, recorded.times) == ("k", r"@matches('a:b\.txt')@", 2)


def test_recorded_example_is_unordered_when_order_differs(tmp_path):
    messages = [create_message("a"), create_message("b")]

    recorded = record_messages(tmp_path, messages, messages[::-1])

    assert recorded.unordered == ("out",)
    assert [message.body.text for message in recorded.expect["out"]] == ["a", "b"]


def test_input_is_unrecordable_when_message_count_differs(tmp_path):
    with pytest.raises(UnrecordableError, match="different paths"):
        record_messages(tmp_path, [create_message("a")], [create_message("a")] * 2)
