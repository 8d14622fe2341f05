"""Drafts in-place flows from a project's routes, and writes them into the design."""

import re
from itertools import count
lazy from collections.abc import Collection, Iterable, Mapping, Sequence

from attrs import evolve

from camel_kit_catalog.schemes import SQL_SCHEMES
from camel_kit_citrus.sql_scope import check_sql_scope
from camel_kit_core.api import mask_secrets
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.model import CLI_LAYOUT, RESOURCES_DIRECTORY, Design, Example, ExampleMessage, Flow
from camel_kit_design.revision.example_writer import format_value
from camel_kit_design.revision.flow_editor import format_flow_section, update_flows
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_stages.recording.project_routes import ProjectRoute, ProjectRoutes

_SCHEMA_FILE = f"{RESOURCES_DIRECTORY}/schema.sql"
_MAX_NAME_WORDS = 5
_MAX_DESCRIPTION_LENGTH = 200
_PROSE = "The examples marked `recorded` show what this route did when it was adopted, not what it should do."


class DesignDraft:
    """The design in `text`, which may be empty, with the flows and examples that recording adds to it."""

    def __init__(self, text: str, project_routes: ProjectRoutes, project_name: str) -> None:
        self.project_routes = project_routes
        self._original = parse_design(text) if text.strip() else _create_design(project_routes, project_name)
        self.flows = dict(self._original.flows)
        self.routes = {
            flow.id: route for flow in self.flows.values() if (route := project_routes.find_flow_route(flow))
        }
        self._observed_uris: dict[str, list[str]] = {}  # the sinks that only a run revealed, by flow id
        self._observed_calls: dict[str, list[str]] = {}  # likewise, the ids of the called flows

    @property
    def design(self) -> Design:
        return evolve(self._original, flows=dict(self.flows))

    def find_route_flow(self, route: ProjectRoute) -> Flow | None:
        return next((self.flows[flow_id] for flow_id, other in self.routes.items() if other is route), None)

    def add_flows(self, routes: Iterable[ProjectRoute]) -> dict[str, str]:
        """Add a flow with no examples for each of `routes`. Return why a route gets none, by the route's name."""
        causes = {}
        for route in routes:
            if cause := self._find_unsupported_cause(route):
                causes[route.name] = cause
                continue
            source = self.project_routes.format_source_uri(route)
            description = " ".join(mask_secrets(route.route.description).split())[:_MAX_DESCRIPTION_LENGTH]
            self.routes[route.flow_id] = route
            self.flows[route.flow_id] = Flow(
                id=route.flow_id,
                description=description or f"The existing route from {source.partition('?')[0]}",
                source=source,
                line=0,
                section="",
                digest="",
                existing_route_file=route.path,
            )
        self._connect_flows()
        for flow in [flow for flow in self.flows.values() if flow.id not in self._original.flows]:
            if cause := self._find_design_error(flow):
                causes[self.routes.pop(flow.id).name] = cause
                del self.flows[flow.id]
        self._connect_flows()
        return causes

    def add_examples(self, flow_id: str, examples: Sequence[Example]) -> None:
        """Add `examples` to the flow `flow_id`. One with the name of a `record: true` example replaces that."""
        examples_by_name = {example.name: example for example in self.flows[flow_id].examples}
        for example in examples:
            name, suffixes = example.name, count(2)
            while name in examples_by_name and not examples_by_name[name].record:
                name = f"{example.name} ({next(suffixes)})"
            examples_by_name[name] = evolve(example, name=name, criterion=f"{flow_id}/{name}")
        self.flows[flow_id] = evolve(self.flows[flow_id], examples=tuple(examples_by_name.values()))

    def add_observed_sinks(self, flow_id: str, addresses: Iterable[str]) -> None:
        """Give the flow `flow_id` a sink for each of `addresses`, to which its route sent a message."""
        uris = list(map(self.project_routes.hide_private_parts, addresses))
        self._observed_uris.setdefault(flow_id, []).extend(uris)
        flow = self.flows[flow_id]
        self.flows[flow_id] = evolve(flow, sinks={**flow.sinks, **self._name_sinks(uris)})

    def add_observed_calls(self, flow_id: str, routes: Collection[ProjectRoute]) -> None:
        """Let the flow `flow_id` call the flows of `routes`, which its input reached through a computed URI."""
        if not all(example.recorded or example.record for example in self.flows[flow_id].examples):
            return  # a stated example would have to expect the further sinks
        for called in [other_id for other_id, route in self.routes.items() if route in routes]:
            if all(flow.id != called for flow in self.design.get_reachable_flows(flow_id)):
                self._observed_calls.setdefault(flow_id, []).append(called)
                self.flows[flow_id] = evolve(self.flows[flow_id], calls=(*self.flows[flow_id].calls, called))

    def remove_empty_flows(self) -> list[str]:
        """Remove the flows that have no example, and return their ids. Their callers take over their sinks."""
        empty_ids = [flow.id for flow in self.flows.values() if not flow.examples]
        names_by_uri = {uri: name for name, uri in self.design.sinks.items()}
        for flow_id in empty_ids:
            del self.flows[flow_id], self.routes[flow_id]
        self._connect_flows(names_by_uri)
        return empty_ids

    def format_text(self) -> str:
        old_flows = self._original.flows
        changed_flows = [flow for flow in self.flows.values() if flow != old_flows.get(flow.id, flow)]
        text = update_flows(self._original.text, changed_flows) if changed_flows else self._original.text
        sections = [format_flow_section(flow, _PROSE) for flow in self.flows.values() if flow.id not in old_flows]
        return "\n".join([text.rstrip("\n") + "\n", *sections]) if sections else text

    def _find_unsupported_cause(self, route: ProjectRoute) -> str:
        if route.route.is_template:
            return "it is a route template"
        if not self.project_routes.format_source_uri(route):
            return "code computes the URI of its source"
        if any(route.flow_id.lower() == flow_id.lower() for flow_id in self.flows):
            return f"another flow has the id `{route.flow_id}`"
        if (self.project_routes.root / route.path).resolve() != self.project_routes.root.resolve() / route.path:
            return "its file is behind a symbolic link"
        return ""

    def _find_design_error(self, flow: Flow) -> str:
        """Return why a design cannot have the new `flow`, or ""."""
        example = Example("any", "", "", 0, "", given=(ExampleMessage(),))
        section = format_flow_section(evolve(flow, calls=(), examples=(example,)))
        try:
            design = parse_design(f"{self._original.project_section}\n{section}")
        except DesignError as error:
            return error.findings[0].message
        return next((finding.message for finding in check_sql_scope(design, self.project_routes.root, "")), "")

    def _connect_flows(self, known_names: Mapping[str, str] = frozendict()) -> None:
        """Derive `calls` and `to` of each new flow, which also has the sinks of the called routes that are no flow."""
        flow_ids = {route: flow_id for flow_id, route in self.routes.items()}
        for flow_id in [flow_id for flow_id in self.flows if flow_id in self.routes]:
            routes = self.project_routes.list_reachable_routes(self.routes[flow_id], boundary=flow_ids)
            callees = (callee for route in routes for callee in self.project_routes.list_callees(route))
            calls = dict.fromkeys(flow_ids[callee] for callee in callees if flow_ids.get(callee, flow_id) != flow_id)
            observed_calls = [called for called in self._observed_calls.get(flow_id, ()) if called in self.flows]
            if old_flow := self._original.flows.get(flow_id):
                if all(example.recorded for example in old_flow.examples):  # adopted before its callees were
                    new_calls = (called for called in calls if called not in self._original.flows)
                    self.flows[flow_id] = evolve(
                        self.flows[flow_id], calls=tuple(dict.fromkeys([*old_flow.calls, *new_calls, *observed_calls]))
                    )
                continue
            expected_names = {name for example in self.flows[flow_id].examples for name in example.expect}
            uris = [uri for route in routes for uri in self.project_routes.list_sink_uris(route)]
            uris += self._observed_uris.get(flow_id, ())
            uris += (uri for uri, name in known_names.items() if name in expected_names - self.design.sinks.keys())
            self.flows[flow_id] = evolve(
                self.flows[flow_id],
                calls=tuple(calls | dict.fromkeys(observed_calls)),
                sinks=self._name_sinks(uris, known_names),
            )

    def _name_sinks(self, uris: Iterable[str], known_names: Mapping[str, str] = frozendict()) -> dict[str, str]:
        """Return `uris` by name. A URI keeps its name in the design or in `known_names`; another gets a new one."""
        all_sinks = {name: uri for uri, name in known_names.items()} | self.design.sinks
        sinks = {}
        for uri in uris:
            name = next((name for name, other in all_sinks.items() if other.partition("?")[0] == uri), "")
            if not name:
                name = stem = "-".join(re.findall(r"[a-z0-9]{1,15}", uri.lower())[:_MAX_NAME_WORDS])
                suffixes = count(2)
                while name in all_sinks:
                    name = f"{stem}-{next(suffixes)}"
            sinks[name] = all_sinks.setdefault(name, uri)
        return sinks


def _create_design(project_routes: ProjectRoutes, name: str) -> Design:
    """Return a design with no flows. It has the project's SQL schema, if tests can run that on H2."""
    uris = [
        project_routes.resolve_endpoint(target) for route in project_routes.routes for target in route.list_targets()
    ]
    has_server = any(re.match(r"jdbc:(?!h2:)", value) for value in project_routes.properties.values())
    has_schema = (project_routes.root / _SCHEMA_FILE).is_file() and any(uri.scheme in SQL_SCHEMES for uri in uris)
    schema_errors = check_sql_scope(Design(name, "", {}, "", schema_file=_SCHEMA_FILE), project_routes.root, "")
    schema_file = _SCHEMA_FILE if has_schema and not has_server and not any(schema_errors) else ""
    database = f"database: {{schema: {schema_file}}}\n" if schema_file else ""
    has_cli_layout = is_cli_directory(project_routes.root)
    layout = f"layout: {CLI_LAYOUT}\n" if has_cli_layout else ""
    text = f"# {name}\n\n```yaml project\nname: {format_value(name)}\n{layout}{database}```\n"
    return Design(name, text, {}, text, schema_file=schema_file, has_cli_layout=has_cli_layout)
