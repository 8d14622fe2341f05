import json
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_mule.dataweave.syntax import nodes
from camel_kit_mule.dataweave.syntax.parser import parse_script
from camel_kit_mule.dataweave.syntax.scanner import MAX_LENGTH, UnsupportedSyntaxError

JSON_DATA = st.recursive(
    st.none() | st.booleans() | st.integers(min_value=0) | st.text(),
    lambda children: st.lists(children, max_size=3) | st.dictionaries(st.text(), children, max_size=3),
    max_leaves=8,
)
TOKENS = st.sampled_from(
    [
        *"()[]{}.,:\"'`$#@*/|?!=-+\\ \n",
        *("a", "1", "if", "else", "as", "do", "var ", "fun ", "match", "case", "->", "---", "output ", "$(", "/*"),
    ]
)


def parse_body(text):
    return parse_script(text).body


def convert_literal(node):
    if isinstance(node, nodes.ObjectLiteral):
        return {member.key.value: convert_literal(member.value) for member in node.members}
    return list(map(convert_literal, node.items)) if isinstance(node, nodes.ArrayLiteral) else node.value


def test_parser_reads_header():
    script = parse_script(
        """%dw 2.0
        import addTax, round from modules::Tax // a comment
        ns shop http://shop.example/orders
        input payload application/xml
        output application/csv header=false, separator=";"
        var rate: Number = 1.50
        fun scale(amount: Number, factor = 2) = amount * factor
        ---
        shop#"order" @(id: 1): payload.shop#order.*item"""
    )

    assert script.imports == (nodes.Import("modules::Tax", ("addTax", "round")),)
    assert script.namespaces == {"shop": "http://shop.example/orders"}
    assert (script.input_types, script.output_type) == ({"payload": "application/xml"}, "application/csv")
    assert script.output_properties == {"header": nodes.Literal(False), "separator": nodes.Literal(";")}
    rate, scale = script.declarations
    assert rate == nodes.Declaration("rate", nodes.Literal(Decimal("1.50")))
    assert [parameter.name for parameter in scale.value.parameters] == ["amount", "factor"]
    (member,) = script.body.members
    assert (member.namespace, member.key, len(member.attributes)) == ("shop", nodes.Literal("order"), 1)
    order = nodes.Selector(nodes.Name("payload"), "order", namespace="shop")
    assert member.value == nodes.Selector(order, "item", nodes.SelectorKind.ALL_VALUES)


@pytest.mark.parametrize(
    ("text", "parenthesized"),
    [
        ("a + b * c - d", "(a + (b * c)) - d"),
        ("a or b and c == d < e", "a or (b and (c == (d < e)))"),
        ("a default b ++ c default d", "(a default b) ++ (c default d)"),
        ("a default b == c", "a default (b == c)"),
        ("not a or b", "not (a or b)"),
        ("!a or b", "(not a) or b"),
        ("a.b as Number * 2", "((a.b) as Number) * 2"),
        ("a map $.b filter $ > 1", "filter(map(a, $.b), $ > 1)"),
        ("a map (x, i) -> x ++ i", "map(a, (x, i) -> (x ++ i))"),
        ("if (a) b else if (c) d else e ++ f", "if (a) b else (if (c) d else (e ++ f))"),
        ("a: b: 1", "{a: {b: 1}}"),
        ("using (a = 1) a", "do {var a = 1 --- a}"),
        ('"x$a $(b.c)"', '"x$(a) $(b.c)"'),
        ("a / b / c", "(a / b) / c"),
    ],
)
def test_parser_groups_operands_by_precedence(text, parenthesized):
    assert parse_body(text) == parse_body(parenthesized)


def test_walk_yields_nested_nodes_in_source_order():
    body = parse_body("{(a: b) if c?, (d): e[?(f matches /x+/)] match {case g is Date -> |2024-01-31| else -> h[0]}}")

    assert "".join(node.name for node in body.walk() if isinstance(node, nodes.Name)) == "bcdematchesfgh"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("%dw 1.0\n---\n1", 1),
        ("%dw 2.0\ntype Id = String\n---\n1", 2),
        ("\n\npayload update { case .a -> 1 }", 3),
        ("${port} + 1", 1),
        ('"open', 1),
        pytest.param("[" * 5000, 1, id="arrays"),
        pytest.param("{a @(" + "a @(" * 5000, 1, id="attributes"),
        pytest.param('"$(' * 5000, 1, id="strings"),
        pytest.param("do {fun f(a = " * 5000, 1, id="blocks"),
        pytest.param("1" + " " * MAX_LENGTH, 1, id="length"),
    ],
)
def test_parser_reports_line_of_unsupported_syntax(text, line):
    with pytest.raises(UnsupportedSyntaxError, match="unsupported") as error:
        parse_script(text)

    assert error.value.line == line


@settings(max_examples=60)
@given(JSON_DATA)
def test_parser_reads_json_as_literals(data):
    assert convert_literal(parse_body(json.dumps(data).replace("$", r"\$"))) == data


@settings(max_examples=200)
@given(st.lists(TOKENS, max_size=12))
def test_parser_raises_no_other_error_for_any_tokens(tokens):
    with suppress(UnsupportedSyntaxError):
        assert isinstance(parse_script("".join(tokens)), nodes.Script)
