"""The Mule elements that a migration supports, and their connectors."""

from camel_kit_mule.connectors.apikit import REST_ROUTER, SOAP_ROUTER
from camel_kit_mule.connectors.database import DatabaseSelect, DatabaseUpdate
from camel_kit_mule.connectors.files import FileListener, FileRead, FileWrite
from camel_kit_mule.connectors.http_listener import HttpListener
from camel_kit_mule.connectors.http_request import HttpRequest
from camel_kit_mule.connectors.jms import JmsListener, JmsPublish
from camel_kit_mule.connectors.kafka import KafkaListener, KafkaPublish
from camel_kit_mule.connectors.mail import MailSend
from camel_kit_mule.connectors.object_store import STATEMENTS, StoreOperation
from camel_kit_mule.connectors.scheduler import Scheduler
from camel_kit_mule.connectors.vm import VmListener, VmPublish
from camel_kit_mule.connectors.web_service import WebServiceConsume
lazy from camel_kit_mule.connectors.protocol import Operation, Source
lazy from camel_kit_mule.source.model import Element

_FILE_PREFIXES = ("file", "ftp", "sftp")
# Each entry has an element's name, its connector and its Camel counterpart.
_SOURCE_TABLE: tuple[tuple[str, Source, str], ...] = (
    ("http:listener", HttpListener(), "platform-http"),
    ("jms:listener", JmsListener(), "activemq or jms"),
    ("vm:listener", VmListener(), "seda"),
    ("kafka:message-listener", KafkaListener(), "kafka"),
    ("scheduler", Scheduler(), "timer or quartz"),
    *((f"{prefix}:listener", FileListener(), prefix) for prefix in _FILE_PREFIXES),
)
_OPERATION_TABLE: tuple[tuple[str, Operation, str], ...] = (
    ("http:request", HttpRequest(), "http"),
    ("db:select", DatabaseSelect(), "sql"),
    *((f"db:{name}", DatabaseUpdate(), "sql") for name in ("insert", "update", "delete")),
    *((name, StoreOperation(name), "sql") for name in STATEMENTS),
    ("jms:publish", JmsPublish(has_result=False), "activemq or jms"),
    ("jms:publish-consume", JmsPublish(has_result=True), "activemq or jms"),
    ("vm:publish", VmPublish(has_result=False), "seda"),
    ("vm:publish-consume", VmPublish(has_result=True), "seda"),
    ("kafka:publish", KafkaPublish(), "kafka"),
    ("email:send", MailSend(), "smtp"),
    ("wsc:consume", WebServiceConsume(), "cxf"),
    *((f"{prefix}:read", FileRead(), f"pollEnrich from {prefix}") for prefix in _FILE_PREFIXES),
    *((f"{prefix}:write", FileWrite(), prefix) for prefix in _FILE_PREFIXES),
)
SOURCES = frozendict({name: source for name, source, _ in _SOURCE_TABLE})
OPERATIONS = frozendict({name: operation for name, operation, _ in _OPERATION_TABLE})
ROUTERS = frozenset({REST_ROUTER, SOAP_ROUTER})

# The error that each validator raises.
VALIDATION_ERRORS = frozendict(
    {
        f"validation:{name}": f"VALIDATION:{identifier}"
        for name, identifier in {
            "is-true": "INVALID_BOOLEAN",
            "is-false": "INVALID_BOOLEAN",
            "is-null": "NOT_NULL",
            "is-not-null": "NULL",
            "is-blank-string": "NOT_BLANK_STRING",
            "is-not-blank-string": "BLANK_STRING",
            "is-empty-collection": "NOT_EMPTY_COLLECTION",
            "is-not-empty-collection": "EMPTY_COLLECTION",
            "is-email": "INVALID_EMAIL",
            "is-ip": "INVALID_IP",
            "is-url": "INVALID_URL",
            "is-number": "INVALID_NUMBER",
            "is-time": "INVALID_TIME",
            "matches-regex": "MISMATCH",
            "validate-size": "INVALID_SIZE",
            "all": "MULTIPLE",
            "any": "MULTIPLE",
        }.items()
    }
)
# The elements that contain processors.
SCOPES = frozendict(
    {
        "choice": "choice",
        "when": "when",
        "otherwise": "otherwise",
        "foreach": "split",
        "parallel-foreach": "split",
        "scatter-gather": "multicast",
        "route": "pipeline",
        "first-successful": "loadBalance with failover",
        "round-robin": "loadBalance",
        "async": "wireTap",
        "try": "doTry",
        "until-successful": "loop with doTry",
        "error-handler": "doTry",
        "on-error": "doCatch",
        "on-error-continue": "doCatch",
        "on-error-propagate": "doCatch",
        "ee:cache": "the enclosed steps, without a cache",
        "validation:all": "choice with throwException",
        "validation:any": "choice with throwException",
    }
)
_PROCESSORS = frozendict(
    {
        **dict.fromkeys(VALIDATION_ERRORS, "choice with throwException"),
        "flow-ref": "direct",
        "logger": "log",
        "set-payload": "setBody",
        "set-variable": "setVariable",
        "remove-variable": "removeVariable",
        "raise-error": "throwException",
        "ee:transform": "bean",
        "parse-template": "bean",
        "scripting:execute": "bean",
        "tracking:custom-event": "log",
        "tracking:transaction": "log",
        REST_ROUTER: "choice",
        SOAP_ROUTER: "choice",
    }
)
COUNTERPARTS = frozendict(
    {**_PROCESSORS, **SCOPES, **{name: counterpart for name, _, counterpart in (*_SOURCE_TABLE, *_OPERATION_TABLE)}}
)
_DOCUMENTATION_ELEMENTS = frozenset({"description", "annotations"})
_REASONS = frozendict(
    {
        "batch": "Camel has no counterpart of a batch job's record queues, steps and failure counts",
        "java": "it calls Java code of the application, which is not migrated",
        "apikit:console": "the API console is a web application of APIkit",
    }
)


def list_steps(element: Element) -> list[Element]:
    """Return the sources, processors and scopes in `element` at any depth, without their parameters."""
    steps = []
    for child in element.children:
        if child.name not in _DOCUMENTATION_ELEMENTS and not (child.name == "when" and element.name != "choice"):
            steps += [child, *(list_steps(child) if child.name in SCOPES else ())]
    return steps


def find_unsupported_reason(element: Element) -> str:
    """Return why the source, processor or scope that is or contains `element` is not migrated, or "" if it is."""
    step = element
    ancestor = element.parent
    while ancestor and ancestor.parent and ancestor.parent.parent:  # up to, and without, the top-level element
        if ancestor.name not in SCOPES:
            step = ancestor
        ancestor = ancestor.parent
    if step.name in COUNTERPARTS or step.name in _DOCUMENTATION_ELEMENTS:
        return ""
    return _REASONS.get(step.name) or _REASONS.get(step.prefix) or "it has no counterpart that a migration can test"
