"""Each host's own names for the tools that a scripted model calls."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from tests.support.model import ToolCall


class ToolDialect(NamedTuple):
    read_tools: set[str]  # all that a worker may be offered
    read: Callable[[str], ToolCall] | None
    search: Callable[[str, str], ToolCall] | None
    write: Callable[[str, str], ToolCall]
    shell: Callable[[str], ToolCall]
    wait: Callable[[str], ToolCall | None] | None = None  # for a shell that returns while its command runs


# Gemini's sub-agents answer through the first. OpenCode offers the others with `read`, and refuses each call.
IDLE_TOOLS = {"complete_task", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"}


def make_tool_factory(name, *parameters, **fixed):
    return lambda *values: ToolCall(name, dict(zip(parameters, map(str, values), strict=True)) | fixed)


def build_codex_script_call(source):
    """Codex's default model reaches its tools through JavaScript that has no other way out."""
    return ToolCall("exec", source, "functions")


def build_codex_write_call(path, text):
    patch = "\n".join(
        ["*** Begin Patch", f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()), "*** End Patch"]
    )
    return build_codex_script_call(f"text(await tools.apply_patch({json.dumps(patch)}))")


def build_codex_shell_call(command):
    return build_codex_script_call(f"""
        let last = await tools.exec_command({json.dumps({"cmd": command, "login": False})}), output = last.output;
        while (last.session_id) output += (last = await tools.write_stdin({{session_id: last.session_id}})).output;
        text(output)""")


def build_codex_wait_call(output):
    cell = re.search(r"running with cell ID (\S+)", output)
    return cell and ToolCall("wait", {"cell_id": cell[1], "yield_time_ms": 60000}, "functions")


DIALECTS = {
    "claude": ToolDialect(
        {"Read", "Grep", "Glob"},
        make_tool_factory("Read", "file_path"),
        make_tool_factory("Grep", "pattern", "path", output_mode="content"),
        make_tool_factory("Write", "file_path", "content"),
        make_tool_factory("Bash", "command"),
    ),
    "gemini": ToolDialect(
        {"read_file", "grep_search", "glob", "list_directory"},
        make_tool_factory("read_file", "file_path"),
        make_tool_factory("grep_search", "pattern", "dir_path"),
        make_tool_factory("write_file", "file_path", "content"),
        make_tool_factory("run_shell_command", "command"),
    ),
    "qwen": ToolDialect(
        {"read_file", "grep_search", "glob"},
        make_tool_factory("read_file", "file_path"),
        make_tool_factory("grep_search", "pattern", "path"),
        make_tool_factory("write_file", "file_path", "content"),
        make_tool_factory("run_shell_command", "command"),
    ),
    "opencode": ToolDialect(
        {"read", "grep", "glob"},
        make_tool_factory("read", "filePath"),
        make_tool_factory("grep", "pattern", "path"),
        make_tool_factory("write", "filePath", "content"),
        make_tool_factory("bash", "command"),
    ),
    "copilot": ToolDialect(
        {"view", "grep", "glob"},
        make_tool_factory("view", "path"),
        make_tool_factory("grep", "pattern", "paths", output_mode="content"),
        make_tool_factory("create", "path", "file_text"),
        make_tool_factory("bash", "command", description="Run Camel-Kit", initial_wait=600),
    ),
    "codex": ToolDialect(
        {"exec", "wait", "request_user_input_async", "send_message_to_user_async"},
        None,
        None,
        build_codex_write_call,
        build_codex_shell_call,
        build_codex_wait_call,
    ),
    "pi": ToolDialect(
        {"read", "grep", "find", "ls"},
        make_tool_factory("read", "path"),
        make_tool_factory("grep", "pattern", "path"),
        make_tool_factory("write", "path", "content"),
        make_tool_factory("bash", "command"),
    ),
}
