"""What the page's Ask view calls: a streamed episode, stop, approval and the passage behind a quote."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, StrictBool

from weebill.kernel.episode import Citation, Episode, Step
from weebill.tools.ledger import account
from weebill.ui.web.api_routes import TaskRequest
from weebill.ui.web.errors import ApiError, read_body
from weebill.ui.web.formatting import action_text, parts_of
from weebill.ui.web.guards import is_same_secret
from weebill.ui.web.passages import Passages
from weebill.ui.web.queue import PendingApproval, Starting, TaskQueue, Ticket
from weebill.ui.web.replies import KEEP_ALIVE, JsonReply, event, event_stream
from weebill.ui.web.views import episode_view


class _StopRequest(BaseModel):
    ticket: str


class _Decision(_StopRequest):
    approval: str
    approved: StrictBool
    code: str = ""


def ask_routes(queue: TaskQueue, passages: Passages, approval_code: str | None) -> APIRouter:
    """Any caller can reach these, so approving takes the code that only the operator was shown."""
    routes = APIRouter(prefix="/api")

    @routes.post("/ask")
    async def ask(request: Request) -> Response:
        asked = await read_body(request, TaskRequest)
        ticket = queue.admit(request, asked.task, asked.recent(), asks_approval=approval_code is not None)
        return event_stream(_events(ticket, queue.load()["waiting"]))

    @routes.post("/stop")
    async def stop(request: Request) -> Response:
        if ticket := queue.tickets.get((await read_body(request, _StopRequest)).ticket):
            ticket.cancel()
        return JsonReply({})

    @routes.post("/decision")
    async def decide(request: Request) -> Response:
        decision = await read_body(request, _Decision)
        if decision.approved and not (approval_code and is_same_secret(decision.code, approval_code)):
            message = "Approving takes the code at the end of the link that weebill serve printed."
            raise ApiError(403, "wrong_code", message, "code")
        ticket = queue.tickets.get(decision.ticket)
        approval = ticket.approval if ticket else None
        if not (approval and approval.id == decision.approval and approval.decide(decision.approved)):
            raise ApiError(409, "already_decided", "That action is no longer waiting.")
        return JsonReply({})

    @routes.post("/passage")
    async def passage(request: Request) -> Response:
        found = await run_in_threadpool(passages.holding, await read_body(request, Citation))
        return JsonReply({"text": found and found.text, "heading": found and found.heading})

    return routes


async def _events(ticket: Ticket, place: int) -> AsyncIterator[str]:
    yield event({"type": "admitted", "ticket": ticket.id, "place": place})
    async for told in ticket.events():
        if isinstance(told, Step):
            yield event({"type": "step", "parts": list(parts_of(told)), "effects": account([told])})
        elif isinstance(told, Starting):
            yield event({"type": "starting", "effects": account([told.step])})
        elif isinstance(told, PendingApproval):
            shown = {"call": action_text(told.action), **told.action.model_dump(exclude={"arguments"})}
            yield event({"type": "approval", "id": told.id, **shown})
        elif isinstance(told, Episode):
            yield event({"type": "episode", "episode": episode_view(told)})
        elif isinstance(told, ApiError):
            yield event({"type": "error", **told.as_json()})
        else:
            yield event({"type": "started"}) if told == "started" else KEEP_ALIVE
