import re

import pytest

from camel_kit_mule.simulation.oracle import SimulationError


def is_match(text, matcher):
    return bool(re.fullmatch(re.fullmatch(r"@matches\('(.*)'\)@", matcher)[1], text))


def test_volatile_values_become_matchers_that_keep_their_format(simulate):
    script = (
        "{id: 'A-' ++ uuid(), day: now() as String {format: 'yyyy-MM-dd'}, dice: randomInt(6), token: '2001-03-04'}"
    )

    body = simulate(f'<set-payload value="#[{script}]"/>').reply["body"]

    assert is_match("A-0f8fad5b-d9cb-469f-a165-70867728950e", body["id"])
    assert not is_match("B-0f8fad5b-d9cb-469f-a165-70867728950e", body["id"])
    assert is_match("2031-12-31", body["day"])
    assert not is_match("31.12.2031", body["day"])
    assert is_match("3", body["dice"])
    assert body["token"] == "2001-03-04"


def test_text_that_looks_like_matcher_is_escaped(simulate):
    reply = simulate(
        """<set-variable variableName="a" value="@absent@"/><set-payload value="#[['@present@', '@ignore@']]"/>"""
    ).reply

    assert reply["body"] == ["@matches('@present@')@", "@matches('@ignore@')@"]
    assert reply["variables"] == {"a": "@matches('@absent@')@"}


@pytest.mark.parametrize(
    "steps",
    [
        '<choice><when expression="#[now().year > 2050]"><set-payload value="a"/></when></choice>',
        '<set-payload value="#[(0 to randomInt(9)) map $]"/>',
        '<set-payload value="#[{id: uuid(), items: [1, 2] map uuid() distinctBy $}]"/>',
        '<set-payload value="#[{id: uuid(), count: sizeOf([1, 2] map uuid() distinctBy $)}]"/>',
        '<set-payload value="#[{index: {(uuid()): 1}}]"/>',
    ],
)
def test_simulation_refuses_volatile_path_or_structure(simulate, steps):
    with pytest.raises(SimulationError, match="depends on the clock or on a random value"):
        simulate(steps)
