"""Fields and parameters that a container fills with a property, as Camel's placeholders."""

import re
lazy from collections.abc import Mapping

from camel_kit_routes.parsers.java.values import Constant, ConstantKind, Value

INJECTION_ANNOTATIONS = frozenset({"Value", "ConfigProperty", "PropertyInject", "EndpointInject"})
_KINDS_BY_TYPE: dict[str, ConstantKind] = {
    "String": "string",
    **dict.fromkeys(("int", "Integer", "long", "Long", "short", "Short"), "number"),
    **dict.fromkeys(("boolean", "Boolean"), "boolean"),
}
_SPRING_REFERENCE = re.compile(r"\$\{([^{}$]+)\}")


def build_injected_value(annotation: str, elements: Mapping[str, str], type_name: str) -> Value | None:
    """Return the value of a variable of `type_name` that has `annotation` with `elements`, or None if it is unknown."""
    if annotation == "EndpointInject":
        uri = elements.get("value") or elements.get("uri")
        return Constant("string", uri) if uri and type_name == "Endpoint" else None
    text = elements.get("name" if annotation == "ConfigProperty" else "value", "")
    if not text or type_name not in _KINDS_BY_TYPE:
        return None
    if annotation == "Value":
        text = _SPRING_REFERENCE.sub(r"{{\1}}", text)
        if "${" in text or "#{" in text:
            return None
    elif "{{" not in text:
        text = f"{{{{{text}:{elements['defaultValue']}}}}}" if "defaultValue" in elements else f"{{{{{text}}}}}"
    return Constant(_KINDS_BY_TYPE[type_name], text, is_placeholder=True)
