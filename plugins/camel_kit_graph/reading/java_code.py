"""The beans that Java code declares, and the endpoints that it sends to outside any route."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator

lazy from tree_sitter import Node

from camel_kit_graph.model import Bean, SourceFile
from camel_kit_graph.reading.text_scan import find_code_property_keys, remove_string_literals
lazy from camel_kit_routes.parsers.java.limits import LimitError
lazy from camel_kit_routes.parsers.java.source import (
    JavaSource,
    get_annotation_name,
    get_children,
    get_field_text,
    get_line,
    get_text,
)

_NAMING_ANNOTATIONS = ("Component", "Service", "Repository", "Named", "Identifier", "BindToRegistry", "Bean")
_BEAN_ANNOTATIONS = (*_NAMING_ANNOTATIONS, "ApplicationScoped", "Singleton", "ConfigurationProperties", "ConfigMapping")
_SENDER_ANNOTATIONS = ("Produce", "EndpointInject")
_SENDER_METHOD = re.compile(
    r"(?:async(?:Callback)?)?(?:[sS]end|[rR]equest)(?:Body\w*)?|toF?|(?:get|withDefault|setDefault)Endpoint(?:Uri)?|endpoint"
)
# Code that has none of these cannot send to an endpoint.
SENDER_PATTERN = re.compile(
    r"ProducerTemplate|ProxyBuilder|createProducer|createAsyncProducer|@(?:Produce|EndpointInject|RecipientList"
    r"|RoutingSlip|DynamicRouter)\b|CamelReactiveStreams"
)
_UNTRACEABLE_SENDER = re.compile(
    r"ProxyBuilder|create(?:Async)?Producer\(|@(?:RecipientList|RoutingSlip|DynamicRouter)\b|CamelReactiveStreams"
)
_BEAN_PATTERN = re.compile(rf"@(?:[\w.]+\.)?(?:{'|'.join(_BEAN_ANNOTATIONS)})\b|\b(?:bind|addComponent)\(")
_ANNOTATION_NAME = rf"@(?:[\w.]+\.)?({'|'.join(_BEAN_ANNOTATIONS + _SENDER_ANNOTATIONS)})\b"
_METHOD_NAME = rf"\b(bind|addComponent|{_SENDER_METHOD.pattern})\s*\("
_DECLARATIONS = frozenset({"class_declaration", "record_declaration", "interface_declaration"})


class SenderCall(NamedTuple):
    """Code that sends to `uri`, which is "" if it is computed, or else to the constant `constant`."""

    uri: str
    constant: str
    line: int


class JavaSummary(NamedTuple):
    beans: list[Bean]
    sender_calls: list[SenderCall]


def summarize_java(file: SourceFile, code: str, route_lines: set[int]) -> JavaSummary:
    """Return the beans and the sender calls in `code`, the content of `file` without comments.

    A `to` on one of `route_lines` is a step of a route.
    """
    summary = JavaSummary([], [])
    has_senders = bool(SENDER_PATTERN.search(code))
    if not has_senders and not _BEAN_PATTERN.search(code):
        return summary
    try:
        source = JavaSource(file.path, code)
    except LimitError:
        return JavaSummary([], [SenderCall("", "", 1)] * has_senders)
    annotations = list(_find_nodes(source, _ANNOTATION_NAME, ("annotation", "marker_annotation")))
    summary.beans.extend(_find_annotated_beans(file, annotations))
    for node in (*annotations, *_find_nodes(source, _METHOD_NAME, ("method_invocation",))):
        name = get_annotation_name(node)
        if name in {"bind", "addComponent"} and (bean := _read_bound_bean(file, node)):
            summary.beans.append(bean)
        elif has_senders and (call := _read_sender_call(node, name, route_lines)):
            summary.sender_calls.append(call)
    if match := _UNTRACEABLE_SENDER.search(code):
        summary.sender_calls.append(SenderCall("", "", code.count("\n", 0, match.start()) + 1))
    return summary


def find_uri_constants(code: str) -> list[tuple[str, str]]:
    """Return the name and the value of each constant in `code`. The value is "" unless it is one string literal."""
    return re.findall(r'\bString\s+([A-Z][A-Z0-9_]*)\s*=(?:\s*"([^"\\\n]*)"\s*;)?', code)


def find_variable_types(code: str) -> dict[str, str]:
    """Map the fields, parameters and variables in `code` to the simple names of their classes."""
    declarations = re.findall(r"\b([A-Z]\w*+)(?:<[\w\s,.?<>]{0,200}>)?\s+([a-z]\w*+)\s*[;=,)]", code)
    return {name: type_name for type_name, name in declarations}


def find_class_references(code: str, variable_types: dict[str, str]) -> set[str]:
    """Return the classes that `code` instantiates or calls, and those of its variables among `variable_types`."""
    code = remove_string_literals(code)
    classes = re.findall(r"\bnew\s+(?:[a-z]\w*\.)*([A-Z]\w*)|\b([A-Z]\w*+)(?:\.class\b|::|\.[a-z]\w*\()", code)
    variables = re.findall(r"(?:(?<=this\.)|(?<![\w.]))([a-z]\w*+)(?!\()", code)
    return {first or second for first, second in classes} | {
        variable_types[name] for name in variables if name in variable_types
    }


def _find_nodes(source: JavaSource, pattern: str, node_types: tuple[str, ...]) -> Iterator[Node]:
    """Yield each node of one of `node_types` whose name matches the group of `pattern`. This spares a tree walk."""
    for match in re.finditer(pattern.encode(), source.data):
        identifier = source.root.named_descendant_for_byte_range(*match.span(1))
        node = identifier.parent if identifier and identifier.type == "identifier" else None
        node = node.parent if node and node.type == "scoped_identifier" else node
        if node and node.type in node_types:
            yield node


def _find_annotated_beans(file: SourceFile, annotations: list[Node]) -> Iterator[Bean]:
    """Yield a bean for each class, method or field that one of `annotations` registers."""
    names: dict[Node, str] = {}
    for annotation in annotations:
        declaration = annotation.parent and annotation.parent.parent
        if declaration and get_annotation_name(annotation) in _BEAN_ANNOTATIONS:
            arguments = get_field_text(annotation, "arguments")
            match = re.search(r'(?:^\(|\b(?:value|name)\s*=)[\s{]*"([^"]+)"', arguments)
            is_naming = get_annotation_name(annotation) in _NAMING_ANNOTATIONS
            names[declaration] = match[1] if match and is_naming else names.get(declaration, "")
    for declaration, name in names.items():
        text = get_text(declaration)
        name_node = (declaration.child_by_field_name("declarator") or declaration).child_by_field_name("name")
        own_name, line = get_text(name_node), get_line(name_node or declaration)
        if declaration.type in _DECLARATIONS:
            if not re.search(r"\bextends\s+\w*Route(?:Configuration)?Builder\b", text):
                yield Bean(name or own_name[:1].lower() + own_name[1:], own_name, file, line, class_file=file)
        elif declaration.type in {"method_declaration", "field_declaration"}:
            bean_type = get_field_text(declaration, "type").partition("<")[0]
            is_injected = declaration.type == "field_declaration" and "@BindToRegistry" not in text
            if bean_type != "void" and not is_injected and not bean_type.endswith(("RouteBuilder", "RoutesBuilder")):
                references = find_class_references(text, find_variable_types(text))
                yield Bean(
                    name or own_name,
                    bean_type,
                    file,
                    line,
                    references=references,
                    property_keys=find_code_property_keys(text),
                )


def _read_bound_bean(file: SourceFile, call: Node) -> Bean | None:
    """Return the bean that `call`, such as `bind("pricing", new Pricing())`, registers."""
    arguments = get_children(call.child_by_field_name("arguments"))
    if len(arguments) < 2 or arguments[0].type != "string_literal":
        return None
    bean_type = re.match(r"new\s+([\w.]+)|([\w.]+)\.class", get_text(arguments[1]))
    return Bean(get_text(arguments[0])[1:-1], bean_type[1] or bean_type[2] if bean_type else "", file, get_line(call))


def _read_sender_call(node: Node, name: str, route_lines: set[int]) -> SenderCall | None:
    """Return the target of `node`, an annotation or a call of `name`, or None if it names no endpoint."""
    is_call = node.type == "method_invocation"
    arguments = get_children(node.child_by_field_name("arguments"))
    if not arguments or not (_SENDER_METHOD.fullmatch(name) if is_call else name in _SENDER_ANNOTATIONS):
        return None
    argument = arguments[0].child_by_field_name("value") if arguments[0].type == "element_value_pair" else arguments[0]
    line = get_line(node.child_by_field_name("name") or node)
    is_step = name in {"to", "toF"} and line in route_lines and "Template" not in get_text(node).title()
    # With one argument, these send a body to the template's default endpoint.
    uses_default_endpoint = is_call and len(arguments) == 1 and name in {"sendBody", "requestBody", "send"}
    if argument is None or is_step or uses_default_endpoint:
        return None
    text = get_text(argument)
    if argument.type == "string_literal" and name != "toF":
        return SenderCall(text[1:-1], "", line) if re.match(r'"(?:[\w+-]+:|\{\{)', text) else None
    constant = re.fullmatch(r"(?:\w+\.)*?((?:[A-Z]\w*\.)?[A-Z][A-Z0-9_]*)", text)
    prefix = re.match(r'"([\w+-]+:[^"%\\]*)(?:"\s*\+|%)', text)
    return SenderCall(f"{prefix[1]}${{...}}" if prefix else "", constant[1] if constant else "", line)
