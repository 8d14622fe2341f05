"""The Mule elements that the assessment knows besides the steps in `connectors.registry`, and their counterparts."""

# The top-level elements of Mule's core and of its properties.
GLOBAL_COUNTERPARTS = frozendict(
    {
        "flow": "route",
        "sub-flow": "route from direct",
        "configuration-properties": "application.properties",
        "global-property": "application.properties",
        "secure-properties:config": "environment variables",
        "configuration": "onException",
        "import": "route files",
    }
)
# The configurations of connectors, each with a step that uses it and whose counterpart it shares.
STEP_BY_CONFIGURATION = frozendict(
    {
        **{f"{prefix}:config": f"{prefix}:listener" for prefix in ("file", "ftp", "sftp", "jms", "vm")},
        "apikit:config": "apikit:router",
        "apikit-soap:config": "apikit-soap:router",
        "db:config": "db:select",
        "email:smtp-config": "email:send",
        "http:listener-config": "http:listener",
        "http:request-config": "http:request",
        "kafka:consumer-config": "kafka:message-listener",
        "kafka:producer-config": "kafka:publish",
        "os:config": "os:store",
        "os:object-store": "os:store",
        "validation:config": "validation:is-true",
        "wsc:config": "wsc:consume",
    }
)
# Elements that have no effect at run time, by name or by prefix.
METADATA_NAMES = frozenset({"mule", "description", "annotations"})
METADATA_PREFIXES = frozenset({"doc", "types"})

# Elements that configure their parent, by prefix.
_PARTS = frozendict(
    {
        "": "scheduling-strategy fixed-frequency cron error-mapping content repeatable-in-memory-stream "
        "non-repeatable-stream repeatable-in-memory-iterable non-repeatable-iterable",
        "ee": "message variables set-payload set-variable set-attributes repeatable-file-store-stream "
        "repeatable-file-store-iterable",
        "http": "listener-connection request-connection response error-response body headers query-params uri-params "
        "authentication basic-authentication response-validator success-status-code-validator "
        "failure-status-code-validator default-headers default-header default-query-params query-param",
        "apikit": "flow-mappings flow-mapping",
        "apikit-soap": "message attributes",
        "wsc": "connection message body",
        "db": "sql input-parameters my-sql-connection generic-connection oracle-connection mssql-connection",
        "file": "connection content",
        "ftp": "connection content",
        "sftp": "connection content",
        "jms": "active-mq-connection factory-configuration consumer-type queue-consumer topic-consumer consumer-config "
        "message body properties",
        "vm": "queues queue content response",
        "os": "key value default-value",
        "kafka": "producer-plaintext-connection consumer-plaintext-connection bootstrap-servers bootstrap-server "
        "topic-patterns topic-pattern message headers",
        "email": "smtp-connection smtps-connection body content to-addresses to-address cc-addresses cc-address "
        "bcc-addresses bcc-address properties property",
        "oauth": "client-credentials-grant-type",
        "validation": "values",
        "scripting": "code parameters",
        "secure-properties": "encrypt",
    }
)
PART_NAMES = frozenset(
    f"{prefix}:{name}".removeprefix(":") for prefix, names in _PARTS.items() for name in names.split()
)

# What replaces an element that is not migrated automatically, by its name.
MANUAL_COUNTERPARTS = frozendict(
    {
        "ee:cache": "caffeine-cache",
        "ee:object-store-caching-strategy": "caffeine-cache",
        "ee:dynamic-evaluate": "bean",
        "idempotent-message-validator": "idempotentConsumer",
        "redelivery-policy": "onException with a redelivery policy",
        "reconnect": "onException with a redelivery policy",
        "reconnect-forever": "onException with a redelivery policy",
        "reconnection": "the component's reconnection options",
        "pooling-profile": "the component's pool options",
        "expiration-policy": "the component's pool options",
        "object": "bean",
        "tracking:custom-event": "log",
        "tracking:transaction": "log",
        "apikit:console": "rest-api",
        "batch:aggregator": "aggregate",
        "http:load-static-resource": "file",
        "domain:mule-domain": "application.properties",
        "domain:domain": "application.properties",
    }
)
# The Camel component that replaces a connector or a module, by its prefix.
COMPONENT_BY_PREFIX = frozendict(
    {
        **{
            name: name
            for name in (
                *("as2", "box", "dropbox", "file", "ftp", "ftps", "graphql", "grpc", "http", "jira", "jms"),
                *("kafka", "ldap", "mllp", "mongodb", "neo4j", "salesforce", "servicenow", "sftp", "slack", "smb"),
                *("splunk", "stripe", "twilio", "workday", "zendesk", "elasticsearch", "crypto"),
            )
        },
        "amqp": "spring-rabbitmq",  # Mule's connector speaks AMQP 0.9.1; Camel's `amqp` speaks 1.0
        "apikit": "rest-openapi",
        "apikit-soap": "cxf",
        "azure-service-bus-messaging": "azure-servicebus",
        "azure-storage": "azure-storage-blob",
        "bigquery": "google-bigquery",
        "cassandra-db": "cql",
        "custom-metrics": "micrometer",
        "db": "sql",
        "dynamics": "olingo4",
        "dynamodb": "aws2-ddb",
        "email": "smtp",
        "ibm-mq": "jms",
        "java": "bean",
        "json": "json-validator",
        "json-logger": "log",
        "kinesis": "aws2-kinesis",
        "mongo": "mongodb",
        "mqtt3": "paho",
        "os": "sql",
        "pubsub": "google-pubsub",
        "redis": "spring-redis",
        "s3": "aws2-s3",
        "sap": "sap-netweaver",
        "scripting": "language",
        "snowflake": "sql",
        "sns": "aws2-sns",
        "sockets": "netty",
        "spring": "bean",
        "sqs": "aws2-sqs",
        "validation": "bean",
        "vm": "seda",
        "websocket": "vertx-websocket",
        "wsc": "cxf",
        "xml-module": "xslt-saxon",
    }
)
# The same for the modules that a pattern or a setting replaces.
PATTERN_BY_PREFIX = frozendict(
    {
        "aggregators": "aggregate",
        "batch": "split and aggregate",
        "compression": "marshal or unmarshal",
        "oauth": "the OAuth options of http",
        "tracking": "log",
        "tls": "SSLContextParameters",
    }
)
MULE_3_SUFFIXES = ("bound-endpoint", "-exception-strategy", "-transformer", "-filter", "dw:transform-message")
