"""A scripted model on loopback: it asks for some tool calls in turn, and then says that it is done."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Json = dict[str, object]


@dataclass(frozen=True)
class ToolCall:
    """A call as the model makes it. Text in place of arguments is for a free-form tool."""

    name: str
    arguments: Json | str
    namespace: str | None = None


def anthropic(call: ToolCall | None, turn: int) -> list[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call: ToolCall | None, turn: int) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        item = {"call_id": f"call_{turn}", "name": call.name, "namespace": call.namespace}
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
    return [
        {"type": "response.created", "response": {"id": f"resp_{turn}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{turn}"}},
    ]


def gemini(call: ToolCall | None, _turn: int) -> list[Json]:
    part: Json = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "done"}
    return [{"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}]


PROTOCOLS = {"/v1/messages": anthropic, "/v1/responses": responses, ":streamGenerateContent": gemini}


class Model(ThreadingHTTPServer):
    """Speaks to all three clients, and keeps what they send."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls: list[ToolCall] = []
        self.heard: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path = self.path.split("?")[0]
        protocol = next((events for ending, events in PROTOCOLS.items() if path.endswith(ending)), None)
        if protocol is None:
            self.send_error(404)
            return
        self.server.heard.append(body)
        # A client also asks for titles and the like, and then offers no tools.
        is_turn = bool(json.loads(body).get("tools"))
        call = self.server.calls.pop(0) if is_turn and self.server.calls else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(call, len(self.server.heard)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
