"""Resolving which routes use each bean and each property."""

from collections import defaultdict
lazy from collections.abc import Iterable

from camel_kit_graph.model import Bean, Module, ProjectGraph, Property, SourceFile
from camel_kit_graph.reading.java_code import find_class_references, find_variable_types
from camel_kit_graph.reading.text_scan import find_code_property_keys, normalize_key, remove_comments
from camel_kit_routes.discovery import read_text_or_empty


def link_beans(graph: ProjectGraph) -> None:
    """Fill the `beans` of each route of `graph`, and the `routes` and `dependents` of each bean.

    A class of the project that a route uses is added as a bean, even if nothing registers it.
    """
    index = _BeanIndex(graph)
    for route in graph.routes:
        route.beans = index.find_beans(route.bean_references, route.file.module, add_classes=True)
        for bean in route.beans:
            bean.routes.append(route)
    for bean in graph.beans:
        if bean.class_file and bean.class_file not in index.route_files:
            code = remove_comments(read_text_or_empty(bean.class_file.path), ".java")
            variable_types = find_variable_types(code)
            bean.references |= find_class_references(code, variable_types) | set(variable_types.values())
            bean.property_keys |= find_code_property_keys(code)
        for dependency in index.find_beans(bean.references, bean.file.module, add_classes=False):
            if dependency is not bean:
                dependency.dependents.append(bean)


def link_properties(graph: ProjectGraph) -> None:
    """Fill the `routes` and `beans` of each property of `graph`, including those that use it through another one."""
    index: defaultdict[tuple[Module, str], list[Property]] = defaultdict(list)
    for entry in graph.properties:
        segments = normalize_key(entry.key).split(".")
        prefixes = (".".join([*segments[:length], "*"]) for length in range(1, len(segments)))
        for key in (normalize_key(entry.key), *prefixes):
            index[entry.file.module, key].append(entry)

    def find_properties(keys: Iterable[str], module: Module) -> list[Property]:
        pending, seen, entries = list(keys), set(), []
        while pending:
            if (key := normalize_key(pending.pop())) not in seen:
                seen.add(key)
                matches = [entry for peer in module.peers for entry in index.get((peer, key), ())]
                pending += (referenced for entry in matches for referenced in entry.referenced_keys)
                entries += matches
        return list(dict.fromkeys(entries))

    for route in graph.routes:
        schemes = {use.address.partition(":")[0] for use in (route.source, *route.uses, *route.handler_uses)}
        keys = route.property_keys | {f"camel.component.{scheme}.*" for scheme in schemes}
        for entry in find_properties(keys, route.file.module):
            entry.routes.append(route)
    for bean in graph.beans:
        for entry in find_properties(
            {*bean.property_keys, f"camel.beans.{bean.name}", f"camel.beans.{bean.name}.*"}, bean.file.module
        ):
            entry.beans.append(bean)


class _BeanIndex:
    """The beans of `graph` by module and by their name or simple class name."""

    def __init__(self, graph: ProjectGraph) -> None:
        self.route_files = {route.file for route in graph.routes}
        self._graph = graph
        self._classes = {(file.module, file.path.stem): file for file in graph.files if file.path.suffix == ".java"}
        self._beans: defaultdict[tuple[Module, str], list[Bean]] = defaultdict(list)
        for bean in graph.beans:
            class_name = bean.type.rpartition(".")[2]
            bean.class_file = bean.class_file or self._find_class_file(class_name, bean.file.module)
            for name in {bean.name, *([class_name] if bean.class_file else ())}:
                self._beans[bean.file.module, name].append(bean)

    def find_beans(self, references: Iterable[str], module: Module, *, add_classes: bool) -> list[Bean]:
        """Return the beans that `references` name in `module`. With `add_classes`, a class becomes a new bean."""
        beans: list[Bean] = []
        for reference in sorted(references):
            # `com.acme.Pricing`, or `pricing.calculate`
            segments = reference.split(".")
            for name in dict.fromkeys([reference, segments[-1] if segments[-1][:1].isupper() else segments[0]]):
                matches = next(filter(None, (self._beans.get((peer, name)) for peer in module.peers)), [])
                if (
                    not matches
                    and add_classes
                    and (file := self._find_class_file(name, module))
                    and file not in self.route_files
                ):
                    matches = self._beans[file.module, name] = [Bean(name, name, file, 1, class_file=file)]
                    self._graph.beans += matches
                beans += matches
        return list(dict.fromkeys(beans))

    def _find_class_file(self, class_name: str, module: Module) -> SourceFile | None:
        return next(filter(None, (self._classes.get((peer, class_name)) for peer in module.peers)), None)
