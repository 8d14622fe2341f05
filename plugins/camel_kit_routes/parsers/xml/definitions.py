"""The beans and error handlers that an XML file defines beside its routes, in Camel's, Spring's or Blueprint's form."""

from camel_kit_routes.nodes import AttributeMap, RouteNode
from camel_kit_routes.parsers.xml.source_map import get_local_name
lazy from camel_kit_routes.parsers.xml.node_builder import XmlNodeBuilder
lazy from camel_kit_syntax.xml_tree import XmlElement

_HANDLERS_BY_TYPE = {"DeadLetterChannel": "deadLetterChannel", "NoErrorHandler": "noErrorHandler"}


def read_bean(element: XmlElement, builder: XmlNodeBuilder) -> None:
    """Add `element` as one `beans` node for each of its names. Only a `<bean>` has a `type`."""
    attributes = element.attributes
    names = [attributes.get("id", ""), *attributes.get("name", "").replace(",", " ").replace(";", " ").split()]
    for name in dict.fromkeys(filter(None, [*names, attributes.get("alias", "")])):
        node = builder.add_node("beans", element, None)
        node.set_attribute("name", name, element.line)
        if get_local_name(element) == "bean":
            node.set_attribute("type", attributes.get("class") or attributes.get("type", ""), element.line)
            _read_properties(element, node, builder)
        elif "uri" in attributes:
            builder.set_value(node, "uri", attributes["uri"], element.line)


def _read_properties(element: XmlElement, bean: RouteNode, builder: XmlNodeBuilder) -> None:
    """Add the `<property>` children of `element` to `bean`. A reference to a bean gets the prefix `#bean:`."""
    for child in (*element.children, *element.find_all("properties/property")):
        attributes = child.attributes
        key = attributes.get("name") or attributes.get("key")
        if key and get_local_name(child) == "property":
            text = f"#bean:{attributes['ref']}" if "ref" in attributes else attributes.get("value", "")
            properties = bean.maps.setdefault("properties", AttributeMap(child.line))
            properties.attributes[key], properties.lines[key] = text, child.line
            bean.lines.setdefault("properties", child.line)
            builder.add_placeholders(key, text, child.line)


def read_spring_error_handler(element: XmlElement, builder: XmlNodeBuilder) -> None:
    """Add `element`, an `<errorHandler id type>` of Spring or Blueprint, as a bean with its handler as a child."""
    bean = builder.add_node("beans", element, None)
    bean.set_attribute("name", element.attributes.get("id", ""), element.line)
    name = _HANDLERS_BY_TYPE.get(element.attributes.get("type", ""), "defaultErrorHandler")
    handler = builder.add_node(name, element, bean)
    for key, text in element.attributes.items():
        if key not in {"id", "type", "xmlns"}:
            builder.set_value(handler, key, text, element.line)
    for child in element.children:
        if get_local_name(child) == "redeliveryPolicy":
            handler.lines["redeliveryPolicy"] = child.line
            builder.read_node("redeliveryPolicy", child, builder.grammar["RedeliveryPolicyDefinition"], handler)
