"""What the servers' APIs have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from weebill.kernel.episode import Usage
from weebill.kernel.model import Message
from weebill.models.servers.connection import ServerConnection
from weebill.models.servers.failures import ServerError

Fields: TypeAlias = dict[str, Any]
Variants: TypeAlias = dict[str, list[Fields]]
"""For each feature of a request, the fields that ask for it, the best variant first. `{}` goes without."""

_Shape = TypeVar("_Shape", bound=BaseModel)


@dataclass(frozen=True)
class ApiCall:
    """One generation."""

    messages: tuple[Message, ...]
    max_tokens: int
    continued_by: str | None = None
    """If the last message is a prefill, one of the API's `prefill_routes`."""
    constraint: Fields = field(default_factory=dict)
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int = 0
    logprobs: bool = False
    thinks: bool = False
    """The model is known to think although it was asked not to."""


class TokenLogprob(BaseModel):
    token: str = ""
    logprob: float | None = None


@dataclass(frozen=True)
class ApiReply:
    """A count that the server left out is 0."""

    text: str
    truncated: bool
    thought: bool
    usage: Usage
    tokens: Sequence[TokenLogprob] = ()


class ServerApi(Protocol):
    """One way of talking to a server. Its attributes are final once `discover` has returned."""

    window: int | None
    """The most tokens that the server takes, if it says so."""
    prefill_routes: tuple[str, ...]
    """The ways in which this server might continue a turn."""
    grammar_fields: tuple[str, ...]
    """The fields in which this server might take GBNF."""

    def discover(self, timeout: float, deadline: float) -> bool:
        """Learn what the server is. False if there is reason to doubt the model's name or the key."""

    def models(self) -> list[str]:
        """The names that the server lists."""

    def variants(self, call: ApiCall) -> Variants:
        """The request."""

    def schema_fields(self, schema: Fields) -> Fields:
        """What asks for JSON that fits the schema."""

    def send(self, body: Fields, deadline: float) -> ApiReply:
        """Generate."""

    def count(self, text: str) -> int | None:
        """The text's tokens, if the server can count them."""


def parsed(shape: type[_Shape], body: Any, connection: ServerConnection) -> _Shape:
    """The reply as `shape`, or else an outage that shows how it begins."""
    try:
        return shape.model_validate(body)
    except ValidationError:
        said = connection.quoted(str(body))
        raise ServerError(f"{connection.server} sent JSON that is no model's reply: {said}.") from None


def message_variants(messages: Sequence[Message]) -> list[Fields]:
    """Roles alternate, as many templates demand. The second variant is for those without a system role."""
    folded = [Message("user", each.content) if each.role == "system" else each for each in messages]
    return [
        {
            "messages": [
                {"role": role, "content": "\n\n".join(each.content for each in same)}
                for role, same in groupby(turns, lambda each: each.role)
            ]
        }
        for turns in ([messages] if folded == list(messages) else [messages, folded])
    ]


def optional(**fields: Any) -> Variants:
    """Each field that has a value, as a feature that a request can go without."""
    return {name: [{name: value}, {}] for name, value in fields.items() if value is not None}
