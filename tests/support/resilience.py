"""Runs the fault scenarios of a design that need no process, through a `HarnessFixture`."""

from camel_kit_citrus.resilience.derivation import derive_scenarios
from camel_kit_citrus.resilience.plan import get_plan_path
from camel_kit_citrus.resilience.results import parse_scenario_result

ORDERS_DATABASE = """
database: {schema: "create table orders (id varchar(40) primary key, state varchar(9))"}
beans: [{name: dataSource, type: com.zaxxer.hikari.HikariDataSource, properties: {jdbcUrl: "jdbc:h2:mem:shop"}}]
"""
POSTGRESQL_DATABASE = (
    ORDERS_DATABASE.replace("h2:mem:shop", "postgresql://127.0.0.1:1/shop")
    + "services: [{name: db, image: 'postgres:17'}]"
)


def run_scenarios(harness, text, *, only="", settings=(), **options):
    """Return the result of each scenario of the first flow of the design `text` whose name starts with `only`."""
    design, root = harness.write_project(text, **options)
    flow = next(iter(design.flows.values()))
    return {
        scenario.name: parse_scenario_result(
            harness.call_harness(root, f"{get_plan_path(flow.id)}#{scenario.name}", settings).raw
        )
        for scenario in derive_scenarios(design, flow)
        if scenario.name.startswith(only) and not scenario.needs_process
    }


def run_scenario(harness, text, name, **options):
    return run_scenarios(harness, text, only=name, **options)[name]


def assert_all_pass(results):
    assert results
    assert all(result.status == "PASS" for result in results.values()), results
