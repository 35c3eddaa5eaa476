"""The switches and limits of one episode. A strategy gives the defaults; each can be changed alone."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from weebill.kernel.errors import InputError

Thoughts = Literal["dense", "sparse", "none"]


class Settings(BaseModel, frozen=True, extra="forbid"):
    """See docs/strategies.md for what each does."""

    thoughts: Thoughts = "dense"
    reiterate: bool = False
    early_stop: bool = False
    list_actions: bool = False
    constrain: bool = False
    force_answer: bool = False
    examples: bool = True
    terse: bool = False
    relevance_check: bool = True
    grounding_check: bool = True
    embed: bool | None = None
    """None leaves it to the size of the documents."""
    rerank: bool = False

    max_steps: int = Field(default=7, gt=0)
    max_tokens: int = Field(default=4096, gt=0)
    """Generated tokens in the whole episode."""
    max_seconds: float = Field(default=900, gt=0)
    reply_tokens: int = Field(default=384, gt=0)
    temperature: float = Field(default=0, ge=0, allow_inf_nan=False)
    decline_above: float = Field(default=0, ge=0, le=1)
    seed: int = 0
    samples: int = Field(default=1, gt=0)
    attempts: int = Field(default=1, gt=0)

    def changed(self, **changes: Any) -> Self:
        """A copy with the changes that are not None."""
        try:
            return type(self)(**dict(self) | {name: new for name, new in changes.items() if new is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]} can't be {first['input']!r}. {first['msg']}.") from None
