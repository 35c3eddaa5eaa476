"""What a strategy is, and what it is given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from weebill.core.environment import Environment
from weebill.core.model import Model
from weebill.core.run import Run
from weebill.core.settings import Settings
from weebill.environments.combined import Combined
from weebill.environments.finish import Finish
from weebill.prompting.render import Turn
from weebill.retrieval.names import names_in
from weebill.retrieval.source import Source

_POINTS_BACK = re.compile(
    r"^(?:and|but|so|what about|how about)\b|^\w+\W*$|\b(?:it|its|they|them|their|he|him|his|she|her)\b"
    r"|\b(?:this|these|those)\b|\b(?:that(?: \w+)?|there)\W*$|\b(?:is|was|does|did|in|of|for) that\b",
    re.IGNORECASE,
)
_LONGEST_CARRIED_ANSWER = 60


@dataclass(frozen=True)
class Job:
    """One task, with all that may be used to solve it."""

    run: Run
    model: Model
    finish: Finish
    source: Source | None = None
    tools: Environment | None = None
    instructions: str | None = None
    history: Sequence[Turn] = ()

    def environment(self, search: Environment | None) -> Environment:
        """The strategy's way of searching the source, the user's tools, and `finish`."""
        return Combined(*(part for part in (search, self.tools, self.finish) if part is not None))

    def with_instructions(self, own: str) -> str:
        """The strategy's instructions, then the user's."""
        return f"{own}\n{self.instructions}" if self.instructions else own

    @property
    def query(self) -> str:
        """The task as a search. A follow-up such as "Who runs it?" borrows what it points back to."""
        words, asked = [self.run.episode.task], self.run.episode.task
        for turn in reversed(self.history):
            if not _POINTS_BACK.search(asked):
                break
            if turn.answer and len(turn.answer) <= _LONGEST_CARRIED_ANSWER and len(words) == 1:
                words += names_in(f"It is {turn.answer}")
            asked = turn.question
            words += names_in(asked) or ([] if _POINTS_BACK.search(asked) else [asked])
        return " ".join(words)


@dataclass(frozen=True)
class Strategy:
    """`solve` adds the steps to the job's episode and sets its `answer` and `end`."""

    name: str
    settings: Settings
    solve: Callable[[Job], None]
    needs_source: bool = False
