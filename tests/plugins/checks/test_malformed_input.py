"""Files as people save them, files past the limits, and files that are anything at all."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from camel_kit_syntax.yaml_tree import YamlError, convert_to_data, parse_yaml
from tests.support.routes import FIRST_STEP_LINE, PROPERTIES_PATH, build_route, summarize_violations, validate_route

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
WORDS = st.sampled_from(
    [
        "route",
        "from",
        "uri",
        "steps",
        "parameters",
        "to",
        "toD",
        "log",
        "choice",
        "when",
        "otherwise",
        "expression",
        "simple",
        "constant",
        "id",
        "name",
        "beans",
        "type",
        "marshal",
        "json",
        "aggregate",
        "onException",
        "exception",
        "rest",
        "get",
        "doTry",
        "doCatch",
        "enrich",
        "ref",
        "properties",
        "errorHandler",
    ]
)
PIECES = "${ } {{ ' body header. : ? & = # ( ) [ sql: log: file: http:// direct: kafka rest: dataformat: RAW( && == @"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), " ", "1", "\n"]), max_size=8).map("".join)
DATA = st.recursive(
    st.none() | TEXTS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3)
)


def test_parse_yaml_follows_yaml_1_2():
    text = "{a: off, b: 010, c: '1', d: ~, e: 1e3, f: 12:30, uri: timer:a?b=c}"
    assert convert_to_data(parse_yaml(text)) == {
        "a": "off",
        "b": 10,
        "c": "1",
        "d": None,
        "e": 1000,
        "f": "12:30",
        "uri": "timer:a?b=c",
    }


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | TEXTS,
        lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
        max_leaves=12,
    )
)
def test_parse_yaml_round_trips_json(data):
    assert convert_to_data(parse_yaml(json.dumps(data))) == data


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        ("a: 1\nb: c: d", 2, "quotes"),
        ("a:\n\tb: 1", 2, "spaces"),
        ("```yaml\na: 1\n```", 1, "fence"),
        ('a: "b\nc: d\n', 1, "close"),
        ("a: 1\n---\nb: 2", 3, "---"),
    ],
)
def test_parse_yaml_reports_line_and_fix_on_syntax_error(text, line, fix):
    with pytest.raises(YamlError) as caught:
        parse_yaml(text)
    assert caught.value.line == line
    assert fix in caught.value.fix


@pytest.mark.parametrize(
    "text",
    [BOMB, "&a [*a]", "[" * 100_000, "- " * 5000 + "a", "#" * (9 << 20), "- {uri: log:a}\n" * 40_000],
    ids=range(6),
)
def test_validate_rejects_file_over_limit(text, tmp_path):
    assert summarize_violations(validate_route(tmp_path, text)) == [("limit", "error")]


def test_validate_checks_nesting_within_limit(tmp_path):
    step = "log: '${bdy}'"
    for _ in range(60):
        step = f"step: {{steps: [{{{step}}}]}}"
    assert summarize_violations(validate_route(tmp_path, build_route(step))) == [("simple-function", "error")]


def test_validate_ignores_byte_order_mark_and_crlf(tmp_path):
    text = "\ufeff" + build_route("log: '{{host}} ${bdy}'").replace("\n", "\r\n")
    violations = validate_route(tmp_path, text, {PROPERTIES_PATH: "\ufeffhost = é\r\n"})
    assert [(violation.rule, violation.line) for violation in violations] == [("simple-function", FIRST_STEP_LINE)]


def test_validate_terminates_on_circular_properties(tmp_path):
    [violation] = validate_route(tmp_path, build_route("log: '{{a}}'"), {PROPERTIES_PATH: "a={{a}}{{a}}{{a}}{{a}}"})
    assert violation.message == "the value of a never ends"


@settings(max_examples=250, suppress_health_check=list(HealthCheck))
@given(step=st.dictionaries(WORDS, DATA, max_size=2), text=TEXTS)
def test_validate_gives_line_and_fix_for_any_content(step, text, tmp_path):
    steps = [step, {"to": text}, {"toD": text}, {"filter": {"simple": text}}, {"setBody": {"constant": text}}]
    document = json.dumps([step, {"from": {"uri": text, "steps": steps}}])
    violations = validate_route(tmp_path, document, {PROPERTIES_PATH: f"camel.main.{text}={text}"}, constitution=True)
    assert violations
    assert all(violation.line > 0 and violation.fix for violation in violations)
