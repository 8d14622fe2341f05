"""Generates what a project needs to run its design's examples: the tests, the harness and its settings."""

from collections.abc import Collection, Mapping, Sequence

from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_citrus import hookspecs
from camel_kit_citrus.fixtures import FixtureDescriptor, list_servers, select_fixtures
from camel_kit_citrus.harness_properties import ApplicationFacts, format_harness_properties
from camel_kit_citrus.harness_sources import DEFAULT_ADAPTER_CLASS, generate_harness_sources
from camel_kit_citrus.resilience.derivation import has_process_scenarios
from camel_kit_citrus.resilience.plan import generate_plan, get_plan_path
from camel_kit_citrus.test_generator import collect_flow_facts, generate_citrus_test
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Example

HARNESS_RESOURCE_DIRECTORY = "src/test/resources/camelkit"
TEST_SUFFIX = ".citrus.it.yaml"

_LIBRARIES = (
    "org.citrusframework:citrus-base",
    "org.citrusframework:citrus-yaml",
    # Strict, and used by no Camel component, whose scope it would narrow.
    "com.eclipsesource.minimal-json:minimal-json",
    "org.junit.jupiter:junit-jupiter",
)
_TESTCONTAINERS = "org.testcontainers:testcontainers"


def load_fixtures(context: Context) -> list[FixtureDescriptor]:
    """Return the fixtures of the plugins in `context`. Of several with one name, the last is used."""
    descriptors = context.plugins.collect_items(hookspecs.register_fixtures)
    return list({descriptor.name: descriptor for descriptor in descriptors}.values())


def get_test_path(flow_id: str, example: Example) -> str:
    return f"src/test/resources/{flow_id}/{example.slug}{TEST_SUFFIX}"


def generate_test_files(
    design: Design,
    catalog: Catalog,
    *,
    fixtures: Sequence[FixtureDescriptor],
    adapter_class: str = DEFAULT_ADAPTER_CLASS,
    runtime_sources: Mapping[str, str] = frozendict(),
    application: ApplicationFacts = ApplicationFacts(),  # noqa: B008 - it is immutable
    disabled: Collection[str] = (),
    tested: Collection[str] | None = None,
) -> dict[str, str]:
    """Return the content of the harness and of the tests of `design`, by project-relative path.

    :param fixtures: all available fixtures; only those that `design` needs are generated.
    :param adapter_class: the `RuntimeAdapter` that starts the application.
    :param runtime_sources: the source of that class, unless it is the default, by project-relative path.
    :param application: what the project had before `design`.
    :param disabled: the criteria and the scenarios that a person skipped.
    :param tested: the ids of the flows that get tests; None for all.
    """
    selected = select_fixtures(design, fixtures)
    resources = {name: text for fixture in selected for name, text in fixture.setup.resources.items()}
    resources["harness.properties"] = format_harness_properties(design, catalog, selected, adapter_class, application)
    needs_process = any(has_process_scenarios(design, flow) for flow in design.flows.values())
    generated = generate_harness_sources(selected, adapter_class, runtime_sources, needs_process=needs_process)
    generated |= {f"{HARNESS_RESOURCE_DIRECTORY}/{name}": text for name, text in resources.items()}
    for facts in collect_flow_facts(design, design.flows if tested is None else tested, selected):
        for example in facts.flow.examples:
            is_disabled = example.record or example.criterion in disabled
            test = generate_citrus_test(design, facts, example, disabled=is_disabled)
            generated[get_test_path(facts.flow.id, example)] = test
        generated[get_plan_path(facts.flow.id)] = generate_plan(design, facts, disabled)
    return generated


def list_test_dependencies(design: Design, *, fixtures: Sequence[FixtureDescriptor]) -> list[str]:
    """Return the coordinates that the harness and those of `fixtures` that `design` needs depend on."""
    selected = select_fixtures(design, fixtures)
    names = [*_LIBRARIES, _TESTCONTAINERS] if any(fixture.setup.container for fixture in selected) else _LIBRARIES
    fixture_dependencies = (coordinates for fixture in selected for coordinates in fixture.descriptor.dependencies)
    return list(dict.fromkeys([*map(get_pinned_coordinates, names), *fixture_dependencies]))


def list_server_dependencies(design: Design, *, fixtures: Sequence[FixtureDescriptor]) -> list[str]:
    """Return the coordinates of the server process's libraries, for those of `fixtures` that `design` needs."""
    servers = list_servers(select_fixtures(design, fixtures))
    dependencies = [coordinates for server in servers for coordinates in server.dependencies]
    # The logger is first, so that Maven selects its version of the SLF4J API.
    return list(dict.fromkeys([get_pinned_coordinates("slf4j-simple"), *dependencies])) if dependencies else []
