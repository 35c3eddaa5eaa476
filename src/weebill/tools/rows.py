"""Which thing a change is for, when the user describes it and a list holds its key."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from weebill.kernel.episode import Action, Step
from weebill.kernel.toolset import ToolSpec
from weebill.tools.kinds import fields_of, is_named_for, kind_of, names_a_key
from weebill.tools.leads import takes_text
from weebill.tools.relevance import content_words, words_in
from weebill.tools.tallies import entries, parsed


def listing_for(
    action: Action, change: ToolSpec, steps: Sequence[Step], tools: Sequence[ToolSpec]
) -> Action | None:
    """Before `close_case(ref="leak")`, the list of cases, which may show what the tool calls that one."""
    texts = (each.name for each in change.parameters if each.required and takes_text(each))
    key = action.arguments.get(next(texts, ""))
    if not (isinstance(key, str) and key.isalpha() and key.islower()):
        return None
    if any(step.effect or key in (each.value for each in fields_of(step)) for step in steps):
        return None
    called = {step.action.tool for step in steps if step.action}
    return _listing_of(kind_of("id", change.name), [each for each in tools if each.name not in called])


def listing_instead(question: str, tools: Sequence[ToolSpec]) -> Action | None:
    """The list of plants, in the place of a question for the plant's ID."""
    asked = (kind_of(noun) for noun, word in pairwise(words_in(question)) if names_a_key(word))
    return next(filter(None, (_listing_of(kind, tools) for kind in asked)), None)


def describes_no_row(request: str, listing: Step, tools: Sequence[ToolSpec]) -> bool:
    """The tools' own words, such as "bill" in "pay a bill", describe none."""
    said = set(content_words(request)) - {word for each in tools for word in words_in(each.name)}
    return not any(said & _words_of(row) for row in _rows_of(listing))


def for_the_described(request: str, action: Action, change: ToolSpec, result: Step) -> ToolSpec | None:
    """The change with only the keys of rows that have a word of the request, if the action's row has none."""
    rows = _rows_of(result)
    keys = [each.value for each in fields_of(result) if each.is_key]
    for name in (each.name for each in change.parameters if names_a_key(each.name) or takes_text(each)):
        key = action.arguments.get(name)
        holders = [(field, row) for row in rows for field in row if row[field] == key]
        if len(holders) != 1 or key not in keys or str(key).casefold() in request.casefold():
            continue
        ((field, own),) = holders
        # What the change sets, as in "make it urgent", does not describe its row.
        said = set(content_words(request)) - _words_of(action.arguments)
        alike = [row for row in rows if field in row and row.keys() == own.keys()]
        words = [said & _words_of(row) for row in alike]
        shared = set.intersection(*words)
        described = [row[field] for row, found in zip(alike, words, strict=True) if found - shared]
        if described and key not in described:
            schema = {"enum": described}
            narrowed = (replace(e, schema=schema) if e.name == name else e for e in change.parameters)
            return replace(change, parameters=tuple(narrowed))
    return None


def _listing_of(kind: str, tools: Sequence[ToolSpec]) -> Action | None:
    lists = (e for e in tools if not (e.side_effects or any(each.required for each in e.parameters)))
    return next((Action(tool=each.name) for each in lists if is_named_for(each.name, kind)), None)


def _rows_of(result: Step) -> list[dict[str, Any]]:
    return [value for _, value in entries(parsed(result.observation or "")) if isinstance(value, dict)]


def _words_of(record: dict[str, Any]) -> set[str]:
    return set(content_words(" ".join(each for each in record.values() if isinstance(each, str))))
