"""Deriving the grammar from Camel's JSON schema. Where Camel's loader differs from it, the loader is followed."""

from typing import Any
lazy from collections.abc import Iterator

from camel_kit_routes.parsers.yaml.schema import STEP_SCHEMA, TOP_LEVEL_SCHEMA, FieldType, NodeSchema
lazy from camel_kit_catalog.catalog import Catalog

type JsonSchema = dict[str, Any]

_STEPS_BEYOND_SCHEMA = ("onException", "onCompletion", "intercept", "interceptFrom", "interceptSendToEndpoint")
_FIELDS_BEYOND_SCHEMA: dict[str, dict[str, FieldType]] = {
    "RouteDefinition": {"streamCaching": ("boolean", None)},
    "CircuitBreakerDefinition": {"inheritErrorHandler": ("boolean", None)},
    "FailoverLoadBalancerDefinition": {"inheritErrorHandler": ("boolean", None)},
}
_REQUIRED_BEYOND_SCHEMA = {
    "AggregateDefinition": ("correlationExpression", "aggregationStrategy"),
    "CatchDefinition": ("exception",),
    "OnExceptionDefinition": ("exception",),
}
# Plain text gives the first required field, or where there is none, this one.
_INLINE_FIELDS = {
    "BeanDefinition": "ref",
    "MethodCallExpression": "ref",
    "InterceptFromDefinition": "uri",
    "RollbackDefinition": "message",
    "SamplingDefinition": "samplePeriod",
    "RoutingSlipDefinition": "simple",
}


def build_node_schemas(catalog: Catalog) -> dict[str, NodeSchema]:
    """Return the schema of each mapping of the YAML DSL in `catalog`, by name."""
    top_level = catalog.get_yaml_schema()["items"]
    definitions = top_level["definitions"]
    entries = (catalog.get_entry(kind, name) or {} for kind in ("eip", "model") for name in catalog.list_names(kind))
    models = {entry["javaType"]: entry["properties"] for entry in entries}
    node_schemas: dict[str, NodeSchema] = {}
    for java_type, schema in {TOP_LEVEL_SCHEMA: top_level, **definitions}.items():
        node_schema = _build_node_schema(java_type, schema, definitions, models.get(java_type, {}), node_schemas)
        node_schemas[node_schema.name] = node_schema
    extra_steps = {
        name: node_schemas[TOP_LEVEL_SCHEMA].fields[name]
        for name in _STEPS_BEYOND_SCHEMA
        if name in node_schemas[TOP_LEVEL_SCHEMA].fields
    }
    node_schemas[STEP_SCHEMA] = node_schemas[STEP_SCHEMA]._replace(
        fields={**extra_steps, **node_schemas[STEP_SCHEMA].fields}
    )
    return node_schemas


def _build_node_schema(
    java_type: str, schema: JsonSchema, definitions: JsonSchema, model: JsonSchema, node_schemas: dict[str, NodeSchema]
) -> NodeSchema:
    """Return the schema of `java_type` from its JSON `schema` and its catalog `model`.

    `definitions` resolves references. The schemas of anonymous mappings are added to `node_schemas`.
    """
    name = _shorten_type_name(java_type)
    if schema.get("type") == "array":
        return NodeSchema(name, "list", {"": _build_field_type(schema, {}, name, node_schemas)}, (), "", frozenset())
    parts = list(_iter_alternatives(schema, definitions))
    fields = {
        key: _build_field_type(value, model.get(key, {}), f"{name}.{key}", node_schemas)
        for part in parts
        for key, value in part.get("properties", {}).items()
        if value and "-" not in key
    }
    fields |= _FIELDS_BEYOND_SCHEMA.get(name, {})
    role = _detect_node_kind(java_type, fields)
    if role == "holder":
        fields.setdefault("expression", ("shape", "ExpressionDefinition"))
    declared_required = [key for key in schema.get("required", ()) if key in fields]
    required = [key for key in declared_required if "defaultValue" not in model.get(key, {})]
    if role == "dataformat":  # these have other sources, such as properties
        required = []
    elif role in {"language", "holder"}:
        required = [key for key in required if key != "expression"]
    inline = ""
    if any(part.get("type") == "string" for part in parts):
        inline = _INLINE_FIELDS.get(name) or next(iter(declared_required), "expression" if role == "language" else "id")
    choices = {key for part in parts[1:] if len(part.get("properties", ())) == 1 for key in part.get("required", ())}
    if role == "holder":
        choices = {"expression", *choices} - {"batchConfig", "streamConfig"}
    elif ".cloud." in java_type:  # serviceCall has three groups of alternatives, and needs none of them
        choices = set()
    required += _REQUIRED_BEYOND_SCHEMA.get(name, ())
    return NodeSchema(name, role, fields, tuple(dict.fromkeys(required)), inline, frozenset(choices))


def _detect_node_kind(java_type: str, fields: dict[str, FieldType]) -> str:
    if "simple" in fields and "constant" in fields:
        return "holder"
    return next((role for role in ("language", "dataformat") if f".model.{role}." in java_type), "")


def _iter_alternatives(schema: JsonSchema, definitions: JsonSchema) -> Iterator[JsonSchema]:
    """Yield `schema` and every alternative within it, following references into `definitions`."""
    yield schema
    if "$ref" in schema:
        yield from _iter_alternatives(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    for alternative in (*schema.get("oneOf", ()), *schema.get("anyOf", ())):
        yield from _iter_alternatives(alternative, definitions)


def _build_field_type(
    schema: JsonSchema, option: JsonSchema, name: str, node_schemas: dict[str, NodeSchema]
) -> FieldType:
    """Return the type of the field with `schema` and the catalog entry `option`.

    An anonymous mapping is added to `node_schemas` as `name`.
    """
    kind = schema.get("type")
    if "$ref" in schema:
        return ("shape", _shorten_type_name(schema["$ref"]))
    if kind == "array":
        return ("list", _build_field_type(schema["items"], {}, name, node_schemas))
    if "properties" in schema:
        node_schemas[name] = _build_node_schema(name, schema, {}, {}, node_schemas)._replace(name=name, role="wrapper")
        return ("shape", name)
    if "enum" in schema:
        return ("enum", tuple(schema["enum"]))
    if kind == "object":
        return ("map", None)
    if option.get("type") == "object" and option.get("kind") == "attribute":
        return ("bean", None)
    if option.get("type") in {"boolean", "integer", "number", "duration"}:
        return (option["type"], None)
    return (kind if kind in {"boolean", "number"} else "text", None)


def _shorten_type_name(java_type: str) -> str:
    """Return `java_type` without its package, if the simple name is unique."""
    name = java_type.rpartition("/")[2]
    return name.rpartition(".")[2] if name.startswith("org.") and ".cloud." not in name else name
