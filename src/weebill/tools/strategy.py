"""`guided` with tools. The model chooses each call and words the answer, and code checks both."""

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.kernel.answering import AnswerSheet
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import finish_with
from weebill.kernel.format import Format, in_version, steps_format
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.toolset import Toolset, ToolSpec
from weebill.tools.answers import check_answer
from weebill.tools.caller import ToolCaller
from weebill.tools.console import console
from weebill.tools.facts import facts_of
from weebill.tools.failures import is_unsourced_message
from weebill.tools.values import made_up, named_ids, question_for, unsourced_message


def guided(run: Run, tools: Toolset | None = None) -> None:
    """`tools` may add a search to the run's own."""
    tools = tools or run.toolset()
    if not run.tools:
        loop(run, ModelPolicy(calling_format(run, tools.tools)), tools)
        return
    loop(run, Sourced(in_version(run, _POLICIES)(run, tools.tools), tools.tools), tools)
    check_answer(run, tools.tools)


def calling_format(run: Run, tools: Sequence[ToolSpec]) -> Format:
    """The layouts of one action a reply."""
    if run.spec.thoughts != "none":
        return steps_format(run, tools)
    if not (run.tools or run.workspace):
        sheet = AnswerSheet.of(run, run.task_type.goal, tools)
        return steps_format(run, tools) if run.spec.list_actions else sheet
    # A console session is one long turn, which some servers can't continue.
    return console(run, tools) if getattr(run.model, "follows_prefill", True) else steps_format(run, tools)


def _one_at_a_time(run: Run, tools: Sequence[ToolSpec]) -> Policy:
    return ModelPolicy(calling_format(run, tools))


def _chat(run: Run, tools: Sequence[ToolSpec]) -> Policy:
    return ToolCaller.of(run, tools) if run.spec.thoughts == "none" else _one_at_a_time(run, tools)


_POLICIES = {1: _one_at_a_time, 2: _chat}
# After so many calls were held back, or two in a row, code asks the user.
_MOST_HELD = 3


@dataclass(frozen=True)
class Sourced:
    """Holds back a call with a made-up value. The model may then look the value up, or ask for it."""

    policy: Policy
    tools: Sequence[ToolSpec]

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        turns = [step for step in run.steps if not step.same_reply]
        held = [step for step in turns if is_unsourced_message(step.error)]
        if (
            held
            and held[-1] is turns[-1]
            and (len(held) == _MOST_HELD or (held[1:] and held[-2] is turns[-2]))
        ):
            first = held[-2] if held[-2] is turns[-2] else held[-1]
            return Step(action=finish_with(question_for(first, self.tools, facts_of(run))))
        step = self.policy.choose(run, valid)
        tool = next((each for each in self.tools if step.action and each.name == step.action.tool), None)
        if tool and step.action and (names := made_up(step.action, tool, facts_of(run))):
            if tool.side_effects or any(each.required for each in tool.parameters if each.name in names):
                step.error = unsourced_message(step.action, names)
                step.observation = f"Error: {step.error}"
            else:  # A look-up is wider without a filter that nobody asked for.
                kept = {name: value for name, value in step.action.arguments.items() if name not in names}
                step.action = Action(tool=tool.name, arguments=kept)
                step.repairs.append("made-up optional argument")
        if tool and step.action and not tool.side_effects:
            # Without the filter that was asked for, a list would offer other people's things to act on.
            named = named_ids(run.task, tool)
            if named.keys() - step.action.arguments.keys():
                step.action = Action(tool=tool.name, arguments=named | step.action.arguments)
                step.repairs.append("optional ID from the request")
        return step

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        return self.policy.conclude(run, finish)
