"""A model server on loopback that can be given each real server's habits and faults."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from weebill import Message, Request, load_model, net

KEY = "sk-test-0123456789abcdef"


@dataclass
class Raw:
    """A response exactly as given. A body that is not bytes is sent as JSON."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def chat(content, finish="stop", usage=None, logprobs=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish, "logprobs": logprobs}
    return Raw(200, {"choices": [choice], "usage": usage})


def say(text="Where is Tartu?", **options):
    return Request((Message("user", text),), **options)


def ollama_routes(template, *, keeps_system=True, opens=""):
    """An Ollama that renders prompts. In an open `<think>` its model thinks, unmarked without `think`."""

    def rendered(body):
        turns = [each for each in body["messages"] if keeps_system or each["role"] != "system"]
        return "".join(f"[{each['role']}] {each['content']} " for each in turns) + f"[assistant] {opens}"

    def completed(prompt):
        thinks = prompt.count("<think>") > prompt.count("</think>")
        text = "Okay, the user wants" if thinks else " Estonia"
        counted = {"prompt_eval_count": len(prompt.split()), "done_reason": "length" if thinks else "stop"}
        prompts.append(prompt)
        return text, counted

    def chat_route(body):
        if body.get("_debug_render_only"):
            return Raw(200, {"_debug_info": {"rendered_template": rendered(body)}})
        text, counted = completed(rendered(body))
        return Raw(200, {"message": {"thinking" if body["think"] else "content": text}, **counted})

    def generate_route(body):
        text, counted = completed(body["prompt"])
        return Raw(200, {"response": text, **counted})

    prompts, shown = [], Raw(200, {"template": template})
    return {"/api/show": shown, "/api/chat": chat_route, "/api/generate": generate_route}, prompts


class Fake(ThreadingHTTPServer):
    """`reply` is a text, a `Raw`, a list of those in turn, or a function of the request's body."""

    def __init__(self, reply="Estonia", *, listed=None, honours=(), prefill=None, refuse=None, routes=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.honours, self.prefill = reply, honours, prefill
        self.refuse = refuse or (lambda body: None)
        self.routes = {
            "/v1/models": Raw(200, {"data": [{"id": "small", **(listed or {})}]}),
            "/api/show": Raw(200, {}),
            "/api/tags": Raw(200, {"models": [{"name": "small:latest"}]}),
            **(routes or {}),
        }
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.name = f"small@{self.url}/v1"
        self.headers_seen, self.probes, self.asked, self.refused = [], [], [], []
        self.ending = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def stay_silent(self, body=None):
        self.ending.wait()
        return Raw(500)

    def handle_error(self, *arguments):
        """Clients hang up on purpose."""

    def answer(self, path, body):
        if path in self.routes:
            return self.routes[path](body) if callable(self.routes[path]) else self.routes[path]
        if path not in ("/v1/chat/completions", "/api/chat"):
            return Raw(404, b"404 page not found")
        if refusal := self.refuse(body):
            self.refused.append(body)
            return refusal
        messages = body["messages"]
        is_probe = messages[0]["content"] == "Say hello."
        (self.probes if is_probe else self.asked).append(body)
        reply = self._greeting(body) if is_probe else self.reply
        reply = reply.pop(0) if isinstance(reply, list) else reply
        reply = reply(body) if callable(reply) else reply
        if not isinstance(reply, str):
            return reply
        begun = messages[-1]["role"] == "assistant" and self.prefill
        read = sum(len(each["content"].split()) + 4 for each in messages) - (4 if begun else 0)
        text = messages[-1]["content"] + reply if begun == "echo" else reply
        if path == "/api/chat":
            return Raw(200, {"message": {"content": text}, "done": True, "prompt_eval_count": read})
        return chat(text, usage={"prompt_tokens": read, "completion_tokens": len(reply.split())})

    def _greeting(self, body):
        for name in set(self.honours) & set(body):
            return '{"answer": "zq7"}' if "format" in name else "zq7"
        return "Hello!"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.headers_seen.append(dict(self.headers))
        raw = self.server.answer(self.path, json.loads(sent or "null"))
        if raw is None:
            return  # Hangs up.
        self.send_response(raw.status)
        for name, value in raw.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if callable(raw.body):
            raw.body(self.wfile)
        else:
            self.wfile.write(raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Servers:
    """Starts fakes and loads their models. Nothing sleeps: `waits` lists the pauses between tries."""

    def __init__(self, monkeypatch):
        self.waits, self._fakes, self._models, self._monkeypatch = [], [], [], monkeypatch
        monkeypatch.setattr(net.Client, "pause", lambda _, seconds, failure: self.waits.append(seconds))
        for name in ("WEEBILL_API_KEY", "OPENAI_API_KEY", "WEEBILL_SERVER_TIMEOUT"):
            monkeypatch.delenv(name, raising=False)

    def start(self, *reply, **habits):
        """`openai:` and `ollama:` lead to the latest fake."""
        self._fakes.append(fake := Fake(*reply, **habits))
        self._monkeypatch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        self._monkeypatch.setenv("OLLAMA_HOST", fake.url)
        return fake

    def load(self, name, **options):
        self._models.append(model := load_model(name, **options))
        return model

    def __call__(self, *reply, name=None, **habits):
        fake = self.start(*reply, **habits)
        return self.load(name or fake.name), fake

    def close(self):
        for model in self._models:
            model.close()
        for fake in self._fakes:
            fake.ending.set()
            fake.shutdown()
            fake.server_close()


@pytest.fixture(name="serve")
def serve_fixture(monkeypatch):
    yield (servers := Servers(monkeypatch))
    servers.close()
