"""How Mule's error types appear in Camel.

A type that a Camel component or the JDK has an exception for is that exception. Any other type is a `TYPED_EXCEPTION`
whose message is `NAMESPACE:IDENTIFIER: description`.
"""

import re

from camel_kit_design.model import ExpectedError, StubbedError
from camel_kit_mule.events import MuleError

TYPED_EXCEPTION = "java.lang.IllegalStateException"
HTTP_EXCEPTION = "org.apache.camel.http.base.HttpOperationFailedException"
HTTP_STATUSES = frozendict(
    {
        "HTTP:BAD_REQUEST": 400,
        "HTTP:UNAUTHORIZED": 401,
        "HTTP:FORBIDDEN": 403,
        "HTTP:NOT_FOUND": 404,
        "HTTP:METHOD_NOT_ALLOWED": 405,
        "HTTP:NOT_ACCEPTABLE": 406,
        "HTTP:UNSUPPORTED_MEDIA_TYPE": 415,
        "HTTP:TOO_MANY_REQUESTS": 429,
        "HTTP:INTERNAL_SERVER_ERROR": 500,
        "HTTP:BAD_GATEWAY": 502,
        "HTTP:SERVICE_UNAVAILABLE": 503,
        "HTTP:GATEWAY_TIMEOUT": 504,
    }
)
UNKNOWN_TYPE = "MULE:UNKNOWN"
_FILE_EXCEPTIONS = frozendict(
    ILLEGAL_PATH="java.io.FileNotFoundException",
    ACCESS_DENIED="java.nio.file.AccessDeniedException",
    FILE_ALREADY_EXISTS="java.nio.file.FileAlreadyExistsException",
)
_EXCEPTIONS = frozendict(
    {
        **{
            f"{namespace}:{identifier}": name
            for namespace in ("FILE", "FTP", "SFTP")
            for identifier, name in _FILE_EXCEPTIONS.items()
        },
        "HTTP:TIMEOUT": "java.net.SocketTimeoutException",
        "WSC:SOAP_FAULT": "org.apache.cxf.binding.soap.SoapFault",
        "DB:QUERY_EXECUTION": "java.sql.SQLException",
        "DB:BAD_SQL_SYNTAX": "java.sql.SQLSyntaxErrorException",
        "DB:CONNECTIVITY": "java.sql.SQLTransientConnectionException",
    }
)
_CONNECTION_EXCEPTION = "java.io.IOException"
# The errors of scripts and of Mule itself, for which a route may throw any exception.
_UNTYPED_ERRORS = frozenset({UNKNOWN_TYPE, "MULE:EXPRESSION", "MULE:TRANSFORMATION", "SCRIPTING:EXECUTION"})
_TYPED_MESSAGE = re.compile(r"(?s)([\w-]+:[\w-]+): ?(.*)")
_PARENT_TYPES = frozendict(
    {
        "MULE:CLIENT_SECURITY": "MULE:SECURITY",
        "MULE:SERVER_SECURITY": "MULE:SECURITY",
        "MULE:NOT_PERMITTED": "MULE:SERVER_SECURITY",
        "MULE:COMPOSITE_ROUTING": "MULE:ROUTING",
        "MULE:DUPLICATE_MESSAGE": "MULE:VALIDATION",
        "HTTP:UNAUTHORIZED": "HTTP:CLIENT_SECURITY",
        "HTTP:FORBIDDEN": "HTTP:CLIENT_SECURITY",
    }
)
_CORE_IDENTIFIERS = frozenset({"CONNECTIVITY", "RETRY_EXHAUSTED", "VALIDATION", "SECURITY", "CLIENT_SECURITY"})


def qualify_error_type(error_type: str) -> str:
    """Return `error_type` in upper case and with its namespace, which is `MULE` by default."""
    error_type = error_type.strip().upper()
    return error_type if ":" in error_type else f"MULE:{error_type}"


def get_error_types(error_type: str) -> list[str]:
    """Return the qualified `error_type` and its ancestors. The last one is `MULE:ANY`."""
    types = [qualify_error_type(error_type)]
    while types[-1] != "MULE:ANY":
        namespace, _, identifier = types[-1].partition(":")
        if namespace != "MULE" and identifier in _CORE_IDENTIFIERS:
            types.append(f"MULE:{identifier}")
        else:
            types.append(
                "VALIDATION:VALIDATION" if namespace == "VALIDATION" else _PARENT_TYPES.get(types[-1], "MULE:ANY")
            )
    return types


def _get_exception(error_type: str) -> str:
    """Return the Java class for the qualified `error_type`, or "" if it may be any."""
    if error_type in HTTP_STATUSES:
        return HTTP_EXCEPTION
    if error_type in _UNTYPED_ERRORS:
        return ""
    is_connectivity = error_type.endswith(":CONNECTIVITY")
    return _EXCEPTIONS.get(error_type, _CONNECTION_EXCEPTION if is_connectivity else TYPED_EXCEPTION)


def describe_error_type(error_type: str) -> str:
    """Return how a route recognises `error_type`, or "" if the rule for `TYPED_EXCEPTION` applies."""
    error_type = qualify_error_type(error_type)
    exception = _get_exception(error_type)
    if exception == TYPED_EXCEPTION:
        return ""
    if not exception:
        return f"{error_type} is whatever the failing script or step throws"
    return f"{error_type} is `{exception}`" + (
        f" with status {status}" if (status := HTTP_STATUSES.get(error_type)) else ""
    )


def convert_error(error: MuleError) -> ExpectedError:
    """Return what an example can expect of the exception for `error`."""
    error_type = qualify_error_type(error.type)
    exception = _get_exception(error_type)
    if exception != TYPED_EXCEPTION:
        # Each component has its own exception for a lost connection.
        return ExpectedError(type="java.lang.Exception" if exception in {"", _CONNECTION_EXCEPTION} else exception)
    if error.is_description_exact:
        return ExpectedError(type=exception, message=f"{error_type}: {error.description}")
    return ExpectedError(type=exception, message=f"@matches('(?s){error_type}:.*')@")


def build_stubbed_error(error: MuleError) -> StubbedError:
    """Return the failure with which a stub raises `error`."""
    error_type = qualify_error_type(error.type)
    exception = _get_exception(error_type)
    if exception == _CONNECTION_EXCEPTION:
        return StubbedError(error.description or "connection reset")
    if exception in {"", TYPED_EXCEPTION, HTTP_EXCEPTION}:
        return StubbedError(f"{error_type}: {error.description}", TYPED_EXCEPTION)
    return StubbedError(error.description or error_type, exception)


def read_stubbed_error(error: StubbedError, namespace: str) -> MuleError:
    """Return the Mule error for the failure `error` of an operation whose error types have `namespace`."""
    if error.type == TYPED_EXCEPTION and (match := _TYPED_MESSAGE.fullmatch(error.message)):
        return MuleError(match[1], match[2])
    if error.type in {"", _CONNECTION_EXCEPTION, "java.net.ConnectException"}:
        return MuleError(f"{namespace}:CONNECTIVITY", error.message)
    types = [name for name, exception in _EXCEPTIONS.items() if exception == error.type]
    own_types = (name for name in types if name.startswith(f"{namespace}:"))
    return MuleError(next(own_types, types[0] if types else UNKNOWN_TYPE), error.message)
