"""`migrate --assess` on generated Mule applications: its CPU time must be linear in their number."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_commands
from tests.support import CLI_PATH
from tests.support.mule import write_application

APPLICATION_COUNTS = (1, 50, 250, 500)
FLOW_COUNT = 5  # of each application; each has a sub-flow and a test
MAX_SECONDS_FOR_50 = 5
MAX_GROWTH = 1.3  # of the CPU time for each further application, from the first half of them to the second

_CONFIGURATIONS = """
<http:listener-config name="server"><http:listener-connection host="0.0.0.0" port="8081"/></http:listener-config>
<http:request-config name="prices"><http:request-connection host="prices.example"/></http:request-config>
"""
_FLOW = """
<flow name="orders-NUMBER">
  <http:listener config-ref="server" path="/orders/NUMBER"/>
  <choice>
    <when expression="#[payload.quantity > NUMBER]"><flow-ref name="price-NUMBER"/></when>
    <otherwise><logger message="#[payload.id]"/></otherwise>
  </choice>
</flow>
<sub-flow name="price-NUMBER">
  <http:request config-ref="prices" path="/price"/>
  <ee:transform><ee:message><ee:set-payload>{total: payload.price * NUMBER}</ee:set-payload></ee:message></ee:transform>
</sub-flow>
"""
_TEST = """
<munit:test name="price-NUMBER-test">
  <munit:behavior><munit-tools:mock-when processor="http:request">
    <munit-tools:then-return><munit-tools:payload value="#[{price: 1}]"/></munit-tools:then-return>
  </munit-tools:mock-when></munit:behavior>
  <munit:execution><flow-ref name="price-NUMBER"/></munit:execution>
  <munit:validation>
    <munit-tools:assert-that expression="#[payload.total]" is="#[MunitTools::equalTo(NUMBER)]"/>
  </munit:validation>
</munit:test>
"""


def write_applications(root, application_count):
    for index in range(application_count):
        numbers = [str(index * FLOW_COUNT + offset) for offset in range(FLOW_COUNT)]
        flows, tests = ("".join(text.replace("NUMBER", number) for number in numbers) for text in (_FLOW, _TEST))
        write_application(root / f"application-{index}", _CONFIGURATIONS + flows, tests)
    return root


def main():
    with tempfile.TemporaryDirectory() as directory:
        roots = {count: write_applications(Path(directory, str(count)), count) for count in APPLICATION_COUNTS}
        commands = {
            count: BenchmarkCommand([CLI_PATH, "migrate", root, "--assess", "--json"]) for count, root in roots.items()
        }
        results = measure_commands(commands, rounds=3)
    rows = [(count, result.cpu_seconds, result.peak_mb) for count, result in results.items()]
    print(format_table(["Applications", "CPU seconds", "Peak MB"], rows))

    def compute_cost_per_application(first_count, last_count):
        return (results[last_count].cpu_seconds - results[first_count].cpu_seconds) / (last_count - first_count)

    growth = compute_cost_per_application(*APPLICATION_COUNTS[2:]) / compute_cost_per_application(
        *APPLICATION_COUNTS[::2]
    )
    print(f"\nAn application after the 250th costs {growth:.2f} times as much as one before it (goal: {MAX_GROWTH}).")
    if growth > MAX_GROWTH or results[50].cpu_seconds > MAX_SECONDS_FOR_50:
        sys.exit("migrate misses a goal")


if __name__ == "__main__":
    main()
