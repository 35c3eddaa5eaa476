"""The public routes: the agent as an OpenAI model, and as itself."""

import secrets
import time
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from weebill.agent import checked_task
from weebill.kernel.episode import Episode, Step, Usage
from weebill.ui.web import chat_format as chat
from weebill.ui.web.client_chores import chore_reply
from weebill.ui.web.client_tools import ClientTurn
from weebill.ui.web.errors import ApiError, outage, read_body, stopped
from weebill.ui.web.queue import TaskQueue, Ticket
from weebill.ui.web.replies import KEEP_ALIVE, JsonReply, event, event_stream

MODEL = "weebill"


class _TaskRequest(BaseModel, extra="forbid"):
    task: str
    history: list[tuple[str, str | None]] = []

    def recent(self) -> list[tuple[str, str | None]]:
        return self.history[-chat.REMEMBERED_TURNS :]


def api_routes(queue: TaskQueue) -> APIRouter:
    routes = APIRouter(prefix="/v1")
    card = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": "weebill"}

    @routes.get("/models")
    async def models() -> Response:
        return JsonReply({"object": "list", "data": [card]})

    @routes.get("/models/{name:path}")
    async def model(name: str) -> Response:
        if name != MODEL:
            raise ApiError(404, "model_not_found", f"The only model is {MODEL!r}.", "model")
        return JsonReply(card)

    @routes.post("/chat/completions")
    async def completion(request: Request) -> Response:
        asked = await read_body(request, chat.ChatRequest)
        asked.check_support()
        if turn := ClientTurn.of(asked):
            checked_task(turn.turns[-1].task)
            ticket = queue.enqueue(turn.solve, request)
        else:
            task, history = asked.task_and_history()
            if not history and not asked.stream and (chore := chore_reply(task)):
                return _whole_reply(f"chatcmpl-{secrets.token_hex(16)}", {"content": chore}, "stop", Usage())
            ticket = queue.admit(request, task, history)
        head: dict[str, Any] = {"id": f"chatcmpl-{ticket.id}", "created": int(time.time()), "model": MODEL}
        if asked.stream:
            with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
            return event_stream(_chunks(ticket, head | {"object": "chat.completion.chunk"}, with_usage, turn))
        episode = await ticket.episode()
        if failure := _failure(episode):
            raise failure
        message = _message(episode, turn) | (chat.reasoning_of(*episode.steps) if episode.steps else {})
        reason, facts = chat.finish_reason(episode), chat.facts_of(episode)
        return _whole_reply(head["id"], message, reason, episode.usage, **facts)

    @routes.post("/episodes")
    async def episodes(request: Request) -> Response:
        asked = await read_body(request, _TaskRequest)
        episode = await queue.admit(request, asked.task, asked.recent()).episode()
        return JsonReply(episode.model_dump(mode="json"))

    return routes


def _message(episode: Episode, turn: ClientTurn | None) -> dict[str, Any]:
    if turn and episode.end == "tool_calls":
        return {"content": None, "tool_calls": turn.tool_calls()}
    return {"content": chat.content_of(episode)}


def _whole_reply(name: str, message: dict[str, Any], reason: str, usage: Usage, **more: Any) -> Response:
    head = {"id": name, "created": int(time.time()), "model": MODEL, "object": "chat.completion"}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return JsonReply(head | {"choices": [choice], "usage": chat.usage_of(usage)} | more)


async def _chunks(
    ticket: Ticket, head: dict[str, Any], with_usage: bool, turn: ClientTurn | None
) -> AsyncIterator[str]:
    def chunk(delta: dict[str, Any], reason: str | None = None, **more: Any) -> str:
        return event(head | more | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    yield chunk({"role": "assistant", "content": ""})
    async for told in ticket.events():
        told = (isinstance(told, Episode) and _failure(told)) or told
        if isinstance(told, Step):
            yield chunk(chat.reasoning_of(told))
        elif isinstance(told, ApiError):
            yield event(told.as_json())
        elif isinstance(told, Episode):
            message = _message(told, turn)
            for index, call in enumerate(message.get("tool_calls", ())):
                call["index"] = index
            yield chunk(message)
            yield chunk({}, chat.finish_reason(told), **chat.facts_of(told))
            if with_usage:
                yield event(head | {"choices": [], "usage": chat.usage_of(told.usage)})
        else:
            yield KEEP_ALIVE
    yield "data: [DONE]\n\n"


def _failure(episode: Episode) -> ApiError | None:
    """A chat client would take any content for an answer."""
    if episode.end == "error":
        return outage(episode.error or "The episode failed.").after(episode.steps)
    return stopped().after(episode.steps) if episode.end == "stopped" else None
