"""The scheduling of edits to in-place flows, whose route files are the user's and may be shared.

A flow is an *editor* from its worker's first result until it passes. Meanwhile the project may not build, so only the
editor and the flows that it calls are checked, and only they may edit a route file.
"""

lazy from collections.abc import Iterable

lazy from camel_kit_core.controller.state import RunState


def is_in_place(state: RunState, flow_id: str) -> bool:
    return flow_id in state.flows and bool(state.design.flows[flow_id].in_place_file)


def is_untouched(state: RunState, flow_id: str) -> bool:
    """Return whether `flow_id` is an in-place flow for which nobody has written a file in this run."""
    return is_in_place(state, flow_id) and not state.flows[flow_id].written


def list_waiting_flows(state: RunState) -> set[str]:
    """Return the flows that must wait until an editor passes."""
    return {
        flow_id
        for editor_id, editor in state.flows.items()
        if editor.edit_baseline
        for flow_id in state.flows.keys() - {editor_id, *state.design.get_downstream_flow_ids(editor_id)}
    }


def begin_edit(state: RunState, flow_id: str) -> None:
    """Make the flow `flow_id` an editor, starting from the latest version of its route file, if it is in place."""
    flow, summary = state.flows[flow_id], state.design.flows[flow_id]
    if (path := summary.in_place_file) and not flow.edit_baseline:
        flow.files[path] = flow.edit_baseline = (summary.existing_file_digests | state.flow_file_digests)[path]
        if flow.fallback is not None:
            flow.fallback[path] = flow.edit_baseline


def share_edit(state: RunState, flow_id: str) -> None:
    """Give the route file of `flow_id` to the other editors of that file, who do not answer for its changes."""
    for other_id in _list_sharing_flows(state, flow_id):
        if state.flows[other_id].edit_baseline:
            state.flows[other_id].edit_baseline = _copy_route_file(state, flow_id, other_id)


def end_edit(state: RunState, flow_id: str) -> list[str]:
    """End the edit of the flow `flow_id`, which has passed. Return the other flows that get its route file."""
    if not state.flows[flow_id].edit_baseline:
        return []
    state.flows[flow_id].edit_baseline = ""
    share_edit(state, flow_id)
    sharing_ids = _list_sharing_flows(state, flow_id)
    for other_id in sharing_ids:
        _copy_route_file(state, flow_id, other_id)
    return sharing_ids


def find_responsible_flow(state: RunState, flow_id: str) -> str:
    """Return the flow to fix for a failure of `flow_id`, which passed earlier in the run.

    An untouched in-place flow was broken by another flow's files, so its own route must not compensate for that.
    """
    written_ids = [other_id for other_id, other in state.flows.items() if other.written]
    if not written_ids or not is_untouched(state, flow_id):
        return flow_id
    related_ids = {*_list_sharing_flows(state, flow_id), *state.design.get_downstream_flow_ids(flow_id)}
    return max(written_ids, key=lambda other_id: (other_id in related_ids, state.flows[other_id].revision))


def select_editing_flows(state: RunState, flow_ids: Iterable[str]) -> list[str]:
    """Return those of `flow_ids` that may get a task to write files now: at most one of them is in place."""
    waiting_ids = list_waiting_flows(state)
    is_locked = any(task.files and is_in_place(state, task.flow) for task in state.pending_tasks)
    selected_ids = []
    for flow_id in flow_ids:
        if not is_in_place(state, flow_id):
            selected_ids.append(flow_id)
        elif not is_locked and flow_id not in waiting_ids:
            selected_ids.append(flow_id)
            is_locked = True
    return selected_ids


def _list_sharing_flows(state: RunState, flow_id: str) -> list[str]:
    path = state.design.flows[flow_id].in_place_file
    return [
        other.id
        for other in state.design.flows.values()
        if path and other.in_place_file == path and other.id != flow_id
    ]


def _copy_route_file(state: RunState, source_id: str, target_id: str) -> str:
    """Give the flow `target_id` the route file of the flow `source_id`, and return its digest."""
    path = state.design.flows[source_id].in_place_file
    digest, target = state.flows[source_id].files[path], state.flows[target_id]
    target.files[path] = digest
    if target.fallback is not None:
        target.fallback[path] = digest
    return digest
