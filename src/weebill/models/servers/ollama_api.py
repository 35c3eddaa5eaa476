"""Ollama's own API. Only here can a request set the window, and forbid cutting the prompt to fit it."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt

from weebill.kernel.episode import Usage
from weebill.kernel.errors import OutageError
from weebill.models.servers.api import Call, Fields, Reply, Token, Ways, message_ways, optional, parsed
from weebill.models.servers.connection import Connection
from weebill.models.servers.failures import ServerError

_OWN_STOP = re.compile(r'^stop\s+(".*")$', re.MULTILINE)
_LISTING_SECONDS = 10
# The temperature is the only sampler. The default penalty on repeats would work against copying a name.
_PLAIN_SAMPLING = {"top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1, "presence_penalty": 0}


class _Shown(BaseModel):
    template: str = ""
    parameters: str = ""
    model_info: dict[str, Any] | None = None


class _Tag(BaseModel):
    name: str


class _Tags(BaseModel):
    models: list[_Tag]


class _Message(BaseModel):
    content: str = ""
    thinking: str | None = None


class _Chat(BaseModel):
    message: _Message
    done: Literal[True] = True
    done_reason: str = ""
    logprobs: list[Token] | None = None
    prompt_eval_count: NonNegativeInt = 0
    prompt_eval_cached_count: NonNegativeInt = 0
    eval_count: NonNegativeInt = 0


class OllamaApi:
    """Every request names the same window, since a change makes Ollama load the model again."""

    # Many templates close a prefill as if it were a whole turn. Then it is added to the rendered prompt.
    prefill_routes: tuple[str, ...] = ("chat", "raw")
    grammar_fields: tuple[str, ...] = ()

    def __init__(self, connection: Connection, window: int) -> None:
        self._connection, self._address = connection, connection.address
        self.window: int | None = window
        self._own_stops: list[str] = []
        self._drops_system = False

    def meet(self, timeout: float, deadline: float) -> bool:
        connection, url = self._connection, f"{self._address.url}/api/show"
        try:
            body = connection.call(url, {"model": self._address.model}, deadline, timeout=timeout)
            shown = parsed(_Shown, body, connection)
        except ServerError as error:
            if error.cause in ("passing", "loading"):
                raise
            return False
        facts = shown.model_info or {}
        trained = facts.get(f"{facts.get('general.architecture')}.context_length")
        if isinstance(trained, int) and self.window and 0 < trained < self.window:
            self.window = trained  # Ollama would lower it without a word.
        for quoted in _OWN_STOP.findall(shown.parameters):
            with suppress(ValueError):
                self._own_stops.append(json.loads(quoted))
        self._drops_system = bool(shown.template) and not re.search("system|role", shown.template, re.I)
        return True

    def models(self) -> list[str]:
        connection = self._connection
        with suppress(OutageError):
            body = connection.call(f"{self._address.url}/api/tags", retries=0, timeout=_LISTING_SECONDS)
            return [connection.quoted(each.name) for each in parsed(_Tags, body, connection).models]
        return []

    def ways(self, call: Call) -> Ways:
        options = {
            **_PLAIN_SAMPLING,
            "num_ctx": self.window,
            "num_predict": call.max_tokens,
            "temperature": call.temperature,
            "seed": call.seed,
        }
        fixed = {"model": self._address.model, "stream": False, "truncate": False, "shift": False}
        if call.continued_by == "raw":
            fixed["raw"] = True
        # A request's stop strings replace the model's own, which some models need to end a turn.
        stopping = [{"options": options | {"stop": [*self._own_stops, *call.stop]}}] if call.stop else []
        return {
            "model": [fixed],
            "stop": [*stopping, {"options": options}],
            **optional(think=False, logprobs=call.logprobs or None),
            "roles": message_ways(call.messages)[-1 if self._drops_system else 0 :],
        }

    def schema_fields(self, schema: Fields) -> Fields:
        return {"format": schema}

    def send(self, body: Fields, deadline: float) -> Reply:
        if body.get("raw"):
            reply = self._continued(body, deadline)
        else:
            reply = self._connection.call(f"{self._address.url}/api/chat", body, deadline)
        chat = parsed(_Chat, reply, self._connection)
        return Reply(
            text=chat.message.content,
            truncated=chat.done_reason == "length",
            thought=bool((chat.message.thinking or "").strip()),
            usage=Usage(
                prompt_tokens=chat.prompt_eval_count,
                cached_tokens=chat.prompt_eval_cached_count,
                completion_tokens=chat.eval_count,
            ),
            tokens=chat.logprobs or (),
        )

    def count(self, text: str) -> int | None:
        return None

    def _continued(self, body: Fields, deadline: float) -> Any:
        """The continuation of the last message, laid out as a chat's reply is."""
        connection, url = self._connection, self._address.url
        *earlier, begun = body["messages"]
        shared = {name: value for name, value in body.items() if name not in ("messages", "raw")}
        chat = shared | {"messages": earlier, "_debug_render_only": True}
        match connection.call(f"{url}/api/chat", chat, deadline):
            case {"_debug_info": {"rendered_template": str(prompt)}}:
                raw = shared | {"prompt": prompt + begun["content"], "raw": True}
            case _:
                raise ServerError(f"{connection.server} does not show its prompts.", "request")
        match reply := connection.call(f"{url}/api/generate", raw, deadline):
            case {"response": text}:
                return reply | {"message": {"content": text, "thinking": reply.get("thinking")}}
        return reply
