"""Scripted models for a whole run. They know only what the host shows them in its requests."""

import json
import re
import threading
from pathlib import Path

from tests.support.model import ToolCall

FLOWS = ("letter-labelling", "parcel-labelling")
ROUTE = """\
# Hosts wrap a worker's answer in markup, and this must come through: <a> & "b" \\n é
- route:
    id: {kind}-labelling
    description: Label each {kind}
    from:
      uri: "kafka:{{{{topic.{kind}s}}}}"
      steps:
        - setHeader:
            name: kind
            expression:
              constant: {{expression: {kind}}}
        - to: {{uri: "kafka:{{{{topic.labelled}}}}"}}
"""
SKILL_COMMAND = re.compile(r"Run `(camel-kit ship ARGS [^`]+)`")
WORKER_PROMPT = re.compile(r"Read (\S+) and do the task in it")
BRIEF_TITLE = re.compile(r"# (Write|Review) the Camel route `([\w-]+)`")
ANSWER = re.compile(r"=== camel-kit result (\S+)\n.*?=== end", re.DOTALL)


def get_route_path(flow):
    return f"src/main/resources/camel/{flow}.camel.yaml"


def build_route(flow):
    return ROUTE.format(kind=flow.removesuffix("-labelling"))


class ScriptedWorkers:
    """Writes and reviews the routes. An implementer waits up to `overlap_timeout_seconds` for the other to start."""

    def __init__(self, dialect=None, overlap_timeout_seconds=120):
        self.dialect, self.overlap_timeout_seconds = dialect, overlap_timeout_seconds
        self.requests, self.completed_jobs, self.active_flows = [], [], set()
        self.overlap = threading.Event()

    @staticmethod
    def is_worker_request(request):
        return WORKER_PROMPT.search(request.user) or BRIEF_TITLE.search(request.user)

    def __call__(self, request):
        self.requests.append(request)
        brief = "\n".join([request.user, *request.results])
        if not (title := BRIEF_TITLE.search(brief)):
            assert not request.results, f"the worker did not get a brief that it knows: {request.results}"
            return [self.dialect.read(WORKER_PROMPT.search(request.user)[1])]
        job, flow = title.groups()
        task_id = re.findall(r"=== camel-kit result (\S+)", brief)[-1]
        files = self._write_route(flow) if job == "Write" else ""
        answer = f"=== camel-kit result {task_id}\nstatus: done\nsummary: as the brief asks\n{files}=== end"
        self.completed_jobs.append((job, flow))
        return [ToolCall("complete_task", {"result": answer})] if "complete_task" in request.tools else answer

    def _write_route(self, flow):
        self.active_flows.add(flow)
        if len(self.active_flows) == len(FLOWS):
            self.overlap.set()
        self.overlap.wait(self.overlap_timeout_seconds)
        self.active_flows.discard(flow)
        return f"=== file {get_route_path(flow)}\n{build_route(flow)}"


class ScriptedParent:
    """The agent that the user typed to. It runs the skill's command, and then does what each handoff says."""

    def __init__(self, dialect, arguments):
        self.dialect, self.arguments = dialect, arguments
        self.requests, self.handoffs, self.calls_made = [], [], []
        self.answers, self.results_read = {}, 0
        self.turns = self._execute_skill()
        next(self.turns)

    def __call__(self, request):
        self.requests.append(request)
        self.new_results, self.results_read = request.results[self.results_read :], len(request.results)
        prompt_text = "\n".join([request.system, request.user, *self.new_results])
        self.answers |= {match[1]: match[0] for match in ANSWER.finditer(prompt_text)}
        return next(self.turns, "There is nothing more to do.")

    def _execute_skill(self):
        yield
        if not SKILL_COMMAND.search(self.requests[-1].user) and "skill" in self.requests[-1].tools:
            yield [ToolCall("skill", {"skill": "camel-ship"})]  # headless Copilot leaves this to the model
        prompt_text = "\n".join([self.requests[-1].user, *self.new_results])
        assert SKILL_COMMAND.search(prompt_text), f"the skill did not load: {prompt_text[-1000:]}"
        assert self.arguments in prompt_text, "the user's arguments did not arrive"
        command = SKILL_COMMAND.search(prompt_text)[1].replace("ARGS", self.arguments)
        while command:
            handoff = yield from self._run_command(command)
            command = yield from self._execute_handoff(handoff)
        yield self.handoffs[-1]["run"]["message"]

    def _run_command(self, command):
        yield [self.dialect.shell(command)]
        while (start := (output := "\n".join(self.new_results)).find('{"run":')) < 0:
            wait_call = self.dialect.wait and self.dialect.wait(output)
            assert wait_call, f"`{command}` gave no handoff: {output}"
            yield [wait_call]
        self.handoffs.append(json.JSONDecoder().raw_decode(output, start)[0])
        return self.handoffs[-1]

    def _execute_handoff(self, handoff):
        """Make the handoff's calls, and return the next command."""
        tasks = handoff.get("tasks", ())
        calls = [*handoff.get("calls", ()), *(task["call"] for task in tasks if "call" in task)]
        if calls:
            self.calls_made += calls
            yield [ToolCall(call["tool"], call["arguments"]) for call in calls]
        if handoff["run"]["status"] != "RUNNING":
            return None
        command = re.search(r"camel-kit ship .*?--short", handoff["next"])[0]
        if not tasks:
            return command
        result_paths = [Path(task["resultPath"]) for task in tasks]
        while not (result_path := next((path for path in result_paths if path.stem in self.answers), None)):
            yield "The workers are at it."  # a background worker wakes its parent
        yield [self.dialect.write(str(result_path), self.answers[result_path.stem])]
        assert result_path.is_file(), f"the answer could not be saved: {self.new_results}"
        return command.replace("RESULT_PATH", str(result_path))
