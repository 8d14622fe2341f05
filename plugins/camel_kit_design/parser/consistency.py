"""Design errors that involve more than one block."""

lazy from collections.abc import Mapping

from camel_kit_design.called_flows import find_interception_error, list_named_flow_ids
from camel_kit_design.parser.examples import RESERVED_NAMES
from camel_kit_design.parser.node_reader import parse_boolean
from camel_kit_design.parser.paths import normalize_path
lazy from camel_kit_design.input_files import list_input_files
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_design.parser.node_reader import NodeReader
lazy from camel_kit_design.parser.nodes import DesignNode


def check_consistency(reader: NodeReader, design: Design, nodes: Mapping[str, DesignNode]) -> None:
    """Report sink names and files on which the flows of `design` conflict. `nodes` has each flow's block by id."""
    owners = {
        normalize_path(path): "one of the user's own, which no task may change" for path in list_input_files(design)
    }
    owners |= {normalize_path(flow.route_file): f"the route of `{flow.id}`" for flow in design.flows.values()}
    _check_route_files(reader, design, nodes)
    uris: dict[str, tuple[str, str]] = {}
    for flow in design.flows.values():
        reader.flow_id, node = flow.id, nodes[flow.id]
        for name, uri in flow.sinks.items():
            first_uri, first_flow = uris.setdefault(name, (uri, flow.id))
            if uri and first_uri and uri != first_uri:
                message = f"`{name}` is another URI in flow `{first_flow}`; a name means one URI in the whole design"
                reader.add_finding(
                    _get_key_line(node, "to", name), message, "write the same URI, or choose another name"
                )
        for path in flow.files:
            if owner := owners.get(normalize_path(path)):
                reader.add_finding(
                    _get_key_line(node, "files"),
                    f"`{path}` is {owner}",
                    "remove it from `files`, or choose another name",
                )
            owners.setdefault(normalize_path(path), f"already a file of `{flow.id}`")
        _check_expected_names(reader, design, flow, node)
        _check_stubbed_names(reader, design, flow, node)
        _check_unchecked_names(reader, design, flow)
        _check_named_flows(reader, design, flow)
        _check_log_levels(reader, design, flow)
    for flow in design.flows.values():
        reader.flow_id = flow.id
        for path in (*flow.files, flow.route_file):
            parts = normalize_path(path).split("/")
            if any("/".join(parts[:depth]) in owners for depth in range(1, len(parts))):
                reader.add_finding(
                    _get_key_line(nodes[flow.id], "files"),
                    f"a directory of `{path}` is also a file",
                    "rename one of the two",
                )


def _check_route_files(reader: NodeReader, design: Design, nodes: Mapping[str, DesignNode]) -> None:
    """Report each `routeFile` that another flow of `design` generates, or spells in another letter case."""
    first_flows: dict[str, Flow] = {}
    for flow in sorted(design.flows.values(), key=lambda flow: flow.is_in_place):
        first = first_flows.setdefault(normalize_path(flow.route_file), flow)
        if first is flow or (first.is_in_place and first.route_file == flow.route_file):
            continue
        reader.flow_id = flow.id
        reader.add_finding(
            _get_key_line(nodes[flow.id], "routeFile"),
            f"`{flow.route_file}` is also the route file of `{first.id}`",
            f"write `routeFile: {first.route_file}` in both flows",
        )


def _check_expected_names(reader: NodeReader, design: Design, flow: Flow, node: DesignNode) -> None:
    """Report each name in an `expect` of `flow` that is neither a flow that it calls nor a sink that it reaches."""
    undeclared_names = {name for example in flow.examples for name in example.expect} - flow.sinks.keys()
    reachable_flows = design.get_reachable_flows(flow.id) if undeclared_names else []
    if any(called not in design.flows for caller in reachable_flows for called in caller.calls):
        return  # a gap for the planner: the missing flow may have these sinks
    known_names = [name for reached in reachable_flows for name in reached.sinks]
    known_names += design.get_called_flow_ids(flow.id) if undeclared_names else []
    for item in reader.read_items(_get_child(node, "examples")):
        expect = _get_child(item, "expect")
        for name in undeclared_names.difference(known_names).intersection(expect.key_lines if expect else ()):
            message = f"`{name}` in `expect` is not a name in the `to` of this flow or of one that it calls"
            reader.add_unknown_name_finding(
                _get_key_line(item, "expect", name), message, name, [*known_names, *RESERVED_NAMES], "add it to `to`"
            )


def _check_stubbed_names(reader: NodeReader, design: Design, flow: Flow, node: DesignNode) -> None:
    """Report each name in a `replies` of `flow` that is not in `expect` or `unchecked`, and is no called flow."""
    for item in reader.read_items(_get_child(node, "examples")):
        replies, expect, record = (_get_child(item, key) for key in ("replies", "expect", "record"))
        if replies is None or (record and parse_boolean(record)):
            continue
        expected_names = set(expect.key_lines if expect else ()).difference(RESERVED_NAMES)
        expected_names.update(str(name.value).strip() for name in reader.read_items(_get_child(item, "unchecked")))
        for name, line in replies.key_lines.items():
            if name not in expected_names and name not in design.get_called_flow_ids(flow.id):
                message = f"`{name}` is in `replies` but not in `expect`, so the call itself would go unchecked"
                reader.add_finding(line, message, f"list under `expect` what `{name}` receives")


def _check_named_flows(reader: NodeReader, design: Design, flow: Flow) -> None:
    """Report each called flow that an example of `flow` names, and whose calls a test cannot intercept."""
    for example in flow.examples:
        for name in list_named_flow_ids(design, flow, example):
            if name in design.flows and (cause := find_interception_error(design, flow, design.flows[name])):
                message = f"an example cannot name the flow `{name}`, because {cause}"
                reader.add_finding(example.line, message, "write the name that its source has in `to` instead")


def _check_log_levels(reader: NodeReader, design: Design, flow: Flow) -> None:
    """Report each sink at which an example of `flow` expects a `level`, and which is not a log."""
    for example in flow.examples:
        for name, messages in example.expect.items():
            if any(item.level for item in messages) and not design.sinks.get(name, "").startswith(("log:", "{{")):
                message = f"`{name}` is not a `log:` sink, so its messages have no `level`"
                reader.add_finding(example.line, message, "remove `level`, or put it under `body` or `headers`")


def _check_unchecked_names(reader: NodeReader, design: Design, flow: Flow) -> None:
    """Report each name in an `unchecked` of `flow` that is a sink of neither it nor a flow that it calls."""
    for example in (example for example in flow.examples if example.unchecked):
        flows = design.get_reachable_flows(flow.id)
        if any(called not in design.flows for caller in flows for called in caller.calls):
            return  # the missing flow may have these sinks
        sink_names = [name for reached in flows for name in reached.sinks]
        for name in (name for name in example.unchecked if name not in sink_names):
            message = f"`{name}` in `unchecked` is not a name in the `to` of this flow or of one that it calls"
            reader.add_unknown_name_finding(example.line, message, name, sink_names, "remove it")


def _get_child(node: DesignNode, key: str) -> DesignNode | None:
    return node.value.get(key) if isinstance(node.value, dict) else None


def _get_key_line(node: DesignNode, *keys: str) -> int:
    """Return the line of the key at the path `keys` in `node`, or that of its closest existing parent."""
    child = _get_child(node, keys[0])
    return _get_key_line(child, *keys[1:]) if child and keys[1:] else node.key_lines.get(keys[0], node.line)
