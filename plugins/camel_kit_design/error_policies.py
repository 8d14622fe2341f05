"""Selection of the `onError` entry for a failure, by the rules of Camel's `DefaultExceptionPolicyStrategy`."""

from typing import NamedTuple
lazy from collections.abc import Iterable, Sequence

from camel_kit_catalog.schemes import FILE_PRODUCER_SCHEMES, JMS_SCHEMES, MAIL_SCHEMES, MAILBOX_SCHEMES, SQL_SCHEMES
from camel_kit_design.catch_all import CATCH_ALL_CLASSES
from camel_kit_design.model import UNLIMITED_RETRIES
lazy from camel_kit_design.model import ErrorPolicy, ExampleMessage

THROWABLE = "java.lang.Throwable"
EXCEPTION = "java.lang.Exception"
RUNTIME_EXCEPTION = "java.lang.RuntimeException"
IO_EXCEPTION = "java.io.IOException"
CONNECT_EXCEPTION = "java.net.ConnectException"
CAMEL_EXCEPTION = "org.apache.camel.CamelException"
HTTP_EXCEPTION = "org.apache.camel.http.base.HttpOperationFailedException"
NETTY_HTTP_EXCEPTION = "org.apache.camel.component.netty.http.NettyHttpOperationFailedException"
HTTP_EXCEPTIONS = (HTTP_EXCEPTION, NETTY_HTTP_EXCEPTION)
ERROR_STATUSES = range(300, 600)
SEND_FAILED_EXCEPTION = "jakarta.mail.SendFailedException"
SMTP_EXCEPTION = "org.eclipse.angus.mail.smtp.SMTPAddressFailedException"
SMTP_SEND_EXCEPTION = "org.eclipse.angus.mail.smtp.SMTPSendFailedException"
SMTP_EXCEPTIONS = (SMTP_EXCEPTION, SMTP_SEND_EXCEPTION)
SMTP_ERROR_STATUSES = range(400, 600)
DEFAULT_DELAY_MILLIS = 1000
MAX_UNLIMITED_DELAY_MILLIS = 60_000

_RUNTIME_CAMEL_EXCEPTION = "org.apache.camel.RuntimeCamelException"
_DATA_ACCESS_EXCEPTION = "org.springframework.dao.DataAccessException"
_JACKSON_EXCEPTION = "com.fasterxml.jackson.core.JsonProcessingException"
_MESSAGING_EXCEPTION = "jakarta.mail.MessagingException"
_FILE_EXCEPTION = "org.apache.camel.component.file.GenericFileOperationFailedException"
_KAFKA_TIMEOUT_EXCEPTION = "org.apache.kafka.common.errors.TimeoutException"
_JMS_EXCEPTIONS = ("jakarta.jms.JMSException", "org.springframework.jms.UncategorizedJmsException")
_JDBC_CONNECTION_EXCEPTION = "org.springframework.jdbc.CannotGetJdbcConnectionException"
_SQL_EXCEPTIONS = ("java.sql.SQLException", "java.sql.SQLTransientConnectionException")
# By scheme, the exceptions of a broken connection, root cause first. They model `camelkit.endpoint.ConnectionFailures`.
_CONNECTION_FAILURE_CHAINS = {
    **dict.fromkeys(MAIL_SCHEMES | MAILBOX_SCHEMES, (IO_EXCEPTION, _MESSAGING_EXCEPTION)),
    **dict.fromkeys(FILE_PRODUCER_SCHEMES, (IO_EXCEPTION, _FILE_EXCEPTION)),
    **dict.fromkeys(JMS_SCHEMES, (IO_EXCEPTION, *_JMS_EXCEPTIONS)),
    **dict.fromkeys(("sjms", "sjms2"), (IO_EXCEPTION, _JMS_EXCEPTIONS[0])),
    **dict.fromkeys(SQL_SCHEMES, (IO_EXCEPTION, *_SQL_EXCEPTIONS, _JDBC_CONNECTION_EXCEPTION)),
    "jdbc": (IO_EXCEPTION, *_SQL_EXCEPTIONS),
    "kafka": (CONNECT_EXCEPTION, _KAFKA_TIMEOUT_EXCEPTION),
}
# A known superclass of common exception classes. Any other class counts as a direct subclass of Exception.
_SUPERCLASSES = {
    EXCEPTION: THROWABLE,
    HTTP_EXCEPTION: CAMEL_EXCEPTION,
    NETTY_HTTP_EXCEPTION: CAMEL_EXCEPTION,
    **dict.fromkeys(SMTP_EXCEPTIONS, SEND_FAILED_EXCEPTION),
    SEND_FAILED_EXCEPTION: _MESSAGING_EXCEPTION,
    CONNECT_EXCEPTION: "java.net.SocketException",
    "java.net.SocketException": IO_EXCEPTION,
    "java.net.SocketTimeoutException": IO_EXCEPTION,
    "java.net.UnknownHostException": IO_EXCEPTION,
    "java.io.FileNotFoundException": IO_EXCEPTION,
    "java.lang.IllegalArgumentException": RUNTIME_EXCEPTION,
    "java.lang.IllegalStateException": RUNTIME_EXCEPTION,
    "java.lang.NumberFormatException": "java.lang.IllegalArgumentException",
    _RUNTIME_CAMEL_EXCEPTION: RUNTIME_EXCEPTION,
    _FILE_EXCEPTION: _RUNTIME_CAMEL_EXCEPTION,
    "org.apache.kafka.common.KafkaException": RUNTIME_EXCEPTION,
    _KAFKA_TIMEOUT_EXCEPTION: "org.apache.kafka.common.KafkaException",
    "org.springframework.jms.JmsException": RUNTIME_EXCEPTION,
    "org.springframework.jms.UncategorizedJmsException": "org.springframework.jms.JmsException",
    _DATA_ACCESS_EXCEPTION: RUNTIME_EXCEPTION,
    _JDBC_CONNECTION_EXCEPTION: _DATA_ACCESS_EXCEPTION,
    "org.springframework.dao.DataIntegrityViolationException": _DATA_ACCESS_EXCEPTION,
    "org.springframework.dao.DuplicateKeyException": "org.springframework.dao.DataIntegrityViolationException",
    _JACKSON_EXCEPTION: IO_EXCEPTION,
    "com.fasterxml.jackson.core.JsonParseException": _JACKSON_EXCEPTION,
    "com.fasterxml.jackson.databind.JsonMappingException": _JACKSON_EXCEPTION,
}


