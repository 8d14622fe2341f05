"""The routes in Kamelets, Integrations and Pipes, which wrap the YAML DSL in a Kubernetes resource."""

lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_routes.model import RouteFile
from camel_kit_routes.node_index import index_nodes
from camel_kit_routes.parsers.yaml.node_builder import RouteNodeBuilder
from camel_kit_routes.parsers.yaml.parser import describe_yaml_error
from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, YamlNode, YamlScalar, YamlSequence, parse_yaml_documents
lazy from camel_kit_catalog.catalog import Catalog


def parse_camel_resource(text: str, path: Path, catalog: Catalog) -> RouteFile:
    """Parse the resources in `text`, the content of `path`. A Kamelet becomes a route template of the same name."""
    route_file = RouteFile(path, text, "yaml")
    entries = YamlSequence(1)
    try:
        entries.items += (entry for document in parse_yaml_documents(text) for entry in _iter_entries(document))
    except YamlError as error:
        route_file.problems.append(describe_yaml_error(error))
    builder = RouteNodeBuilder(route_file, catalog)
    builder.read_document(entries)
    route_file.elements += builder.nodes
    index_nodes(route_file, catalog)
    return route_file


def _iter_entries(document: YamlNode | None) -> Iterator[YamlNode]:
    """Yield the top-level entries of the YAML DSL that the resource `document` stands for."""
    if not isinstance(document, YamlMapping):
        return
    kind, spec = document.get_text("kind"), _get_mapping(document, "spec")
    name = _get_mapping(document, "metadata").get_text("name")
    if kind == "Kamelet":
        template = _get_mapping(spec, "template" if "template" in spec.entries else "flow")
        definition = _create_mapping(template.line, id=name)
        definition.entries |= template.entries
        definition.lines |= template.lines
        yield _create_mapping(template.line, routeTemplate=definition)
    elif kind in {"Pipe", "KameletBinding"} and "source" in spec.entries:
        yield _build_pipe_route(name, spec)
    elif isinstance(flows := spec.entries.get("flows"), YamlSequence):
        yield from flows.items


def _build_pipe_route(name: str, spec: YamlMapping) -> YamlMapping:
    """Return the route of the Pipe `name`, from the source, the steps and the sink in `spec`."""
    line, listed_steps = spec.lines["source"], spec.entries.get("steps")
    targets = [*(listed_steps.items if isinstance(listed_steps, YamlSequence) else ()), spec.entries.get("sink")]
    steps = YamlSequence(line)
    steps.items += (
        _create_mapping(target.line, to=_get_pipe_uri(target)) for target in targets if isinstance(target, YamlMapping)
    )
    source = _create_mapping(line, uri=_get_pipe_uri(_get_mapping(spec, "source")), steps=steps)
    return _create_mapping(line, route=_create_mapping(line, id=name, **{"from": source}))


def _get_pipe_uri(endpoint: YamlMapping) -> str:
    reference = _get_mapping(endpoint, "ref")
    scheme = {"Kamelet": "kamelet", "KafkaTopic": "kafka"}.get(reference.get_text("kind"), "knative")
    return endpoint.get_text("uri") or f"{scheme}:{reference.get_text('name')}"


def _get_mapping(parent: YamlMapping, key: str) -> YamlMapping:
    value = parent.entries.get(key)
    return value if isinstance(value, YamlMapping) else YamlMapping(parent.line)


def _create_mapping(line: int, **entries: YamlNode | str) -> YamlMapping:
    mapping = YamlMapping(line)
    for key, value in entries.items():
        mapping.entries[key] = YamlScalar(value, line, plain=False) if isinstance(value, str) else value
        mapping.lines[key] = line
    return mapping
