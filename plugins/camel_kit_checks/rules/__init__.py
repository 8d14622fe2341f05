"""The built-in rules. Their ids are stable."""

from camel_kit_checks.problems import Rule
from camel_kit_checks.rules.acknowledgement import check_delivery
from camel_kit_checks.rules.constitution import check_constitution
from camel_kit_checks.rules.dependencies import check_dependencies
from camel_kit_checks.rules.duplicates import check_duplicates
from camel_kit_checks.rules.endpoints import check_endpoints
from camel_kit_checks.rules.expressions import check_expressions
from camel_kit_checks.rules.files import check_files
from camel_kit_checks.rules.headers import check_headers
from camel_kit_checks.rules.injection import check_injection
from camel_kit_checks.rules.kafka import check_kafka
from camel_kit_checks.rules.links import check_links
from camel_kit_checks.rules.literals import check_literals, check_property_secrets
from camel_kit_checks.rules.mail import check_mail_headers
from camel_kit_checks.rules.nested_choice import check_nested_choices
from camel_kit_checks.rules.properties import check_placeholders, check_properties
from camel_kit_checks.rules.references import check_references
from camel_kit_checks.rules.retries import check_retries
from camel_kit_checks.rules.runtime_pitfalls import check_runtime_pitfalls
from camel_kit_checks.rules.send_requirements import check_send_requirements
from camel_kit_checks.rules.sql import check_statement_files
from camel_kit_checks.rules.state import check_state, check_state_properties
from camel_kit_checks.rules.steps import check_steps
from camel_kit_checks.rules.timeouts import check_timeouts
from camel_kit_checks.rules.uri_secrets import check_uri_secrets

