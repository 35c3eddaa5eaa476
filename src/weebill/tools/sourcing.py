"""Hold back a call with a made-up value. The model may then look the value up, or ask for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import finish_with
from weebill.kernel.run import Policy, Run
from weebill.kernel.toolset import ToolSpec
from weebill.tools.facts import facts_of
from weebill.tools.failures import is_unsourced_message
from weebill.tools.guide.steering import Steering
from weebill.tools.kinds import of_another_kind
from weebill.tools.tallies import entries, is_number, names_an_id, parsed
from weebill.tools.values import made_up, question_for, unsourced_message

# After so many calls were held back, or two in a row, code asks the user.
_MOST_HELD = 3


@dataclass(frozen=True)
class Sourced:
    policy: Policy
    tools: Sequence[ToolSpec]
    steering: Steering | None = None

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        if held := _hopeless_call(run.steps):
            return Step(action=finish_with(question_for(held)))
        step = self.policy.choose(run, valid)
        if tool := next((each for each in self.tools if step.action and each.name == step.action.tool), None):
            _check(step, tool, self.tools, run, self.steering)
        return step

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        return self.policy.conclude(run, finish)


def _hopeless_call(steps: Sequence[Step]) -> Step | None:
    """The call to ask the user about, once the model has shown that it will only guess."""
    turns = [step for step in steps if not step.same_reply]
    held = [step for step in turns if is_unsourced_message(step.error)]
    if not held or held[-1] is not turns[-1]:
        return None
    if held[1:] and held[-2] is turns[-2]:
        return held[-2]
    return held[-1] if len(held) == _MOST_HELD else None


def _left_as_they_are(action: Action, steps: Sequence[Step]) -> list[str]:
    """A model that could only guess an amount may look up the present one, and set that."""
    guessed = {
        name for step in steps if step.action and step.action.tool == action.tool for name in step.unsourced
    }
    amounts = [e for e in guessed if is_number(action.arguments.get(e)) and not names_an_id(e)]
    rows = (
        row for step in steps for _, row in entries(parsed(step.observation or "")) if isinstance(row, dict)
    )
    is_unchanged = any(
        all(row.get(name) == value for name, value in action.arguments.items()) for row in rows
    )
    return sorted(amounts) if is_unchanged else []


def _check(
    step: Step, tool: ToolSpec, tools: Sequence[ToolSpec], run: Run, steering: Steering | None
) -> None:
    assert step.action is not None
    facts = facts_of(run)
    names = made_up(step.action, tool, facts)
    if tool.side_effects and not names:
        earlier = [*(each for turn in run.history for each in turn.steps), *run.episode.steps]
        names = of_another_kind(step.action, tool, tools, earlier, facts)
        names = names or _left_as_they_are(step.action, run.steps)
        names = names or (steering.doubted(run, step.action) if steering else [])
    if not names:
        return
    if tool.side_effects or any(each.required for each in tool.parameters if each.name in names):
        step.unsourced, step.error = names, unsourced_message(step.action, names)
        step.observation = f"Error: {step.error}"
    else:  # A look-up is wider without a filter that nobody asked for.
        kept = {name: value for name, value in step.action.arguments.items() if name not in names}
        step.action = Action(tool=tool.name, arguments=kept)
        step.repairs.append("made-up optional argument")
