"""A request to the harness, and its outcome."""

from typing import Literal, NamedTuple

from attrs import frozen

from camel_kit_citrus.generator import get_test_path
lazy from camel_kit_citrus.harness_result import HarnessResult, JavaException
lazy from camel_kit_citrus.resilience.model import Scenario
lazy from camel_kit_citrus.resilience.plan import get_plan_path
lazy from camel_kit_design.model import Example, Flow


class HarnessRequest(NamedTuple):
    method: Literal["start", "run", "runScenario"]
    argument: str  # for `start`, a route file, or "" for all routes; otherwise a test file or a scenario

    def __str__(self) -> str:
        return f"{self.method} {self.argument}".rstrip()


@frozen
class MissingResult:
    """The outcome of a request that the harness did not answer, as when its JVM exited. It counts as a failure."""

    request: HarnessRequest
    reason: str = "No result"
    failure_class: str = "unclassified"  # the id in `taxonomy.toml` that applies unless `output` shows a cause
    output: str = ""  # the end of the JVM's output

    @property
    def status(self) -> Literal["FAIL"]:
        return "FAIL"

    @property
    def phase(self) -> Literal["startup", "test"]:
        return "startup" if self.request.method == "start" else "test"

    @property
    def exceptions(self) -> tuple[JavaException, ...]:
        return ()


type HarnessOutcome = HarnessResult | MissingResult

START_ALL_ROUTES = HarnessRequest("start", "")


def create_example_request(flow: Flow, example: Example) -> HarnessRequest:
    """Return the request that runs the generated test of `example`, which belongs to `flow`."""
    return HarnessRequest("run", get_test_path(flow.id, example))


def create_scenario_request(scenario: Scenario) -> HarnessRequest:
    return HarnessRequest("runScenario", f"{get_plan_path(scenario.flow)}#{scenario.name}")
