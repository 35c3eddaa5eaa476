"""Hold back a call with a made-up value. The model may then look the value up, or ask for it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from weebill.kernel.episode import Action, Step
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.finish import finish_with
from weebill.kernel.run import Policy, Run
from weebill.kernel.toolset import ToolSpec
from weebill.tools.conditions import limits_in
from weebill.tools.facts import Facts, facts_of, request_of
from weebill.tools.failures import is_unsourced_message
from weebill.tools.guide.steering import Steering
from weebill.tools.kinds import names_a_key, of_another_kind
from weebill.tools.numerals import numerals_in
from weebill.tools.tallies import is_number
from weebill.tools.values import made_up, question_for, unsourced_message

# After so many calls were held back, or two in a row, code asks the user.
_MOST_HELD = 3
_PRICE = re.compile(r"[$£€¥₹] ?\d[\d.,]{0,20}|\b\d[\d.,]{0,20} ?[$£€¥₹]")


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
    # Look-ups may lead on to a key. A day or an amount that is guessed twice is in none of them.
    again = {name for step in held[:-1] for name in step.unsourced} & set(held[-1].unsourced)
    arguments = held[-1].action.arguments if held[-1].action else {}
    is_unknowable = any(_is_figure(name, arguments.get(name)) for name in again)
    return held[-1] if is_unknowable or len(held) == _MOST_HELD else None


def _is_figure(name: str, value: object) -> bool:
    return not (names_a_key(name) or any(map(str.isalpha, str(value))))


def _second_guesses(action: Action, steps: Sequence[Step], facts: Facts) -> list[str]:
    """A model that could only guess an amount may then take any number that a look-up gives."""
    guessed = {
        name
        for step in steps
        if step.action and step.action.tool == action.tool and not any(map(names_a_key, step.unsourced))
        for name in step.unsourced
    }
    return _only_looked_up(action, guessed, facts)


def _in_the_place_of_a_price(action: Action, run: Run, facts: Facts) -> list[str]:
    """The request names a sum of money that no call has used, and the model took a look-up's figure."""
    request = request_of(run)
    prices = {
        readings[0] for each in _PRICE.findall(request) for _, readings in numerals_in(each) if readings
    }
    calls = [action, *(step.action for step in run.steps if step.action and not step.error)]
    unused = prices - {value for each in calls for value in each.arguments.values() if is_number(value)}
    names = _only_looked_up(action, [name for name in action.arguments if not names_a_key(name)], facts)
    if not (unused and names):
        return []
    with suppress(InputError, OutageError):  # Without the encoder, asking the user is the safe side.
        unused -= {limit for _, limit in limits_in(request)}
    return names if unused else []


def _only_looked_up(action: Action, names: Iterable[str], facts: Facts) -> list[str]:
    found = Facts([each for each in facts.origins if each.is_result], facts.today)
    asked = Facts([each for each in facts.origins if not each.is_result], facts.today)
    amounts = {name: value for name in names if is_number(value := action.arguments.get(name, ""))}
    return sorted(name for name, value in amounts.items() if found.stated(value) and not asked.stated(value))


def _check(
    step: Step, tool: ToolSpec, tools: Sequence[ToolSpec], run: Run, steering: Steering | None
) -> None:
    assert step.action is not None
    facts = facts_of(run)
    names = made_up(step.action, tool, facts)
    earlier = [*(each for turn in run.history for each in turn.steps), *run.episode.steps]
    names = names or of_another_kind(step.action, tool, tools, earlier, facts)
    if tool.side_effects:
        names = names or _second_guesses(step.action, run.steps, facts)
        names = names or _in_the_place_of_a_price(step.action, run, facts)
        names = names or (steering.doubted(step.action) if steering else [])
    if not names:
        return
    if tool.side_effects or any(each.required for each in tool.parameters if each.name in names):
        step.unsourced, step.error = names, unsourced_message(step.action, names)
        step.observation = f"Error: {step.error}"
    else:  # A look-up is wider without a filter that nobody asked for.
        kept = {name: value for name, value in step.action.arguments.items() if name not in names}
        step.action = Action(tool=tool.name, arguments=kept)
        step.repairs.append("made-up optional argument")
