"""What the connectors share while a plan is drafted."""

import re
lazy from collections.abc import Mapping

from camel_kit_core.api import find_literal_secret
from camel_kit_mule.connectors.properties import PropertyTable
from camel_kit_mule.events import ConversionError
from camel_kit_mule.plan import Deviation
from camel_kit_mule.source.model import INCLUSION_PATTERN
lazy from camel_kit_mule.source.model import Application, Element

_LITERAL_HOST = re.compile(r"(?<=://)[A-Za-z0-9][A-Za-z0-9.-]*(?![^/:?*])")


def is_expression(text: str) -> bool:
    return "#[" in text


def create_slug(name: str) -> str:
    """Return `name` in lower case, with `-` between its words."""
    return "-".join(re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+", name)).lower()


def _create_key(element: Element, name: str) -> str:
    """Return the key of a new property for the attribute `name` of `element`, after the element that has a name."""
    while element.parent and "name" not in element.attributes:
        element = element.parent
    return f"{create_slug(element.attributes.get('name', '')) or 'mule'}.{name}"


def find_connection(application: Application, element: Element) -> Element | None:
    """Return the connection in the configuration of `element`."""
    configuration = application.find_configuration(element)
    children = configuration.children if configuration else []
    return next((child for child in children if child.name.endswith("connection")), None)


class PlanContext:
    def __init__(self, application: Application) -> None:
        self.application = application
        self.properties = PropertyTable(application)
        self.deviations: dict[Deviation, None] = {}  # an ordered set
        self.schema = ""

    def add_deviation(self, element: Element, reason: str) -> None:
        self.deviations[Deviation(f"{element.name} ({element.file}:{element.line})", reason, element)] = None

    def add_connection_properties(self, properties: Mapping[str, str], subject: str) -> None:
        """Set the `properties` of the design's one `subject`. Raises `ConversionError` if they have other values."""
        for key, value in properties.items():
            if value and self.properties.add_property(key, value) != value:
                raise ConversionError(f"it uses a second {subject}, and the design has one")

    def get_connection(self, element: Element) -> Element:
        """Return the connection of `element`. Raises `ConversionError` if the application does not have it."""
        if connection := find_connection(self.application, element):
            return connection
        raise ConversionError("its configuration is not in the application, or has no connection")

    def convert_attribute(self, element: Element, name: str, default: str = "") -> str:
        """Return the attribute `name` of `element` for a URI. `default` is also the value of an empty property."""
        text = element.attributes.get(name) or default
        if is_expression(text):
            raise ConversionError(f"`{name}` of {element.name} is an expression, and a design needs a fixed value")
        if find_literal_secret("", text):
            return self.convert_secret(element, name)
        if "{{" in text or INCLUSION_PATTERN.search(text):
            raise ConversionError(f"`{name}` of {element.name} has `{{{{` or includes a file, which a URI cannot hold")
        return self.properties.convert_text(text, default)

    def convert_destination(self, element: Element, name: str, default: str = "") -> str:
        """Return the attribute `name` of `element` for the path of a URI, in which `?` would start the options."""
        text = self.convert_attribute(element, name, default)
        if "?" in self.resolve_attribute(element, name, default):
            raise ConversionError(f"`{name}` of {element.name} has `?`, which starts the options of a URI")
        return text

    def convert_secret(self, element: Element, name: str) -> str:
        """Return a placeholder for the secret attribute `name` of `element`, or "" if it has none."""
        text = element.attributes.get(name, "")
        if is_expression(text):
            raise ConversionError(f"`{name}` of {element.name} is an expression, and a design needs a fixed value")
        return self.properties.convert_secret(text, _create_key(element, name))

    def convert_host(self, connection: Element) -> str:
        """Return the host of `connection` for a URI. A route may not have a literal host, so one becomes a property."""
        host = self.convert_attribute(connection, "host", "localhost")
        return host if "{{" in host else self.properties.add_literal(_create_key(connection, "host"), host)

    def replace_literal_host(self, url: str) -> str:
        """Return `url`, which has Camel's placeholders, with a new property in place of a literal host."""
        return _LITERAL_HOST.sub(
            lambda host: self.properties.add_literal(f"{create_slug(host[0])}.host", host[0]), url, 1
        )

    def convert_secret_option(self, element: Element, name: str) -> str:
        """Return the result of `convert_secret` as the value of a URI's option."""
        placeholder = self.convert_secret(element, name)
        return placeholder and f"RAW({placeholder})"

    def resolve_attribute(self, element: Element, name: str, default: str = "") -> str:
        """Return the attribute `name` of `element` as it is in an example."""
        text = element.attributes.get(name) or default
        self.properties.add_defaults(text, default)
        return self.properties.resolve_text(text)
