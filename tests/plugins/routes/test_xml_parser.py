"""The XML parser: the same model as for YAML, Spring and Blueprint files, errors and limits."""

import json
import random
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_core.api import create_context
from camel_kit_routes.loader import parse_route_file, parse_route_text
from camel_kit_routes.parsers.xml.parser import is_xml_route_file

TEXTS = ["a", "zoë 😀", "x < y & z", 'say "hi"', "{{some.key}}", "${body}", "]]>"]
SPRING = """\
<?xml version="1.0" encoding="ISO-8859-1"?>
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:c="http://camel.apache.org/schema/spring">
  <bean id="pricing" name="rates" class="demo.Pricing"><property name="url" value="{{rates.url}}"/></bean>
  <c:camelContext errorHandlerRef="deadLetters">
    <c:errorHandler id="deadLetters" type="DeadLetterChannel" deadLetterUri="jms:dead"/>
    <c:onException><c:exception>java.io.IOException</c:exception><c:to uri="log:io"/></c:onException>
    <c:route id="price">
      <c:description>Prices für orders</c:description>
      <c:from uri="jms:orders"/>
      <c:to id="store"
            uri="file:out?fileName=a&amp;charset=utf-8"/>
      <c:setBody><c:simple>
        ${body}
      </c:simple></c:setBody>
    </c:route>
  </c:camelContext>
</beans>
"""


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return open_catalog(get_default_target("main"), create_context(tmp_path_factory.mktemp("project")))


def parse_xml_text(text, catalog):
    return parse_route_text(text, catalog, Path("routes.xml"))


def wrap_steps(steps):
    return f'<routes>\n<route id="a"><from uri="direct:a"/>\n{steps}</route></routes>'


def generate_steps(generator, depth=0):
    """Return the same random steps as YAML data and as XML."""
    pairs = [generate_step(generator, depth) for _ in range(generator.randint(1, 3))]
    return [data for data, _ in pairs], "\n".join(xml for _, xml in pairs)


def generate_step(generator, depth):
    text = generator.choice(TEXTS)
    simple, simple_xml = {"simple": {"expression": text}}, f"<simple>{escape(text)}</simple>"
    steps, steps_xml = generate_steps(generator, depth + 1) if depth < 2 else ([{"stop": {}}], "<stop/>")
    return generator.choice(
        [
            ({"to": {"uri": f"log:{text}"}}, f"<to uri={quoteattr(f'log:{text}')}/>"),
            ({"setHeader": {"name": "h", **simple}}, f'<setHeader name="h">{simple_xml}</setHeader>'),
            (
                {"setHeaders": {"headers": [{"name": "h", **simple}]}},
                f'<setHeaders><setHeader name="h">{simple_xml}</setHeader></setHeaders>',
            ),
            ({"marshal": {"json": {"library": "Gson"}}}, '<marshal><json library="Gson"/></marshal>'),
            (
                {"split": {"streaming": "true", **simple, "steps": steps}},
                f'<split streaming="true">{simple_xml}{steps_xml}</split>',
            ),
            (
                {"choice": {"when": [{**simple, "steps": steps}], "otherwise": {"steps": steps}}},
                f"<choice><when>{simple_xml}{steps_xml}</when><otherwise>{steps_xml}</otherwise></choice>",
            ),
            (
                {"doTry": {"steps": steps, "doCatch": [{"exception": ["a.B"], "steps": steps}]}},
                f"<doTry>{steps_xml}<doCatch><exception>a.B</exception>{steps_xml}</doCatch></doTry>",
            ),
        ]
    )


def describe_model(route_file):
    nodes = [
        (node.name, node.kind, node.is_step, node.attributes, list(node.lines), len(node.children))
        for node in route_file.elements
        if node.name != "route"
    ]
    placeholder_count = len(route_file.placeholders)
    return nodes, [endpoint.uri for endpoint in route_file.endpoints], placeholder_count, route_file.problems


@pytest.mark.parametrize("seed", range(40))
def test_xml_has_the_model_of_the_equivalent_yaml(catalog, seed):
    steps, steps_xml = generate_steps(random.Random(seed))
    data = [{"route": {"id": "a", "from": {"uri": "direct:a", "steps": steps}}}]
    yaml_file = parse_route_text(json.dumps(data, ensure_ascii=False), catalog, Path("a.camel.yaml"))
    xml_file = parse_xml_text(wrap_steps(steps_xml), catalog)
    assert describe_model(xml_file) == describe_model(yaml_file)
    for node in xml_file.elements:
        source = xml_file.text[node.span.start : node.span.end]
        assert source.endswith(("/>", f"</{source[1:].split('>')[0].split()[0]}>"))
        assert xml_file.text.count("\n", 0, node.span.start) + 1 == node.line


