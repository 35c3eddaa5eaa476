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
from weebill.kernel.episode import Action, Episode, Proposal, Step, Usage
from weebill.kernel.errors import WeebillError
from weebill.tools.pausing import pause
from weebill.tools.streaming import Token
from weebill.ui.web.errors import ApiError, as_api_error, failure_of_run
from weebill.ui.web.kept.conversations import Conversations, Turn
from weebill.ui.web.queue import KEEP_ALIVE_SECONDS, TaskQueue, step_without_paths
from weebill.ui.web.undoing import working_run

APPROVAL_SECONDS = 300
SHUT_DOWN = "The server shut down before this was finished."

_POLL_SECONDS, _STOPPING_SECONDS = 0.05, 5


@dataclass
class HeldApproval:
    """An action in a workspace. Its episode can't be paused, so it keeps its place while it waits."""

    action: Proposal
    expires: float | None = None
    """Only while another request waits for that place."""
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
        self._approval: HeldApproval | None = None
        self._store, self._queue, self._begin = store, queue, begin
        self._steps = list(turn.episode.steps)
        self._edition, self._changed = 0, asyncio.Event()
        self.ticket = queue.enqueue(self._solve)

    @property
    def approval(self) -> HeldApproval | None:
        """One that has been decided is gone at once, though the episode's thread wakes later."""
        held = self._approval
        return None if held is None or held.decision.done() else held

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
        self.turn, self._approval, self.is_over = turn, None, True
        self._wake(is_only_text=False)

    async def stopped(self) -> None:
        """Stop it, and wait for its end unless it is stuck in a slow call."""
        self.ticket.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOPPING_SECONDS):
                async for _ in self.changes():
                    pass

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
        if not episode.undoable:
            self.turn.kept_run = None
        return episode.model_copy(update={"id": self.turn.episode.id})

    def _on_step(self, step: Step) -> None:
        self._steps.append(step_without_paths(step))
        if (workspace := self._queue.agent.spec.workspace) is not None:
            # At every step, since an agent that takes its changes back begins another run.
            self.turn.kept_run = working_run(workspace, self.turn.episode.task) or self.turn.kept_run
        self._keep(self._steps)

    def _before_effect(self, action: Action) -> None:
        self._keep([*self._steps, Step(action=action, approved=True, effect="unknown")])

    def _on_token(self, token: Token) -> None:
        self.text = str(token) if token.afresh else self.text + token
        self._announce(is_only_text=True)

    def _wait_for_approval(self, action: Proposal) -> bool:
        # What the conversation says if the server is killed meanwhile.
        refused = Step(action=Action(tool=action.tool, arguments=action.arguments), effect="refused")
        self._store.update(self.turn.with_episode(steps=[*self._steps, refused]))
        self._approval = approval = HeldApproval(action)
        self._announce()
        while not (approval.decision.done() or self.ticket.stop.wait(_POLL_SECONDS)):
            self._give_way_in_time(approval)
        approval.decide(False)
        self._approval = None
        self._announce()
        return approval.decision.result()

    def _give_way_in_time(self, approval: HeldApproval) -> None:
        """It stops the episode. After a mere refusal, the model could hold the place with another action."""
        is_in_the_way = bool(self._queue.load()["waiting"])
        if is_in_the_way != (approval.expires is not None):
            approval.expires = time.monotonic() + APPROVAL_SECONDS if is_in_the_way else None
            self._announce()
        if approval.expires is not None and time.monotonic() >= approval.expires and approval.decide(False):
            limit = f"{APPROVAL_SECONDS / 60:.0f} minutes"
            self.turn.notes.append(
                f"Nobody decided on {approval.action.tool} while another request waited {limit}."
            )
            self.ticket.stop.set()

    def _keep(self, steps: list[Step]) -> None:
        self.turn = self.turn.with_episode(
            steps=list(steps), usage=sum((each.usage for each in steps), Usage())
        )
        self._store.update(self.turn)
        self._announce()

    def _announce(self, is_only_text: bool = False) -> None:
        self.ticket.soon(lambda: self._wake(is_only_text))

    def _wake(self, is_only_text: bool) -> None:
        self._edition += not is_only_text
        self._changed.set()
        self._changed = asyncio.Event()
