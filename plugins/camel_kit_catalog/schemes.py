"""Families of components, by URI scheme. Rules, the design, the defaults, the review and the harness share them."""

# Routes of one application.
CORE_INTERNAL_SCHEMES = frozenset({"direct", "seda"})
INTERNAL_SCHEMES = CORE_INTERNAL_SCHEMES | {"disruptor"}
QUEUE_SCHEMES = INTERNAL_SCHEMES - {"direct"}

SCHEDULER_SCHEMES = frozenset({"timer", "cron", "quartz", "scheduler"})

# Files.
TESTED_FILE_SCHEMES = frozenset({"file", "ftp", "ftps", "sftp"})  # a test sees the files in their directories
COMMON_FILE_SCHEMES = TESTED_FILE_SCHEMES | {"smb"}
FILE_SCHEMES = COMMON_FILE_SCHEMES | {"mina-sftp", "azure-files"}
REMOTE_FILE_SCHEMES = FILE_SCHEMES - {"file"}
FILE_PRODUCER_SCHEMES = FILE_SCHEMES | {"scp"}  # scp cannot consume

# Messaging.
JMS_SCHEMES = frozenset({"jms", "activemq", "activemq6", "amqp", "sjms", "sjms2"})
MAIL_SCHEMES = frozenset({"smtp", "smtps"})
MAILBOX_SCHEMES = frozenset({"imap", "imaps", "pop3", "pop3s"})

# Databases.
SQL_SCHEMES = frozenset({"sql", "sql-stored", "jdbc", "spring-jdbc"})
DATABASE_SCHEMES = SQL_SCHEMES | {"jpa"}

# HTTP.
APACHE_HTTP_SCHEMES = frozenset({"http", "https"})
REST_SCHEMES = frozenset({"rest", "rest-openapi"})
EMBEDDED_HTTP_SCHEMES = frozenset({"netty-http", "undertow", "jetty"})  # as a consumer, each opens a port itself
PLATFORM_HTTP_SCHEMES = REST_SCHEMES | {"platform-http"}  # served by the runtime's HTTP server
HTTP_SERVER_SCHEMES = EMBEDDED_HTTP_SCHEMES | PLATFORM_HTTP_SCHEMES | {"servlet"}
HTTP_CLIENT_SCHEMES = APACHE_HTTP_SCHEMES | REST_SCHEMES | {"vertx-http", "undertow", "netty-http"}
HTTP_WRAPPER_SCHEMES = EMBEDDED_HTTP_SCHEMES | {"vertx-http"}  # the path is a URL, as in `undertow:http://host`
HTTP_URL_SCHEMES = APACHE_HTTP_SCHEMES | HTTP_WRAPPER_SCHEMES

# Producers that store nothing.
DISCARDING_SCHEMES = frozenset({"log", "mock", "stub", "micrometer", "metrics", "stream"})
# Sources that the generated defaults configure for at-least-once delivery.
CONFIGURABLE_DURABLE_SCHEMES = FILE_SCHEMES | JMS_SCHEMES | {"kafka", "sql"}
# Sources that retain a message until the route has completed it.
DURABLE_SCHEMES = (
    CONFIGURABLE_DURABLE_SCHEMES
    | MAILBOX_SCHEMES
    | {"jpa", "spring-rabbitmq", "pulsar"}
    | {"aws2-sqs", "aws2-s3", "google-pubsub", "azure-servicebus", "azure-storage-queue", "minio"}
)
