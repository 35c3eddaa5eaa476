"""An episode while it is being made."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from weebill.kernel.episode import Episode, Prompt, Step
from weebill.kernel.prompts import shortened
from weebill.kernel.settings import Settings
from weebill.kernel.toolset import Proposal


@dataclass
class Run:
    """Keeps the episode's clock and budget, and is the one place where steps are added to it."""

    episode: Episode
    settings: Settings
    on_step: Callable[[Step], object] | None = None
    attempt: int = 1
    approved: bool | None = None
    """Whether the side effect that is under way was started. None for any other action."""
    _waited: float = 0.0
    _started: float = field(default_factory=time.monotonic)
    _last_prompt: Prompt | None = None

    @property
    def steps(self) -> list[Step]:
        """The steps of the current attempt."""
        return [step for step in self.episode.steps if step.attempt == self.attempt]

    def seconds_left(self) -> float:
        return self.settings.max_seconds - (time.monotonic() - self._started - self._waited)

    def asking(self, approve: Callable[[Proposal], bool]) -> Callable[[Proposal], bool]:
        """The same, but the time that the user takes does not count against the limit."""

        def ask(proposal: Proposal) -> bool:
            asked = time.monotonic()
            decision = approve(proposal)
            self._waited += time.monotonic() - asked
            return decision

        return ask

    def tokens_left(self) -> int:
        return self.settings.max_tokens - self.episode.usage.completion_tokens

    def spent(self) -> str | None:
        """The `end` for the limit on time or tokens that has been reached, if one has."""
        if self.seconds_left() <= 0:
            return "time_limit"
        return "token_limit" if self.tokens_left() <= 0 else None

    def record(self, step: Step) -> None:
        """Add a finished step. It is charged with all the time since the one before."""
        step.attempt = self.attempt
        if step.prompt:
            step.prompt, self._last_prompt = shortened(step.prompt, self._last_prompt), step.prompt
        step.usage.seconds = time.monotonic() - self._started - self.episode.usage.seconds
        self.episode.usage += step.usage
        self.episode.steps.append(step)
        if self.on_step:
            self.on_step(step)

    def next_attempt(self) -> None:
        """Start afresh. The earlier steps stay in the episode, but not in the prompt."""
        self.episode.attempts.append(self.episode.answer)
        self.episode.answer, self.episode.end = None, "running"
        self.attempt += 1

    def close(self) -> None:
        """Complete the record."""
        if self.episode.attempts:
            self.episode.attempts.append(self.episode.answer)
        self.episode.usage.seconds = time.monotonic() - self._started
