"""Ollama's own API. Only here can a request set the window, and forbid cutting the prompt to fit it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt

from weebill.kernel.episode import Usage
from weebill.kernel.errors import OutageError
from weebill.models.servers.api import (
    ApiCall,
    ApiReply,
    Fields,
    TokenLogprob,
    Variants,
    message_variants,
    optional,
    parsed,
)
from weebill.models.servers.connection import ServerConnection
from weebill.models.servers.failures import ServerError
from weebill.models.templates import without_system, without_thinking

_OWN_STOP = re.compile(r'^stop\s+(".*")$', re.MULTILINE)
_LISTING_SECONDS = 10
_SYSTEM_TEXT = "Say hello."
# The temperature is the only sampler. The default penalty on repeats would work against copying a name.
_PLAIN_SAMPLING = {"top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1, "presence_penalty": 0}


class _Shown(BaseModel):
    template: str = ""
    parameters: str = ""
    model_info: dict[str, Any] | None = None


@dataclass(frozen=True)
class _Template:
    """What the model's template does with a chat."""

    drops_system: bool = False
    opens_thinking: bool = False
    """Whatever `think` says. With `think: false` the thoughts come unmarked, in place of the reply."""


class _Tag(BaseModel):
    name: str


class _Tags(BaseModel):
    models: list[_Tag]


class _OllamaMessage(BaseModel):
    content: str = ""
    thinking: str | None = None


class _Chat(BaseModel):
    message: _OllamaMessage
    done: Literal[True] = True
    done_reason: str = ""
    logprobs: list[TokenLogprob] | None = None
    prompt_eval_count: NonNegativeInt = 0
    prompt_eval_cached_count: NonNegativeInt = 0
    eval_count: NonNegativeInt = 0


class OllamaApi:
    """Every request names the same window, since a change makes Ollama load the model again."""

    # Many templates close a prefill as if it were a whole turn. Then it is added to the rendered prompt.
    prefill_routes: tuple[str, ...] = ("chat", "raw")
    grammar_fields: tuple[str, ...] = ()

    def __init__(self, connection: ServerConnection, window: int) -> None:
        self._connection, self._address = connection, connection.address
        self.window: int | None = window
        self._own_stops: list[str] = []
        self._shown_template = ""
        self._template: _Template | None = None

    def discover(self, timeout: float, deadline: float) -> bool:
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
        self._shown_template = shown.template
        return True

    def models(self) -> list[str]:
        connection = self._connection
        with suppress(OutageError):
            body = connection.call(f"{self._address.url}/api/tags", retries=0, timeout=_LISTING_SECONDS)
            return [connection.quoted(each.name) for each in parsed(_Tags, body, connection).models]
        return []

    def variants(self, call: ApiCall) -> Variants:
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
            "roles": message_variants(call.messages),
        }

    def schema_fields(self, schema: Fields) -> Fields:
        return {"format": schema}

    def send(self, body: Fields, deadline: float) -> ApiReply:
        template = self._template = self._template or self._tried_template(body, deadline)
        if template.drops_system:
            body = body | {"messages": without_system(body["messages"])}
        if body.get("raw") or template.opens_thinking:
            reply = self._continued(body, deadline)
        else:
            reply = self._connection.call(f"{self._address.url}/api/chat", body, deadline)
        chat = parsed(_Chat, reply, self._connection)
        return ApiReply(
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

    def _tried_template(self, body: Fields, deadline: float) -> _Template:
        """With a built-in renderer the template is only `{{ .Prompt }}`, so a prompt is rendered to see."""
        if not self._shown_template:
            return _Template()
        turns = [{"role": "system", "content": _SYSTEM_TEXT}, {"role": "user", "content": "?"}]
        if (prompt := self._rendered(body, turns, deadline)) is None:
            return _Template(drops_system=not re.search("system|role", self._shown_template, re.IGNORECASE))
        return _Template(_SYSTEM_TEXT not in prompt, opens_thinking=without_thinking(prompt) != prompt)

    def _rendered(self, body: Fields, turns: list[Fields], deadline: float) -> str | None:
        """None from an old Ollama, which generates instead."""
        asked = _settings(body) | {"messages": turns, "_debug_render_only": True}
        asked["options"] = body["options"] | {"num_predict": 1}
        match self._connection.call(f"{self._address.url}/api/chat", asked, deadline):
            case {"_debug_info": {"rendered_template": str(prompt)}}:
                return prompt
        return None

    def _continued(self, body: Fields, deadline: float) -> Any:
        """The reply to the rendered prompt and any begun turn, laid out as a chat's reply is."""
        connection, url, turns = self._connection, self._address.url, list(body["messages"])
        begun = turns.pop()["content"] if turns[-1]["role"] == "assistant" else ""
        if (prompt := self._rendered(body, turns, deadline)) is None:
            raise ServerError(f"{connection.server} does not show its prompts.", "request")
        raw = _settings(body) | {"prompt": without_thinking(prompt) + begun, "raw": True}
        match reply := connection.call(f"{url}/api/generate", raw, deadline):
            case {"response": text}:
                return reply | {"message": {"content": text, "thinking": reply.get("thinking")}}
        return reply


def _settings(body: Fields) -> Fields:
    return {name: value for name, value in body.items() if name not in ("messages", "raw")}
