"""The operations of the `os` connector as SQL on one table, whose rows an example states."""

lazy from collections.abc import Mapping

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.context import create_slug
from camel_kit_mule.connectors.database import URL_PROPERTY
from camel_kit_mule.connectors.protocol import Endpoint, Operation
from camel_kit_mule.connectors.values import evaluate_content, evaluate_text, get_parameter, has_json_content, read_data
from camel_kit_mule.events import JAVA_TYPE, ConversionError, Event, MuleError, Value
from camel_kit_mule.media_types import TEXT_TYPE, get_base_type
lazy from camel_kit_design.model import TableRows
lazy from camel_kit_design.revision.example_writer import format_json, parse_json
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Element

TABLE = "object_store"
_SCHEMA = (
    f"CREATE TABLE IF NOT EXISTS {TABLE} "
    "(store_name VARCHAR(255), entry_key VARCHAR(1024), entry_value VARCHAR, PRIMARY KEY (store_name, entry_key))"
)
_URL = f"jdbc:h2:./data/object-store;INIT={_SCHEMA}"
_STORE_CONDITION = "FROM object_store WHERE store_name = '{store}'"
_ENTRY_CONDITION = f"{_STORE_CONDITION} AND entry_key = :#osKey"
_VALUES = "VALUES ('{store}', :#osKey, :#osValue)"
_SELECT_ENTRY = f"SELECT entry_value {_ENTRY_CONDITION}?outputType=SelectOne"
_SELECT_ALL = f"SELECT entry_key, entry_value {_STORE_CONDITION} ORDER BY entry_key"
# The statement and the note for each operation.
STATEMENTS = frozendict(
    {
        "os:store": (f"MERGE INTO {TABLE} {_VALUES}", "`os:store` keeps the payload. A null value is OS:NULL_VALUE."),
        "os:retrieve": (
            _SELECT_ENTRY,
            (
                "For `os:retrieve`, the body is the value. If `CamelSqlRowCount` is 0, use the default or raise "
                "OS:KEY_NOT_FOUND."
            ),
        ),
        "os:contains": (_SELECT_ENTRY, "`os:contains` gives whether `CamelSqlRowCount` is above 0."),
        "os:retrieve-all": (_SELECT_ALL, "`os:retrieve-all` gives an object with the value of each key."),
        "os:retrieve-all-keys": (_SELECT_ALL, "`os:retrieve-all-keys` gives the list of keys."),
        "os:remove": (
            f"DELETE {_ENTRY_CONDITION}",
            "`os:remove` keeps the payload. If `CamelSqlUpdateCount` is 0, raise OS:KEY_NOT_FOUND.",
        ),
        "os:clear": (f"DELETE {_STORE_CONDITION}", "`os:clear` keeps the payload."),
    }
)
_INSERTION = (f"INSERT INTO {TABLE} {_VALUES}", "With `failIfPresent`, a duplicate key is OS:KEY_ALREADY_EXISTS.")
WRITING_OPERATIONS = frozenset({"os:store", "os:remove", "os:clear"})
_NOTE = (
    "An object store is a table. Set the headers `osKey` and `osValue`; the value is JSON with no white space, "
    "in which a string has its quotes and the keys keep their order. A blank key is OS:INVALID_KEY."
)


class StoreOperation(Operation):
    def __init__(self, name: str) -> None:
        self.has_result = name not in WRITING_OPERATIONS

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        if any(element.name == "db:config" for element in context.application.global_elements.values()):
            raise ConversionError("an object store needs the design's one database, which `db:config` has")
        context.add_connection_properties({URL_PROPERTY: _URL}, "database")
        context.schema = _SCHEMA
        store = context.application.global_elements.get(operation.attributes.get("objectStore", ""), operation)
        context.add_deviation(store, f"the store is a table in a local H2 file (`{URL_PROPERTY}`), and starts empty")
        if store.attributes.keys() & {"entryTtl", "maxEntries"}:
            context.add_deviation(store, "entries do not expire, and their number is not limited")
        statement, note = _INSERTION if _is_enabled(operation, "failIfPresent") else STATEMENTS[operation.name]
        store_name = get_store_name(operation)
        name = f"{operation.name.removeprefix('os:')}-{store_name}"
        return Endpoint(f"sql:{statement.format(store=store_name)}", name, (_NOTE, note))

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        raise ConversionError(f"{operation.name} is checked by the rows of its table, and not by its calls")

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        raise ConversionError(f"{operation.name} runs on a real table, so it has no stub")

    def build_error(self, error: MuleError) -> ExampleMessage:
        raise ConversionError("an object store is a real table, so it has no stub")


