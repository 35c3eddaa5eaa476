"""A change whose key is from one row of a list: whether that was a guess, and which rows are left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from weebill.kernel.episode import Action, Step
from weebill.tools.guide.atlas import words_in
from weebill.tools.guide.ways import Situation, naming_most
from weebill.tools.shortlist import vector
from weebill.tools.tallies import entries, is_number, parsed

Row: TypeAlias = dict[str, Any]

_MOST_ROWS, _SHORTEST_TELLING = 50, 4


@dataclass(frozen=True)
class _Pick:
    parameter: str
    listing: Action
    rows: list[Row]
    field: str
    row: Row


def rest_of_list(here: Situation, steps: Sequence[Step]) -> list[Action]:
    """The last change again, for the other rows of its list that fit the request as well."""
    if not ((action := steps[-1].action) and steps[-1].effect == "done"):
        return []
    for pick in _picks(action, here, steps):
        others = (value for name, value in action.arguments.items() if name != pick.parameter)
        if pick.row in (rows := _fittest(pick.rows, action, here)) and not any(
            _is_of_its_row(each, pick, here) for each in others
        ):
            calls = (step.action for step in steps if step.action and step.action.tool == action.tool)
            made = [each.arguments.get(pick.parameter) for each in calls]
            keys = (row[pick.field] for row in rows if row[pick.field] not in [*made, None])
            return [Action(tool=action.tool, arguments=action.arguments | {pick.parameter: e}) for e in keys]
    return []


def picked_at_random(action: Action, here: Situation, steps: Sequence[Step]) -> list[str]:
    """The keys from a list of everything, if neither the request's words nor its meaning point to the row."""
    names, meant = [], vector(here.request)
    for pick in _picks(action, here, steps):
        is_asked_for = any(
            str(e).casefold() in here.request.casefold() for e in pick.listing.arguments.values()
        )
        if not is_asked_for and _fittest(pick.rows, action, here) == pick.rows:
            nearest = max(pick.rows[:_MOST_ROWS], key=lambda row: float(vector(text_of(row)) @ meant))
            names += [pick.parameter] * (nearest[pick.field] != pick.row[pick.field])
    return names


def rows_of(step: Step) -> list[Row]:
    return [value for _, value in entries(parsed(step.observation or "")) if isinstance(value, dict)]


def text_of(row: Row) -> str:
    return "\n".join(each for each in row.values() if isinstance(each, str))


def _picks(action: Action, here: Situation, steps: Sequence[Step]) -> Iterator[_Pick]:
    """Each key that the request does not name, if the last look-up that gave it had several rows."""
    named = {each.value.casefold() for each in here.mentions}
    for name in here.atlas.takes.get(action.tool, {}):
        if (value := action.arguments.get(name)) is None or str(value).casefold() in named:
            continue
        for step in (each for each in reversed(steps) if not (each.effect or each.error)):
            rows = rows_of(step)
            held = next(((field, row) for row in rows for field in row if row[field] == value), None)
            if step.action and held:
                rows = [row for row in rows if held[0] in row]
                yield from [_Pick(name, step.action, rows, *held)] * (len(rows) > 1)
                break


def _is_of_its_row(value: object, pick: _Pick, here: Situation) -> bool:
    """Whether another argument may have to differ from row to row, as an amount may."""
    if is_number(value):
        return all(each.value != f"{value:g}" for each in here.mentions)
    own = [str(cell) for field, cell in pick.row.items() if any(row.get(field) != cell for row in pick.rows)]
    return any(each in str(value) and each.casefold() not in here.request.casefold() for each in own)


def _fittest(rows: Sequence[Row], action: Action, here: Situation) -> list[Row]:
    """Those that hold most of the request's words, apart from the values that the change sets."""
    words = {each.value.casefold() for each in here.mentions}
    words |= {each for each in words_in(here.request) if len(each) >= _SHORTEST_TELLING}
    given = {
        word for each in map(str, action.arguments.values()) for word in (each.casefold(), *words_in(each))
    }
    return naming_most(rows, words - given, text_of)
