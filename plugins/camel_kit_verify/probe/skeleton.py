"""Builds the probe's skeleton: a temporary copy of the project with a route for each generated flow."""

import contextlib
import re
from pathlib import Path
lazy from collections.abc import Container, Iterable, Iterator

from attrs import evolve

from camel_kit_core.api import create_scratch_directory, write_atomically
from camel_kit_jvm.snapshot import read_snapshot, write_snapshot
from camel_kit_project.generator import generate_project
from camel_kit_project.in_place import list_generated_flows
from camel_kit_project.route_builder import format_designed_route
from camel_kit_verify.execution.build_tools import get_build_tool
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Flow


@contextlib.contextmanager
def create_skeleton(root: Path, design: Design, context: Context) -> Iterator[Path]:
    """Yield a temporary copy of `root`, generated from `design`. A flow with no steps gets a stub route.

    No test is generated, since the probe runs no example.
    """
    files = read_snapshot(root)
    pending_names = list_pending_names(design, files)
    with create_scratch_directory() as scratch:
        skeleton = get_build_tool(root).prepare_copy(root, scratch)
        write_snapshot(files, skeleton)
        for flow in list_generated_flows(design):
            write_atomically(
                skeleton / flow.route_file, format_designed_route(design, flow if flow.steps else build_stub_flow(flow))
            )
        beans = tuple(bean for bean in design.beans if bean.get("name") not in pending_names)
        generate_project(skeleton, evolve(design, beans=beans), context, tested=())
        yield skeleton


def build_stub_flow(flow: Flow) -> Flow:
    """Return `flow` with steps that only create its endpoints."""
    steps = [
        {"toD" if "*" in uri else "to": {"uri": uri.replace("*", "${header.probe}")}} for uri in flow.sinks.values()
    ]
    source = flow.source
    if source.startswith("rest-openapi:") and "missingOperation" not in source:  # an operation may have no route yet
        source += f"{'&' if '?' in source else '?'}missingOperation=ignore"
    return evolve(flow, source=source, steps=(*steps, {"log": {"message": "probe"}}))


def list_pending_names(design: Design, existing_paths: Container[str]) -> set[str]:
    """Return the names of the files and classes of `design` not in `existing_paths`, and of the beans that use them."""
    pending_paths = (name for flow in design.flows.values() for name in flow.files if name not in existing_paths)
    names = {name.rpartition("/")[2].removesuffix(".java") for name in pending_paths}
    return names | {str(bean.get("name")) for bean in design.beans if mentions_any(str(bean), names)}


def mentions_any(text: str, names: Iterable[str]) -> bool:
    """Return whether `text` contains one of `names` as a whole word."""
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in names)
