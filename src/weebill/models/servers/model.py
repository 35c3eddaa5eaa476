"""A model on a server."""

import logging
import math
import secrets
import time
from dataclasses import replace
from functools import lru_cache

from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.model import Completion, Request
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.servers.adapting import AdaptedRequest
from weebill.models.servers.address import read_address
from weebill.models.servers.api import ApiCall, ApiReply, ServerApi
from weebill.models.servers.capabilities import GREETING, Capabilities
from weebill.models.servers.chat_api import ChatApi
from weebill.models.servers.connection import ServerConnection
from weebill.models.servers.failures import ServerError
from weebill.models.servers.ollama_api import OllamaApi
from weebill.models.servers.text import estimate_tokens
from weebill.models.servers.thinking import ThinkingFilter

_OPENAI_CONTEXT_SIZE = 16_384
_SMALLEST_GUESS = 1024
_DISCOVERY_SECONDS = 10
_MOST_NAMES = 20
# Every word is at least one token, so a count well below that of the words means a shortened prompt.
_FEWEST_TOKENS_A_WORD, _FEWEST_WORDS = 0.75, 100

log = logging.getLogger("weebill")


class ServerModel:
    """A wrong name or key is an InputError here and now. A server that is down fails each request instead,
    so that a run counts outages, and carries on if it comes back.

    `context_size` falls when the server turns out to take less.
    """

    def __init__(self, name: str, context_size: int | None = None) -> None:
        address = read_address(name)
        self.name, self._wanted_size = name, context_size
        usual_size = _OPENAI_CONTEXT_SIZE if address.kind == "openai" else DEFAULT_CONTEXT_SIZE
        self.context_size = context_size or usual_size
        self._connection = connection = ServerConnection(address)
        self._api: ServerApi = (
            OllamaApi(connection, self.context_size) if address.kind == "ollama" else ChatApi(connection)
        )
        self._thinking = ThinkingFilter(self._api, connection, name)
        self._capabilities = Capabilities(self._api, self._thinking, connection)
        self._count = lru_cache(maxsize=512)(self._api.count)
        self._most_words_read = _FEWEST_WORDS
        try:
            # Lists are often incomplete or closed to a key, so only a refused request settles it.
            if not self._discover(math.inf, _DISCOVERY_SECONDS):
                self._thinking.once(GREETING, time.monotonic() + _DISCOVERY_SECONDS)
        except ServerError as error:
            if error.cause in ("key", "missing"):
                failure = InputError(self._explained(error))
                self.close()
                raise failure from None
        except (OutageError, TimeoutError):
            pass

    @property
    def follows_prefill(self) -> bool:
        """Found by asking the server, so the first use can raise OutageError."""
        try:
            self._discover(math.inf)
            return self._capabilities.prefill_route(math.inf) is not None
        except ServerError as error:
            raise OutageError(self._explained(error)) from None

    def count_tokens(self, text: str) -> int:
        """Exact on llama.cpp and vLLM, and else an estimate on the high side."""
        counted = self._count(text)
        return estimate_tokens(text) if counted is None else counted

    def generate(self, request: Request) -> Completion:
        """Write the next turn."""
        deadline = math.inf if request.timeout is None else time.monotonic() + request.timeout
        try:
            self._discover(deadline)
            adapted = AdaptedRequest(request, self._api, self._capabilities, deadline)
            reply = self._thinking.ask(adapted.call, deadline)
            self._refuse_if_cut(adapted.call, reply, deadline)
        except TimeoutError:
            return Completion("", truncated=True)
        except ServerError as error:
            if error.cause == "too long":
                self._narrow(request, error.details.window)
            raise OutageError(self._explained(error)) from None
        _fill_usage(adapted.call, reply)
        return adapted.completion(reply)

    def close(self) -> None:
        """Drop the connections. The server keeps running."""
        self._connection.close()

    def _discover(self, deadline: float, timeout: float = math.inf) -> bool:
        def discover() -> bool:
            confirmed = self._api.discover(timeout, deadline)
            if window := self._api.window:
                self.context_size = min(self._wanted_size or window, window)
                if self._wanted_size and window < self._wanted_size:
                    log.warning("%s has a window of only %d tokens.", self.name, window)
            return confirmed

        return self._capabilities.once("listed", discover, deadline)

    def _narrow(self, request: Request, window: int | None) -> None:
        """After a prompt was refused as too long, make sure that the next is fitted to less."""
        size = min(self.context_size, window or self.context_size)
        texts = (request.prefill, *(each.content for each in request.messages))
        counted = sum(map(self.count_tokens, texts)) + request.max_tokens
        if counted <= size:  # By our count it did fit.
            size = min(size, max(counted * 3 // 4, _SMALLEST_GUESS))
        self.context_size = size

    def _explained(self, error: ServerError) -> str:
        if error.cause == "too long":
            return f"The prompt is too long. {error} Set a context size that the server has room for."
        if error.cause != "missing":
            return str(error)
        address, names = self._connection.address, self._api.models()
        if not names and address.kind != "ollama":
            return f"{error} Check the name {address.model!r}, and the URL, which usually ends in /v1."
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        shown = sorted(names, key=lambda name: name[:3].lower() != address.model[:3].lower())[:_MOST_NAMES]
        advice = f" To get it, run: ollama pull {address.model}" if address.kind == "ollama" else ""
        return f"{error} Its models are: {', '.join(shown) or 'none'}{more}.{advice}"

    def _refuse_if_cut(self, call: ApiCall, reply: ApiReply, deadline: float) -> None:
        """Some servers drop a part of a long prompt without a word, and that may be the question."""
        words = sum(len(each.content.split()) for each in call.messages)
        fewest = words * _FEWEST_TOKENS_A_WORD
        if words <= self._most_words_read or not 0 < reply.usage.prompt_tokens < fewest:
            return
        # Others count only what was not in their cache, so the prompt is sent again with a new start.
        first, *rest = call.messages
        unseen = replace(first, content=f"{secrets.token_hex(2)} {first.content}")
        again = self._thinking.once(replace(call, messages=(unseen, *rest), max_tokens=1), deadline)
        if 0 < (read := again.usage.prompt_tokens) < fewest:
            said = f"{self._connection.server} read only {read} tokens of a prompt of {words} words."
            raise ServerError(said, "too long")
        self._most_words_read = words


def _fill_usage(call: ApiCall, reply: ApiReply) -> None:
    """With what the server didn't count, since an episode's budget depends on it."""
    usage, prompt = reply.usage, "\n".join(each.content for each in call.messages)
    usage.prompt_tokens = usage.prompt_tokens or estimate_tokens(prompt)
    usage.cached_tokens = min(usage.cached_tokens, usage.prompt_tokens)
    usage.completion_tokens = usage.completion_tokens or estimate_tokens(reply.text)