class ExchangeFailure(NamedTuple):
    """An exception in a route. `status` is set when it stands for an HTTP or SMTP error response."""

    exception: str
    status: int | None = None
    wrappers: tuple[str, ...] = ()  # the exceptions that have `exception` as their root cause, innermost first

    def __str__(self) -> str:
        return f"{'SMTP' if self.is_smtp else 'HTTP'} status {self.status}" if self.status else self.exception

    @property
    def is_smtp(self) -> bool:
        return self.exception in SMTP_EXCEPTIONS

    @property
    def is_rejection(self) -> bool:
        """Whether `status` rejects the message and is no outage: below 500 in HTTP, and from 500 in SMTP."""
        return self.status is not None and (self.status >= 500 if self.is_smtp else self.status < 500)

    def get_distance(self, class_names: Iterable[str]) -> int | None:
        """Return the inheritance distance to the closest of `class_names`, or None if none of them catches it."""
        superclasses = list_superclasses(self.exception)
        return min((superclasses.index(name) for name in class_names if name in superclasses), default=None)


def list_superclasses(class_name: str) -> list[str]:
    """Return `class_name` and its known superclasses, closest first."""
    class_names = [class_name]
    while class_names[-1] != THROWABLE:
        class_names.append(_SUPERCLASSES.get(class_names[-1], EXCEPTION))
    return class_names


def build_http_failure(scheme: str, status: int) -> ExchangeFailure:
    return ExchangeFailure(NETTY_HTTP_EXCEPTION if scheme == "netty-http" else HTTP_EXCEPTION, status)


def build_reply_failure(reply: ExampleMessage, scheme: str) -> ExchangeFailure | None:
    """Return the exception that `reply` causes at a sink with `scheme`, or None for a successful reply."""
    if reply.error and reply.error.type:
        return ExchangeFailure(reply.error.type)
    if reply.error:
        chain = _CONNECTION_FAILURE_CHAINS.get(scheme, (CONNECT_EXCEPTION,))
        return ExchangeFailure(chain[0], wrappers=chain[1:])
    if scheme in MAIL_SCHEMES and reply.status in SMTP_ERROR_STATUSES:
        return ExchangeFailure(SMTP_EXCEPTION, reply.status)
    return build_http_failure(scheme, reply.status) if reply.status and reply.status in ERROR_STATUSES else None


def select_policy(policies: Sequence[ErrorPolicy], failure: ExchangeFailure) -> ErrorPolicy | None:
    """Return the entry for `failure`: by status code, else by status range, else by the closest exception class.

    A catch-all entry applies only if no other entry matches an exception of the cause chain.
    """
    for status in (str(failure.status), f"{failure.status // 100}xx") if failure.status else ():
        for policy in policies:
            if status in (policy.smtp_statuses if failure.is_smtp else policy.statuses):
                return policy
    matches = [
        (is_catch_all(policy), distance, chain_index, index)
        for chain_index, class_name in enumerate((failure.exception, *failure.wrappers))
        for index, policy in enumerate(policies)
        if (distance := ExchangeFailure(class_name).get_distance(list_caught_classes(policy))) is not None
    ]
    return policies[min(matches)[-1]] if matches else None


def list_caught_classes(policy: ErrorPolicy) -> tuple[str, ...]:
    """Return the exception classes that `policy` selects whatever the status."""
    return policy.exceptions if policy.exceptions or policy.selects_by_status else (EXCEPTION,)


def is_catch_all(policy: ErrorPolicy) -> bool:
    return not CATCH_ALL_CLASSES.isdisjoint(list_caught_classes(policy))


def list_excluded_classes(policies: Sequence[ErrorPolicy]) -> list[str]:
    """Return the distinct exception classes of `policies` that a catch-all handler must not match."""
    return list(dict.fromkeys(name for policy in policies if not is_catch_all(policy) for name in policy.exceptions))


def get_max_delay_millis(policy: ErrorPolicy) -> int | None:
    """Return the upper limit of the delay under `backoff`. A finite number of retries has none."""
    if policy.retries != UNLIMITED_RETRIES:
        return None
    return max(MAX_UNLIMITED_DELAY_MILLIS, policy.delay_millis or 0)