# A rule with no function is reported by the parser.
_STARTUP_RULES = (
    Rule("yaml", "error", "The file is not YAML 1.2."),
    Rule("xml", "error", "The file is not well-formed XML."),
    Rule("limit", "error", "The file is past a limit on size, nesting or aliases."),
    Rule("unreadable-file", "error", "The POM or a properties file cannot be read."),
    Rule("structure", "error", "A key or an item is misplaced, or has the wrong type."),
    Rule("unknown-step", "error", "There is no such step or top-level entry."),
    Rule("unknown-key", "error", "The step has no such key."),
    Rule("unknown-language", "error", "There is no such language.", check_expressions),
    Rule("unknown-dataformat", "error", "There is no such data format."),
    Rule("incomplete-step", "error", "A step lacks something that it needs.", check_steps),
    Rule("conflicting-options", "error", "Two keys or options exclude each other.", check_steps),
    Rule("declaration-order", "error", "A handler or interceptor comes after a route, or inside a step.", check_steps),
    Rule("invalid-value", "error", "A step's value is not of its type.", check_steps),
    Rule("unquoted-reference", "error", "An unquoted #bean is read as a comment."),
    Rule("unknown-component", "error", "No component has this scheme.", None, check_links, article=7),
    Rule("endpoint-syntax", "error", "The URI is malformed, or its two forms are mixed.", check_endpoints),
    Rule("endpoint-role", "error", "The component cannot consume, or cannot produce.", check_endpoints),
    Rule("endpoint-required", "error", "A required part of the endpoint is missing.", check_endpoints),
    Rule("unknown-option", "error", "The endpoint has no such option.", check_endpoints),
    Rule("option-value", "error", "An option's value is not of its type.", check_endpoints),
    Rule("simple-syntax", "error", "A Simple expression or predicate does not parse.", check_expressions),
    Rule("simple-function", "error", "Simple has no such function in this version.", check_expressions),
    Rule("expression-syntax", "error", "Brackets do not match in JSONPath, XPath or jq.", check_expressions),
    Rule("undefined-placeholder", "error", "No property has this key.", check_placeholders),
    Rule("unknown-property", "error", "Camel has no such camel.* key.", None, check_properties),
    Rule("property-value", "error", "A camel.* key's value is not of its type.", None, check_properties),
    Rule("unknown-bean", "error", "Nothing defines the bean.", None, check_links),
    Rule("unknown-template", "error", "Nothing defines the route template.", None, check_links),
    Rule("unknown-class", "error", "There is no such class.", check_references),
    Rule("missing-resource", "error", "The stylesheet, schema, template or script is missing.", check_references),
    Rule("duplicate-id", "error", "Two routes or steps have one id.", None, check_duplicates),
    Rule("duplicate-consumer", "error", "Two routes consume one direct: or seda: endpoint.", None, check_duplicates),
    Rule("missing-dependency", "error", "The POM lacks an artifact that is used.", check_dependencies),
)
_BEHAVIOUR_RULES = (
    Rule("duplicate-key", "error", "A key is given twice, and the first value is lost."),
    Rule("no-consumer", "error", "Nothing consumes the direct: or seda: endpoint.", None, check_links),
    Rule("unevaluated-expression", "error", "An expression stands where Camel takes it as text.", check_expressions),
    Rule("dynamic-uri", "error", "An expression stands in a URI that is not dynamic.", check_endpoints),
    Rule("sql-parameter", "error", "An SQL parameter is not written as :#name.", check_statement_files),
    Rule("header-name", "error", "The header has another name in this version of Camel.", check_headers),
    Rule("undeliverable-message", "error", "The component needs a value that is not set.", check_send_requirements),
    Rule("nested-choice", "error", "A nested choice in Java takes a branch of the outer one.", check_nested_choices),
    Rule("unread-routes", "warning", "The file holds routes in a form that is not checked, such as Kotlin."),
    Rule("kebab-case", "warning", "A key has the deprecated spelling with dashes."),
    Rule("deprecated", "warning", "The component or option is deprecated.", check_endpoints),
    Rule("option-near-miss", "warning", "A lenient component passes a misspelt option on.", check_endpoints),
    Rule("option-role", "warning", "The option is for the other side of the component.", check_endpoints),
    Rule("decimal-comparison", "warning", "Simple drops a fraction against a whole number.", check_expressions),
    Rule(
        "http-double-retry",
        "warning",
        "The HTTP client repeats a 503 on top of the route's retries.",
        check_runtime_pitfalls,
    ),
    Rule("http-method", "warning", "An HTTP look-up is sent as POST, since there is a body.", check_runtime_pitfalls),
    Rule("http-header-leak", "warning", "A caller's headers and credentials are forwarded.", check_runtime_pitfalls),
    Rule("http-replaces-body", "warning", "The body is read after an HTTP answer replaced it.", check_runtime_pitfalls),
    Rule("unmarshalled-body", "warning", "A Map is sent as text such as {id=A-1}.", check_runtime_pitfalls),
)
_DATA_LOSS_RULES = (
    Rule("kafka-group", "warning", "A Kafka source has no stable consumer group.", check_kafka),
    Rule("kafka-offset-reset", "warning", "A new consumer group skips the records that exist.", check_kafka),
    Rule("kafka-failed-record", "warning", "The offset of a failed record is committed.", None, check_delivery),
    Rule("kafka-manual-commit", "error", "Auto commit is off, and no step commits.", None, check_delivery),
    Rule("kafka-binary-body", "error", "A binary body goes through the String serializer.", check_kafka),
    Rule("jms-acknowledgement", "warning", "A failed JMS message is acknowledged.", None, check_delivery),
    Rule("early-acknowledgement", "warning", "A message is acknowledged before it is sent on.", None, check_delivery),
    Rule("swallowed-failure", "warning", "An error handler discards the failed message.", None, check_delivery),
    Rule("file-incomplete", "warning", "A file is consumed while it is still being written.", check_files),
    Rule("file-repeated", "error", "A file is consumed again at each poll or restart.", check_files),
    Rule("aggregate-open-batch", "warning", "A stop discards an aggregator's open batch.", check_state),
    Rule("idempotent-eager", "warning", "A duplicate filter stores its key before delivery.", check_state),
)
_DATA_LEAK_RULES = (
    Rule("secret-not-raw", "warning", "A secret in a URI is not wrapped in RAW().", check_uri_secrets),
    Rule("mail-header-ignored", "error", "This version of Camel ignores the mail header.", check_mail_headers),
    Rule("uri-injection", "warning", "Message data is interpolated into an endpoint URI.", None, check_injection),
    Rule("sql-injection", "warning", "Message data is interpolated into SQL.", None, check_injection),
    Rule("json-injection", "warning", "Message data is interpolated into JSON text.", None, check_injection),
    Rule("xml-injection", "warning", "Message data is interpolated into XML text.", None, check_injection),
)
_OPERATIONS_RULES = (
    Rule("http-timeout", "warning", "An HTTP call has no response timeout.", check_timeouts),
    Rule("retry-silent", "warning", "Retries are not logged.", check_retries),
    Rule("retry-shutdown", "warning", "Retries can outlast the shutdown timeout.", check_retries),
    Rule("sftp-host-key", "warning", "The SFTP server's host key is not verified.", check_files),
    Rule("split-streaming", "warning", "A file is split with all its parts in memory.", check_files),
    Rule(
        "volatile-state",
        "warning",
        "A repository, database or global variable is in memory.",
        check_state,
        check_state_properties,
    ),
)
_CONSTITUTION_RULES = (
    Rule("route-sink", "error", "A route has a source and a sink.", check_constitution, article=1),
    Rule("route-length", "warning", "A route has at most seven processing steps.", check_constitution, article=2),
    Rule(
        "route-separation", "warning", "Intake and delivery are apart as a flow grows.", check_constitution, article=3
    ),
    Rule("route-id-pattern", "warning", "A route's id reads <domain>-<action>.", check_constitution, article=4),
    Rule("route-id", "error", "A route has an id.", check_constitution, article=5),
    Rule("route-description", "error", "A route has a description.", check_constitution, article=5),
    Rule("literal-secret", "error", "No credential is written out.", check_literals, check_property_secrets, 6),
    Rule("literal-host", "error", "No host or absolute directory is written out.", check_literals, article=6),
    Rule("component-runtime", "error", "The runtime has a starter or extension for it.", check_constitution, article=7),
    Rule("component-allowed", "error", "The project allows the component.", check_constitution, article=7),
)

BUILT_IN_RULES = (
    *(rule._replace(stops_camel=True) for rule in _STARTUP_RULES),
    *_BEHAVIOUR_RULES,
    *(rule._replace(harm="loss") for rule in _DATA_LOSS_RULES),
    *(rule._replace(harm="leak") for rule in _DATA_LEAK_RULES),
    *_OPERATIONS_RULES,
    *_CONSTITUTION_RULES,
)

# In a run, the design and the controller decide these options, so a worker cannot act on a suggestion about them.
DESIGN_RULE_IDS = frozenset(
    {rule.id for rule in (*_DATA_LOSS_RULES, *_OPERATIONS_RULES) if rule.id != "split-streaming"}
    | {"secret-not-raw", "mail-header-ignored"}
)
