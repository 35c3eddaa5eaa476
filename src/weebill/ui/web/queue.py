"""The queue in front of the agent. Each request gets a ticket, which carries its events and no other's."""

import asyncio
import logging
import secrets
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeAlias

from fastapi import Request

from weebill.agent import Agent, checked_task
from weebill.kernel import tracing
from weebill.kernel.episode import Action, Episode, Proposal, Step
from weebill.kernel.history import History
from weebill.ui.web.errors import ApiError, failure_of_run, stopped, without_paths

_KEEP_ALIVE_SECONDS = 10
_APPROVAL_SECONDS = 300
_RETRY_SECONDS = 5
_CLOSING_SECONDS = 2

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class PendingApproval:
    """An action that waits for a person's decision."""

    action: Proposal
    id: str = field(default_factory=lambda: secrets.token_urlsafe(8))
    decision: Future[bool] = field(default_factory=Future)

    def decide(self, approved: bool) -> bool:
        """False if it is too late."""
        try:
            self.decision.set_result(approved)
        except InvalidStateError:
            return False
        return True


@dataclass(frozen=True)
class Starting:
    """A side effect is under way. The step is what holds if nothing more is heard."""

    step: Step


Event: TypeAlias = Literal["started", "waiting"] | Starting | Step | PendingApproval | Episode | ApiError


class Ticket:
    """One request. Its last event is the episode, or an error."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(16)
        self.stop = threading.Event()
        self.approval: PendingApproval | None = None
        self.is_running = False
        self.work: asyncio.Task[None] | None = None
        self._steps: list[Step] = []
        self._under_way: list[Step] = []
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()

    def tell(self, event: Event) -> None:
        """From any thread. An error goes out with what had run by then."""
        if isinstance(event, Step):
            event = _step_without_paths(event)
            self._steps, self._under_way = [*self._steps, event], []
        elif isinstance(event, Episode):
            event = _episode_without_paths(event)
        elif isinstance(event, ApiError):
            event = event.after([*self._steps, *self._under_way])
        self.soon(partial(self._events.put_nowait, event))

    def note_start(self, action: Action) -> None:
        self._under_way = [step := Step(action=action, approved=True, effect="unknown")]
        self.tell(Starting(step))

    def soon(self, call: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(call)

    async def events(self) -> AsyncIterator[Event]:
        event: Event = "waiting"
        while not isinstance(event, Episode | ApiError):
            try:
                async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                    event = await self._events.get()
            except TimeoutError:
                event = "waiting"
            yield event

    async def episode(self) -> Episode:
        async for event in self.events():
            if isinstance(event, ApiError):
                raise event
        assert isinstance(event, Episode)
        return event

    def cancel(self) -> None:
        self.stop.set()
        if self.approval:
            self.approval.decide(False)
        if self.work and not self.is_running:
            self.work.cancel()

    def ask_approval(self, action: Proposal) -> bool:
        self.approval = approval = PendingApproval(action)
        if not self.stop.is_set():
            self.tell(approval)
            with suppress(TimeoutError):
                approval.decision.result(_APPROVAL_SECONDS)
        approval.decide(False)
        return approval.decision.result()


class TaskQueue:
    """Runs `jobs` episodes at once and lets `places` more wait. Call it from the event loop only."""

    def __init__(self, agent: Agent, jobs: int, places: int) -> None:
        self.tickets: dict[str, Ticket] = {}
        self._agent, self._jobs, self._places = agent, jobs, places
        self._slots = asyncio.Semaphore(jobs)
        self._is_closed = False

    def load(self) -> dict[str, int]:
        running = min(len(self.tickets), self._jobs)
        return {"running": running, "waiting": len(self.tickets) - running}

    def admit(self, request: Request, task: str, history: History, asks_approval: bool = False) -> Ticket:
        """Without `asks_approval`, side effects are left to the agent's own rule."""
        checked_task(task)
        return self.enqueue(
            request, lambda agent, **options: agent.run(task, history, **options), asks_approval
        )

    def enqueue(self, request: Request, work: Callable[..., Episode], asks_approval: bool = False) -> Ticket:
        """`work` takes the agent, and the options of `Agent.run`."""
        if self._is_closed:
            raise stopped()
        if len(self.tickets) >= self._jobs + self._places:
            message = f"The server is busy: {self._jobs} running and {self._places} waiting. Try again soon."
            raise ApiError(429, "queue_full", message, headers={"Retry-After": str(_RETRY_SECONDS)})
        ticket = Ticket()
        approve = ticket.ask_approval if asks_approval else None
        solve = partial(
            work,
            self._agent,
            on_step=ticket.tell,
            approve=approve,
            approve_repeat=approve,
            before_effect=ticket.note_start,
            stop=ticket.stop,
        )
        watcher = asyncio.create_task(_cancel_on_disconnect(request, ticket))

        def retire(done: asyncio.Task[None]) -> None:
            del self.tickets[ticket.id]
            watcher.cancel()
            if done.cancelled():
                ticket.tell(stopped())
            elif isinstance(error := done.exception(), Exception):
                ticket.tell(failure_of_run(error))

        self.tickets[ticket.id] = ticket
        ticket.work = asyncio.create_task(self._work(ticket, solve, dict(request.headers)))
        ticket.work.add_done_callback(retire)
        return ticket

    def close(self) -> None:
        """Stop every episode. A client whose episode is stuck in a slow call is answered without it."""
        self._is_closed = True
        for ticket in self.tickets.values():
            ticket.cancel()
            asyncio.get_running_loop().call_later(_CLOSING_SECONDS, ticket.tell, stopped())

    async def _work(self, ticket: Ticket, solve: Callable[[], Episode], headers: Mapping[str, str]) -> None:
        results: asyncio.Queue[Episode | ApiError] = asyncio.Queue()

        def in_thread() -> None:
            result: Episode | ApiError = stopped()
            try:
                with tracing.continuing(headers):
                    result = solve()
            except Exception as error:
                result = failure_of_run(error)
            finally:
                ticket.soon(partial(results.put_nowait, result))

        async with self._slots:
            ticket.is_running = True
            ticket.tell("started")
            # A pool's threads are joined at exit, so a slow tool would hold up Ctrl-C.
            threading.Thread(target=in_thread, name="weebill-episode", daemon=True).start()
            ticket.tell(await results.get())


def _step_without_paths(step: Step) -> Step:
    if not step.error:
        return step
    told = {"error": without_paths(step.error), "observation": without_paths(step.observation or "")}
    return step.model_copy(update=told)


def _episode_without_paths(episode: Episode) -> Episode:
    """What broke is the operator's to know in full, and not a caller's."""
    if episode.error:
        log.error("An episode failed: %s", episode.error)
    steps = [_step_without_paths(step) for step in episode.steps]
    return episode.model_copy(
        update={"steps": steps, "error": episode.error and without_paths(episode.error)}
    )


async def _cancel_on_disconnect(request: Request, ticket: Ticket) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    ticket.cancel()
