"""One turn of the tool chat for a client that runs the tools itself, as it would with a hosted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from weebill.kernel.episode import Action, Step
from weebill.kernel.errors import OutageError
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.toolset import Outcome, ToolSpec
from weebill.tools.answers import check_answer
from weebill.tools.approval import failure
from weebill.tools.caller import ToolCaller, unrun_calls
from weebill.tools.prompts import turns_of
from weebill.tools.schemas import SchemaArguments, tool_names
from weebill.tools.sourcing import Sourced

Mode = Literal["auto", "required", "none"]

_STEPS_IN_A_TURN = 16


@dataclass(frozen=True)
class Declared:
    """One of the client's tools."""

    description: str
    schema: Mapping[str, Any]


class Relay:
    """The client's tools, by name. Nothing is run: a call only joins `calls`, in the client's own terms."""

    def __init__(self, declared: Mapping[str, Declared], mode: Mode, several: bool) -> None:
        self.calls: list[Action] = []
        self.mode, self._several = mode, several
        self._names = tool_names(declared)
        self._arguments = {self._names[name]: SchemaArguments(each.schema) for name, each in declared.items()}
        self.tools = [
            ToolSpec(shown, " ".join(declared[name].description.split()), self._arguments[shown].parameters)
            for name, shown in self._names.items()
        ]
        self._just_run: list[Action] = []

    def as_shown(self, call: Action) -> Action:
        """An earlier call of the client's, in the terms that the model sees."""
        if (name := self._names.get(call.tool)) is None:
            return call
        return Action(tool=name, arguments=self._arguments[name].shown(call.arguments))

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        if (arguments := self._arguments.get(action.tool)) is None:
            return failure("Call a tool: an answer in words is not possible now.")
        same = [each for each in self._just_run if each.tool == action.tool]
        # The client runs whatever it is sent, and a small model that has lost its way repeats itself.
        if arguments.identity(action.arguments) in [arguments.identity(each.arguments) for each in same]:
            return failure(f"{action.tool} has just been run with these arguments. Go on from its result.")
        own_name = next(name for name, shown in self._names.items() if shown == action.tool)
        self.calls.append(Action(tool=own_name, arguments=arguments.sent(action.arguments)))
        return Outcome("The call goes to the client.")

    def take_turn(self, run: Run) -> None:
        """The episode's steps are the client's calls so far. It ends as `tool_calls`, or with an answer."""
        must_call, earlier = self.mode == "required", len(run.steps)
        run.spec = replace(
            run.spec,
            max_steps=earlier + _STEPS_IN_A_TURN,
            constrain=True,
            early_stop=not must_call,
            force_answer=not must_call,
        )
        if not (must_call and len(self.tools) == 1):
            self._just_run = [step.action for step in (turns_of(run.steps) or [[]])[-1] if step.action]
        run.tools = self
        tools = self if must_call else run.toolset()
        caller = ToolCaller.of(run, tools.tools, must_call, is_relayed=True)
        if self.mode == "none":
            run.act(caller.conclude(run, run.finish.spec), tools)
        else:
            # A model that must call can't ask for a value instead.
            loop(run, _UntilCalled(caller if must_call else Sourced(caller, tools.tools), self), tools)
        if self.calls:
            run.stop("tool_calls")
        elif must_call:
            raise OutageError("The model gave no usable tool call.")
        else:
            check_answer(run, tools.tools)

    def is_complete(self, run: Run) -> bool:
        return bool(self.calls) and not (self._several and unrun_calls(run.steps))


@dataclass(frozen=True)
class _UntilCalled:
    policy: Policy
    relay: Relay

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        if self.relay.is_complete(run):
            run.stop("tool_calls")
            run.check_limits()
        return self.policy.choose(run, valid)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        return Step(kind="answer") if self.relay.calls else self.policy.conclude(run, finish)
