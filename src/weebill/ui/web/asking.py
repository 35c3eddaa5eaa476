"""The page's conversations at work: a turn is begun, decided on, stopped, and found again."""

import asyncio
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

from weebill.agent import checked_task
from weebill.evaluation.marks import Mark
from weebill.kernel.episode import Episode
from weebill.kernel.history import read_history, stored_history
from weebill.ui.web.chat_format import REMEMBERED_TURNS
from weebill.ui.web.errors import ApiError
from weebill.ui.web.kept.conversations import Conversation, Conversations, Turn
from weebill.ui.web.kept.corrections import setup_name
from weebill.ui.web.kept.folder import DataFolder
from weebill.ui.web.live_turn import SHUT_DOWN, LiveTurn
from weebill.ui.web.queue import TaskQueue

_GUESTS_TURNS = 1000
_OTHER_SETUP = "This was asked with other documents or tools. Start the server with those again."


class Asking:
    """Call it from the event loop only.

    The owner's conversations are on disk. A guest's are in memory, where only their ids lead to them.
    """

    def __init__(self, queue: TaskQueue, data: DataFolder) -> None:
        self.data, self.spec, self.setup = data, queue.agent.spec, setup_name(queue.agent.spec)
        self.live: dict[str, LiveTurn] = {}
        self.may_load_models = self.spec.has_source
        """The encoders are loaded by the first question that needs them."""
        self._queue, self._guests = queue, Conversations()
        self._original = queue.agent.model.name
        self._finishing: set[asyncio.Task[None]] = set()

    def conversation(self, conversation: str, is_owner: bool) -> tuple[Conversations, Conversation]:
        for store in self._stores(is_owner):
            if found := store.find(conversation):
                return store, found
        raise ApiError(404, "not_found", "There is no such conversation.")

    def turn(self, turn_id: str, is_owner: bool) -> tuple[Conversations, Turn]:
        for store in self._stores(is_owner):
            if found := store.turn(turn_id):
                return store, self._as_it_stands(found)
        raise ApiError(404, "not_found", "That conversation has been deleted.")

    def turns(self, store: Conversations, conversation: str, last: int = -1) -> list[Turn]:
        return [self._as_it_stands(each) for each in store.turns(conversation, last)]

    def ask(self, task: str, conversation: str | None, is_owner: bool) -> Turn:
        store = self.conversation(conversation, is_owner)[0] if conversation else self._stores(is_owner)[0]
        earlier = self.turns(store, conversation, REMEMBERED_TURNS) if conversation else []
        if earlier and earlier[-1].episode.end in ("running", "paused"):
            raise ApiError(409, "unfinished", "The last question is still open. Finish or stop it first.")
        agent = self._queue.agent
        episode = Episode(task=checked_task(task), strategy=self.spec.strategy_name, model=agent.model.name)
        turn = Turn(conversation=conversation or uuid4().hex, episode=episode, setup=self.setup)
        history = self._history(earlier)
        self._queue.check_room()
        store.add(turn)
        self._guests.keep_latest(_GUESTS_TURNS)
        self._begin(store, turn, partial(agent.run, task, history))
        return turn

    def decide(self, turn_id: str, approval: str, approved: bool, is_owner: bool) -> None:
        """`approval` names the action, so that a page which has fallen behind can't approve a later one."""
        store, turn = self.turn(turn_id, is_owner)
        too_late = ApiError(409, "already_decided", "That action is no longer waiting.")
        if live := self.live.get(turn_id):
            if not ((held := live.approval) and held.id == approval and held.decide(approved)):
                raise too_late
            return
        paused = turn.episode
        if paused.end != "paused" or approval != str(len(paused.steps)):
            raise too_late
        self.check_setup(turn)  # Another file's tool of the same name may do something else.
        self._queue.check_room()
        going_on = turn.with_episode(end="running", pending=None, history=[], steps=paused.steps[:-1])
        if not store.update(going_on, if_ending="paused"):
            raise too_late
        self._begin(store, going_on, partial(self._queue.agent.resume, paused, approved), turn)

    def stop(self, turn_id: str, is_owner: bool) -> None:
        store, turn = self.turn(turn_id, is_owner)
        if live := self.live.get(turn_id):
            live.ticket.cancel()
        elif turn.episode.end == "paused":
            *steps, last = turn.episode.steps
            refusal = {"approved": False, "effect": "refused", "observation": "It was not approved."}
            steps.append(last.model_copy(update=refusal))
            store.update(turn.with_episode(end="stopped", pending=None, history=[], steps=steps), "paused")

    def listed(self, search: str, limit: int) -> list[Conversation]:
        """The owner's. Any thread may call it."""
        held = {live.turn.conversation for live in list(self.live.values()) if live.approval}
        found = self.data.conversations.listed(search, limit)
        return [each.model_copy(update={"is_waiting": True}) if each.id in held else each for each in found]

    def is_taught(self, episode: Episode) -> bool:
        """Whether a model from the Teach view gave it."""
        return Path(episode.model).is_relative_to(self.data.lessons.folder)

    def mark(self, turn: Turn, mark: Mark) -> None:
        """It is stored with its history, without which a follow-up would teach nothing."""
        turns = self.turns(self.data.conversations, turn.conversation)
        earlier = list(takewhile(lambda each: each.episode.id != turn.episode.id, turns))
        history = stored_history(read_history(self._history(earlier[-REMEMBERED_TURNS:])))
        # Training goes by the kind of model that answered, and a taught one may be erased.
        model = self._original if self.is_taught(turn.episode) else turn.episode.model
        self.data.corrections.mark(self.spec, turn.with_episode(history=history, model=model).episode, mark)

    def check_setup(self, turn: Turn) -> None:
        if turn.setup != self.setup:
            raise ApiError(409, "other_setup", _OTHER_SETUP)

    def _stores(self, is_owner: bool) -> list[Conversations]:
        return [self.data.conversations, self._guests] if is_owner else [self._guests]

    def _begin(
        self, store: Conversations, turn: Turn, begin: Callable[..., Episode], before: Turn | None = None
    ) -> None:
        async def finish() -> None:
            try:
                await live.finish(if_never_begun=before)
                self.may_load_models &= not live.turn.episode.citations
            finally:
                del self.live[turn.episode.id]

        live = self.live[turn.episode.id] = LiveTurn(turn, store, self._queue, begin)
        self._finishing.add(task := asyncio.create_task(finish()))  # The loop holds a task only weakly.
        task.add_done_callback(self._finishing.discard)

    def _as_it_stands(self, turn: Turn) -> Turn:
        if live := self.live.get(turn.episode.id):
            return live.turn
        if turn.episode.end == "running":
            return turn.with_episode(end="stopped").model_copy(update={"notes": [*turn.notes, SHUT_DOWN]})
        return turn

    def _history(self, earlier: list[Turn]) -> list[Episode]:
        return [self._corrected(each) for each in earlier if each.episode.end not in ("error", "stopped")]

    def _corrected(self, turn: Turn) -> Episode:
        """A follow-up must not build on an answer that was marked wrong."""
        marks = self.data.corrections.marks(turn.setup).get(turn.episode.id)
        return (
            turn.with_episode(answer=marks.answer).episode
            if marks and marks.verdict == "bad"
            else turn.episode
        )