def is_store_operation(element: Element) -> bool:
    return element.name in STATEMENTS


def get_store_name(operation: Element) -> str:
    """Return the `store_name` of the rows on which `operation` works."""
    return create_slug(operation.attributes.get("objectStore", "")) or "default"


def build_rows(stores: Mapping[str, Mapping[str, Value]]) -> TableRows:
    """Return the rows for `stores`, which has the value for each key of each store."""
    return {
        TABLE: tuple(
            {"store_name": store_name, "entry_key": key, "entry_value": _format_value(value)}
            for store_name, entries in stores.items()
            for key, value in entries.items()
        )
    }


def read_rows(rows: TableRows) -> dict[str, dict[str, Value]]:
    """Return the value for each key of each store in `rows`."""
    stores: dict[str, dict[str, Value]] = {}
    for row in rows.get(TABLE, ()):
        if not all(isinstance(row.get(column), str) for column in ("store_name", "entry_key", "entry_value")):
            raise ConversionError(f"a row of {TABLE} needs `store_name`, `entry_key` and `entry_value` as strings")
        stores.setdefault(row["store_name"], {})[row["entry_key"]] = Value(row["entry_value"].encode(), JAVA_TYPE)
    return stores


def run_operation(
    operation: Element, event: Event, rows: TableRows, evaluate: Evaluate
) -> tuple[Event | None, TableRows]:
    """Return the result of `operation`, if it has one, and `rows` as it leaves them. Raises its `MuleError`."""
    stores = read_rows(rows)
    entries = stores.setdefault(get_store_name(operation), {})
    result = None
    match operation.name:
        case "os:clear":
            entries.clear()
        case "os:retrieve-all":
            data = {key: parse_json(_format_value(entries[key])) for key in sorted(entries)}
            result = Value(format_json(data).encode(), JAVA_TYPE)
        case "os:retrieve-all-keys":
            result = Value.from_data(sorted(entries))
        case _:
            result = _run_entry_operation(operation, event, entries, evaluate)
    return Event(result) if result else None, {**rows, **build_rows(stores)}


def _run_entry_operation(
    operation: Element, event: Event, entries: dict[str, Value], evaluate: Evaluate
) -> Value | None:
    key = evaluate_text(get_parameter(operation, "key"), event, evaluate)
    if not key.strip():
        raise MuleError("OS:INVALID_KEY", "the key is empty")
    if operation.name == "os:contains":
        return Value.from_data(key in entries)
    if operation.name == "os:store":
        value = evaluate_content(get_parameter(operation, "value"), event, evaluate)
        if read_data(value) is None:
            if operation.attributes.get("failOnNullValue") != "false":
                raise MuleError("OS:NULL_VALUE", "the value is null")
        elif key in entries and _is_enabled(operation, "failIfPresent"):
            raise MuleError("OS:KEY_ALREADY_EXISTS", f"the store already has the key {key}")
        else:
            entries[key] = value
        return None
    if key in entries and operation.name == "os:remove":
        del entries[key]
        return None
    if key in entries:
        return entries[key]
    text = get_parameter(operation, "default-value")
    if text and read_data(default := evaluate(text, event)) is not None:
        return default
    raise MuleError("OS:KEY_NOT_FOUND", f"the store does not have the key {key}")


def _is_enabled(operation: Element, name: str) -> bool:
    return operation.attributes.get(name) == "true"


def _format_value(value: Value) -> str:
    """Return `value` as compact JSON, with its numbers as they are written."""
    if not has_json_content(value) and get_base_type(value.media_type) != TEXT_TYPE:
        raise ConversionError(f"an object store's value of type {value.media_type} has no JSON form")
    data = read_data(value)
    return format_json(parse_json(value.content.decode()) if has_json_content(value) else data)
