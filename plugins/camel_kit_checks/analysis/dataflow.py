"""Follow message data through the steps of a file's routes, to where it is interpolated into other syntax."""

import re
from collections import ChainMap
from typing import NamedTuple
lazy from collections.abc import Mapping

from camel_kit_catalog.schemes import (
    DISCARDING_SCHEMES,
    FILE_SCHEMES,
    INTERNAL_SCHEMES,
    MAIL_SCHEMES,
    SCHEDULER_SCHEMES,
    SQL_SCHEMES,
)
from camel_kit_checks.analysis import taint
from camel_kit_checks.analysis.escaping import ALL_SYNTAXES, get_encoded_syntaxes, is_numeric_type
from camel_kit_checks.analysis.taint import (
    BODY,
    MESSAGE_VALUE,
    OPAQUE_VALUE,
    SAFE_VALUE,
    UNSET_HEADERS,
    TaintScope,
    merge_values,
)
from camel_kit_routes import simple
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_checks.analysis.escaping import Syntax
lazy from camel_kit_checks.analysis.taint import TaintValue
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteExpression, RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

_MAX_VALIDATED_KEYS = 32
_STORES = {
    **dict.fromkeys(("setHeader", "headers", "convertHeaderTo"), "header"),
    **dict.fromkeys(("setVariable", "variables", "convertVariableTo"), "variable"),
    "setProperty": "exchangeProperty",
}
_BODY_SETTERS = frozenset({"setBody", "transform"})
_HANDLER_NAMES = frozenset({"onException", "onCompletion", "intercept", "interceptFrom", "interceptSendToEndpoint"})
_HEADER_SYNTAXES: dict[str, Syntax] = {"header.camelsqlquery": "sql", "header.camelhttpuri": "uri"}
_QUERY_LANGUAGES = frozenset({"jsonpath", "jq", "xpath", "xquery", "tokenize", "xtokenize", "hl7terser"})
_BODY_PRESERVING_SCHEMES = DISCARDING_SCHEMES | FILE_SCHEMES | MAIL_SCHEMES | {"kafka", "seda"}
_MARSHALLED_SYNTAXES: dict[str, frozenset[Syntax]] = {
    "json": frozenset({"json-value"}),
    **dict.fromkeys(("jacksonXml", "jaxb", "soap", "groovyXml"), frozenset({"xml"})),
    "base64": ALL_SYNTAXES,
}
# MongoDB and other lenient parsers also accept a key in single quotes or in none.
_JSON_KEY = r"""(?:"[^"]*"\s*:|'[^']*'\s*:|\$?\w+\s*:\s*(?:["']|\{\s*\$\w))"""
_JSON_TEXT = rf'\s*(?:[\[{{\s]*\{{\s*{_JSON_KEY}|\[[\[\s]*")'
_XML_TEXT = r"(?s)\s*<[?!A-Za-z].*(?:</|/>)"
_SQL_TEXT = (
    r"(?is)\s*(?:select\s(?:.*\bfrom\s|\s*')|with\s+\w+\s+as\s*\(|(?:insert|merge|upsert|replace)\s+into\s"
    r"|update\s+\S+\s+set\s|delete\s+from\s|(?:create|drop|alter|truncate)\s+table\s|\{?call\s+[\w.]+\s*\("
    r"|(?:\x01|\$\{[^{}]*\})\s+(?:where\s+[\w.]+\s*(?:[=<>]|like\s|in\s)|values\s*\())"
)


class Interpolation(NamedTuple):
    """An expression whose text becomes part of a URI, an SQL statement, JSON or XML."""

    syntax: Syntax
    line: int
    expression: str  # as a message shows it
    sources: frozenset[str]  # of the origins that are not escaped for `syntax`
    route_line: int  # of the `from` or the handler that it belongs to
    scheme: str = ""  # of the endpoint, if it is in a URI


class DataFlowSummary(NamedTuple):
    """The result of tracing one file."""

    interpolations: list[Interpolation]
    assignments: dict[
        tuple[str, int], TaintValue
    ]  # by key and `route_line`: all that a route stores for others to read


