"""What a server really does, found by asking it once. Many accept a field and then ignore it."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from weebill.kernel.errors import OutageError
from weebill.kernel.model import Message
from weebill.models.grammars.gbnf import to_gbnf
from weebill.models.servers.api import ApiCall, Fields, ServerApi
from weebill.models.servers.connection import ServerConnection
from weebill.models.servers.failures import ServerError
from weebill.models.servers.json_form import JsonForm
from weebill.models.servers.thinking import ThinkingFilter

GREETING = ApiCall((Message("user", "Say hello."),), max_tokens=4)
_NO_GREETING = "zq7"
_ONE_TOKEN = "The"


class Capabilities:
    """Each is probed when it is first needed. A probe that meets an outage is made again later."""

    def __init__(self, api: ServerApi, thinking: ThinkingFilter, connection: ServerConnection) -> None:
        self._api, self._thinking, self._connection = api, thinking, connection
        self._known: dict[str, bool] = {}
        self._probing = threading.Lock()

    def prefill_route(self, deadline: float) -> str | None:
        """The route on which the server continues an unfinished turn."""
        return self._first(self._api.prefill_routes, self._continues, deadline)

    def grammar_field(self, deadline: float) -> str | None:
        """The field in which the server honours GBNF."""
        return self._first(self._api.grammar_fields, self._honours_grammar, deadline)

    def honours_schema(self, deadline: float) -> bool:
        def probe() -> bool:
            form = JsonForm({"type": "string", "enum": [_NO_GREETING]}, quoted=False)
            reply = self._greeting(self._api.schema_fields(form.schema), deadline)
            return form.unwrapped(reply) == _NO_GREETING

        return self.once("schema", probe, deadline)

    def once(self, question: str, probe: Callable[[], bool], deadline: float) -> bool:
        """The probe's answer. Other threads wait for it, but no longer than they would for a reply."""
        if question not in self._known:
            left, timeout = deadline - time.monotonic(), self._connection.timeout
            if not self._probing.acquire(timeout=max(min(left, timeout), 0)):
                if left < timeout:
                    raise TimeoutError
                raise OutageError(f"{self._connection.server} gave no answer in {timeout:g} s.")
            try:
                if question not in self._known:
                    self._known[question] = probe()
            finally:
                self._probing.release()
        return self._known[question]

    def _first(
        self, names: Sequence[str], probe: Callable[[str, float], bool], deadline: float
    ) -> str | None:
        return next(
            (name for name in names if self.once(name, partial(probe, name, deadline), deadline)), None
        )

    def _continues(self, route: str, deadline: float) -> bool:
        """A server that closes the turn and opens another reads more tokens than the prefill's one."""
        plain = self._thinking.once(GREETING, deadline)
        if plain.thought or not plain.usage.prompt_tokens:
            return False
        begun = (*GREETING.messages, Message("assistant", _ONE_TOKEN))
        try:
            reply = self._thinking.once(replace(GREETING, messages=begun, continued_by=route), deadline)
        except ServerError as error:
            if error.cause != "request":
                raise
            return False
        return reply.usage.prompt_tokens == plain.usage.prompt_tokens + 1 and not reply.thought

    def _honours_grammar(self, field: str, deadline: float) -> bool:
        return self._greeting(grammar_fields(field, to_gbnf(_NO_GREETING)), deadline) == _NO_GREETING

    def _greeting(self, constraint: Fields, deadline: float) -> str:
        call = replace(GREETING, constraint=constraint, max_tokens=24)
        return self._thinking.ask(call, deadline).text.strip()


def grammar_fields(name: str, gbnf: str) -> Fields:
    """What asks for the grammar in the field of that name."""
    return {name: gbnf if name == "grammar" else {"grammar": gbnf}}
