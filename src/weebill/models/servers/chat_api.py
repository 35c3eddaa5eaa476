"""OpenAI's chat API, with what llama.cpp and vLLM add to it."""

import logging
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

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
from weebill.models.servers.json_form import is_strict

_MOST_STOPS = 4
_STORING_HOSTS = ("api.openai.com", ".openai.azure.com")
_COUNTING_SECONDS = 10
_LEAST_EFFORTS = ("none", "minimal", "low")
_GRAMMAR_FIELDS = {"llamacpp": ("grammar",), "vllm": ("structured_outputs",), "openai": (), "library": ()}
# The temperature is the only sampler, as on the embedded engine.
_PLAIN_SAMPLING: dict[str, Fields] = {
    "llamacpp": {"samplers": ["temperature"]},
    "vllm": {"top_p": 1, "top_k": -1, "repetition_penalty": 1},
}

log = logging.getLogger("weebill")


class _Meta(BaseModel):
    n_ctx: PositiveInt | None = None


class _Listed(BaseModel):
    id: str
    aliases: list[str] | None = None
    owned_by: str | None = None
    meta: _Meta | None = None
    max_model_len: PositiveInt | None = None
    context_length: PositiveInt | None = None
    context_window: PositiveInt | None = None


class _Listing(BaseModel):
    data: list[_Listed]


class _ChatMessage(BaseModel):
    content: str | list[Fields] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Logprobs(BaseModel):
    content: list[TokenLogprob] | None = None


class _Choice(BaseModel):
    message: _ChatMessage
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Timings(BaseModel):
    cache_n: int = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    timings: _Timings | None = None


class _Tokens(BaseModel):
    tokens: list[int]


class ChatApi:
    """The list of models tells which server this is. `library` is how Ollama signs it."""

    def __init__(self, connection: ServerConnection) -> None:
        self._connection, self._address = connection, connection.address
        self._listed: list[_Listed] = []
        self._counts = False
        self._adopt(None)

    def discover(self, timeout: float, deadline: float) -> bool:
        connection, wanted = self._connection, self._address.model
        try:
            body = connection.call(f"{self._address.url}/models", None, deadline, retries=1, timeout=timeout)
            self._listed = parsed(_Listing, body, connection).data
        except ServerError as error:
            if error.cause == "loading":
                raise
            return error.cause != "key"  # Chat may well work without the list.
        named = [each for each in self._listed if wanted in (each.id, *(each.aliases or ()))]
        if not named and [each.owned_by for each in self._listed] == ["llamacpp"]:
            named = self._listed  # It answers to any name.
            if wanted.lower() not in named[0].id.lower():
                log.warning("%s has one model, which is used: %s.", connection.server, *self.models())
        self._adopt(named[0] if named else None)
        return bool(named)

    def models(self) -> list[str]:
        return [self._connection.quoted(each.id) for each in self._listed]

    def variants(self, call: ApiCall) -> Variants:
        at_openai = self._owner == "openai"
        lengths = ["max_completion_tokens", "max_tokens"][:: 1 if at_openai else -1]
        stops = call.stop if self._owner in _PLAIN_SAMPLING else call.stop[:_MOST_STOPS]
        variants: Variants = {
            "model": [{"model": self._address.model}],
            "length": [{name: call.max_tokens} for name in lengths],
            **optional(
                stop=stops or None,
                chat_template_kwargs=None if at_openai else {"enable_thinking": False},
                logprobs=call.logprobs or None,
                **_PLAIN_SAMPLING.get(self._owner, {}),
                seed=call.seed,
                temperature=call.temperature,
            ),
            "roles": message_variants(call.messages),
        }
        if call.continued_by and self._owner != "llamacpp":
            variants["prefill"] = [{"continue_final_message": True, "add_generation_prompt": False}, {}]
        if at_openai or call.thinks:
            variants["reasoning_effort"] = [*({"reasoning_effort": each} for each in _LEAST_EFFORTS), {}]
        # Unless told not to, OpenAI may keep the prompts in the account's logs. Others may refuse that.
        if urlsplit(self._address.url).netloc.endswith(_STORING_HOSTS):
            variants["store"] = [{"store": False}]
        elif at_openai:
            variants |= optional(store=False)
        return variants

    def schema_fields(self, schema: Fields) -> Fields:
        described = {"name": "reply", "schema": schema, "strict": is_strict(schema)}
        return {"response_format": {"type": "json_schema", "json_schema": described}}

    def send(self, body: Fields, deadline: float) -> ApiReply:
        connection = self._connection
        try:
            reply = connection.call(f"{self._address.url}/chat/completions", body, deadline)
        except ServerError as error:
            if error.cause != "cut off":
                raise
            # Where reasoning takes all the tokens, OpenAI may send an error in place of an empty reply.
            spent = Usage(completion_tokens=body.get("max_completion_tokens") or body["max_tokens"])
            return ApiReply("", truncated=True, thought=True, usage=spent)
        completion = parsed(_Completion, reply, connection)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if choice.finish_reason in ("error", "abort"):
            raise ServerError(f"{connection.server} gave up in the middle of a reply.")
        message = choice.message
        content = message.content or message.refusal or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        cached = (usage.prompt_tokens_details or _Details()).cached_tokens
        return ApiReply(
            text="".join(str(part.get("text") or "") for part in parts),
            truncated=choice.finish_reason in ("length", "model_length", "content_filter"),
            thought=bool(
                str(message.reasoning or message.reasoning_content or "").strip()
                or (usage.completion_tokens_details or _Details()).reasoning_tokens
                or any(part.get("type") == "thinking" for part in parts)
            ),
            usage=Usage(
                prompt_tokens=usage.prompt_tokens or 0,
                cached_tokens=cached or max((completion.timings or _Timings()).cache_n, 0),
                completion_tokens=usage.completion_tokens or 0,
            ),
            tokens=(choice.logprobs or _Logprobs()).content or (),
        )

    def count(self, text: str) -> int | None:
        if not self._counts:
            return None
        body: Fields = {"prompt": text, "add_special_tokens": False}
        if self._owner == "llamacpp":
            body = {"content": text}
        url = f"{self._address.url.removesuffix('/v1')}/tokenize"
        body["model"] = self._address.model
        with suppress(OutageError):  # If the server is down, the request that follows reports it.
            reply = self._connection.call(url, body, retries=1, timeout=_COUNTING_SECONDS)
            return len(parsed(_Tokens, reply, self._connection).tokens)
        self._counts = False  # A gateway often passes on /v1 alone.
        return None

    def _adopt(self, entry: _Listed | None) -> None:
        told = entry or next(iter(self._listed), None)
        owner = told.owned_by if told and told.owned_by in ("llamacpp", "vllm", "library") else None
        self._owner = owner or ("openai" if self._address.kind == "openai" else "unknown")
        self._counts = self._owner in ("llamacpp", "vllm")
        self.prefill_routes: tuple[str, ...] = () if self._owner == "openai" else ("chat",)
        self.grammar_fields: tuple[str, ...] = _GRAMMAR_FIELDS.get(
            self._owner, ("grammar", "structured_outputs")
        )
        self.window: int | None = None
        if entry:
            slot = (entry.meta or _Meta()).n_ctx
            self.window = slot or entry.max_model_len or entry.context_length or entry.context_window
