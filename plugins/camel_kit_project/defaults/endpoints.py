"""Selects the default options of one endpoint."""

lazy from collections.abc import Callable, Iterable, Mapping

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES, FILE_SCHEMES, JMS_SCHEMES, MAIL_SCHEMES, MAILBOX_SCHEMES
from camel_kit_project.defaults.components import files, http, jms, kafka, mail, soap
lazy from camel_kit_project.defaults.model import DefaultOption, FlowScope
lazy from camel_kit_routes.uris import EndpointRole, EndpointUri

_PROVIDERS: Mapping[EndpointRole, Mapping[str, Callable[[EndpointUri, FlowScope], Iterable[DefaultOption]]]] = {
    "consumer": {
        "cxf": soap.list_options,
        "kafka": kafka.list_source_options,
        **dict.fromkeys(FILE_SCHEMES, files.list_source_options),
        **dict.fromkeys(JMS_SCHEMES, jms.list_source_options),
        **dict.fromkeys(MAILBOX_SCHEMES, mail.list_source_options),
    },
    "producer": {
        "cxf": soap.list_options,
        "kafka": kafka.list_sink_options,
        **dict.fromkeys(FILE_SCHEMES, files.list_sink_options),
        **dict.fromkeys(MAIL_SCHEMES, mail.list_sink_options),
        **dict.fromkeys((*APACHE_HTTP_SCHEMES, "netty-http", "vertx-http", "rest"), http.list_client_options),
    },
}


def get_default_options(uri: EndpointUri, role: EndpointRole, scope: FlowScope) -> list[DefaultOption]:
    """Return the defaults of the resolved `uri`, without those that it or its component's properties set."""
    if not uri.scheme:
        uri = scope.parse_uri(uri.path, uri.options)
    return [option for option in list_endpoint_options(uri, role, scope) if not scope.has_option(uri, option.name)]


def list_endpoint_options(uri: EndpointUri, role: EndpointRole, scope: FlowScope) -> Iterable[DefaultOption]:
    """Return the defaults of the resolved `uri`, whether or not it already has those options."""
    provider = _PROVIDERS[role].get(uri.scheme)
    return provider(uri, scope) if provider else ()
