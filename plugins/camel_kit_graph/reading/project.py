"""Reading each file of a project once, and collecting what the analysis needs."""

import re
from collections import defaultdict

from camel_kit_graph.model import EndpointUse, Module, Origin, OriginKind, ProjectGraph, SourceFile, UnresolvedSource
from camel_kit_graph.reading.camel_resources import parse_camel_resource
from camel_kit_graph.reading.catalogs import open_cached_catalog
from camel_kit_graph.reading.configuration import ProjectConfiguration
from camel_kit_graph.reading.endpoints import create_endpoint_use
from camel_kit_graph.reading.files import get_top_directory, is_outside_main_directory
from camel_kit_graph.reading.java_code import SENDER_PATTERN, SenderCall, find_uri_constants, summarize_java
from camel_kit_graph.reading.routes import RouteConfiguration, RouteFileSummary, read_bean_node
from camel_kit_graph.reading.text_scan import CODE_SUFFIXES, TextMentions, list_key_words, remove_comments
from camel_kit_routes.discovery import YAML_SUFFIXES, find_first_route_line, is_camel_resource, read_source_text
from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Context
lazy from camel_kit_routes.model import RouteFile

_SPRING_BEANS = re.compile(r"<(?:\w+:)?(?:beans|blueprint)\b")
_OPERATION_ID = re.compile(r"""operationId["']?\s*:\s*["']?([\w./-]+)""")
_UNSCANNED_SUFFIXES = frozenset(
    {".md", ".adoc", ".jar", ".png", ".jpg", ".gif", ".pdf", ".zip", ".jks", ".p12", ".log"}
)


