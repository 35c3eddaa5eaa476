"""What the page calls about one turn: asking, following, deciding, stopping, marking and undoing."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, StrictBool

from weebill.evaluation.marks import Mark, Verdict
from weebill.kernel.errors import InputError
from weebill.ui.web.asking import Asking
from weebill.ui.web.errors import read_body
from weebill.ui.web.guards import Owner
from weebill.ui.web.kept.conversations import Turn
from weebill.ui.web.replies import JsonReply, event, event_stream
from weebill.ui.web.turn_views import turn_views
from weebill.ui.web.undoing import undone

_LONGEST_CORRECTION = 10_000


class _Question(BaseModel):
    task: str
    conversation: str | None = None


class _Decision(BaseModel):
    approval: str
    approved: StrictBool


class _Judgement(BaseModel):
    """As in `Mark`, a field that is left out stays as it was."""

    verdict: Verdict | None
    answer: Annotated[str, Field(max_length=_LONGEST_CORRECTION)] | None = None


class _Undo(BaseModel):
    force: StrictBool = False


def ask_routes(asking: Asking, owner: Owner) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def view(turn: Turn) -> dict[str, object]:
        return turn_views(asking, [turn])[0]

    def current(turn: str, request: Request) -> Response:
        return JsonReply(view(asking.turn(turn, owner.sent(request))[1]))

    @routes.post("/ask")
    async def ask(request: Request) -> Response:
        asked = await read_body(request, _Question)
        return JsonReply(view(asking.ask(asked.task, asked.conversation, owner.sent(request))))

    @routes.get("/follow")
    async def follow(turn: str, request: Request) -> Response:
        """The turn as it stands and as it changes, until it has ended or is paused."""
        found, live = asking.turn(turn, owner.sent(request))[1], asking.live.get(turn)

        async def events() -> AsyncIterator[str]:
            if live is None:
                yield event({"turn": view(found)})
                return
            async for changed in live.changes():
                yield event({"turn": view(live.turn)} if changed == "turn" else {"text": live.text})

        return event_stream(events())

    @routes.post("/stop")
    async def stop(turn: str, request: Request) -> Response:
        asking.stop(turn, owner.sent(request))
        return current(turn, request)

    @routes.post("/decision")
    async def decide(turn: str, request: Request) -> Response:
        decision = await read_body(request, _Decision)
        if decision.approved:
            owner.check(request)
        asking.decide(turn, decision.approval, decision.approved, owner.sent(request))
        return current(turn, request)

    @routes.post("/correction")
    async def correct(turn: str, request: Request) -> Response:
        owner.check(request)
        judgement = await read_body(request, _Judgement)
        store, found = asking.turn(turn, is_owner=True)
        asking.check_setup(found)
        if not store.file or found.episode.end in ("running", "paused", "stopped", "error"):
            raise InputError("Only a finished answer in a conversation that is kept can be marked.")
        mark = Mark(id=turn, **judgement.model_dump(exclude_unset=True))
        asking.mark(found, mark)
        return JsonReply(view(found))

    @routes.post("/undo")
    async def undo(turn: str, request: Request) -> Response:
        owner.check(request)
        force = (await read_body(request, _Undo)).force
        store, found = asking.turn(turn, is_owner=True)
        asking.check_setup(found)
        if asking.spec.workspace is None:
            raise InputError("Only changes to a workspace can be undone.")
        store.update(found := await run_in_threadpool(undone, found, asking.spec.workspace, force))
        return JsonReply(view(found))

    return routes
