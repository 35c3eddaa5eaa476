"""What the page calls about whole conversations: listing, opening, renaming, exporting and deleting."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from weebill.kernel.errors import InputError
from weebill.ui.web.asking import Asking
from weebill.ui.web.errors import read_body
from weebill.ui.web.guards import Owner
from weebill.ui.web.kept.conversations import LONGEST_TITLE
from weebill.ui.web.replies import JsonReply
from weebill.ui.web.teaching.classroom import Classroom
from weebill.ui.web.turn_views import as_markdown, as_record, turn_views, with_marks
from weebill.ui.web.undoing import erase_tasks

Id = Annotated[str, Query(alias="id")]


class _Title(BaseModel):
    title: str


def conversation_routes(asking: Asking, classroom: Classroom, owner: Owner) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/conversations")
    def listed(request: Request, q: str = "", limit: Annotated[int, Query(ge=1, le=10**6)] = 100) -> Response:
        owner.check(request)
        return JsonReply(asking.listed(q, limit))

    @routes.get("/conversation")
    async def opened(conversation: Id, request: Request) -> Response:
        store, found = asking.conversation(conversation, owner.sent(request))
        turns = turn_views(asking, asking.turns(store, conversation))
        return JsonReply(found.model_dump() | {"is_kept": bool(store.file), "turns": turns})

    @routes.get("/export")
    async def export(conversation: Id, kind: Literal["md", "json"], request: Request) -> Response:
        store, found = asking.conversation(conversation, owner.sent(request))
        turns = with_marks(asking, asking.turns(store, conversation))
        if kind == "json":
            return JsonReply(as_record(found.title, turns))
        return Response(as_markdown(found.title, turns), media_type="text/markdown")

    @routes.post("/rename")
    async def rename(conversation: Id, request: Request) -> Response:
        title = " ".join((await read_body(request, _Title)).title.split())
        if not 0 < len(title) <= LONGEST_TITLE:
            raise InputError(f"A title has from 1 to {LONGEST_TITLE} characters.")
        asking.conversation(conversation, owner.sent(request))[0].rename(conversation, title)
        return JsonReply({"title": title})

    @routes.get("/conversation/taught")
    async def taught(conversation: Id, request: Request) -> Response:
        """How many taught models hold some of it."""
        store, _ = asking.conversation(conversation, owner.sent(request))
        ids = [turn.episode.id for turn in store.turns(conversation)]
        return JsonReply(len(classroom.holders(answers=ids)) if store.file else 0)

    @routes.delete("/conversation")
    async def delete(conversation: Id, request: Request, keep_taught: bool = False) -> Response:
        store, _ = asking.conversation(conversation, owner.sent(request))
        turns = store.turns(conversation)
        ids = [turn.episode.id for turn in turns]
        for live in filter(None, map(asking.live.get, ids)):
            await live.stopped()  # A run that is at work in a workspace would write its task again.
        # The other copies go first: once the conversation is gone, nothing says which were its own.
        if store.file and not keep_taught:
            await classroom.erase(classroom.holders(answers=ids))
        await run_in_threadpool(asking.data.corrections.erase, ids)
        if tasks := {turn.episode.task for turn in turns if turn.episode.undoable or turn.kept_run}:
            await run_in_threadpool(erase_tasks, tasks)
        await run_in_threadpool(store.delete, conversation)
        return JsonReply({})

    return routes
