"""A small model often gets a comparison wrong. Where a condition is a plain one, code settles it."""

from collections.abc import Sequence
from typing import TypeAlias

from weebill.kernel.episode import Step
from weebill.kernel.toolset import ToolSpec
from weebill.tools.guide.atlas import cells, choices_of, words_in
from weebill.tools.guide.lists import rows_of, text_of
from weebill.tools.guide.tagger import NEGATED, OVER, Tagged
from weebill.tools.guide.ways import Situation, naming_most
from weebill.tools.shortlist import vector
from weebill.tools.tallies import is_number, parsed

Measure: TypeAlias = tuple[ToolSpec, str]
"""A look-up, and one of its fields that holds a number."""


def measure_of(condition: Tagged, here: Situation) -> Measure | None:
    """What a condition with a limit is about: the nearest in meaning of the numbers that can be looked up."""
    if len(condition.limits()) != 1:
        return None
    meant = vector(" ".join(condition.words)) + vector(here.request)
    ways = [(each, here.way_to(each)) for each in here.look_ups if each.name in here.atlas.measures]
    reached = [tool for tool, way in ways if way.used and not way.lacking]
    measures = [
        (tool, field)
        for tool in reached or (tool for tool, way in ways if not way.lacking)
        for field in here.atlas.measures[tool.name]
    ]

    def nearness(measure: Measure) -> float:
        tool, field = (" ".join(words_in(each)) for each in (measure[0].name, measure[1]))
        return float((vector(f"{tool} {field}") + vector(field)) @ meant)

    return max(measures, key=nearness, default=None)


def holds(
    condition: Tagged,
    measure: Measure | None,
    here: Situation,
    steps: Sequence[Step],
    changes: Sequence[ToolSpec],
) -> bool | None:
    """None unless the results settle it beyond doubt."""
    said, limits = " ".join(condition.words).rstrip(",.;:?!"), condition.limits()
    about = {each.value for each in here.atlas.mentions(said) if each.kinds}
    results = [each for each in steps if each.action and not (each.error or each.effect)]
    if measure:
        results = [each for each in results if each.action and each.action.tool == measure[0].name]
    results = naming_most(results, about, lambda step: f"{step.action} {step.observation}")
    if not results or NEGATED in condition.tags:
        return None
    if not limits:
        return _is_in_state(said, here, results[-1], changes)
    if not measure or len(results) > 1 or (value := _value(results[0], measure[1], about)) is None:
        return None
    side, limit = limits[0]
    return None if value == limit else (value > limit) == (side == OVER)


def _value(result: Step, field: str, about: set[str]) -> float | None:
    """Of a list, the condition must name one row. Otherwise it may mean their count or their sum."""
    assert result.action is not None
    rows = [each for each in rows_of(result) if is_number(each.get(field))]
    if len(rows) > 1 or isinstance(parsed(result.observation or ""), list):
        others = about - set(map(str, result.action.arguments.values()))
        rows = naming_most([{}, *rows], others, text_of)  # The empty row ties with those that are not named.
    return float(rows[0][field]) if len(rows) == 1 and rows[0] else None


def _is_in_state(said: str, here: Situation, result: Step, changes: Sequence[ToolSpec]) -> bool | None:
    """For a condition that ends with a state, of a kind of which the result has one."""
    assert result.action is not None
    state = next((each for each in here.atlas.mentions(said) if each.end == len(said) and each.kinds), None)
    # In "if so, turn it off", the state is the one to set.
    others = [e for tool in changes for parameter in tool.parameters for e in choices_of(parameter)]
    others += result.action.arguments.values()
    if not state or state.value.casefold() in {str(each).casefold() for each in others}:
        return None
    kinds = {each for each in state.kinds if here.atlas.kinds[each].form == "word"}
    gives = here.atlas.gives.get(result.action.tool, {})
    found = [str(value) for field, value in cells(result.observation or "") if gives.get(field) in kinds]
    return found[0].casefold() == state.value.casefold() if len(found) == 1 else None
