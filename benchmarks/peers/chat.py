"""The peers' chat endpoint, on the engine that weebill embeds."""

import json
from pathlib import Path
from typing import Any
from unittest.mock import patch

from peers.meter import CHAT, COMPLETION
from weebill.models.engine import Engine, _import_llama

TEMPLATE = Path(__file__).with_name("tool_calls.jinja")
WINDOW = 8192
# smolagents' last call has another system prompt, which in a single slot would push out the long one.
_SLOTS = 2
_CALL_OPENING = "<tool_call>["


def open_engine(file: Path) -> Engine:
    """With all of weebill's settings, and a template that knows tools."""
    llama = _import_llama()
    server = llama.Server

    def with_template(params: Any) -> Any:
        params.chat_template = TEMPLATE.read_text(encoding="utf-8")
        return server(params)

    with patch.object(llama, "Server", with_template):
        return Engine(file, WINDOW * _SLOTS, _SLOTS, shared=False, saves=None)


def complete(engine: Engine, request: dict[str, Any]) -> Any:
    """A chat completion in which `tool_choice` binds, as it does in OpenAI's API.

    llama.cpp ignores a named tool, and under `required` lets the model ramble until its tokens are spent.
    """
    choice = request.get("tool_choice")
    functions = [tool["function"] for tool in request.get("tools", ())]
    if isinstance(choice, dict):
        functions = [each for each in functions if each["name"] == choice["function"]["name"]]
    elif choice != "required":
        return engine.call(CHAT, request)

    prompt = engine.call("/apply-template", {key: request[key] for key in ("messages", "tools")})["prompt"]
    body = {
        "prompt": prompt + _CALL_OPENING,
        "json_schema": {"oneOf": [_call_schema(each) for each in functions]},
        "n_predict": request.get("max_tokens") or request["max_completion_tokens"],
        "temperature": request["temperature"],
    }
    reply = engine.call(COMPLETION, body)
    timings = reply["timings"]
    read, generated = timings["cache_n"] + timings["prompt_n"], timings["predicted_n"]
    return {
        "id": "completion",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        # smolagents shows a call's id to the model, so a random one would change the answers.
        "choices": [_as_choice(reply["content"], f"call_{len(request['messages'])}")],
        "usage": {"prompt_tokens": read, "completion_tokens": generated, "total_tokens": read + generated},
        "timings": timings,
    }


def _call_schema(function: dict[str, Any]) -> dict[str, Any]:
    closed = {"type": "object", "additionalProperties": False}
    properties = {"name": {"const": function["name"]}, "arguments": function["parameters"] | closed}
    return closed | {"properties": properties, "required": list(properties)}


def _as_choice(text: str, call_id: str) -> dict[str, Any]:
    try:
        call = json.loads(text)
    except ValueError:  # It was cut short.
        return {"index": 0, "finish_reason": "length", "message": {"role": "assistant", "content": text}}
    function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
    calls = [{"id": call_id, "type": "function", "function": function}]
    message = {"role": "assistant", "content": None, "tool_calls": calls}
    return {"index": 0, "finish_reason": "tool_calls", "message": message}
