"""`scheduler` as `timer` or `quartz`."""

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.protocol import Endpoint, Source, format_uri
from camel_kit_mule.events import NULL, ConversionError, Event
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Element

_MILLIS_BY_UNIT = frozendict(MILLISECONDS=1, SECONDS=1000, MINUTES=60_000, HOURS=3_600_000, DAYS=86_400_000)


class Scheduler(Source):
    def plan_endpoint(self, context: PlanContext, source: Element, flow_id: str) -> Endpoint:
        if cron := source.find("scheduling-strategy/cron"):
            options = {
                "cron": context.convert_attribute(cron, "expression", "0 0 * * * ?").replace(" ", "+"),
                "trigger.timeZone": context.convert_attribute(cron, "timeZone"),
            }
            return Endpoint(format_uri(f"quartz:{flow_id}", options))
        frequency = source.find("scheduling-strategy/fixed-frequency")
        if frequency is None:
            raise ConversionError("its scheduling strategy is neither `fixed-frequency` nor `cron`")
        options = {
            "period": str(get_period_millis(context, frequency)),
            "delay": str(_get_millis(context, frequency, "startDelay", "0")),
        }
        return Endpoint(format_uri(f"timer:{flow_id}", options))

    def read_given(self, plan: MigrationPlan, flow: FlowPlan, message: ExampleMessage) -> Event:
        if message != ExampleMessage():
            raise ConversionError("a scheduler's message has no content; give `{}`")
        return Event()

    def build_given(self, plan: MigrationPlan, flow: FlowPlan, event: Event) -> ExampleMessage:
        if event.payload.content not in {NULL.content, b'""', b""} or event.variables:
            raise ConversionError("a scheduler cannot set a payload or variables")
        return ExampleMessage()


def get_period_millis(context: PlanContext, frequency: Element) -> int:
    """Return the interval of the `fixed-frequency` element `frequency`."""
    return _get_millis(context, frequency, "frequency", "60000")


def _get_millis(context: PlanContext, frequency: Element, name: str, default: str) -> int:
    amount = context.resolve_attribute(frequency, name, default).strip()
    unit = context.resolve_attribute(frequency, "timeUnit", "MILLISECONDS")
    if not amount.isdecimal() or unit not in _MILLIS_BY_UNIT:
        raise ConversionError(f"its `{name}` is not a whole number of milliseconds, seconds, minutes, hours or days")
    if "${" in frequency.attributes.get(name, ""):
        context.add_deviation(frequency, f"`{name}` is fixed in the URI, rather than read from its property")
    return int(amount) * _MILLIS_BY_UNIT[unit]
