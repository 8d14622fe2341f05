"""The graph of a project. The fields that are marked as private may hold secrets, and no output may show them."""

from enum import StrEnum
from typing import NamedTuple
lazy from pathlib import Path

from attrs import Factory, define, field

lazy from camel_kit_routes.project.module import ModuleLoader


@define(eq=False, repr=False)
class Module:
    """A Maven or Gradle module, or a directory that the Camel CLI runs."""

    name: str  # the POSIX path relative to the graph's root; "." for the root
    directory: Path
    loader: ModuleLoader = field(init=False)  # set once its files are known
    peers: list[Module] = Factory(list)  # the modules that can run in one application with it, itself first
    camel_version: str = ""  # as its build file declares it
    has_unknown_code: bool = False  # it depends on a module of the same group that is not on disk
    dependency_words: set[str] = Factory(set)  # the words in the coordinates of its libraries


class SourceFile(NamedTuple):
    """A main source, resource or configuration file."""

    name: str  # the POSIX path relative to the graph's root
    path: Path
    module: Module
    is_ignored: bool  # git ignores it
    is_selected: bool  # it is at or below the requested path; other files are read for their links only


class EndpointUse(NamedTuple):
    """An endpoint as one step uses it."""

    uri: str  # to show: public property values are resolved, and secrets are masked; `${...}` for a computed end
    written_uri: str  # private: as in the source, with its placeholders; "" if code computes it
    address: str  # private: the scheme and the path, with all known property values
    line: int
    is_consumer: bool = False
    is_dynamic: bool = False  # Camel evaluates `${...}` in it, or code computes it


class OriginKind(StrEnum):
    """What sends to a route, other than a route."""

    REST = "rest"  # an operation of the REST DSL or of an OpenAPI specification
    CODE = "code"  # a producer template or an injected endpoint


@define(eq=False, repr=False)
class Origin:
    """A REST operation, or Java code outside any route, that sends to `target`."""

    kind: OriginKind
    label: str
    file: SourceFile
    target: EndpointUse


@define(eq=False, repr=False)
class GraphRoute:
    """One `from` with its steps."""

    name: str  # its id or a derived name; unique in the graph once the graph is built
    declared_id: str
    dsl: str
    description: str
    file: SourceFile
    line: int  # of the `from`
    line_range: tuple[int, int]  # the first and the last line of its source
    source: EndpointUse
    uses: list[EndpointUse]  # the endpoints of its steps
    handler_uses: list[EndpointUse]  # of the error handlers, interceptors and completions that apply to it
    template_name: str  # of the route template or Kamelet that it belongs to
    configuration_ids: str  # its `routeConfigurationId`
    bean_references: set[str]  # names and class names, not all of which are beans
    property_keys: set[str]
    beans: list[Bean] = Factory(list)
    inputs: list[Channel] = Factory(list)
    outputs: list[Channel] = Factory(list)
    handler_outputs: list[Channel] = Factory(list)
    is_dead: bool = False


@define(eq=False, repr=False)
class Channel:
    """An endpoint, with everything in the project that sends to it or consumes from it."""

    uri: str  # to show, without options
    is_internal: bool  # only this project's code can send to it
    is_linking: bool  # what is sent to it reaches its consumers
    is_synchronous: bool  # a sender continues with the consumer's result
    producers: list[GraphRoute] = Factory(list)
    origins: list[Origin] = Factory(list)
    consumers: list[GraphRoute] = Factory(list)
    is_pattern: bool = False  # an expression completes the URI, so a message reaches only some of the consumers


@define(eq=False, repr=False)
class Bean:
    """A declared bean, or a class of the project that a route uses."""

    name: str
    type: str
    file: SourceFile
    line: int
    class_file: SourceFile | None = None
    references: set[str] = Factory(set)  # names and class names, not all of which are beans
    property_keys: set[str] = Factory(set)
    dependents: list[Bean] = Factory(list)  # the beans that use it
    routes: list[GraphRoute] = Factory(list)


@define(eq=False, repr=False)
class Property:
    """One definition of a property, without its value."""

    key: str
    file: SourceFile
    line: int
    profile: str
    referenced_keys: set[str]  # the properties that its value refers to
    routes: list[GraphRoute] = Factory(list)
    beans: list[Bean] = Factory(list)
    is_unused: bool = False


class UnresolvedSource(NamedTuple):
    """Source that only running it would explain, or a file that could not be read. `text` is masked."""

    file: SourceFile
    line: int
    text: str


@define(eq=False, repr=False)
class ProjectGraph:
    """The graph of the project called `name`."""

    name: str
    routes: list[GraphRoute] = Factory(list)
    origins: list[Origin] = Factory(list)
    channels: list[Channel] = Factory(list)
    beans: list[Bean] = Factory(list)
    properties: list[Property] = Factory(list)
    unresolved: list[UnresolvedSource] = Factory(list)
    files: list[SourceFile] = Factory(list)

    @property
    def selected_routes(self) -> list[GraphRoute]:
        return [route for route in self.routes if route.file.is_selected]
