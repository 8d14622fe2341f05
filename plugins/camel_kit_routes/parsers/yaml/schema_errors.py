"""The problem, with its most likely cause, for each way in which YAML can violate the grammar."""

import re

from camel_kit_routes.parsers.yaml.grammar import get_grammar
from camel_kit_routes.parsers.yaml.schema import STEP_SCHEMA, TOP_LEVEL_SCHEMA
from camel_kit_routes.parsers.yaml.source_tree import YamlRouteNode
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import find_suggestion, format_suggestion
from camel_kit_routes.values import to_camel_case
from camel_kit_syntax.yaml_tree import YamlMapping, YamlNode, YamlScalar, YamlSequence
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.parsers.yaml.grammar import YamlGrammar
lazy from camel_kit_routes.parsers.yaml.schema import FieldType, NodeSchema

_PLACEMENT_FIXES = {
    "when": "write it as an item of the list `when:` directly under `choice:`",
    "otherwise": "write `otherwise:` directly under `choice:`, level with `when:`",
    "doCatch": "write it as an item of the list `doCatch:` under `doTry:`, level with its `steps:`",
    "doFinally": "write `doFinally:` under `doTry:`, level with its `steps:`",
    "onFallback": "write `onFallback:` under `circuitBreaker:`, level with its `steps:`",
    "errorHandler": "write `errorHandler:` under `route:`, level with `from:`",
    "onException": "write `- onException:` at the top of the file, before the first route",
}
# Words of the Java DSL, of older releases and of other tools, with what the YAML DSL has for each.
_FOREIGN_KEYWORDS = {
    "if": "choice",
    "switch": "choice",
    "else": "otherwise",
    "try": "doTry",
    "catch": "doCatch",
    "finally": "doFinally",
    "foreach": "split",
    "forEach": "split",
    "splitter": "split",
    "send": "to",
    "inOnly": "to, with pattern: InOnly",
    "inOut": "to, with pattern: InOut",
    "setExchangeProperty": "setProperty",
    "headerName": "name",
    "propertyName": "name",
    "strategyRef": "aggregationStrategy",
    "messageIdRepositoryRef": "idempotentRepository",
    "level": "loggingLevel",
    "routePolicy": "routePolicyRef",
    "options": "parameters",
    "routes": "route, once for each route",
    "jackson": "json, with library: Jackson",
    "gson": "json, with library: Gson",
    "xml": "jacksonXml",
    "bean": "method",
    "property": "exchangeProperty",
}
_COMMON_STEPS = (
    "to",
    "toD",
    "log",
    "setBody",
    "setHeader",
    "choice",
    "filter",
    "split",
    "marshal",
    "unmarshal",
    "route",
)
_SAMPLE_EXPRESSION = 'simple: {expression: "..."}'


def describe_invalid_root(root: YamlNode, top: NodeSchema) -> Problem:
    """Return the problem that `root` is not a list. `top` is the schema of a top-level entry."""
    if (
        isinstance(root, YamlMapping)
        and root.get_text("apiVersion")
        and root.get_text("kind") not in {"", "Integration", "Route"}
    ):
        message = f"this is a {root.get_text('kind')[:40]} resource and not a route file, so it was not checked"
        return Problem("structure", root.line, message, "to have its routes checked, put them in a route file", False)
    first = next(iter(root.entries), "route") if isinstance(root, YamlMapping) else "route"
    fix = f"start each entry with a dash: `- {first}:`, and indent what it holds"
    if isinstance(root, YamlMapping) and first not in top.fields:
        fix = f"remove `{first[:40]}:` and whatever else wraps the routes, so that the file starts with `- route:`"
    return Problem("structure", root.line, "a route file is a list, and Camel finds no routes in this one", fix)


def describe_invalid_entry(item: YamlNode, schema: NodeSchema) -> Problem:
    """Return the problem that `item`, in a list of `schema`, is not a mapping with one key."""
    name = item.text if isinstance(item, YamlScalar) and item.text in schema.fields else ""
    example = (
        f"- {name}: {{}}"
        if name
        else "- route: {...}"
        if schema.name == TOP_LEVEL_SCHEMA
        else '- log: {message: "..."}'
    )
    message = f"each item here is a mapping with one key, and this is {_describe_node_type(item)}"
    return Problem("structure", item.line, message, f"write `{example}`, with a space after the colon")


