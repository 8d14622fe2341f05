"""A scripted model on loopback, for the Anthropic Messages, OpenAI Responses, Chat Completions and Gemini APIs.

A script takes a Request and returns text, a list of ToolCall, an HttpError or a RawReply.
"""

import contextlib
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 120, 20, 10  # of every reply; the input includes the cached tokens


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str  # text for a free-form tool of the Responses API
    namespace: str = ""


class HttpError(NamedTuple):
    status: int
    message: str = "scripted failure"
    headers: tuple = ()


class RawReply(NamedTuple):
    body: dict | str  # sent as it is, with status 200


def extract_text(content):
    """Return the text in `content`, which is a string, a message part or a list of parts."""
    if isinstance(content, list):
        return "\n".join(map(extract_text, content))
    if isinstance(content, dict):
        return extract_text(
            next((content[key] for key in ("text", "content", "output", "error") if key in content), "")
        )
    return str(content or "")


class Request:
    """A request in any supported API: its `tools` by name, its `system` and `user` text, and the tool `results`."""

    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.model = body.get("model") or path.rpartition("/")[2].partition(":")[0]
        self.tools, self.results = {}, []
        self.system = extract_text(body.get("system") or body.get("instructions"))
        self.system += extract_text(body.get("systemInstruction", {}).get("parts"))
        self.user = ""
        self._add_tools(body.get("tools") or [])
        for message in body.get("messages") or body.get("input") or body.get("contents") or []:
            self._add_message(message)

    def _add_tools(self, specs):
        for spec in specs:
            if members := spec.get("functionDeclarations") or spec.get("tools"):
                self._add_tools(members)
            else:
                tool = spec.get("function") or spec.get("custom") or spec
                self.tools[tool.get("name") or tool.get("type")] = tool

    def _add_message(self, message):
        message_type, role = message.get("type", ""), message.get("role")
        if message_type == "additional_tools":
            self._add_tools(message["tools"])
        elif message_type.endswith("_output") or role == "tool":
            self.results.append(extract_text(message))
        elif role in {"system", "developer"}:
            self.system += extract_text(message) + "\n"
        elif role == "user":
            self._add_parts(message.get("parts") or message["content"])

    def _add_parts(self, parts):
        for part in parts if isinstance(parts, list) else [{"text": parts}]:
            if "functionResponse" in part:
                self.results.append(extract_text(part["functionResponse"]["response"]))
            elif part.get("type") == "tool_result":
                self.results.append(extract_text(part))
            else:
                self.user += extract_text(part) + "\n"


def _generate_id():
    return f"id_{uuid.uuid4().hex[:16]}"


def _stream_anthropic_messages(reply, model):
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
    }
    if isinstance(reply, str):
        stop_reason, blocks = "end_turn", [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply})]
    else:
        stop_reason, blocks = "tool_use", [
            (
                {"type": "tool_use", "id": _generate_id(), "name": call.name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
            )
            for call in reply
        ]  # fmt: skip
    message = {
        "id": _generate_id(),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": usage,
    }
    yield {"type": "message_start", "message": message}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _build_response_item(call):
    item = {"call_id": _generate_id(), "name": call.name} | ({"namespace": call.namespace} if call.namespace else {})
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}


def _stream_openai_responses(reply, model):
    if isinstance(reply, str):
        items = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}]
    else:
        items = [_build_response_item(call) for call in reply]
    items = [item | {"id": _generate_id(), "status": "completed"} for item in items]
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    response = {"id": _generate_id(), "object": "response", "model": model}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {
        "type": "response.completed",
        "response": response | {"status": "completed", "output": items, "usage": usage},
    }


def _stream_chat_completion(reply, model):
    if isinstance(reply, str):
        finish_reason, message = "stop", {"role": "assistant", "content": reply}
    else:
        functions = [{"name": call.name, "arguments": json.dumps(call.arguments)} for call in reply]
        calls = [
            {"index": index, "id": _generate_id(), "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        finish_reason, message = "tool_calls", {"role": "assistant", "tool_calls": calls}
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    chunk = {"id": _generate_id(), "object": "chat.completion.chunk", "created": 1, "model": model}
    yield chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}], "usage": usage}
    yield "[DONE]"


def _build_chat_completion(reply, model):
    first, last, _ = _stream_chat_completion(reply, model)
    choice = {"index": 0, "message": first["choices"][0]["delta"], "finish_reason": last["choices"][0]["finish_reason"]}
    return last | {"object": "chat.completion", "choices": [choice]}


def _stream_gemini_content(reply, model):
    if isinstance(reply, str):
        parts = [{"text": reply}]
    else:
        parts = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply]
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}


STREAM_ENCODERS = {
    "messages": _stream_anthropic_messages,
    "responses": _stream_openai_responses,
    "completions": _stream_chat_completion,
    "streamGenerateContent": _stream_gemini_content,
}
BODY_ENCODERS = {
    "completions": _build_chat_completion,
    "generateContent": lambda reply, model: next(_stream_gemini_content(reply, model)),
}


def _format_server_sent_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        endpoint = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        encoders = STREAM_ENCODERS if body.get("stream") or endpoint.startswith("stream") else BODY_ENCODERS
        if endpoint not in STREAM_ENCODERS | BODY_ENCODERS:
            return self._send_body(404, "{}")
        request = Request(self.path, self.headers, body)
        reply = self.server.get_reply(request)
        if isinstance(reply, HttpError):
            error = {"type": "error", "error": {"type": "scripted", "code": reply.status, "message": reply.message}}
            return self._send_body(reply.status, json.dumps(error), headers=reply.headers)
        if isinstance(reply, RawReply):
            return self._send_body(200, reply.body if isinstance(reply.body, str) else json.dumps(reply.body))
        if encoders is BODY_ENCODERS:
            return self._send_body(200, json.dumps(BODY_ENCODERS[endpoint](reply, request.model)))
        return self._send_body(
            200,
            "".join(map(_format_server_sent_event, STREAM_ENCODERS[endpoint](reply, request.model))),
            "text/event-stream",
        )

    def _send_body(self, status, text, content_type="application/json", headers=()):
        data = text.encode()
        with contextlib.suppress(ConnectionError):  # a terminated worker has closed the connection
            self.send_response(status)
            for name, value in [("Content-Type", content_type), ("Content-Length", len(data)), *headers]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)


class ScriptedModel(ThreadingHTTPServer):
    """Serves `script` inside a `with` block, on a free port or on the socket `listener`."""

    def __init__(self, script, listener=None):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=listener is None)
        if listener:
            self.socket.close()
            self.socket = listener
        self.script, self.requests, self.errors = script, [], []
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"

    def get_reply(self, request):
        request.arrived = time.monotonic()
        self.requests.append(request)
        try:
            return self.script(request)
        except Exception as error:
            self.errors.append(error)
            return HttpError(400, "the script failed")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]


def build_reply_sequence(*replies):
    """Return a script that gives `replies` in order, and then repeats the last one."""
    remaining = iter(replies)
    return lambda _: next(remaining, replies[-1])
