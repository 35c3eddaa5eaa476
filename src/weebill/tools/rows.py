"""Which thing a change is for, when the user describes it and a list holds its key."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from weebill.kernel.episode import Action, Step
from weebill.kernel.toolset import ToolSpec
from weebill.tools.kinds import fields_of, is_named_for, kind_of
from weebill.tools.leads import takes_text
from weebill.tools.relevance import content_words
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
    called, kind = {step.action.tool for step in steps if step.action}, kind_of("id", change.name)
    for tool in (each for each in tools if not (each.side_effects or each.name in called)):
        if is_named_for(tool.name, kind) and not any(each.required for each in tool.parameters):
            return Action(tool=tool.name)
    return None


def for_the_described(request: str, action: Action, change: ToolSpec, result: Step) -> ToolSpec | None:
    """The change with only the keys of rows that have a word of the request, if the action's row has none."""
    rows = [value for _, value in entries(parsed(result.observation or "")) if isinstance(value, dict)]
    for name, key in action.arguments.items():
        holders = [(field, row) for row in rows for field in row if row[field] == key]
        if len(holders) != 1 or isinstance(key, bool) or str(key).casefold() in request.casefold():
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


def _words_of(record: dict[str, Any]) -> set[str]:
    return set(content_words(" ".join(each for each in record.values() if isinstance(each, str))))
