"""The data format of `marshal` and `unmarshal`."""

from camel_kit_routes.parsers.java.options import RecordedBuilder, apply_option
from camel_kit_routes.parsers.java.signatures import match_signature
from camel_kit_routes.parsers.java.values import Argument, Call, Constant, Value
lazy from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder

_LIBRARY_AND_TYPE = ("library:e", "unmarshalType:c", "library:e unmarshalType:c")
_SIGNATURES = {
    "json": (
        *_LIBRARY_AND_TYPE,
        "prettyPrint:b",
        "library:e prettyPrint:b",
        "library:e unmarshalType:c prettyPrint:b",
        "unmarshalType:c jsonView:c",
    ),
    "avro": (*_LIBRARY_AND_TYPE, "instanceClassName", "library:e unmarshalType:c schemaResolver"),
    "protobuf": (
        *_LIBRARY_AND_TYPE,
        "instanceClass",
        "instanceClass contentTypeFormat",
        "library:e unmarshalType:c schemaResolver",
    ),
    "yaml": _LIBRARY_AND_TYPE,
    "bindy": ("type:e classType:c", "type:e classType:c unwrapSingleInstance:b"),
    "jacksonXml": ("unmarshalType:c", "prettyPrint:b", "unmarshalType:c prettyPrint:b", "unmarshalType:c jsonView:c"),
    "jaxb": ("contextPath", "prettyPrint:b"),
    "soap": ("contextPath", "contextPath elementNameStrategy"),
    "cbor": ("unmarshalType:c",),
    "custom": ("ref",),
    "beanio": ("mapping streamName", "mapping streamName encoding"),
    "fhirJson": ("fhirVersion", "prettyPrint:b", "fhirVersion prettyPrint:b"),
    "fhirXml": ("fhirVersion", "prettyPrint:b", "fhirVersion prettyPrint:b"),
    "grok": ("pattern",),
    "hl7": ("validate:b",),
    "pgp": ("keyFileName keyUserid", "keyFileName keyUserid password"),
}
_NAMES_BY_METHOD = {"csvLazyLoad": "csv", "soap12": "soap"}


class DataFormatClause(Value):
    """The clause that a call such as `.json()` completes with the data format of `step`."""

    __slots__ = ("_result", "_step", "_tree")

    def __init__(self, tree: TreeBuilder, step: JavaRouteNode, result: Value) -> None:
        self._tree = tree
        self._step = step
        self._result = result

    def invoke_method(self, call: Call) -> Value:
        tree, name = self._tree, _NAMES_BY_METHOD.get(call.name, call.name)
        kind = self._step.schema.fields.get(name, ("", None))[0]
        if kind and kind != "shape" and apply_option(tree, self._step, call, self):
            return self
        node = tree.add_child(name if kind else "custom", call.site, self._step)
        options = match_signature(("", *_SIGNATURES.get(name, ())), call.arguments)
        if not kind:
            tree.mark_opaque(node, call.site)
        elif options is None:
            tree.report_unresolved(call.site)
        for key, argument in options or ():
            tree.set_option(node, key, argument)
        return self._result


def add_data_format(tree: TreeBuilder, step: JavaRouteNode, argument: Argument) -> None:
    """Add the data format `argument` to `step`: a builder, the name of a bean, or else an opaque object."""
    value = argument.value
    if isinstance(value, RecordedBuilder) and value.name in step.schema.fields:
        value.add_to(tree, step)
    elif isinstance(value, Constant):
        tree.set_option(tree.add_child("custom", argument.site, step), "ref", argument)
    else:
        tree.mark_opaque(tree.add_child("custom", argument.site, step), argument.site)
