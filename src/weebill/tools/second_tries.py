"""After a call that led nowhere, code tries its key elsewhere, or a grammar turns the model to another tool.

Shown its mistake, a small model copies the made-up value or gives up. So it is asked the same question again,
without the mistake in its prompt, and with fewer tools to choose from.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile

from weebill.kernel.episode import Action, Step
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.tool_results import NOTHING_FOUND
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.failures import is_breakdown, is_fruitless, is_unsourced_message
from weebill.tools.kinds import is_named_for, kind_of
from weebill.tools.leads import entrances, leads_from, takes_text
from weebill.tools.prompts import turns_of
from weebill.tools.relevance import suitability, words_in
from weebill.tools.tallies import names_an_id

_MOST_OTHER_TRIES = 4
_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*\b")


@dataclass(frozen=True)
class Options:
    """What the model sees of the episode, and what it may do next."""

    steps: Sequence[Step]
    tools: Sequence[ToolSpec]
    may_speak: bool = True


def harmless_among(tools: Sequence[ToolSpec]) -> set[str]:
    """The tools that code may call unasked. Where none is marked as a change, any of them may be one."""
    are_marked = any(each.side_effects for each in tools)
    return {each.name for each in tools if not each.side_effects and (are_marked or each.is_vouched_for)}


def next_options(
    task: str, steps: Sequence[Step], tools: Sequence[ToolSpec], harmless: Collection[str], may_call: bool
) -> Options | Action:
    """An action, if code `may_call` a look-up and the model need not be asked."""
    # A model that no grammar holds can only be told what went wrong.
    if not any(step.constraint_held and step.reply is not None for step in steps):
        return Options(steps, tools)
    tries = list(takewhile(_is_by_code, reversed(steps)))
    earlier, look_ups = steps[: len(steps) - len(tries)], [tool for tool in tools if not tool.side_effects]
    safe = [tool for tool in look_ups if tool.name in harmless]
    last = turns_of(earlier)[-1]
    if not all(map(is_fruitless, last)) or not all(map(is_fruitless, tries)) or any(e.effect for e in last):
        return Options(shown_of(steps), tools)
    if (
        may_call
        and len(last) == 1
        and len(tries) < _MOST_OTHER_TRIES
        and not _is_answered_by_a_breakdown(tries)
    ):
        calls = _other_calls(task, earlier, safe)
        if call := next((each for each in calls if all(each != step.action for step in steps)), None):
            return call
    tried, shown = {step.action.tool for step in last if step.action}, _without_held(earlier)
    if _was_held_back(last):
        return Options(shown_of(earlier), [tool for tool in look_ups if tool.name not in tried])
    if tried and [step for step in shown if is_fruitless(step) and not _is_by_code(step)] == last:
        used = {step.action.tool for step in shown if step.action}
        unused = [
            tool for tool in _likelier(task, shown, look_ups, tried) if tool.name not in used and tool in safe
        ]
        if unused and not _is_answered_by_a_breakdown(tries):
            return Options(without_detours(shown[: -len(last)]), unused, may_speak=False)
    return Options(shown_of(steps), tools)


def shown_of(steps: Sequence[Step]) -> list[Step]:
    """The steps that the model is shown."""
    return _without_held(without_detours(steps))


def without_detours(steps: Sequence[Step]) -> list[Step]:
    """Of several tools that were tried in turn with one key, only the one that knew it, or else the first."""
    kept: list[Step] = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        is_alone = not (step.same_reply or (following and following.same_reply))
        earlier = kept[-1] if kept and is_alone and not kept[-1].same_reply else None
        if not (earlier and _is_another_try(step, earlier)):
            kept.append(step)
        elif not is_fruitless(step) or _is_answered_by_a_breakdown([step]):
            # That a name was not found may be the answer. Anything else only shows the wrong choice.
            is_telling = earlier.unsourced or not (earlier.error or _is_common(_key_of(earlier)))
            kept[-1:] = [earlier, step] if is_telling else [step]
    return kept


def _other_calls(task: str, steps: Sequence[Step], look_ups: Sequence[ToolSpec]) -> Iterator[Action]:
    """The model can't tell by its look what a name or an ID stands for, but the tools can."""
    miss = steps[-1]
    if not (action := miss.action):
        return
    if miss.unsourced:
        kinds = [kind_of(name, action.tool) for name in miss.unsourced]
        finders = [tool for tool in look_ups if any(is_named_for(tool.name, kind) for kind in kinds)]
        for result in shown_of(steps)[-1:]:
            yield from (each.call for each in leads_from(result, finders, steps) if each.field.is_key)
        # The user's word for a thing may stand where its ID should.
        held = (action.arguments.get(name) for name in miss.unsourced)
        key = next((e for e in held if isinstance(e, str) and e and e.casefold() in task.casefold()), None)
    else:
        key = _key_of(miss) if _is_unknown_key(miss) else None
    if not (key and any(map(str.isalpha, key))):
        return
    is_code, order = any(map(str.isdigit, key)), _by_suitability(task, look_ups)
    if not (is_code or miss.unsourced) and (name := _name_meant(task, key)):
        yield Action(tool=action.tool, arguments=dict.fromkeys(action.arguments, name))
    # Some look-ups find something for any word. So it goes only to likelier ones, if it is a common word or
    # if the likeliest of all has searched for it.
    is_search = not (miss.error or any(map(names_an_id, action.arguments)))
    was_sought = is_search and any(tool.name == action.tool for tool in order[:1])
    if not (is_code or miss.unsourced) and (_is_common(key) or was_sought):
        order = list(takewhile(lambda tool: tool.name != action.tool, order))
    for tool in sorted(order, key=lambda tool: not any(each.required for each in tool.parameters)):
        ways_in = [each for each in entrances(tool) if takes_text(each) and (is_code or _takes_words(each))]
        if ways_in and tool.name != action.tool:
            yield Action(tool=tool.name, arguments={ways_in[0].name: key})


