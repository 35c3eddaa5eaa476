"""After a call that led nowhere, a grammar turns a small model to another tool.

Shown its mistake, such a model copies the made-up value or gives up. So it is asked the same question again,
without the mistake in its prompt, and with fewer tools to choose from.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.kernel.episode import Step
from weebill.kernel.errors import WeebillError
from weebill.kernel.toolset import ToolSpec
from weebill.tools.failures import is_fruitless, is_unsourced_message
from weebill.tools.prompts import turns_of
from weebill.tools.shortlist import ranked
from weebill.tools.tallies import names_an_id


@dataclass(frozen=True)
class Options:
    """What the model sees of the episode, and what it may do next."""

    steps: Sequence[Step]
    tools: Sequence[ToolSpec]
    may_speak: bool = True


def next_options(task: str, steps: Sequence[Step], tools: Sequence[ToolSpec]) -> Options:
    turns = turns_of(steps)
    shown = [step for turn in turns if not _was_held_back(turn) for step in turn]
    # A model that no grammar holds can only be told what went wrong.
    if not turns or not turns[-1][0].constraint_held:
        return Options(shown, tools)
    last = turns[-1]
    tried = {step.action.tool for step in last if step.action}
    look_ups = [tool for tool in tools if not tool.side_effects]
    if _was_held_back(last):
        return Options(shown, [tool for tool in look_ups if tool.name not in tried])
    is_first_miss = all(map(is_fruitless, last)) and not any(map(is_fruitless, shown[: -len(last)]))
    only_looked = tried and tried <= {tool.name for tool in look_ups}
    if is_first_miss and only_looked and (likelier := _likelier(task, shown, look_ups, tried)):
        return Options(shown[: -len(last)], likelier, may_speak=False)
    return Options(shown, tools)


def _was_held_back(turn: Sequence[Step]) -> bool:
    return bool(turn[0].constraint_held) and all(is_unsourced_message(step.error) for step in turn)


def _likelier(
    task: str, steps: Sequence[Step], look_ups: Sequence[ToolSpec], tried: set[str]
) -> list[ToolSpec]:
    """The unused look-ups that are nearer to the request in meaning, or take an ID that a result gave."""
    used = {step.action.tool for step in steps if step.action}
    if all(tool.name in used for tool in look_ups):
        return []
    try:
        order = [look_ups[index].name for index in ranked(look_ups, task)]
    except WeebillError:  # The embedding model can't be fetched, and a second try is only a help.
        order = list(tried)
    nearer = order[: min(map(order.index, tried))]
    results = " ".join(step.observation or "" for step in steps if not step.error)
    return [
        tool
        for tool in look_ups
        if tool.name not in used
        and (
            tool.name in nearer
            or any(
                each.required and names_an_id(each.name) and f'"{each.name}":' in results
                for each in tool.parameters
            )
        )
    ]