def summarize_dataflow(route_file: RouteFile, project: Project) -> DataFlowSummary | None:
    """Return the trace of `route_file`, or None if it has no template that needs one, as is true of most files."""
    is_needed = any(endpoint.dynamic for endpoint in route_file.endpoints) or any(
        map(_may_interpolate, route_file.expressions)
    )
    return trace_dataflow(route_file, project) if is_needed else None


def trace_dataflow(route_file: RouteFile, project: Project) -> DataFlowSummary:
    """Return the unescaped interpolations in `route_file`, and the values that it passes to other routes."""
    tracer = _DataFlowTracer(route_file, project)
    for node in route_file.elements:
        if node.name == "from" or (node.name in _HANDLER_NAMES and not node.is_step):
            tracer.trace_route(node)
    return tracer.summary


def _may_interpolate(expression: RouteExpression) -> bool:
    """Return False if `expression` is certainly not a template of another syntax."""
    owner, text = expression.owner, expression.text
    if owner.name not in _STORES and owner.name not in _BODY_SETTERS:
        return False
    if taint.build_key("header", owner.get_text("name")) in _HEADER_SYNTAXES:
        return True
    is_template = expression.language == "simple" and not (text.startswith("${") and " " not in text)
    return is_template and ("{{" in text or any(re.match(form, text) for form in (_JSON_TEXT, _XML_TEXT, _SQL_TEXT)))


