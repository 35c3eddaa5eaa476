"""Get the visible part of a reply, also from a model that thinks although it was asked not to."""

import time
from dataclasses import replace

from weebill.io import well_formed
from weebill.kernel.parsing import DEFAULT_REASONING_TAGS
from weebill.kernel.parsing.noise import strip_reasoning
from weebill.kernel.parsing.results import UnreadableReplyError
from weebill.models.servers.api import ApiCall, ApiReply, ServerApi
from weebill.models.servers.connection import ServerConnection
from weebill.models.servers.negotiation import Negotiator
from weebill.models.servers.text import estimate_tokens

_THINKING_TOKENS = 2048
_TEMPLATE_TOKENS = 64
_TAGS_OF_AN_EMPTY_BLOCK = 2


class ThinkingFilter:
    """A model that has thought once gets tokens for that, and no stop string that could fire meanwhile."""

    def __init__(self, api: ServerApi, connection: ServerConnection, name: str) -> None:
        self._api, self._connection = api, connection
        self._negotiator = Negotiator(api, name)
        self._thinks = False

    def ask(self, call: ApiCall, deadline: float) -> ApiReply:
        """A second request is made if the first thought was not allowed for, and left no whole reply."""
        if self._thinks:
            return self.once(self._with_room(call), deadline)
        first = self.once(call, deadline)
        if not first.thought or (first.text.strip() and not first.truncated):
            return first
        second = self.once(self._with_room(call), deadline)
        return replace(second, usage=first.usage + second.usage)

    def once(self, call: ApiCall, deadline: float) -> ApiReply:
        """One request, as it is."""
        started = time.monotonic()
        reply = self._negotiator.send(call, deadline)
        reply.usage.model_seconds = time.monotonic() - started
        text = well_formed(self._connection.without_key(reply.text))
        # Some servers hide the reasoning, and show only that it took all the tokens.
        thought = reply.thought or (reply.truncated and not text and call.max_tokens > 1)
        visible = text if call.continued_by else _visible(text, thought)
        if visible is None or len(text.split()) - len(visible.split()) > _TAGS_OF_AN_EMPTY_BLOCK:
            thought, visible = True, visible or ""
        if thought:
            self._thinks = True
        truncated = reply.truncated or (thought and not visible.strip())
        return replace(reply, text=visible, thought=thought, truncated=truncated)

    def _with_room(self, call: ApiCall) -> ApiCall:
        room = _THINKING_TOKENS
        if window := self._api.window:
            used = sum(estimate_tokens(each.content) for each in call.messages) + _TEMPLATE_TOKENS
            room = max(min(room, window - used - call.max_tokens), 0)
        return replace(call, max_tokens=call.max_tokens + room, stop=(), thinks=True)


def _visible(text: str, after_thought: bool) -> str | None:
    """None if the reasoning never ended."""
    try:
        visible = strip_reasoning(text, DEFAULT_REASONING_TAGS)
    except UnreadableReplyError:
        return None
    return visible.lstrip() if after_thought or visible != text else text
