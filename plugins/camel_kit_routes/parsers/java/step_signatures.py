"""The methods of `ProcessorDefinition` that add a step."""

from typing import NamedTuple
lazy from collections.abc import Mapping


class StepMethod(NamedTuple):
    """A method that adds the step `step_name`, which is by default the name of the method."""

    signatures: tuple[str, ...]  # see `signatures`
    returns_step: bool = False  # otherwise it returns its receiver
    step_name: str = ""
    attributes: Mapping[str, str] = {}  # that it always sets


_EXPRESSION = ("", "expression:xo")
_NAMED_EXPRESSION = ("name:so", "name:so expression:xo")
_PATTERNS = ("pattern", "pattern excludePattern", "pattern *_")
_CONVERSIONS = ("name type:c", "name toName type:c", "name type:c mandatory:b", "name type:c charset")
_STRATEGY = "aggregationStrategy:so"

STEP_METHODS = {
    "aggregate": StepMethod(
        ("", "aggregationStrategy:o", "correlationExpression:x", f"correlationExpression:xo {_STRATEGY}"), True
    ),
    "bean": StepMethod(("bean:sco", "bean:sco method", "bean:sco scope:e", "bean:sco method scope:e")),
    "choice": StepMethod(("",), True),
    "circuitBreaker": StepMethod(("",), True),
    "claimCheck": StepMethod(("operation:e", "operation:e key", "operation:e key filter")),
    "convertBodyTo": StepMethod(("type:c", "type:c charset", "type:c mandatory:b")),
    "convertHeaderTo": StepMethod(_CONVERSIONS),
    "convertVariableTo": StepMethod(_CONVERSIONS),
    "delay": StepMethod(("", "expression:xno"), True),
    "doTry": StepMethod(("",), True),
    "dynamicRouter": StepMethod(_EXPRESSION, True),
    "enrich": StepMethod(
        (
            "resource:sp",
            f"resource:sp {_STRATEGY}",
            f"resource:sp {_STRATEGY} aggregateOnException:b",
            f"resource:sp {_STRATEGY} aggregateOnException:b shareUnitOfWork:b",
        )
    ),
    "enrichWith": StepMethod(("resource:sp *_:b",), step_name="enrich"),
    "filter": StepMethod((*_EXPRESSION, "language text"), True),
    "idempotentConsumer": StepMethod((*_EXPRESSION, "expression:xo idempotentRepository:o"), True),
    "kamelet": StepMethod(("name",), True),
    "loadBalance": StepMethod(("", "_:o"), True),
    "log": StepMethod(
        (
            "message",
            "loggingLevel:e message",
            "logLanguage message",
            "loggingLevel:e logName message",
            "loggingLevel:e _:o message",
            "logLanguage loggingLevel:e message",
            "loggingLevel:e _:so marker message",
        )
    ),
    "loop": StepMethod(("", "expression:xno"), True),
    "loopDoWhile": StepMethod(_EXPRESSION, True, "loop", {"doWhile": "true"}),
    "markRollbackOnly": StepMethod(("",), False, "rollback", {"markRollbackOnly": "true"}),
    "markRollbackOnlyLast": StepMethod(("",), False, "rollback", {"markRollbackOnlyLast": "true"}),
    "marshal": StepMethod(("", "dataFormat:so")),
    "multicast": StepMethod(("", _STRATEGY, f"{_STRATEGY} parallelProcessing:b"), True),
    "onException": StepMethod(("*exception:c",), True),
    "pausable": StepMethod(("consumerListener:so untilCheck:so",)),
    "pipeline": StepMethod(("*targets:sp",)),
    "policy": StepMethod(("ref:so",), True),
    "poll": StepMethod(("uri:sp", "uri:sp timeout:n")),
    "pollV": StepMethod(("uri timeout:n variableReceive",), step_name="poll"),
    "pollEnrich": StepMethod(
        (
            "resource:sp",
            "resource:sp timeout:n",
            f"resource:sp {_STRATEGY}",
            f"resource:sp timeout:n {_STRATEGY}",
            f"resource:spx timeout:n {_STRATEGY} aggregateOnException:b",
        )
    ),
    "pollEnrichWith": StepMethod(("resource:sp", "resource:sp timeout:n *_:b"), step_name="pollEnrich"),
    "process": StepMethod(("", "ref:so")),
    "recipientList": StepMethod((*_EXPRESSION, "delimiter", "expression:xo delimiter"), True),
    "removeHeader": StepMethod(("name",)),
    "removeHeaders": StepMethod(_PATTERNS),
    "removeProperties": StepMethod(_PATTERNS),
    "removeProperty": StepMethod(("name",)),
    "removeVariable": StepMethod(("name",)),
    "resequence": StepMethod(_EXPRESSION, True),
    "resumable": StepMethod(("resumeStrategy:so",)),
    "rollback": StepMethod(("", "message")),
    "routingSlip": StepMethod((*_EXPRESSION, "expression:xo uriDelimiter"), True),
    "saga": StepMethod(("",), True),
    "sample": StepMethod(("", "samplePeriod:so", "messageFrequency:n"), True),
    "script": StepMethod(_EXPRESSION),
    "setBody": StepMethod(_EXPRESSION),
    "setExchangePattern": StepMethod(("pattern:es",)),
    "setHeader": StepMethod(_NAMED_EXPRESSION),
    "setHeaders": StepMethod(("*headers:snbceoxp",)),
    "setProperty": StepMethod(_NAMED_EXPRESSION),
    "setVariable": StepMethod(_NAMED_EXPRESSION),
    "setVariables": StepMethod(("*variables:snbceoxp",)),
    "sort": StepMethod(("expression:xo", "expression:xo comparator:o")),
    "split": StepMethod((*_EXPRESSION, "expression:xo aggregationStrategy:o", "expression:xo delimiter"), True),
    "step": StepMethod(("", "id"), True),
    "stop": StepMethod(("",)),
    "threads": StepMethod(("", "poolSize:n", "poolSize:n maxPoolSize:n", "poolSize:n maxPoolSize:n threadName"), True),
    "throttle": StepMethod(("", "expression:xno", "expression:xo correlationExpression:xno"), True),
    "throwException": StepMethod(("exception:o", "exceptionType:c message")),
    "to": StepMethod(("*uri:sp", "pattern:e *uri:sp")),
    "toD": StepMethod(
        ("uri:sp", "uri:sp cacheSize:n", "uri:sp ignoreInvalidEndpoint:b", "uri:sp variableSend variableReceive")
    ),
    "toV": StepMethod(("uri variableSend variableReceive",), step_name="to"),
    "transacted": StepMethod(("", "ref"), True),
    "transform": StepMethod(_EXPRESSION),
    "transformDataType": StepMethod(("toType:so", "fromType:so toType:so")),
    "unmarshal": StepMethod(("", "dataFormat:so", "dataFormat:so allowNullBody:b")),
    "validate": StepMethod(_EXPRESSION),
    "wireTap": StepMethod(("uri:sp", "uri:sp variableSend"), True),
}
# Without arguments these return the step, whose options follow.
STEPS_WITH_FLUENT_OPTIONS = frozenset(
    {"claimCheck", "enrich", "pausable", "pipeline", "pollEnrich", "resumable", "sort", "toD"}
)
LOAD_BALANCERS = {
    "failover": (
        "*exception:c",
        "maximumFailoverAttempts:n inheritErrorHandler:b roundRobin:b *exception:c",
        "maximumFailoverAttempts:n inheritErrorHandler:b roundRobin:b sticky:b *exception:c",
    ),
    "weighted": (
        "distributionRatio",
        "roundRobin:b distributionRatio",
        "roundRobin:b distributionRatio distributionRatioDelimiter",
    ),
    "custom": ("ref",),
    "sticky": ("correlationExpression:xo",),
    **dict.fromkeys(("roundRobin", "random", "topic"), ("",)),
}
