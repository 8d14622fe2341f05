"""The defaults with which a flow splits a large file."""

import pytest

from camel_kit_project.defaults.guarantees import describe_delivery
from camel_kit_routes.parsers.yaml.source_tree import get_yaml_root
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from tests.plugins.project.test_defaults import patch_route
from tests.support.defaults import format_design, format_flow, format_route

LINES = 'split: {tokenize: {token: "\\n"}, steps: [{to: "log:out"}]}'
ROWS = 'split: {simple: "${body}", steps: [{to: "log:out"}]}'
CSV = "unmarshal: {csv: {}}"


def add_streaming(split):
    return split.replace("split: {", "split: {streaming: true, ")


def patch_steps(root, source, steps):
    scope = patch_route(root, format_design(format_flow(source)), format_route(source, *steps))
    return convert_to_data(get_yaml_root(scope.usage))[-1]["route"]["from"]


def parse_steps(steps):
    return [convert_to_data(parse_yaml(step)) for step in steps]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([LINES], [add_streaming(LINES)]),
        (["log: started", LINES], ["log: started", add_streaming(LINES)]),
        ([CSV, ROWS], ["unmarshal: {csv: {lazyLoad: true}}", add_streaming(ROWS)]),
        (
            ["unmarshal: {csv: {useMaps: true}}", add_streaming(ROWS), "setBody: {constant: done}"],
            ["unmarshal: {csv: {useMaps: true, lazyLoad: true}}", add_streaming(ROWS), "setBody: {constant: done}"],
        ),
    ],
)
def test_split_of_source_file_streams(tmp_path, steps, expected):
    assert patch_steps(tmp_path, "file:in", steps)["steps"] == parse_steps(expected)


@pytest.mark.parametrize(
    ("source", "steps"),
    [
        ("direct:start", [LINES]),
        ("file:in", [LINES.replace("split: {", "split: {streaming: false, ")]),
        ("file:in", [LINES.replace("split: {", "split: {parallelProcessing: true, aggregationStrategy: s, ")]),
        ("file:in", [LINES.replace("log:out", "log:${exchangeProperty.CamelSplitSize}")]),
        ("file:in", ["unmarshal: {json: {}}", ROWS]),
        ("file:in", [CSV, ROWS, 'log: "${body.size()} rows"']),
        ("file:in", ["convertBodyTo: {type: String}", LINES]),
    ],
)
def test_split_is_unchanged_when_streaming_would_alter_or_not_help(tmp_path, source, steps):
    assert patch_steps(tmp_path, source, steps)["steps"] == parse_steps(steps)


@pytest.mark.parametrize(("steps", "expected"), [([LINES], True), (['to: "log:out"'], False)])
def test_remote_source_downloads_to_disk_only_when_file_is_streamed(tmp_path, steps, expected):
    uri = patch_steps(tmp_path, "sftp://host/in", steps)["uri"]
    assert ("localWorkDirectory={{state.directory:.state}}/order-relay-downloads" in uri) == expected


@pytest.mark.parametrize(("body", "expected"), [([1, 2], True), ("1\n2", False)])
def test_delivery_description_states_size_limit_of_json_file(tmp_path, body, expected):
    example = {"name": "one", "given": {"body": body}, "expect": {"out": {"times": 2}}}
    design = format_design(format_flow("file:in", examples=[example]))
    scope = patch_route(tmp_path, design, format_route("file:in", ROWS))
    assert ("the heap limits its size" in " ".join(describe_delivery(scope, ()))) == expected
