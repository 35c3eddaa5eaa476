"""The queue in front of the agent. Each request gets a ticket, which carries its events and no other's."""

import asyncio
import logging
import secrets
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Literal, TypeAlias

from fastapi import Request

from weebill.agent import Agent, checked_task
from weebill.kernel import tracing
from weebill.kernel.episode import Action, Episode, Step
from weebill.kernel.history import History
from weebill.ui.web.errors import ApiError, failure_of_run, stopped, without_paths

KEEP_ALIVE_SECONDS = 10
_RETRY_SECONDS = 5
_CLOSING_SECONDS = 2

log = logging.getLogger("weebill")


Event: TypeAlias = Literal["waiting"] | Step | Episode | ApiError


class Ticket:
    """One request. Its last event is the episode, or an error."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(16)
        self.stop = threading.Event()
        self.is_running = False
        self.work: asyncio.Task[None] | None = None
        self._steps: list[Step] = []
        self._under_way: list[Step] = []
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()

    def tell(self, event: Event) -> None:
        """From any thread. An error goes out with what had run by then."""
        if isinstance(event, Step):
            event = step_without_paths(event)
            self._steps, self._under_way = [*self._steps, event], []
        elif isinstance(event, Episode):
            event = _episode_without_paths(event)
        elif isinstance(event, ApiError):
            event = event.after([*self._steps, *self._under_way])
        self.soon(partial(self._events.put_nowait, event))

    def note_start(self, action: Action) -> None:
        self._under_way = [Step(action=action, approved=True, effect="unknown")]

    def soon(self, call: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(call)

    async def events(self) -> AsyncIterator[Event]:
        event: Event = "waiting"
        while not isinstance(event, Episode | ApiError):
            try:
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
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
        if self.work and not self.is_running:
            self.work.cancel()


class TaskQueue:
    """Runs `jobs` episodes at once and lets `places` more wait. Call it from the event loop only."""

    def __init__(self, agent: Agent, jobs: int, places: int) -> None:
        self.tickets: dict[str, Ticket] = {}
        self.agent, self._jobs, self._places = agent, jobs, places
        self._slots = asyncio.Semaphore(jobs)
        self.is_closed = False

    def load(self) -> dict[str, int]:
        running = min(len(self.tickets), self._jobs)
        return {"running": running, "waiting": len(self.tickets) - running}

    def check_room(self) -> None:
        if self.is_closed:
            raise stopped()
        if len(self.tickets) >= self._jobs + self._places:
            message = f"The server is busy: {self._jobs} running and {self._places} waiting. Try again soon."
            raise ApiError(429, "queue_full", message, headers={"Retry-After": str(_RETRY_SECONDS)})

    def admit(self, request: Request, task: str, history: History) -> Ticket:
        """Side effects are left to the agent's own rule."""
        checked_task(task)
        return self.enqueue(lambda agent, **options: agent.run(task, history, **options), request)

    def enqueue(self, work: Callable[..., Episode], request: Request | None = None) -> Ticket:
        """`work` takes the agent, and the options of `Agent.run`. It is stopped if `request` hangs up."""
        self.check_room()
        ticket = Ticket()
        solve = partial(
            work, self.agent, on_step=ticket.tell, before_effect=ticket.note_start, stop=ticket.stop
        )
        watcher = asyncio.create_task(_cancel_on_disconnect(request, ticket)) if request else None

        def retire(done: asyncio.Task[None]) -> None:
            del self.tickets[ticket.id]
            if watcher:
                watcher.cancel()
            if done.cancelled():
                ticket.tell(stopped())
            elif isinstance(error := done.exception(), Exception):
                ticket.tell(failure_of_run(error))

        self.tickets[ticket.id] = ticket
        ticket.work = asyncio.create_task(self._work(ticket, solve, dict(request.headers) if request else {}))
        ticket.work.add_done_callback(retire)
        return ticket

    async def drained(self) -> None:
        """Wait for the requests that have been admitted so far."""
        if admitted := [each.work for each in self.tickets.values() if each.work]:
            await asyncio.wait(admitted)

    def close(self) -> None:
        """Stop every episode. A client whose episode is stuck in a slow call is answered without it."""
        self.is_closed = True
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
            # A pool's threads are joined at exit, so a slow tool would hold up Ctrl-C.
            threading.Thread(target=in_thread, name="weebill-episode", daemon=True).start()
            ticket.tell(await results.get())


def step_without_paths(step: Step) -> Step:
    if not step.error:
        return step
    told = {"error": without_paths(step.error), "observation": without_paths(step.observation or "")}
    return step.model_copy(update=told)


def _episode_without_paths(episode: Episode) -> Episode:
    """What broke is the operator's to know in full, and not a caller's."""
    if episode.error:
        log.error("An episode failed: %s", episode.error)
    steps = [step_without_paths(step) for step in episode.steps]
    return episode.model_copy(
        update={"steps": steps, "error": episode.error and without_paths(episode.error)}
    )


async def _cancel_on_disconnect(request: Request, ticket: Ticket) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    ticket.cancel()