def describe_extra_key(item: YamlMapping, schema: NodeSchema, grammar: YamlGrammar) -> Problem:
    """Return the problem that `item`, in a list of `schema`, has more than one key."""
    first, second, *_ = item.entries
    inner = schema.fields.get(first, ("", ""))
    belongs_inside = inner[0] == "shape" and second in grammar[inner[1]].fields
    if not belongs_inside and second in schema.fields and second not in _PLACEMENT_FIXES:
        fix = f"start {second} with `- ` to make it an item of its own"
    else:
        fix = (
            f"indent {second} under {first}:"
            if belongs_inside
            else _PLACEMENT_FIXES.get(second, f"indent {second} under {first}:")
        )
    message = f"{second} stands beside {first}, and an item has only one key"
    return Problem("structure", item.lines[second], message, fix)


def describe_unknown_entry(name: str, line: int, schema: NodeSchema, catalog: Catalog) -> Problem:
    """Return the problem that `name` at `line` is not a step or a top-level entry, as `schema` requires."""
    what = "a top-level entry" if schema.name == TOP_LEVEL_SCHEMA else "a step"
    grammar = get_grammar(catalog)
    if name in _PLACEMENT_FIXES and schema.name == STEP_SCHEMA:
        return Problem("structure", line, f"{name} is not a step of its own", _PLACEMENT_FIXES[name])
    if to_camel_case(name) in schema.fields:
        fix = f"write {to_camel_case(name)}"
    elif schema.name == TOP_LEVEL_SCHEMA and name in grammar[STEP_SCHEMA].fields:
        fix = "move it into the `steps:` of a route's `from:`"
    elif schema.name == STEP_SCHEMA and name in grammar[TOP_LEVEL_SCHEMA].fields:
        fix = f"move `- {name}:` to the top level of the file"
    elif name in _FOREIGN_KEYWORDS and name != "bean":
        fix = f"write {_FOREIGN_KEYWORDS[name]}"
    elif schema.name == STEP_SCHEMA and not find_suggestion(name, schema.fields, 0.85) and catalog.get_component(name):
        fix = f'write `- to: {{uri: "{name}:..."}}`'
    else:
        fix = format_suggestion(name, [*(step for step in _COMMON_STEPS if step in schema.fields), *schema.fields])
    return Problem("unknown-step", line, f"{name} is not {what} in Camel {catalog.target.camel_version}", fix)


def describe_unknown_key(key: str, line: int, node: YamlRouteNode, catalog: Catalog) -> Problem:
    """Return the problem that the schema of `node` has no `key`, which is at `line`."""
    fields, name = node.schema.fields, node.name
    if fix := _suggest_placement(key, node, get_grammar(catalog)):
        return Problem("structure", line, f"{key} does not belong directly under {name}", fix)
    word = _FOREIGN_KEYWORDS.get(key, "")
    if word.partition(",")[0] in fields:
        fix = f"write {word}"
    elif key.removesuffix("Ref") in fields:
        fix = f"write {key.removesuffix('Ref')}"
    elif "parameters" in fields and "uri" in fields and not find_suggestion(key, fields):
        fix = f"if it is an option of the endpoint, move {key} under `parameters:`"
    else:
        options_first = node.schema.role == "holder" and not node.schema.name.startswith("Expression")
        fix = format_suggestion(key, sorted(fields, key=lambda field: (field in node.schema.choices) == options_first))
    if name in {"marshal", "unmarshal"}:
        return Problem("unknown-dataformat", line, f"there is no data format {key}", fix)
    if node.schema.name.startswith("Expression"):
        return Problem("unknown-language", line, f"there is no language {key}", fix)
    return Problem("unknown-key", line, f"{name} has no key {key}", fix)