@pytest.mark.parametrize("seed", range(10))
def test_damaged_file_raises_nothing(catalog, seed):
    generator = random.Random(seed)
    original = generator.choice([SPRING, wrap_steps(generate_steps(generator)[1])])
    tags = ["when", "from", "route", "simple", "errorHandler", "bean", "rest", "beans", "param", "doCatch", "steps"]
    for _ in range(100):
        start = generator.randrange(len(original))
        tag = generator.choice(tags)
        insertion = generator.choice(["", "&", "\ud800", f"<{tag}/>", f"<{tag} id='a'><{tag}/></{tag}>"])
        if insertion.startswith("<"):
            start = original.index(">", start - 2) + 1 if start > 2 else 0
        text = original[:start] + insertion + original[start + (0 if insertion else 9) :]
        route_file = parse_xml_text(text, catalog)
        assert all(1 <= problem.line <= text.count("\n") + 1 for problem in route_file.problems)


@pytest.mark.parametrize("root", ["beans", "blueprint"])
def test_container_file_has_routes_beans_and_handlers(catalog, root):
    route_file = parse_xml_text(SPRING.replace("<beans", f"<{root}").replace("</beans", f"</{root}"), catalog)
    assert (route_file.dsl, route_file.problems) == ("xml", [])
    assert [(route.id, route.description, route.line) for route in route_file.routes] == [
        ("price", "Prices für orders", 7)
    ]
    assert [(endpoint.step, endpoint.uri_text, endpoint.line) for endpoint in route_file.endpoints] == [
        ("deadLetterChannel", "jms:dead", 5),
        ("to", "log:io", 6),
        ("from", "jms:orders", 9),
        ("to", "file:out?fileName=a&charset=utf-8", 11),
    ]
    assert [(expression.text, expression.line) for expression in route_file.expressions] == [("${body}", 13)]
    assert list(route_file.beans) == ["pricing", "rates", "deadLetters"]
    assert route_file.beans["pricing"].get_text("type") == "demo.Pricing"


@pytest.mark.parametrize(
    ("steps", "rule", "fix"),
    [
        ("<setBdy><constant>a</constant></setBdy>", "unknown-step", "setBody"),
        ('<log mesage="a"/>', "unknown-key", "message"),
        ("<setBody><simpel>a</simpel></setBody>", "unknown-language", "simple"),
        ("<marshal><jsn/></marshal>", "unknown-dataformat", "json"),
        ("<when><simple>a</simple></when>", "structure", "<choice>"),
        ('<setBody><constant>a</constant><to uri="log:a"/></setBody>', "structure", "close it"),
        ('<to uri="log:a?b=1&c=2"/>', "xml", "&amp;"),
        ("<log message='&nbsp;'/>", "xml", "correct"),
        ("<step>" * 5000 + "</step>" * 5000, "limit", "route of their own"),
    ],
    ids=lambda value: value[:20],
)
def test_mistake_is_reported_at_its_line(catalog, steps, rule, fix):
    (problem,) = parse_xml_text(wrap_steps(steps), catalog).problems
    assert (problem.rule, problem.line) == (rule, 3)
    assert fix in problem.fix


@pytest.mark.parametrize("doctype", ['[<!ENTITY secret SYSTEM "URI">]', '[<!ENTITY secret "ab">]', 'SYSTEM "URI"'])
def test_entities_are_never_expanded(catalog, tmp_path, doctype):
    external = tmp_path / "external.dtd"
    external.write_text('<!ENTITY secret "ab">')
    steps = "<setBody><constant>x&secret;</constant></setBody>"
    text = f"<!DOCTYPE routes {doctype.replace('URI', external.as_uri())}>{wrap_steps(steps)}"
    route_file = parse_xml_text(text, catalog)
    assert [problem.rule for problem in route_file.problems] == ["xml"]
    assert route_file.expressions == []


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (SPRING.encode("latin-1"), True),
        (f"<!-- <project> -->{wrap_steps('')}".encode("utf-16"), True),
        (b'<rests><rest path="/a"/></rests>', True),
        (b'<beans><bean id="a" class="b.C"/></beans>', False),
        (b'<manual><sample><from uri="direct:a"/></sample></manual>', False),
    ],
)
def test_route_files_are_recognised_by_content(tmp_path, content, expected):
    (tmp_path / "a.xml").write_bytes(content)
    assert is_xml_route_file(tmp_path / "a.xml") is expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("declared", "codec"),
    [("ISO-8859-1", "latin-1"), ("windows-1252", "cp1252"), ("UTF-16", "utf-16"), ("UTF-8", "utf-8-sig")],
)
def test_file_is_read_in_its_declared_encoding(tmp_path, catalog, declared, codec, newline):
    (tmp_path / "a.xml").write_text(SPRING.replace("ISO-8859-1", declared), codec, newline=newline)
    route_file = parse_route_file(tmp_path / "a.xml", catalog)
    assert [(route.description, route.line) for route in route_file.routes] == [("Prices für orders", 7)]
