"""An episode while it is being made: its steps, and the answer as the model writes it."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeAlias, cast

from weebill.kernel.background import Background
from weebill.kernel.episode import Episode, Step
from weebill.kernel.finish import NOT_FOUND
from weebill.kernel.model import Completion, Model, Request
from weebill.kernel.run import Run
from weebill.kernel.run_options import RunOptions, check_options
from weebill.kernel.spec import AgentSpec
from weebill.kernel.tool_threads import awaited
from weebill.tools import ledger

_LABELLED = re.compile(r"(?:^|\n)(?:Answer:(?P<line>.*)|Action(?: \d+)?: *finish\[(?P<bracketed>.*))\Z", re.I)
_WHOLE_WORDS = re.compile(r".*(?=\s)", re.S)
_WHOLE_SENTENCES = re.compile(r".*[.!?](?=\s)", re.S)


class Token(str):
    """A piece of the answer. If it starts `afresh`, the pieces before it were withdrawn by a check."""

    afresh: bool

    def __new__(cls, text: str, afresh: bool = False) -> Self:
        token = super().__new__(cls, text)
        token.afresh = afresh
        return token


Event: TypeAlias = Step | Token | Episode


class Stream:
    """An episode's events as they come. The last is the episode. Leaving early stops it."""

    def __init__(
        self, solve: Callable[..., Episode], task: str, spec: AgentSpec, options: RunOptions
    ) -> None:
        check_options(options)
        self._solve, self._options = solve, options
        self._on_step = options.get("on_step") or spec.on_step
        self._so_far = Episode(task=str(task), strategy=spec.strategy_name, model="", end="stopped")
        self._has_tokens = True
        self._background = Background(self._work, options.get("stop"))

    def __iter__(self) -> Iterator[Event]:
        with self._telling_what_ran():
            yield from self._background

    async def __aiter__(self) -> AsyncGenerator[Event, None]:
        with self._telling_what_ran():
            async with aclosing(self._background.__aiter__()) as events:
                async for event in events:
                    yield event

    async def episode(self) -> Episode:
        """Only the last event."""
        self._has_tokens = False
        async for _ in self:
            pass
        return self._so_far

    def _work(self, hand_over: Callable[[Event], None]) -> None:
        def on_step(step: Step) -> None:
            self._so_far.steps.append(step)
            awaited(self._on_step and self._on_step(step))
            hand_over(step)

        def on_token(token: Token) -> None:
            awaited(own and own(token))
            hand_over(token)

        own = self._options.get("on_token")
        hooks = {"on_step": on_step, "on_token": on_token if self._has_tokens else own, "stop": None}
        self._so_far = self._solve(**{**self._options, **hooks})
        hand_over(self._so_far)

    @contextmanager
    def _telling_what_ran(self) -> Iterator[None]:
        try:
            yield
        except (asyncio.CancelledError, KeyboardInterrupt) as error:
            ledger.attach(error, self._so_far)
            raise


@contextmanager
def speaking(run: Run, on_token: Callable[[Token], object] | None, has_side_effects: bool) -> Iterator[None]:
    """Around all the work on an episode. By the end, the tokens make up exactly its answer."""
    if on_token is None:
        yield
        return
    speaker = _Speaker(run, on_token, has_side_effects)
    run.model = cast(Model, speaker)
    yield
    speaker.say(run.episode.answer or "")


class _Speaker:
    """A model that hands over the answer's tokens. With tools, only what has passed their checks."""

    def __init__(self, run: Run, on_token: Callable[[Token], object], has_side_effects: bool) -> None:
        self._run, self._model, self._on_token = run, run.model, on_token
        self._has_side_effects = has_side_effects
        self._said = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def generate(self, request: Request) -> Completion:
        return self._model.generate(replace(request, on_text=partial(self._hear, request)))

    def say(self, answer: str) -> None:
        """Hand over what turns the tokens so far into this answer."""
        if answer != self._said:
            goes_on = answer.startswith(self._said)
            awaited(self._on_token(Token(answer[len(self._said) :] if goes_on else answer, not goes_on)))
            self._said = answer

    def _hear(self, request: Request, reply: str) -> None:
        answer = _answer_in(request, reply).lstrip()
        if self._run.tools or self._has_side_effects:
            found = (_WHOLE_SENTENCES if self._has_side_effects else _WHOLE_WORDS).match(answer)
            answer = found[0] if found else ""
        answer = answer.rstrip()
        if self._said.startswith(answer) or NOT_FOUND.startswith(answer.lower().rstrip(".")):
            return
        if not self._is_in_doubt(answer):
            self.say(answer)

    def _is_in_doubt(self, answer: str) -> bool:
        run = self._run
        if self._has_side_effects and ledger.is_in_doubt(run, answer):
            return True
        if run.tools is None:
            return False
        from weebill.tools.answers import is_failure  # A question on sources starts faster without these.
        from weebill.tools.backing import unbacked

        has_failed = any(map(is_failure, run.steps[-1:]))
        return has_failed or bool(unbacked(answer, run, str(run.tools.tools)))


def _answer_in(request: Request, reply: str) -> str:
    """The part of an unfinished reply that is the answer."""
    if found := _LABELLED.search(reply):
        return found["line"] or (found["bracketed"] or "").removesuffix("]")
    # Where calls are written in tags, any other text is the answer.
    return reply.partition("<")[0] if "<tool_call>" in request.messages[0].content else ""
