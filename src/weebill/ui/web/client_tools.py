"""A chat request that brings its own tools: the model proposes the calls, and the client runs them."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from weebill.agent import Agent
from weebill.io import well_formed
from weebill.kernel import stopping, tracing
from weebill.kernel.episode import Action, Episode, Step
from weebill.kernel.history import read_history
from weebill.kernel.run import Run
from weebill.kernel.run_options import RunOptions
from weebill.kernel.spec import AgentSpec
from weebill.tools.relay import Declared, Mode, Relay
from weebill.tools.tallies import parsed
from weebill.ui.web.chat_format import REMEMBERED_TURNS, ChatMessage, ChatRequest, bare, unsupported
from weebill.ui.web.errors import ApiError

_LIMITS = ("max_tokens", "max_seconds", "reply_tokens", "temperature", "seed")


@dataclass(frozen=True)
class ClientTurn:
    relay: Relay
    turns: Sequence[Episode]
    """One for each of the user's messages, with the calls that followed it. The last is not yet answered."""
    instructions: str

    @classmethod
    def of(cls, asked: ChatRequest) -> "ClientTurn | None":
        """None if the request is one for the agent alone."""
        declared = {}
        for each in asked.tools or ():
            if each.function is None:
                raise unsupported("tools", f"Only function tools can be called, not {each.type[:40]!r}.")
            if each.function.name in declared:
                raise _invalid("tools", f"There are two tools called {each.function.name}.")
            declared[each.function.name] = Declared(
                each.function.description or "", each.function.parameters or {}
            )
        mode, names = _choice(asked.tool_choice)
        if unknown := [name for name in names if name not in declared]:
            raise _invalid(
                "tool_choice", f"tool_choice names {unknown[0]!r:.80}, which is not among the tools."
            )
        if mode == "required" and not declared:
            raise _invalid("tool_choice", "tool_choice demands a call, but the request has no tools.")
        if (mode == "none" or not declared) and asked.messages[-1].role != "tool":
            return None
        is_one = asked.parallel_tool_calls is False or (mode == "required" and len(names) == 1)
        relay = Relay(
            {name: declared[name] for name in names or declared}, mode if declared else "none", not is_one
        )
        system = (each.text() for each in asked.messages if each.role in ("system", "developer"))
        return cls(
            relay, _turns(asked.messages, relay)[-1 - REMEMBERED_TURNS :], well_formed("\n\n".join(system))
        )

    def solve(self, agent: Agent, **options: Unpack[RunOptions]) -> Episode:
        """What needs none of the client's tools goes to the agent's own sources and tools, if it has any."""
        *history, episode = self.turns
        is_first = not episode.steps
        episode.model = agent.model.name
        instructions = "\n\n".join(filter(None, (agent.spec.instructions, self.instructions)))
        spec = AgentSpec().changed(
            instructions=instructions, **{name: getattr(agent.spec, name) for name in _LIMITS}
        )
        run = Run(episode, spec, tracing.traced(agent.model), read_history(history))
        with stopping.watching(options.get("stop")), run.recording():
            run.solve(lambda: self.relay.take_turn(run))
        if (
            is_first
            and episode.end in ("finished", "not_found")
            and (agent.spec.has_source or agent.spec.has_tools)
        ):
            own = agent.run(episode.task, history, **options)
            own.usage += episode.usage
            return own
        return episode.model_copy(update={"steps": []})

    def tool_calls(self) -> list[dict[str, Any]]:
        return [
            {
                "id": f"call_{secrets.token_hex(12)}",
                "type": "function",
                "function": {"name": call.tool, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in self.relay.calls
        ]


def _choice(given: Any) -> tuple[Mode, list[str]]:
    """The mode, and the tools to keep to, if any are named."""
    match given:
        case None:
            return "auto", []
        case "auto" | "required" | "none":
            return given, []
        case {"type": "function", "function": {"name": str(name)}}:
            return "required", [name]
        case {
            "type": "allowed_tools",
            "allowed_tools": {"mode": "auto" | "required" as mode, "tools": [_, *_] as tools},
        }:
            return mode, [name for each in tools for name in _choice(each)[1]]
    raise _invalid("tool_choice", "tool_choice must be none, auto, required, a function or allowed_tools.")


def _turns(messages: Sequence[ChatMessage], relay: Relay) -> list[Episode]:
    turns: list[Episode] = []
    waiting: dict[str, Step] = {}
    for message in messages:
        if message.role == "tool":
            if (step := waiting.pop(message.tool_call_id or "", None)) is None:
                raise _invalid("messages", "A tool message must answer one of the tool_calls just before it.")
            step.observation = well_formed(message.text())
        elif waiting:
            break
        elif message.role == "user":
            turns.append(Episode(task=well_formed(message.text()), strategy="guided", model=""))
        elif message.role == "assistant" and message.tool_calls:
            for number, call in enumerate(message.tool_calls):
                arguments = parsed(call.function.arguments)
                action = Action(
                    tool=call.function.name, arguments=arguments if isinstance(arguments, dict) else {}
                )
                waiting[call.id] = Step(action=relay.as_shown(action), same_reply=number > 0)
            for turn in turns[-1:]:
                turn.steps += waiting.values()
        elif message.role == "assistant" and turns:
            turns[-1].answer = bare(message.text())
    if waiting:
        raise _invalid("messages", f"No tool message answers the call {next(iter(waiting))[:80]}.")
    if (
        not turns
        or [each.role for each in messages if each.role in ("user", "assistant", "tool")][-1] == "assistant"
    ):
        raise _invalid("messages", "The last message must be the user's, or a tool's.")
    turns[-1].answer = None
    return turns


def _invalid(param: str, message: str) -> ApiError:
    return ApiError(400, "invalid_body", message, param)
