"""Earlier turns of a conversation, in the forms that callers keep them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from weebill.kernel.episode import Episode, Step
from weebill.kernel.errors import InputError

History: TypeAlias = Iterable[Episode | Sequence[str | None] | Mapping[str, Any]]


@dataclass(frozen=True)
class Turn:
    """An earlier question in a conversation, and how it was answered."""

    question: str
    answer: str | None
    steps: Sequence[Step] = ()


def stored_history(turns: Iterable[Turn]) -> list[Episode]:
    """What `read_history` reads as the same turns."""
    return [
        Episode(
            task=turn.question,
            answer=turn.answer,
            end="finished",
            strategy="",
            model="",
            steps=_bare(turn.steps),
        )
        for turn in turns
    ]


def _bare(steps: Sequence[Step]) -> list[Step]:
    return [step.model_copy(update={"prompt": None}) for step in steps]


def read_history(history: History | None) -> list[Turn]:
    """Questions with their answers. Episodes that broke, and system messages, are left out."""
    turns: list[Turn] = []
    for item in [history] if isinstance(history, Episode) else history or ():
        match item:
            case Episode(end="error") | {"role": "system"}:
                pass
            case Episode():
                turns.append(Turn(item.task, item.answer, item.steps))
            case [str(question), str() | None as answer]:
                turns.append(Turn(question, answer))
            case {"role": "user", "content": str(question)}:
                turns.append(Turn(question, None))
            case {"role": "assistant", "content": str(answer)}:
                turns[-1:] = [Turn(turn.question, answer, turn.steps) for turn in turns[-1:]]
            case _:
                raise InputError(
                    "history takes episodes, (question, answer) pairs or {'role', 'content'} messages, "
                    f"not {item!r:.80}."
                )
    return turns
