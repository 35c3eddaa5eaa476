"""An ID can have a source and still be of the wrong kind, as a bill's is where an event's is needed.

A kind is a word that names both a parameter and a look-up, as "job" does with `job_id` and `list_jobs`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from weebill.kernel.episode import Action, Step
from weebill.kernel.schemas import is_plain_text
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.models.language import STOP_WORDS
from weebill.tools.facts import Facts
from weebill.tools.relevance import words_in
from weebill.tools.tallies import entries, names_an_id, parsed

_KEY_ENDING = re.compile(r"(?:^| )(?:id|no|number)$")


@dataclass(frozen=True)
class Field:
    """One value of a result."""

    name: str
    value: str | int
    kind: str

    @property
    def is_key(self) -> bool:
        is_code = isinstance(self.value, str) and bool(re.fullmatch(r"[^\W\d][\w-]*\d[\w-]*", self.value))
        return is_code or names_a_key(self.name)


def fields_of(step: Step) -> list[Field]:
    """A record's bare `id` is of the kind that its tool is named for. An inner record's may be of any."""
    if step.error or not step.action:
        return []
    result = parsed(step.observation or "")
    records = [each for each in (result if isinstance(result, list) else [result]) if isinstance(each, dict)]
    own = [value for each in records for name, value in each.items() if not kind_of(name)]
    return [
        Field(name, value, kind_of(name, step.action.tool if value in own and not step.effect else ""))
        for name, value in entries(result)
        if name and type(value) in (str, int)
    ]


def kind_of(name: str, tool: str = "") -> str:
    """What a field or a parameter stands for: "job" for `job_id`, and for the `id` of `list_jobs`."""
    head = list(takewhile(lambda word: word not in STOP_WORDS, _nouns(tool)))  # As in `jobs_of_driver`.
    return _KEY_ENDING.sub("", " ".join(_nouns(name))) or "".join(head[-1:])


def names_a_key(name: str) -> bool:
    return bool(_KEY_ENDING.search(" ".join(_nouns(name))))


def is_named_for(tool: str, kind: str) -> bool:
    return kind in _nouns(tool)


def of_another_kind(
    action: Action, tool: ToolSpec, tools: Sequence[ToolSpec], earlier: Sequence[Step], facts: Facts
) -> list[str]:
    """The arguments that can't be what their parameter asks for. A look-up may try what no result has."""
    finders = [each.name for each in tools if not each.side_effects and each.name != FINISH]
    taken = {kind_of(each.name, other.name) for other in tools for each in other.parameters}
    kinds = {kind for kind in taken if any(is_named_for(each, kind) for each in finders)}
    called = [step.action.tool for step in earlier if step.action and not step.error]
    fields = [(step.action.tool, field) for step in earlier if step.action for field in fields_of(step)]
    asked = Facts([each for each in facts.origins if not each.is_result], facts.today)

    def is_amiss(name: str, value: str) -> bool:
        kind = kind_of(name, tool.name)
        if holders := [(source, each) for source, each in fields if str(each.value) == value]:
            is_of_others = all(
                each.kind in kinds - {kind} and (kind_of(each.name) or not is_named_for(source, kind))
                for source, each in holders
            )
            is_checked = kind in kinds and (tool.side_effects or names_a_key(name))
            return is_checked and is_of_others and not asked.text(value)
        if kind not in kinds or not tool.side_effects:
            return False
        if " " not in value and not facts.text(value):  # One word that names a thing is no composed text.
            return True
        # The user's word for a thing is seldom its ID, so it is looked up first.
        is_word = value.replace(" ", "").isalpha() and not value.isupper()
        return names_an_id(name) and is_word and not any(is_named_for(each, kind) for each in called)

    keys = (each.name for each in tool.parameters if names_an_id(each.name) or is_plain_text(each.schema))
    given = {name: str(value) for name in keys if (value := action.arguments.get(name)) is not None}
    # A code that the request has once can't name both a boat and its berth.
    doubled = [
        name
        for name, value in given.items()
        if names_an_id(name) and not value.isdecimal() and list(given.values()).count(value) > 1
    ]
    return [name for name, value in given.items() if is_amiss(name, value)] or doubled * tool.side_effects


def _nouns(name: str) -> list[str]:
    return [word.removesuffix("s") for word in words_in(name)]
