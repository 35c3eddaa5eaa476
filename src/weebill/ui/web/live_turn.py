"""A turn while it runs. It goes on if the page is closed, and any page that opens it can follow it."""

import asyncio
import secrets
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from weebill.agent import Agent
from weebill.kernel.episode import Action, Episode, Proposal, Step
from weebill.kernel.errors import WeebillError
from weebill.tools.pausing import pause
from weebill.tools.streaming import Token
from weebill.ui.web.errors import ApiError, as_api_error, failure_of_run
from weebill.ui.web.kept.conversations import Conversations, Turn
from weebill.ui.web.queue import KEEP_ALIVE_SECONDS, TaskQueue, step_without_paths
from weebill.ui.web.undoing import run_to_undo

APPROVAL_SECONDS = 300
SHUT_DOWN = "The server shut down before this was finished."

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class TimedApproval:
    """An action in a workspace. Its episode can't be paused, and holds up all others while it waits."""

    action: Proposal
    expires: float
    id: str = field(default_factory=lambda: secrets.token_urlsafe(8))
    decision: Future[bool] = field(default_factory=Future)

    def decide(self, approved: bool) -> bool:
        """False if it is too late."""
        try:
            self.decision.set_result(approved)
        except InvalidStateError:
            return False
        return True


class LiveTurn:
    """Each step is stored as it ends, and a side effect before it starts, so that a kill hides none."""

    def __init__(
        self, turn: Turn, store: Conversations, queue: TaskQueue, begin: Callable[..., Episode]
    ) -> None:
        """`begin` takes the options of `Agent.run`. Nothing runs before the event loop's next round."""
        self.turn, self.text, self.is_over = turn, "", False
        self.approval: TimedApproval | None = None
        self._store, self._queue, self._begin = store, queue, begin
        self._steps = list(turn.episode.steps)
        self._edition, self._changed = 0, asyncio.Event()
        self.ticket = queue.enqueue(self._solve)

    async def finish(self, if_never_begun: Turn | None) -> None:
        try:
            episode = await self.ticket.episode()
        except ApiError as error:
            ending = {"end": "stopped"} if error.code == "stopped" else {"end": "error", "error": str(error)}
            episode = self.turn.episode.model_copy(update=ending)
        turn = self.turn.model_copy(update={"episode": episode})
        if if_never_begun and not self.ticket.is_running:
            turn = if_never_begun
        elif episode.end == "stopped" and self._queue.is_closed:
            turn.notes = [*turn.notes, SHUT_DOWN]
        try:
            self._store.update(turn)
        except WeebillError as error:
            turn.notes = [*turn.notes, f"This was not kept. {as_api_error(error)}"]
        self.turn, self.approval, self.is_over = turn, None, True
        self._wake(is_only_text=False)

    async def changes(self) -> AsyncIterator[Literal["turn", "text"]]:
        """What there is to show anew, until the turn is over. A slow reader skips to the latest."""
        shown = None
        while True:
            changed, edition, is_over = self._changed, self._edition, self.is_over
            yield "text" if edition == shown else "turn"
            if is_over:
                return
            shown = edition
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), KEEP_ALIVE_SECONDS)

    def _solve(self, agent: Agent, stop: threading.Event, **_: Any) -> Episode:
        spec = agent.spec
        ask = None if spec.approve else pause if spec.workspace is None else self._wait_for_approval
        self._announce()
        try:
            episode = self._begin(
                on_step=self._on_step,
                on_token=self._on_token,
                before_effect=self._before_effect,
                approve=ask,
                approve_repeat=ask,
                stop=stop,
            )
        except Exception as error:
            episode = getattr(error, "episode", self.turn.episode)
            episode = episode.model_copy(update={"end": "error", "error": str(failure_of_run(error))})
        if episode.undoable and spec.workspace is not None:
            self.turn.kept_run = run_to_undo(spec.workspace, episode.task)
        return episode.model_copy(update={"id": self.turn.episode.id})

    def _on_step(self, step: Step) -> None:
        self._steps.append(step_without_paths(step))
        self._keep(self._steps)

    def _before_effect(self, action: Action) -> None:
        self._keep([*self._steps, Step(action=action, approved=True, effect="unknown")])

    def _on_token(self, token: Token) -> None:
        self.text = str(token) if token.afresh else self.text + token
        self._announce(is_only_text=True)

    def _wait_for_approval(self, action: Proposal) -> bool:
        self.approval = approval = TimedApproval(action, time.monotonic() + APPROVAL_SECONDS)
        self._announce()
        while not (approval.decision.done() or self.ticket.stop.wait(_POLL_SECONDS)):
            if time.monotonic() >= approval.expires and approval.decide(False):
                limit = f"{APPROVAL_SECONDS / 60:.0f} minutes"
                self.turn.notes.append(f"Nobody decided on {action.tool} in {limit}, so it was refused.")
        approval.decide(False)
        self.approval = None
        self._announce()
        return approval.decision.result()

    def _keep(self, steps: list[Step]) -> None:
        episode = self.turn.episode.model_copy(update={"steps": list(steps)})
        self.turn = self.turn.model_copy(update={"episode": episode})
        self._store.update(self.turn)
        self._announce()

    def _announce(self, is_only_text: bool = False) -> None:
        self.ticket.soon(lambda: self._wake(is_only_text))

    def _wake(self, is_only_text: bool) -> None:
        self._edition += not is_only_text
        self._changed.set()
        self._changed = asyncio.Event()
