"""Scripts give the results that they have in Mule, and an unknown result is never a Mule error."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_mule.dataweave import engine as engine_module
from camel_kit_mule.dataweave.engine_errors import EngineError
from camel_kit_mule.dataweave.engine_modules import CONTRASTING_VALUES
from camel_kit_mule.dataweave.engine_source import format_literal, mask_literals, split_script
from camel_kit_mule.dataweave.sandbox import SandboxProcess
from camel_kit_mule.events import JAVA_TYPE, Event, MuleError, Value

JSON = "application/json"
PROPERTIES = {"tax.rate": "1.5", "greeting": "costs $5", "limit": "3", "mule.correlationId": "c-1"}
EVENT = Event(
    Value('{"name": "Zoë", "count": 2}'.encode(), JSON),
    {"requestPath": "/", "queryParams": {"q": "x"}, "headers": {"x-trace": "t"}},
    {
        "rows": Value(b"a;b\n1;2\n", 'application/csv; separator=";"'),
        "order": Value(b'<order id="7"><item>a</item><item>b</item></order>', "text/xml"),
        "plain": Value.from_data({"a": [1]}),
        "latin": Value("é".encode("latin-1"), "text/plain; charset=ISO-8859-1"),
        "broken": Value(b"{a", JSON),
        "sheet": Value(b"", "application/xlsx"),
    },
    MuleError("HTTP:NOT_FOUND", "gone"),
)


@pytest.mark.parametrize(
    ("script", "expected", "media_type"),
    [
        ("payload.name", "Zoë", JSON),
        ("message.payload.count + vars.plain.a[0]", 3, JSON),
        ("{payload: attributes.queryParams.q} // payload", {"payload": "x"}, JAVA_TYPE),
        ("'$(payload.count) vars.sheet'", "2 vars.sheet", JSON),
        ("attributes.headers['X-Trace']", "t", JAVA_TYPE),
        ("vars.order.order.@id", "7", JAVA_TYPE),
        ("%dw 2.0\noutput json\n---\n[vars.rows[0].b, vars['order'].order.*item]", ["2", ["a", "b"]], JSON),
        ("output java --- [vars.latin, vars.unset, vars.plain?]", ["é", None, True], JAVA_TYPE),
        ("output applicaton/java --- {a: 1, a: 1000 * 1.0}", {"a": 1000}, JAVA_TYPE),
        ("input payload json output json --- do {var a = 1 --- a + payload.count}", 3, JSON),
        ("output json skipNullOn='everywhere' --- {a: null}", {}, JSON),
        ("output java --- [vars.rows.^mimeType, vars.broken.^raw as String]", ["application/csv", "{a"], JAVA_TYPE),
        ("[error.description, error.errorType.identifier, correlationId]", ["gone", "NOT_FOUND", "c-1"], JAVA_TYPE),
        ("[p('greeting'), Mule::p('li' ++ 'mit'), p('unset'), ${limit}]", ["costs $5", "3", None, 3], JAVA_TYPE),
        ("upper(p('limit')) ++ readUrl('classpath://data/codes.json', 'json').DE", "3Germany", JAVA_TYPE),
        ("modules::Mapping::main(payload: payload)", 3, JSON),
        ("import addTax from modules::Prices --- addTax(4)", 6, JAVA_TYPE),
        ("readUrl('classpath://data/codes.json', 'application/json').DE", "Germany", JAVA_TYPE),
        ("readUrl('classpath://data/codes.' ++ 'csv', 'application/csv')[0].name", "France", JAVA_TYPE),
        ("'a\"b' replace /\"/ with vars.plain.a[0]", "a1b", JAVA_TYPE),
    ],
)
def test_script_has_its_result_in_mule(engine, script, expected, media_type):
    value = engine.evaluate(script, EVENT, PROPERTIES)
    assert (json.loads(value.content), value.media_type) == (expected, media_type)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("output text/plain --- payload.name", Value("Zoë".encode(), "text/plain")),
        ("output csv header=false --- [{a: 1, b: 2}]", Value(b"1,2\n", "application/csv")),
        (
            "output application/octet-stream --- dw::core::Binaries::fromHex('00FF')",
            Value(b"\0\xff", "application/octet-stream"),
        ),
        (
            "output application/xml encoding='ISO-8859-1', writeDeclaration=false --- a: 'é'",
            Value(b"<a>\xe9</a>", "application/xml; charset=ISO-8859-1"),
        ),
    ],
)
def test_writer_output_is_returned_as_bytes(engine, script, expected):
    assert engine.evaluate(script, EVENT, {}) == expected


def test_secrets_in_modules_and_resources_have_dummy_values(engine):
    value = engine.evaluate("[modules::Login::login, readUrl('classpath://data/login.json', 'json')]", EVENT, {})
    assert [item["password"][:6] for item in json.loads(value.content)] == ["dummy-", "dummy-"]


def test_output_type_applies_only_without_a_directive(engine):
    assert engine.evaluate("payload.count", EVENT, {}, output_type=JAVA_TYPE) == Value.from_data(2)
    assert engine.evaluate("output json --- 2", EVENT, {}, output_type=JAVA_TYPE).media_type == JSON


def test_java_value_keeps_dates_and_bytes_between_scripts(engine):
    script = "{day: '31.01.2024' as Date {format: 'dd.MM.yyyy'}, bytes: 'a' as Binary, period: |P1D|}"
    value = engine.evaluate(script, EVENT, {})
    assert json.loads(value.content) == {"day": "2024-01-31", "bytes": "a", "period": "P1D"}
    script = "[(payload.day + payload.period) as String {format: 'MM/dd'}, payload.bytes is Binary]"
    assert engine.evaluate(script, Event(value), {}) == Value.from_data(["02/01", True])


@pytest.mark.parametrize(
    "script",
    [
        "payload.name as Number",
        "1 / (payload.count - 2)",
        "vars.unset ++ 'a'",
        "vars.broken.a",
        "dw::Runtime::fail('no')",
        "output application/xml --- payload",
    ],
)
def test_script_failure_is_a_mule_error(engine, script):
    with pytest.raises(MuleError) as raised:
        engine.evaluate(script, EVENT, {})
    assert raised.value.type == "MULE:EXPRESSION"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("lookup('a', {})", "lookup"),
        ("java!java::lang::System::nanoTime()", "java!java::lang"),
        ("{a: 1} as Object {class: 'com.example.Order'}", "com.example.Order"),
        ("output application/yaml --- 1", "application/yaml"),
        ("vars.sheet", "application/xlsx"),
        ("input payload xml --- payload", "declares its payload"),
        ("payload.^class", "class"),
        ("error.errorMessage.payload", "error.errorMessage"),
        ("app.name", "app"),
        ("'${unset}'", "unset"),
        ("1 +", "Missing"),
        ("readUrl('classpath://absent.json')", "no resource"),
        ("[vars.rows, vars.order]", "no output directive"),
        ("fun f(x) = 1 + f(x) --- f(1)", "Stack Overflow"),
    ],
)
def test_unknown_result_is_an_engine_error(engine, script, reason):
    with pytest.raises(EngineError, match=reason):
        engine.evaluate(script, EVENT, {})


def test_fixed_values_are_repeatable_and_differ_in_every_part(engine):
    script = "[modules::Prices::stamp().year, now().hour, dw::core::Dates::today(), uuid()[0], random(), randomInt(9)]"
    first, second, repeated = (
        json.loads(engine.evaluate(script, EVENT, PROPERTIES, fixed_values=CONTRASTING_VALUES[index]).content)
        for index in (0, 1, 0)
    )
    assert first == repeated
    assert all(left != right for left, right in zip(first, second, strict=True))
    assert not engine.is_deterministic("modules::Prices::stamp()")
    assert engine.is_deterministic("'now()' ++ payload.now")


def test_only_deterministic_results_are_cached(engine, monkeypatch):
    assert engine.evaluate("uuid()", EVENT, {}) != engine.evaluate("uuid()", EVENT, {})
    expected = engine.evaluate("payload.count * 21", EVENT, {})
    monkeypatch.delattr(SandboxProcess, "run_script")
    assert engine.evaluate("payload.count * 21", Event(EVENT.payload), {}) == expected


def test_there_is_no_engine_without_the_package(application, monkeypatch):
    monkeypatch.setattr(engine_module, "find_package_directory", lambda: None)
    with engine_module.open_engine(application) as engine:
        assert engine is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("\"'`$()/*\\-{}\n a:="))
def test_masking_keeps_offsets_and_hides_any_string(text):
    assert len(mask_literals(text)) == len(text)
    header = f"var a = {format_literal(text)} "
    assert split_script(f"{header}--- a") == (header, " a")
