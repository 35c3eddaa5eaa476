"""After a call that led nowhere, a grammar turns a small model to another tool.

Shown its mistake, such a model copies the made-up value or gives up. So it is asked the same question again,
without the mistake in its prompt, and with fewer tools to choose from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from weebill.kernel.episode import Step
from weebill.kernel.errors import WeebillError
from weebill.kernel.schemas import is_plain_text
from weebill.kernel.tool_results import NOTHING_FOUND
from weebill.kernel.toolset import ToolSpec
from weebill.tools.failures import is_fruitless, is_unsourced_message
from weebill.tools.prompts import turns_of
from weebill.tools.shortlist import ranked
from weebill.tools.tallies import names_an_id

_MOST_TRIES_OF_A_KEY = 3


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
        return Options(without_detours(shown), [tool for tool in look_ups if tool.name not in tried])
    misses = list(takewhile(is_fruitless, reversed(shown)))[::-1]
    if misses and all(step.action and not step.effect for step in misses):
        used = {step.action.tool for step in shown if step.action}
        others = {tool.name: tool for tool in _for_the_same_key(misses, look_ups)}
        if misses == last and sum(map(is_fruitless, shown)) == len(last):
            others |= {tool.name: tool for tool in _likelier(task, shown, look_ups, tried)}
        if unused := [tool for name, tool in others.items() if name not in used]:
            return Options(without_detours(shown[: -len(misses)]), unused, may_speak=False)
    return Options(without_detours(shown), tools)


def without_detours(steps: Sequence[Step]) -> list[Step]:
    """Of several tools that were tried in turn with one key, only the one that knew it, or else the first."""
    kept: list[Step] = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        is_alone = not (step.same_reply or (following and following.same_reply))
        earlier = kept[-1] if kept and is_alone and not kept[-1].same_reply else None
        if not (earlier and _is_unknown_key(earlier) and _key_of(step) == _key_of(earlier)):
            kept.append(step)
        elif not is_fruitless(step):
            # That a search found nothing may be the answer, but an error only shows the wrong choice.
            kept[-1:] = [step] if earlier.error else [earlier, step]
    return kept


def _was_held_back(turn: Sequence[Step]) -> bool:
    return bool(turn[0].constraint_held) and all(is_unsourced_message(step.error) for step in turn)


def _key_of(step: Step) -> str | None:
    """The one value of a look-up."""
    values = list(step.action.arguments.values()) if step.action and not step.effect else []
    return values[0] if len(values) == 1 and isinstance(values[0], str) else None


def _is_unknown_key(step: Step) -> bool:
    """Whether a tool was given an ID, and did not know it. An empty list for an ID is a proper result."""
    if not (step.action and (key := _key_of(step))):
        return False
    is_named_id = names_an_id(*step.action.arguments)
    if step.error:
        is_unknown = key.casefold() in step.error.casefold()
    else:
        is_unknown = step.observation == NOTHING_FOUND or (is_fruitless(step) and not is_named_id)
    return is_unknown and (is_named_id or (" " not in key and any(map(str.isdigit, key))))


def _for_the_same_key(misses: Sequence[Step], look_ups: Sequence[ToolSpec]) -> list[ToolSpec]:
    """The model can't tell by its look what an ID stands for, but the tools can."""
    key = _key_of(misses[0])
    if len(misses) >= _MOST_TRIES_OF_A_KEY or not all(
        _is_unknown_key(step) and _key_of(step) == key and not step.same_reply for step in misses
    ):
        return []
    needs = ((tool, [each for each in tool.parameters if each.required]) for tool in look_ups)
    return [
        replace(tool, parameters=(replace(needed[0], schema={"const": key}),))
        for tool, needed in needs
        if len(needed) == 1 and is_plain_text(needed[0].schema)
    ]


def _likelier(
    task: str, steps: Sequence[Step], look_ups: Sequence[ToolSpec], tried: set[str]
) -> list[ToolSpec]:
    """The look-ups that are nearer to the request in meaning, or take an ID that a result gave."""
    if all(tool.name in tried for tool in look_ups):
        return []
    try:
        order = [look_ups[index].name for index in ranked(look_ups, task)]
    except WeebillError:  # The embedding model can't be fetched, and a second try is only a help.
        order = []
    nearer = list(takewhile(lambda name: name not in tried, order))
    results = " ".join(step.observation or "" for step in steps if not step.error)
    return [
        tool
        for tool in look_ups
        if tool.name in nearer
        or any(
            each.required and names_an_id(each.name) and f'"{each.name}":' in results
            for each in tool.parameters
        )
    ]
