"""The operations of the `db` connector as `sql`. Mule has no schema, so each is a stand-in in a test."""

import re

from camel_kit_core.api import find_literal_secret
from camel_kit_design.model import ExampleMessage, MessageBody
from camel_kit_mule.connectors.context import is_expression
from camel_kit_mule.connectors.protocol import Endpoint, Operation
from camel_kit_mule.connectors.values import convert_value, evaluate_mapping, find_header, get_parameter, read_data
from camel_kit_mule.events import JAVA_TYPE, ConversionError, Event, Value
from camel_kit_mule.source.model import resolve_placeholders
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Element

URL_PROPERTY = "db.url"
_UPDATE_COUNT = "CamelSqlUpdateCount"
# The default port and the form of the JDBC URL for each kind of connection.
_VENDORS = frozendict(
    {
        "db:my-sql-connection": ("3306", "jdbc:mysql://{host}:{port}/{database}"),
        "db:mssql-connection": ("1433", "jdbc:sqlserver://{host}:{port};databaseName={database}"),
        "db:oracle-connection": ("1521", "jdbc:oracle:thin:@{host}:{port}{separator}{database}"),
    }
)
_DATABASE_ATTRIBUTES = ("database", "databaseName", "serviceName", "instance")
_TOKEN = re.compile(
    r"(?P<literal>'[^']*'|\"[^\"]*\"|\$\{[^{}]*\})|(?P<space>(?:\s|--[^\n]*|/\*(?s:.*?)\*/)+)|(?<!:):(?P<name>[A-Za-z_]\w*)"
)
_PARAMETER_NOTE = (
    "For an SQL statement, set each of its `db:input-parameters` as a header of that name, with its type. "
    "The body must not be a `Map`, which Camel would prefer."
)


class _Statement(Operation):
    has_result = True
    _result_note = ""

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        _plan_data_source(context, context.get_connection(operation))
        statement = _convert_statement(get_parameter(operation, "sql"))
        if is_expression(statement) or "${file::" in statement or not statement:
            raise ConversionError("its SQL is computed or included from a file, and a design needs the statement")
        if re.search(r"[?%]|#(?<!:#)|\{\{", statement) or find_literal_secret("", statement):
            raise ConversionError("its SQL has `?`, `%`, `#`, `{{` or a secret, which a URI cannot hold")
        table = re.search(r"(?i)\b(?:from|into|update) ([\w.]+)", statement)
        name = f"{operation.name.removeprefix('db:')}-{table[1] if table else 'rows'}"
        return Endpoint(f"sql:{context.properties.convert_text(statement)}", name, (_PARAMETER_NOTE, self._result_note))

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        parameters = evaluate_mapping(get_parameter(operation, "input-parameters"), event, evaluate)
        statement = resolve_placeholders(get_parameter(operation, "sql"), plan.script_properties)
        names = [token["name"] for token in _TOKEN.finditer(statement) if token["name"]]
        if invalid := [name for name in names if isinstance(parameters.get(name, []), dict | list)]:
            raise ConversionError(f"the SQL parameter `{invalid[0]}` is missing, or is not a single value")
        return ExampleMessage(headers={name: parameters[name] for name in names if parameters[name] is not None})


class DatabaseSelect(_Statement):
    _result_note = "A `SELECT` gives a `List` of `Map`s as the body."

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        if message.body is None or message.body.kind != "json" or not message.body.text.startswith("["):
            raise ConversionError("the reply to `db:select` must have a list of rows as its body")
        return Event(Value(message.body.text.encode(), JAVA_TYPE))

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        if not isinstance(read_data(event.payload), list | None):
            raise ConversionError("the result of `db:select` is not a list of rows")
        body = convert_value(event.payload)
        return ExampleMessage(body if body.text else MessageBody("json", "[]"))


class DatabaseUpdate(_Statement):
    _result_note = (
        f"After `db:insert` or `db:update`, the payload is `{{affectedRows: N, generatedKeys: {{}}}}`, and after "
        f"`db:delete` it is N. N is the header `{_UPDATE_COUNT}`, or 1 without it."
    )

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        if operation.attributes.get("autoGenerateKeys") == "true":
            raise ConversionError("generated keys are not migrated")
        return super().plan_endpoint(context, operation)

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        count = find_header(message.headers, _UPDATE_COUNT) or "1"
        if message.body or not count.isdecimal():
            raise ConversionError(f"the reply to `{operation.name}` has only a number in the header `{_UPDATE_COUNT}`")
        result = int(count) if operation.name == "db:delete" else {"affectedRows": int(count), "generatedKeys": {}}
        return Event(Value.from_data(result))

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        data = read_data(event.payload)
        count = data.get("affectedRows") if isinstance(data, dict) else data
        if data not in (None, "") and type(count) is not int:
            raise ConversionError(f"the result of `{operation.name}` is not a count of rows")
        return ExampleMessage(headers={_UPDATE_COUNT: count if type(count) is int else 1})


def _convert_statement(statement: str) -> str:
    """Return `statement` on one line, without comments, and with Camel's `:#name` for each parameter."""

    def convert_token(token: re.Match[str]) -> str:
        return token["literal"] or (" " if token["space"] else f":#{token['name']}")

    return _TOKEN.sub(convert_token, statement).strip().removesuffix(";").strip()


def _plan_data_source(context: PlanContext, connection: Element) -> None:
    if connection.name == "db:generic-connection":
        url = context.convert_attribute(connection, "url", "jdbc:h2:./data/database")
    elif connection.name in _VENDORS:
        default_port, template = _VENDORS[connection.name]
        attribute = next((name for name in _DATABASE_ATTRIBUTES if name in connection.attributes), "database")
        url = template.format(
            host=context.convert_attribute(connection, "host", "localhost"),
            port=context.convert_attribute(connection, "port", default_port),
            separator=":" if attribute == "instance" else "/",
            database=context.convert_attribute(connection, attribute),
        )
    else:
        raise ConversionError(f"{connection.name} is not migrated")
    settings = {
        URL_PROPERTY: url,
        "db.username": context.convert_attribute(connection, "user"),
        "db.password": context.convert_secret(connection, "password"),
    }
    context.add_connection_properties(settings, "database")
    context.add_deviation(connection, "the application has no schema, so its SQL is not run in the tests")
