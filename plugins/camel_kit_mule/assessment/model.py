"""The assessment of a Mule application. It holds no script and no secret."""

from collections import Counter
lazy from pathlib import Path

from attrs import frozen

from camel_kit_mule.assessment.classification import Status
lazy from camel_kit_mule.assessment.classification import Classification
lazy from camel_kit_mule.source.discovery import SourceDirectory
lazy from camel_kit_mule.source.model import Problem


@frozen
class ElementAssessment:
    name: str
    file: str
    line: int
    depth: int  # 0 for the root of a file
    flow: str  # the name of the flow that is or contains it; empty for a global element
    classification: Classification


@frozen
class FlowAssessment:
    name: str
    kind: str  # `flow` or `sub-flow`
    file: str
    line: int
    classification: Classification
    is_migrated: bool
    calls: tuple[str, ...]
    callers: tuple[str, ...]
    tests: tuple[str, ...]  # the MUnit tests that start in it
    is_reached_by_tests: bool  # a test starts in it, or in a flow that may call it


@frozen
class ConnectorAssessment:
    name: str  # its prefix
    counterparts: tuple[str, ...]
    status: Status  # supported if none of its uses is omitted
    element_count: int


@frozen
class ScriptAssessment:
    file: str
    line: int
    flow: str
    line_count: int
    output_type: str  # of its `output` directive, if it has one


@frozen
class MunitTestAssessment:
    name: str
    file: str
    line: int
    is_converted: bool
    reason: str


@frozen
class Assessment:
    path: Path
    elements: tuple[ElementAssessment, ...]
    flows: tuple[FlowAssessment, ...]  # in the order of migration
    connectors: tuple[ConnectorAssessment, ...]
    scripts: tuple[ScriptAssessment, ...]
    expression_count: int  # the expressions in attributes and text, which `scripts` does not list
    tests: tuple[MunitTestAssessment, ...]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]  # the differences from Mule that concern no single element

    @property
    def is_complete(self) -> bool:
        """Whether every file was read, and Mule would deploy them."""
        return not any(problem.is_blocking for problem in self.problems)

    @property
    def migrated_flow_count(self) -> int:
        return sum(flow.is_migrated for flow in self.flows)

    @property
    def converted_test_count(self) -> int:
        return sum(test.is_converted for test in self.tests)

    def count_statuses(self) -> Counter[Status]:
        return Counter(element.classification.status for element in self.elements)

    def group_open_elements(self) -> list[list[ElementAssessment]]:
        """Return the elements that are not supported, grouped by name and reason, without their parts and flows."""
        groups: dict[tuple[str, Classification], list[ElementAssessment]] = {}
        excluded_flows = {(flow.file, flow.line, flow.kind) for flow in self.flows if not flow.is_migrated}
        for element in self.elements:
            result = element.classification
            is_excluded_flow = (element.file, element.line, element.name) in excluded_flows
            if result.status is not Status.SUPPORTED and not result.is_inherited and not is_excluded_flow:
                groups.setdefault((element.name, result), []).append(element)
        return sorted(groups.values(), key=lambda group: group[0].classification.status is not Status.UNSUPPORTED)


@frozen
class Portfolio:
    """All that was found in the directory `path`."""

    path: Path
    applications: tuple[Assessment, ...]  # in the order of migration
    skipped_sources: tuple[SourceDirectory, ...]  # those that are not Mule 4

    def get_name(self, path: Path) -> str:
        """Return the shortest name of the source in `path`."""
        return path.name if path == self.path else path.relative_to(self.path).as_posix()
