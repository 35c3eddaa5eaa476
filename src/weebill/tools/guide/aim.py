"""What a request is for, as the router reads it."""

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.kernel.toolset import ToolSpec
from weebill.tools.guide import Guide
from weebill.tools.guide.ways import Situation

# A tool is a goal only with this chance, and at no worse odds against no tool being wanted.
_LEAST_CHANCE, _WORST_ODDS = 0.05, 1 / 5


@dataclass(frozen=True)
class Aim:
    goals: Sequence[ToolSpec]
    """The tools that it may be for, from the likeliest."""
    rivals: Sequence[ToolSpec]
    """The changes among them that are at least half as likely as the first."""
    look_ups: Sequence[ToolSpec]
    """From the likeliest. Empty for small talk."""
    is_covered: bool
    """Whether the first goal is likelier than that no tool is wanted."""


def aim_of(guide: Guide, tools: Sequence[ToolSpec], now: Situation, with_last: Situation | None) -> Aim:
    """`with_last` has the last request too, since "And the other one?" is for whatever that was for."""
    order, none = _ranked(guide, tools, now)
    chances, goals = {tool.name: chance for tool, chance in order}, _plausible(order, none)
    # Of two changes, the one for which the request has every key is the one that it means.
    lacking = [e for e in goals if e.side_effects and now.way_to(e).lacking and chances[e.name] < 0.5]
    if any(each.side_effects and not now.way_to(each).lacking for each in goals):
        goals = [each for each in goals if each not in lacking]
    is_small_talk = not goals and guide.router.is_small_talk(now)
    if with_last:
        goals += [each for each in _plausible(*_ranked(guide, tools, with_last)) if each not in goals]
    best = order[0][1]
    return Aim(
        goals,
        rivals=[each for each in goals if each.side_effects and 2 * chances[each.name] >= best],
        look_ups=[tool for tool, _ in order if not (tool.side_effects or is_small_talk)],
        is_covered=best > none,
    )


def _ranked(
    guide: Guide, tools: Sequence[ToolSpec], situation: Situation
) -> tuple[list[tuple[ToolSpec, float]], float]:
    """The tools with their chances, from the likeliest, and the chance that none is wanted."""
    *chances, none = guide.router.chances(situation, tools)
    return sorted(zip(tools, chances, strict=True), key=lambda each: -each[1]), none


def _plausible(order: Sequence[tuple[ToolSpec, float]], none: float) -> list[ToolSpec]:
    return [tool for tool, chance in order if chance >= max(_LEAST_CHANCE, none * _WORST_ODDS)]