class ProjectReader:
    """Reads `files` into `graph` and the evidence for its analysis."""

    def __init__(self, files: list[SourceFile], graph: ProjectGraph, context: Context) -> None:
        self.graph = graph
        self.configuration = ProjectConfiguration(files)
        self.mentions: defaultdict[Module, TextMentions] = defaultdict(TextMentions)
        self.uses: defaultdict[Module, list[EndpointUse]] = defaultdict(list)  # of every endpoint and sender call
        self.opaque_modules: set[Module] = set()  # they may send to endpoints that are not known
        self.unreadable_modules = {item.file.module for item in self.configuration.unreadable}
        self.constants: defaultdict[tuple[Module, str], set[str]] = defaultdict(set)  # the values of each name
        self._context = context
        self._catalogs: dict[str, Catalog] = {}
        self._ignored_paths = {file.path for file in files if file.is_ignored}
        self._key_words = {word for entry in self.configuration.properties for word in list_key_words(entry.key)}
        self._route_configurations: defaultdict[Module, list[RouteConfiguration]] = defaultdict(list)
        self._sender_calls: list[tuple[SourceFile, SenderCall]] = []
        self._operations: defaultdict[Module, list[tuple[SourceFile, str, int]]] = defaultdict(list)
        self._open_api_modules: set[Module] = set()
        self._loaded_directories = {
            (file.module, directory)
            for file, text in self.configuration.value_texts.items()
            for location in re.findall(r"file:[^,\s]+", text)
            for directory in re.split(r"[:/]", location)
        }

        graph.files = files
        graph.properties = self.configuration.properties
        graph.unresolved += self.configuration.unreadable
        for file in files:
            self._read_file(file)
        self._add_sender_calls()
        self._add_operations()
        self._apply_route_configurations()

    def _get_catalog(self, module: Module) -> Catalog:
        if module.camel_version not in self._catalogs:
            self._catalogs[module.camel_version] = open_cached_catalog(module.camel_version, self._context)
        return self._catalogs[module.camel_version]

    def _read_file(self, file: SourceFile) -> None:
        suffix = file.path.suffix.lower()
        if suffix in _UNSCANNED_SUFFIXES:
            return
        mentions = self.mentions[file.module]
        if (values := self.configuration.value_texts.get(file)) is not None:
            mentions.add_keys(values, self._key_words, is_code=False)
            mentions.add_addresses(values, ())
            return
        if is_outside_main_directory(file) and (file.module, get_top_directory(file)) not in self._loaded_directories:
            return
        source = read_source_text(file.path)
        if source is None:
            if suffix in CODE_SUFFIXES or suffix in file.module.loader.parsers:
                self._report_opaque_file(file, 1, "the file is not readable, or is too large")
                self.unreadable_modules.add(file.module)
            return
        text = remove_comments(source, suffix)
        mentions.add_keys(text, self._key_words, is_code=suffix in CODE_SUFFIXES)
        uses = self._read_routes(file, suffix, text)
        known_uris = [use.written_uri for use in uses]
        if suffix == ".java":
            known_uris = self._read_java(file, text, uses)
        elif suffix in CODE_SUFFIXES:
            self._read_other_code(file, text)
        elif "operationId" in text and not file.is_ignored:
            lines = enumerate(text.split("\n"), start=1)
            self._operations[file.module] += (
                (file, name, line) for line, line_text in lines for name in _OPERATION_ID.findall(line_text)
            )
        mentions.add_addresses(text, known_uris)

    def _read_java(self, file: SourceFile, code: str, uses: list[EndpointUse]) -> list[str]:
        """Add the beans, sender calls and constants of `file`. Return the URIs that those and `uses` write out."""
        route_lines = {use.line for use in uses}
        beans, calls = summarize_java(file, code, route_lines)
        self.graph.beans += beans
        self._sender_calls += ((file, call) for call in calls)
        self.mentions[file.module].add_constants(code, route_lines | {call.line for call in calls})
        constants = find_uri_constants(code)
        for name, value in constants:
            for key in (name, f"{file.path.stem}.{name}"):
                self.constants[file.module, key].add("" if file.is_ignored else value)
        lines = ["", *code.split("\n")]
        literal_uses = (
            use for use in uses if use.written_uri.partition("?")[0] in "".join(lines[use.line : use.line + 1])
        )
        return [
            *(use.written_uri for use in literal_uses),
            *(call.uri for call in calls),
            *(value for _, value in constants),
        ]

    def _read_other_code(self, file: SourceFile, code: str) -> None:
        self.mentions[file.module].add_constants(code, set())
        if line := find_first_route_line(file.path):
            self._report_opaque_file(file, line, f"routes in {file.path.suffix} files are not read")
        elif SENDER_PATTERN.search(code):
            self.opaque_modules.add(file.module)

    def _read_routes(self, file: SourceFile, suffix: str, text: str) -> list[EndpointUse]:
        """Add the routes and beans of `file`, whose content is `text`, and return its endpoints."""
        route_file = self._parse_file(file, suffix, text)
        if route_file is None:
            return []
        is_private = file.is_ignored or not self._ignored_paths.isdisjoint(route_file.imported_paths)
        summary = RouteFileSummary(file, route_file, self.configuration.get_values(file.module), is_private=is_private)
        self.graph.routes += summary.routes
        self.graph.origins += summary.origins
        self.graph.beans += summary.beans
        self.graph.unresolved += summary.unresolved
        self.uses[file.module] += summary.uses
        self._route_configurations[file.module] += summary.configurations
        if summary.is_incomplete:
            self.opaque_modules.add(file.module)
        if summary.has_open_api or any(route.source.address.startswith("rest-openapi:") for route in summary.routes):
            self._open_api_modules.add(file.module)
        return summary.uses

    def _parse_file(self, file: SourceFile, suffix: str, text: str) -> RouteFile | None:
        """Return the parsed `file`, or None if it has no routes. The beans of a Spring XML file are added anyway."""
        if suffix in YAML_SUFFIXES and "camel.apache.org/" in text and is_camel_resource(file.path):
            return parse_camel_resource(text, file.path, self._get_catalog(file.module))
        if file.module.loader.is_route_file(file.path):
            return parse_route_file(file.path, self._get_catalog(file.module), self._context.plugins)
        if suffix == ".xml" and _SPRING_BEANS.search(text):
            beans = parse_route_file(file.path, self._get_catalog(file.module), self._context.plugins).beans
            self.graph.beans += (read_bean_node(file, name, node) for name, node in beans.items() if name)
        return None

    def _report_opaque_file(self, file: SourceFile, line: int, reason: str) -> None:
        self.graph.unresolved.append(UnresolvedSource(file, line, reason))
        self.opaque_modules.add(file.module)

    def _add_sender_calls(self) -> None:
        """Add an origin for each sender call. A constant counts if the module and its peers give it one value."""
        for file, call in self._sender_calls:
            names = (f"{file.path.stem}.{call.constant}", call.constant)
            values_by_name = (
                {value for peer in file.module.peers for value in self.constants.get((peer, name), ())}
                for name in names
            )
            candidates = next(filter(None, values_by_name), set[str]())
            uri = call.uri or (candidates.pop() if len(candidates) == 1 else "")
            values = self.configuration.get_values(file.module)
            use = create_endpoint_use(uri, call.line, values, is_private=file.is_ignored, is_dynamic=True)
            self.uses[file.module].append(use)
            self.graph.origins.append(Origin(OriginKind.CODE, file.path.stem, file, use))

    def _add_operations(self) -> None:
        """Add an origin for each OpenAPI operation, which the REST DSL sends to `direct:` and its id."""
        for module in sorted(self._open_api_modules, key=lambda module: module.name):
            operations = [operation for peer in module.peers for operation in self._operations[peer]]
            self.opaque_modules.add(module)  # the specification may be remote, and the prefix of the ids configured
            for file, name, line in operations:
                uri = f"direct:{name}"
                self.graph.origins.append(Origin(OriginKind.REST, name, file, EndpointUse(uri, uri, uri, line)))

    def _apply_route_configurations(self) -> None:
        """Add the endpoints of each `routeConfiguration` to the routes that it applies to."""
        for route in self.graph.routes:
            ids = [part.strip() for part in route.configuration_ids.split(",")]
            for peer in route.file.module.peers:
                for configuration in self._route_configurations[peer]:
                    if configuration.id in ids or any(
                        part[-1:] == "*" and configuration.id.startswith(part[:-1]) for part in ids
                    ):
                        route.handler_uses += configuration.uses
