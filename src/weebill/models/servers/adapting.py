"""One request in the terms that this server understands, and its reply in the request's terms."""

from collections.abc import Sequence
from dataclasses import replace

from weebill.kernel.grammar import Series
from weebill.kernel.model import Completion, Message, Request
from weebill.models.grammars.gbnf import to_gbnf
from weebill.models.grammars.matching import keeps_to
from weebill.models.servers.api import ApiCall, ApiReply, Fields, ServerApi, TokenLogprob
from weebill.models.servers.capabilities import Capabilities, grammar_fields
from weebill.models.servers.forms import continuation, instruction
from weebill.models.servers.json_form import JsonForm, json_form
from weebill.models.servers.text import defuse
from weebill.models.templates import restore

_SEEDS = 2**31
_SHORTEST_LEAK = 4
_WRAPPING_TOKENS = 16


class AdaptedRequest:
    """The prefill and the grammar are enforced where the server can do that, and else put into words."""

    def __init__(self, request: Request, api: ServerApi, capabilities: Capabilities, deadline: float) -> None:
        self._request, rule = request, request.grammar
        field = None if rule is None else capabilities.grammar_field(deadline)
        self._form: JsonForm | None = None
        if rule is not None and not field and (form := json_form(rule)):
            self._form = form if capabilities.honours_schema(deadline) else None
        route = capabilities.prefill_route(deadline) if request.prefill and not self._form else None
        self._continues = route is not None
        # Of a turn that is long under way, only the last line is asked for again.
        earlier, line_break, self._opening = request.prefill.rpartition("\n")
        self._earlier = earlier + line_break

        constraint: Fields = {}
        stop = tuple(filter(None, request.stop))
        if self._continues:
            messages = [*request.messages, Message("assistant", request.prefill)]
        else:
            messages = self._told(enforced=bool(field))
            # The opening must not set off a stop string, wherever the model puts it.
            stop = tuple(each for each in stop if not self._form and each not in f"\n{self._opening}")
        if self._form:
            constraint = api.schema_fields(self._form.schema)
        elif field and rule is not None:
            whole = rule if self._continues else Series((self._opening, rule))
            constraint = grammar_fields(field, to_gbnf(whole))
        self.call = ApiCall(
            messages=tuple(replace(each, content=defuse(each.content)) for each in messages),
            # The opening and the JSON around a value are not the caller's tokens.
            max_tokens=max(request.max_tokens, 1) + self._added_tokens(),
            continued_by=route,
            constraint=constraint,
            stop=stop,
            temperature=request.temperature,
            seed=request.seed % _SEEDS,
            logprobs=request.logprobs,
        )

    def completion(self, reply: ApiReply) -> Completion:
        request, rule = self._request, self._request.grammar
        start, text, skipped = request.prefill, restore(reply.text), 0
        if (rest := self._after_prefill(text)) is None:
            # A model that wrote a preamble has still to write the opening.
            start, rest = self._earlier, text.lstrip()
            skipped = rest.find(self._opening) + 1

        def holds(text: str) -> bool | None:
            return None if rule is None else start == request.prefill and keeps_to(text, rule)

        stops = () if self._form else filter(None, request.stop)
        places = [place for each in stops if (place := rest.find(each, skipped)) >= 0]
        kept = rest[: min(places, default=None)]
        if not places and not holds(kept):
            kept = _without_half_a_stop(kept, request.stop)
        return Completion(
            text=start + kept,
            truncated=reply.truncated and not places,
            usage=reply.usage,
            logprobs=_logprobs(reply.tokens, rest[len(kept) :]) if request.logprobs else (),
            constraint_held=holds(kept),
        )

    def _told(self, enforced: bool) -> list[Message]:
        messages = list(self._request.messages)
        if self._earlier.strip():
            messages.append(Message("assistant", self._earlier.rstrip()))
        words = instruction(
            self._opening, None if enforced or self._request.explains_grammar else self._request.grammar
        )
        words = self._form.instruction if self._form else words
        if not words and self._earlier.strip():
            words = "Go on."
        return [*messages, Message("user", words)] if words else messages

    def _added_tokens(self) -> int:
        return _WRAPPING_TOKENS if self._form else 0 if self._continues else len(self._opening)

    def _after_prefill(self, text: str) -> str | None:
        """None if the model did not follow the prefill."""
        prefill, rule = self._request.prefill, self._request.grammar
        if self._form and (unwrapped := self._form.unwrapped(text)) is not None:
            return unwrapped
        if not prefill and (rule is None or keeps_to(text, rule)):
            return text
        if not self._continues:
            return continuation(text.lstrip().removeprefix(self._earlier), self._opening, rule)
        # llama.cpp sends the prefill back, without any white space that the template has trimmed.
        echoes = map(restore, (prefill, prefill.rstrip(), prefill.strip()))
        return text.removeprefix(next(filter(text.startswith, echoes), ""))


def _without_half_a_stop(text: str, stops: Sequence[str]) -> str:
    """A server that stops by tokens, or runs out of them, leaves the start of a stop string."""
    halves = [each[:length] for each in stops for length in range(_SHORTEST_LEAK, len(each))]
    return text.removesuffix(max(filter(text.endswith, halves), key=len, default=""))


def _logprobs(tokens: Sequence[TokenLogprob], cut_off: str) -> tuple[float, ...]:
    kept, left = list(tokens), len(cut_off)
    while kept and left > 0 and len(kept[-1].token) <= left:
        left -= len(kept.pop().token)
    rated = tuple(each.logprob for each in kept if each.logprob is not None)
    return rated if len(rated) == len(kept) else ()
