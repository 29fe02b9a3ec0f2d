"""A model server that follows a script, in the wire formats of four providers.

A script is a function from a Request to a Say, a Call or a Fail. The server keeps no place in it:
each request carries its whole conversation, so agents that run side by side do not disturb each other.
"""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
SERIAL = itertools.count(1)


@dataclass
class Request:
    # All that the user's side has said, and what each tool has returned.
    prompt: str
    results: list
    body: dict


@dataclass
class Say:
    text: str


@dataclass
class Call:
    tool: str
    arguments: dict


@dataclass
class Fail:
    status: int
    message: str
    details: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


def text_of(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def new_id(prefix):
    return f"{prefix}_{next(SERIAL):012}"


class Anthropic:
    path = "/messages"

    def read(body):
        said, results = [], []
        for message in body["messages"]:
            if message["role"] != "assistant":
                said.append(text_of(message["content"]))
                parts = message["content"] if isinstance(message["content"], list) else []
                results += [text_of(part.get("content")) for part in parts if part["type"] == "tool_result"]
        return said, results

    def stream(step, body):
        if isinstance(step, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        else:
            block = {"type": "tool_use", "id": new_id("toolu"), "name": step.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
        stop = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
        return [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}},
            {"type": "message_stop"},
        ]


class ChatCompletions:
    path = "/chat/completions"

    def read(body):
        def by(role):
            return [text_of(message["content"]) for message in body["messages"] if message["role"] == role]

        return by("user"), by("tool")

    def stream(step, body):
        if isinstance(step, Say):
            delta, reason = {"content": step.text}, "stop"
        else:
            function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return [{"id": new_id("chat"), "model": body["model"], "choices": [choice], "usage": usage}]


class Responses:
    path = "/responses"

    def read(body):
        items = body["input"]
        said = [text_of(item["content"]) for item in items if item.get("role") == "user"]
        return said, [text_of(item["output"]) for item in items if "output" in item]

    def stream(step, body):
        if isinstance(step, Say):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
        else:
            call = {"call_id": new_id("call"), "name": step.tool, "arguments": json.dumps(step.arguments)}
            item = {"type": "function_call", **call}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        response = {"id": new_id("resp"), "usage": {**usage, "total_tokens": sum(usage.values())}}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]


class Gemini:
    path = ":streamGenerateContent"

    def read(body):
        parts = [part for content in body["contents"] if content["role"] == "user" for part in content["parts"]]
        responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        return [text_of(parts)], ["\n".join(map(str, response.values())) for response in responses]

    def stream(step, body):
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.tool, "args": step.arguments}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        return [{"candidates": [candidate], "usageMetadata": {**usage, "totalTokenCount": sum(usage.values())}}]


class Model(ThreadingHTTPServer):
    """Serves `script` on loopback, and keeps each request with the step that answered it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = None
        self.exchanges = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        wire = next((it for it in [Anthropic, ChatCompletions, Responses, Gemini] if path.endswith(it.path)), None)
        if not wire:
            return self.send_error(404)
        said, results = wire.read(body)
        request = Request("\n".join(said), results, body)
        step = self.server.script(request)
        self.server.exchanges.append((request, step))
        if isinstance(step, Fail):
            error = {"type": "error", "error": {"message": step.message, **step.details}}
            error["error"] |= {"code": step.status} if wire is Gemini else {}
            self.respond(step.status, {"content-type": "application/json", **step.headers}, json.dumps(error))
        else:
            self.respond(200, {"content-type": "text/event-stream"}, "".join(map(frame, wire.stream(step, body))))

    def respond(self, status, headers, text):
        self.send_response(status)
        for name, value in {**headers, "content-length": len(text.encode())}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