class _DataFlowTracer:
    """Interprets the steps of `route_file` on taint values, and records the results in `summary`."""

    def __init__(self, route_file: RouteFile, project: Project) -> None:
        self.summary = DataFlowSummary([], {})
        self._properties = project.values
        self._route_line = 0
        self._assignments: dict[str, TaintValue] = {}  # of the current route
        self._is_linked = False  # the current route calls another or is called, so that its values can reach one
        self._has_handlers = bool(route_file.error_handlers)
        self._expressions = {expression.owner: expression for expression in route_file.expressions}
        self._endpoints: dict[RouteNode, list[tuple[RouteEndpoint, EndpointUri]]] = {}
        for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
            self._endpoints.setdefault(endpoint.element, []).append((endpoint, uri))
        self._uses_database = any(uri.scheme in SQL_SCHEMES for pairs in self._endpoints.values() for _, uri in pairs)

    def trace_route(self, start: RouteNode) -> None:
        """Add the route or handler that begins at `start` to the summary."""
        self._route_line = start.line
        self._assignments = {}
        self._is_linked = any(uri.scheme == "direct" for _, uri in self._endpoints.get(start, ()))
        self.trace_steps(start, self.create_scope(start))
        if self._is_linked or start.name != "from" or self._has_handlers:
            self.summary.assignments.update({(key, start.line): value for key, value in self._assignments.items()})

    def create_scope(self, start: RouteNode) -> TaintScope:
        """Return the values at `start`, which is a `from` or a handler."""
        scheme = next((uri.scheme for _, uri in self._endpoints.get(start, ())), "direct")
        headers = taint.OTHER_ROUTE_VALUE if scheme in INTERNAL_SCHEMES else MESSAGE_VALUE
        body = SAFE_VALUE if scheme in SCHEDULER_SCHEMES else MESSAGE_VALUE
        from_contract = {"header.operationname": SAFE_VALUE} if scheme in {"cxf", "cxfrs"} else {}
        return TaintScope(ChainMap({BODY: body, UNSET_HEADERS: headers, **from_contract}))

    def trace_steps(self, block: RouteNode, scope: TaintScope) -> bool:
        """Apply the steps of `block` to `scope`, and return whether a message can pass them all."""
        steps = (step for step in block.children if step.is_step and step.name not in {"doCatch", "doFinally"})
        return all(step.get_text("disabled") == "true" or self._trace_step(step, scope) for step in steps)

    def _trace_step(self, step: RouteNode, scope: TaintScope) -> bool:
        """Apply `step` to `scope`, and return whether a message can continue after it."""
        name = step.name
        if name in {"choice", "filter"}:
            return self._trace_branches(step, scope)
        if name == "doTry":
            return self._trace_try(step, scope)
        if name in _HANDLER_NAMES:
            self.trace_steps(step, self.create_scope(step))
        elif name == "split":
            part = scope.create_branch()
            part.values[BODY] = taint.TaintValue(self._evaluate_expression(step, scope).origins)
            self.trace_steps(step, part)
        elif name == "multicast":
            for branch in step.children:
                self._trace_step(branch, scope.create_branch())
        else:
            self._apply_step(step, scope)
            if fallback := step.find_child("onFallback"):
                self.trace_steps(fallback, scope.create_branch())
            self.trace_steps(step, scope)
        return name not in {"stop", "throwException"}

    def _trace_branches(self, step: RouteNode, scope: TaintScope) -> bool:
        """Apply the `choice` or `filter` `step` to `scope`, and return whether any branch continues."""
        branches = [step] if step.name == "filter" else [child for child in step.children if child.name == "when"]
        remaining, outcomes = scope.create_branch(), []
        for branch in branches:
            taken = remaining.create_branch()
            self._apply_predicate(branch, taken)
            if self.trace_steps(branch, taken):
                # What earlier conditions have validated only narrows a value, so it can be left out to stay linear.
                validated = remaining.get_changes() if len(remaining.get_changes()) <= _MAX_VALIDATED_KEYS else {}
                outcomes.append({**validated, **taken.get_changes()})
            remaining.assume_outcome(self._get_simple_text(branch), outcome=False)
        otherwise = next((child for child in step.children if child.name == "otherwise"), None)
        if not otherwise or self.trace_steps(otherwise, remaining):
            outcomes.append(dict(remaining.get_changes()))
        scope.merge_branches(outcomes)
        return bool(outcomes)

    def _trace_try(self, step: RouteNode, scope: TaintScope) -> bool:
        """Apply the `doTry` `step` to `scope`, and return whether its body or a `doCatch` continues."""
        attempt, failed = scope.create_branch(), scope.create_branch()
        outcomes: list[Mapping[str, TaintValue]] = [attempt.get_changes()] if self.trace_steps(step, attempt) else []
        failed.merge_branches([attempt.get_changes(), {}])
        for clause in step.children:
            if clause.name in {"doCatch", "doFinally"}:
                handling = failed.create_branch()
                if self.trace_steps(clause, handling) and clause.name == "doCatch":
                    outcomes.append({**failed.get_changes(), **handling.get_changes()})
        scope.merge_branches(outcomes)
        return bool(outcomes)

    def _apply_step(self, step: RouteNode, scope: TaintScope) -> None:
        """Update `scope` with what `step` itself stores, without its nested steps."""
        name = step.name
        if step in self._endpoints:
            self._apply_send(step, scope)
        elif name.startswith("convert"):
            if is_numeric_type(step.get_text("type")):
                self._assign_value(
                    self._get_key(step, "toName" if step.get_text("toName") else "name"), SAFE_VALUE, scope
                )
        elif name in _STORES or name in _BODY_SETTERS:
            key = self._get_key(step, "name")
            self._assign_value(key, self._evaluate_assignment(step, key, scope), scope)
        elif name in {"setHeaders", "setVariables"}:
            for assignment in step.children:
                self._apply_step(assignment, scope)
        elif name == "validate":
            self._apply_predicate(step, scope)
        elif name in {"marshal", "unmarshal"}:
            self._store_result(step, _convert_format(step, scope), scope)
        elif name in {"bean", "process", "script", "kamelet"}:
            self._apply_code(
                step, f"{step.get_text('beanType')} {step.get_text('ref')} {step.get_text('method')}", scope
            )
        elif name == "aggregate" and (correlation := step.find_child("correlationExpression")):
            scope.values["exchangeProperty.CamelAggregatedCorrelationKey"] = self._evaluate_expression(
                correlation, scope
            )
        elif name == "claimCheck" and step.get_text("operation") in {"Get", "GetAndRemove", "Pop"}:
            scope.values[BODY] = MESSAGE_VALUE

    def _apply_code(self, step: RouteNode, code: str, scope: TaintScope) -> None:
        if step.name != "script":
            self._store_result(step, OPAQUE_VALUE.mark_escaped(get_encoded_syntaxes(code)), scope)
        scope.values[UNSET_HEADERS] = OPAQUE_VALUE

    def _apply_send(self, step: RouteNode, scope: TaintScope) -> None:
        """Check the endpoints of `step`, and update `scope` with the response."""
        for endpoint, uri in self._endpoints[step]:
            self._is_linked |= uri.scheme in INTERNAL_SCHEMES
            if endpoint.dynamic:
                self._check_uri(endpoint, uri, scope)
        uri = self._endpoints[step][-1][1]
        if step.name == "wireTap" or (step.name == "to" and uri.scheme in _BODY_PRESERVING_SCHEMES):
            return
        if uri.scheme in {"bean", "class", "validator", "json-validator"}:
            self._apply_code(step, str(uri), scope)
        elif uri.scheme == "direct":
            scope.values[UNSET_HEADERS] = taint.OTHER_ROUTE_VALUE
            self._store_result(step, merge_values((scope.get_value(BODY), OPAQUE_VALUE)), scope)
        else:
            self._store_result(
                step, MESSAGE_VALUE.mark_escaped(["xml"] if uri.scheme.startswith("xslt") else []), scope
            )

    def _check_uri(self, endpoint: RouteEndpoint, uri: EndpointUri, scope: TaintScope) -> None:
        """Record the values from `scope` that are interpolated into the dynamic `endpoint`, which resolves to `uri`."""
        syntax: Syntax = "sql" if uri.scheme in SQL_SCHEMES else "uri"
        if not endpoint.uri_text:
            expression = self._expressions.get(endpoint.element)
            value = self._evaluate_expression(endpoint.element, scope)
            # Code that computes a whole URI is the route's own choice of destination.
            if expression and value != OPAQUE_VALUE:
                self._record_interpolation(syntax, endpoint.line, f"the {expression.language} expression", value)
            return
        lines = {endpoint.uri_text: endpoint.line} | {
            value: endpoint.get_option_line(name) for name, value in endpoint.parameters.items()
        }
        for text, line in lines.items():
            for function in simple.parse_template(resolve_placeholders(text, self._properties)).outer_functions:
                self._record_interpolation(
                    syntax, line, _format_function(function), scope.evaluate_function(function), uri.scheme
                )

    def _evaluate_assignment(self, step: RouteNode, key: str, scope: TaintScope) -> TaintValue:
        """Return the value that `step` stores under `key`, and record what its template interpolates."""
        value, expression = self._evaluate_expression(step, scope), self._expressions.get(step)
        if not expression or not value.origins:
            return value
        parsed = simple.parse_template(self._get_simple_text(step))
        syntax = _HEADER_SYNTAXES.get(key) or self._detect_syntax(parsed.skeleton)
        if not syntax:
            return value
        if not parsed.outer_functions:
            self._record_interpolation(syntax, expression.line, f"the {expression.language} expression", value)
        quote_count = 0
        for literal, function in zip(
            parsed.skeleton.split(simple.FUNCTION_MARKER), parsed.outer_functions, strict=False
        ):
            quote_count += re.sub(r"\\.", "", literal).count('"')
            context: Syntax = "json-string" if syntax == "json-value" and quote_count % 2 else syntax
            self._record_interpolation(
                context, expression.line, _format_function(function), scope.evaluate_function(function)
            )
        return value.mark_escaped([syntax])  # reported here, and not again where it is embedded

    def _detect_syntax(self, template: str) -> Syntax | None:
        """Return the syntax of the literal text in `template`, or None if it is not JSON, XML or SQL."""
        if re.match(_JSON_TEXT, template):
            return "json-value"
        if re.match(_XML_TEXT, template):
            return "xml"
        is_sql = re.match(_SQL_TEXT, template) and (
            self._uses_database or re.search(r"(?i)\b(where|values)\b", template)
        )
        return "sql" if is_sql else None

    def _evaluate_expression(self, owner: RouteNode, scope: TaintScope) -> TaintValue:
        """Return the value in `scope` of the expression that belongs to `owner`."""
        expression = self._expressions.get(owner)
        if not expression or expression.language == "constant":
            return SAFE_VALUE
        node, language = expression.element, expression.language
        if is_numeric_type(node.get_text("resultType")):
            return SAFE_VALUE
        if language == "simple":
            return scope.evaluate_text(self._get_simple_text(owner))
        if language in {"header", "variable", "exchangeProperty"}:
            return scope.evaluate_function(f"{language}[{expression.text.strip()}]")
        if language in _QUERY_LANGUAGES:
            store, _, name = node.get_text("source").rpartition(":")
            store = {"": "variable", "property": "exchangeProperty"}.get(store, store)
            value = scope.get_value(taint.build_key(store, name) if name else BODY).mark_decoded()
            return value.mark_escaped(
                ["json-value"] if language == "jq" or node.get_text("writeAsString") == "true" else []
            )
        code = " ".join((expression.text, node.get_text("beanType"), node.get_text("ref"), node.get_text("method")))
        encoded = get_encoded_syntaxes(code)
        return (scope.evaluate_text(code) if encoded and "${" in code else OPAQUE_VALUE).mark_escaped(encoded)

    def _get_simple_text(self, owner: RouteNode) -> str:
        expression = self._expressions.get(owner)
        return (
            resolve_placeholders(expression.text, self._properties)
            if expression and expression.language == "simple"
            else ""
        )

    def _get_key(self, step: RouteNode, attribute: str) -> str:
        store = _STORES.get(step.name)
        return (
            taint.build_key(store, resolve_placeholders(step.get_text(attribute), self._properties)) if store else BODY
        )

    def _store_result(self, step: RouteNode, value: TaintValue, scope: TaintScope) -> None:
        variable = step.get_text("variableReceive")
        self._assign_value(taint.build_key("variable", variable) if variable else BODY, value, scope)

    def _assign_value(self, key: str, value: TaintValue, scope: TaintScope) -> None:
        if key == "header.":  # code computes the name
            scope.values[UNSET_HEADERS] = OPAQUE_VALUE
        scope.values[key] = value
        if key != BODY:
            self._assignments[key] = merge_values((self._assignments.get(key, SAFE_VALUE), value))

    def _apply_predicate(self, owner: RouteNode, scope: TaintScope) -> None:
        """Continue in `scope` where the predicate of `owner` holds, and pass what it validates on to other routes."""
        for key in scope.assume_outcome(self._get_simple_text(owner), outcome=True):
            if key != BODY and (value := scope.get_value(key).apply_validation()) != scope.get_value(key):
                self._assignments[key] = value

    def _record_interpolation(
        self, syntax: Syntax, line: int, expression: str, value: TaintValue, scheme: str = ""
    ) -> None:
        if sources := value.get_unescaped_sources(syntax):
            interpolation = Interpolation(syntax, line, expression, sources, self._route_line, scheme)
            self.summary.interpolations.append(interpolation)


def _convert_format(step: RouteNode, scope: TaintScope) -> TaintValue:
    """Return the result of the `marshal` or `unmarshal` `step`."""
    variable = step.get_text("variableSend")
    value = scope.get_value(taint.build_key("variable", variable) if variable else BODY).mark_decoded()
    if step.name == "marshal":
        return value.mark_escaped(
            syntax for child in step.children for syntax in _MARSHALLED_SYNTAXES.get(child.name, ())
        )
    # The fields of a class may be numbers.
    is_typed = any(
        child.get_text("unmarshalType") and "java.util" not in child.get_text("unmarshalType")
        for child in step.children
    )
    return OPAQUE_VALUE if is_typed and value.origins else value


def _format_function(function: str) -> str:
    """Return `${function}` for a message, without arguments, which may be long or secret."""
    return (
        f"${{{function}}}"
        if re.fullmatch(r"[\w.:\[\]-]{1,60}", function)
        else f"${{{re.split(r'[ (]', function)[0][:60]}...}}"
    )
