"""Checking a URI outside any route, such as one in a design."""

import re

from camel_kit_checks.rules.endpoints import check_uri
from camel_kit_checks.rules.links import describe_unknown_component
from camel_kit_checks.rules.literals import check_uri_literals
from camel_kit_routes.problems import Problem
from camel_kit_routes.uris import parse_uri
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.uris import EndpointRole


def check_standalone_uri(text: str, role: EndpointRole, catalog: Catalog) -> list[Problem]:
    """Return the problems of the URI `text` in `role`. An option's value `*` stands for a dynamic value."""
    uri = parse_uri(re.sub(r"=\*(?=&|$)", "={{dynamic}}", text), {}, catalog)
    if not uri.scheme:
        malformed = Problem("endpoint-syntax", 0, "the URI does not start with a component", "write scheme:path")
        return [] if "{{" in uri.path else [malformed]
    if not catalog.get_component(uri.scheme):
        return [
            describe_unknown_component(uri.scheme, 0, catalog)._replace(
                certain=catalog.get_presence("component", uri.scheme) == "absent"
            )
        ]
    return [
        *check_uri(uri, role, role == "producer", catalog, lambda _: 0),
        *check_uri_literals(uri, catalog, lambda _: 0),
    ]
