"""The request for examples that kill surviving mutants: the variables of its brief, and the use of its answer."""

from collections import Counter
lazy from collections.abc import Sequence

from attrs import evolve

from camel_kit_design.digests import compute_example_digest
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.revision.example_reader import read_examples
from camel_kit_design.revision.flow_editor import update_flows
from camel_kit_stages.brief_excerpts import abridge_examples, remove_file_list
from camel_kit_stages.example_selection import select_format_criteria
lazy from camel_kit_core.api import MutantResult

MAX_SHOWN_SURVIVORS = 30


def build_survivor_variables(design_text: str, survivors: Sequence[MutantResult]) -> dict[str, object]:
    """Return the template variables of the brief that asks for examples against `survivors`."""
    design, shown = parse_design(design_text), survivors[:MAX_SHOWN_SURVIVORS]
    flows = [design.flows[flow_id] for flow_id in dict.fromkeys(mutant.flow for mutant in shown)]
    sections = "\n\n".join(
        remove_file_list(abridge_examples(flow, select_format_criteria(flow))).strip() for flow in flows
    )
    findings = "\n".join(f"{mutant.flow}, line {mutant.line}: {mutant.change}" for mutant in shown)
    properties = (f"{key}={value}" for key, value in design.properties.items() if key in f"{sections}\n{findings}")
    return {"current": sections, "findings": findings, "inventory": "\n".join(properties)}


def add_examples(design_text: str, answer: str, survivors: Sequence[MutantResult]) -> str:
    """Return `design_text` with the valid new examples of `answer`, at most one for each of `survivors`.

    Everything else in `answer` is ignored, so it cannot change an existing example or any other part of the design.
    """
    remaining_counts, design = Counter(mutant.flow for mutant in survivors), parse_design(design_text)
    for example in read_examples(answer):
        if remaining_counts[example.flow_id] <= 0 or example.record or example.recorded:
            continue
        flow, digest = design.flows[example.flow_id], compute_example_digest(example)
        if any(other.name == example.name or other.digest == digest for other in flow.examples):
            continue
        covers = tuple(each for each in example.covers if each in design.tracing.requirements)
        examples = (*flow.examples, evolve(example, covers=covers))
        extended_text = update_flows(design_text, [evolve(flow, examples=examples)])
        try:
            design = parse_design(extended_text)
        except DesignError:
            continue
        design_text = extended_text
        remaining_counts[example.flow_id] -= 1
    return design_text