def _suggest_placement(key: str, node: YamlRouteNode, grammar: YamlGrammar) -> str:
    """Return a fix if `key` belongs above or below `node`, and otherwise ""."""
    fields, name = node.schema.fields, node.name
    if key == "<<":
        return "write the merged keys out: YAML 1.2 has no merge key"
    if name == "choice" and key == "steps":
        return "write `when:` (a list) and `otherwise:` directly under `choice:`"
    if key in _PLACEMENT_FIXES:
        return _PLACEMENT_FIXES[key]
    if name == "route" and key in {"steps", "uri", "parameters"}:
        return f"indent {key} under `from:`"
    if (
        isinstance(parent := node.parent, YamlRouteNode)
        and key in parent.schema.fields
        and not node.is_step
        and key not in {"id", "expression"}
    ):
        return f"outdent {key}, to stand directly under {parent.name}"
    if "steps" in fields and key in grammar[STEP_SCHEMA].fields:
        return f"write it as `- {key}:` under `steps:`"
    if name == "rest" and key == "steps":
        return "write `get:`, `post:` and the like directly under `rest:`, each a list of operations with a `to`"
    if key == "steps":
        return f"{name} holds no steps: write them after it, as its siblings"
    if name == "aggregate" and key in grammar["ExpressionDefinition"].fields:
        return f"write `correlationExpression: {{{_SAMPLE_EXPRESSION}}}`"
    if node.schema.role == "holder" and key == "uri":
        return f"write the URI as an expression: `expression: {{{_SAMPLE_EXPRESSION}}}`"
    inner = [field for field, (kind, detail) in fields.items() if kind == "shape" and key in grammar[detail].fields]
    likely = (*node.mapping.entries, "redeliveryPolicy", *(fields if len(fields) == 1 else ()))
    owner = next((field for field in inner if field in likely), "")
    return f"indent {key} under `{owner}:`" if owner else ""


def describe_type_mismatch(key: str, line: int, value: YamlNode, field: FieldType, grammar: YamlGrammar) -> Problem:
    """Return the problem that `value`, under `key` at `line`, does not have the type `field`."""
    kind, detail = field
    if kind == "list":
        expected, fix = "a list", f"start each item under {key} with `- `"
    elif kind == "map":
        expected, fix = (
            "a mapping",
            f"write `name: value` lines under {key}, with no dashes; leave it out if there are none",
        )
    elif kind == "shape":
        expected, fix = "a mapping", _suggest_mapping(key, value, grammar[detail])
    else:
        expected, fix = "one value", f"write the value on the line of {key}, in quotes if it starts with {{ or ["
    return Problem("structure", line, f"{key} takes {expected}, and has {_describe_node_type(value)}", fix)


def _suggest_mapping(key: str, value: YamlNode, schema: NodeSchema) -> str:
    """Return a fix that replaces `value` under `key` with a mapping of `schema`."""
    if isinstance(value, YamlSequence):
        return (
            f"put the list under `steps:`, below {key}"
            if "steps" in schema.fields
            else f"remove the dashes under {key}"
        )
    scalar_text = value.text if isinstance(value, YamlScalar) else ""
    text = (
        scalar_text if re.fullmatch(r"\$\{[\w.\[\]]{1,60}\}|true|false", scalar_text) else "..."
    )  # it may be a secret
    if schema.role == "holder":
        expression = f'{"simple" if "${" in scalar_text else "constant"}: {{expression: "{text}"}}'
        direct = schema.name.startswith("Expression") or key == "onWhen"
        return f"name the language: `{key}: {{{expression if direct else f'expression: {{{expression}}}'}}}`"
    if scalar_text in schema.choices:
        return f"write `{key}: {{{scalar_text}: {{}}}}`"
    keys = schema.required or (("steps",) if "steps" in schema.fields else ())
    return f"write `{key}: {{{', '.join(f'{name}: ...' for name in keys)}}}`, with its options inside the braces"


def _describe_node_type(node: YamlNode) -> str:
    if isinstance(node, YamlScalar):
        return "nothing" if node.is_null else "text"
    return "a list" if isinstance(node, YamlSequence) else "a mapping" if node.entries else "an empty mapping"