def _name_meant(task: str, key: str) -> str | None:
    """The model may take too much of the request, as in "Nora's dad", or copy a name wrongly."""
    if key.casefold() in task.casefold():
        names = _NAME.findall(key)
    else:
        names = get_close_matches(key, " ".join(_NAME.findall(task)).split(), 1, 0.7)
    return names[0] if len(names) == 1 else None


def _likelier(
    task: str, steps: Sequence[Step], look_ups: Sequence[ToolSpec], tried: set[str]
) -> list[ToolSpec]:
    """The look-ups that suit the request better, or take an ID that a result gave."""
    nearer = list(takewhile(lambda tool: tool.name not in tried, _by_suitability(task, look_ups)))
    results = " ".join(step.observation or "" for step in steps if not step.error)
    return [
        tool
        for tool in look_ups
        if tool in nearer
        or any(
            each.required and names_an_id(each.name) and f'"{each.name}":' in results
            for each in tool.parameters
        )
    ]


def _by_suitability(task: str, tools: Sequence[ToolSpec]) -> list[ToolSpec]:
    try:
        scores = suitability(task, tools) if len(tools) > 1 else [0] * len(tools)
    except (InputError, OutageError):  # The embedder can't be fetched, and a second try is only a help.
        return list(tools)
    return [tools[at] for at in sorted(range(len(tools)), key=lambda at: -scores[at])]


def _without_held(steps: Sequence[Step]) -> list[Step]:
    return [step for turn in turns_of(steps) if not _was_held_back(turn) for step in turn]


def _was_held_back(turn: Sequence[Step]) -> bool:
    return bool(turn[0].constraint_held) and all(is_unsourced_message(step.error) for step in turn)


def _is_another_try(step: Step, earlier: Step) -> bool:
    if _is_by_code(step):
        return _key_of(step) is not None and (_was_held_back([earlier]) or _is_unknown_key(earlier))
    return _key_of(step) == _key_of(earlier) and _is_unknown_key(earlier)


def _is_by_code(step: Step) -> bool:
    return step.reply is None and not step.same_reply


def _is_answered_by_a_breakdown(tries: Sequence[Step]) -> bool:
    """A common word goes only to look-ups that suit the request. If one is out of order, that is the news."""
    return any(is_breakdown(step.error or "") and _is_common(_key_of(step)) for step in tries)


def _key_of(step: Step) -> str | None:
    """The one value of a look-up."""
    values = list(step.action.arguments.values()) if step.action and not step.effect else []
    return values[0] if len(values) == 1 and isinstance(values[0], str) else None


def _is_common(key: str | None) -> bool:
    return key is not None and key.islower() and not any(map(str.isdigit, key))


def _takes_words(parameter: Parameter) -> bool:
    return not names_an_id(parameter.name) or "or" in words_in(parameter.name)


def _is_unknown_key(step: Step) -> bool:
    """Whether a tool did not know the name or ID that it got. An ID's empty list is a proper result."""
    if not (step.action and (key := _key_of(step)) and any(map(str.isalpha, key))):
        return False
    if step.error:
        return key.casefold() in step.error.casefold() and not is_breakdown(step.error)
    is_id = names_an_id(*step.action.arguments) and any(map(str.isdigit, key))
    return step.observation == NOTHING_FOUND or (is_fruitless(step) and not is_id)
