"""An ID can have a source and still be of the wrong kind, as a bill's is where an event's is needed.

A kind is a word that names both a parameter and a look-up, as "job" does with `job_id` and `list_jobs`.
"""

import re
from collections.abc import Sequence

from weebill.kernel.episode import Action, Step
from weebill.kernel.schemas import is_plain_text
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.facts import Facts
from weebill.tools.tallies import entries, names_an_id, parsed

_WORD = re.compile(r"[A-Z]?[a-z]+")


def of_another_kind(
    action: Action, tool: ToolSpec, tools: Sequence[ToolSpec], earlier: Sequence[Step], facts: Facts
) -> list[str]:
    """The arguments of a side effect that can't be what their parameter asks for."""
    finders = [each.name for each in tools if not each.side_effects and each.name != FINISH]
    named = {word for name in finders for word in _words(name)}
    kinds = {each.name: _kind(each.name) for other in tools for each in other.parameters}
    kinds = {name: kind for name, kind in kinds.items() if kind in named}
    calls = [(step.action.tool, step) for step in earlier if step.action and not step.error]
    fields = [field for _, step in calls for field in entries(parsed(step.observation or ""))]
    fields = [(key, str(value)) for key, value in fields if key and isinstance(value, str | int)]
    asked = Facts([each for each in facts.origins if not each.is_result], facts.today)

    def is_amiss(name: str, value: str) -> bool:
        if holders := {key for key, held in fields if held == value}:
            is_of_others = all(kinds.get(key, kinds[name]) != kinds[name] for key in holders)
            return is_of_others and not asked.text(value)
        if " " not in value and not facts.text(value):  # One word that names a thing is no composed text.
            return True
        # The user's word for a thing is seldom its ID, so it is looked up first.
        is_looked_up = any(kinds[name] in _words(called) for called, _ in calls)
        return (
            names_an_id(name)
            and not is_looked_up
            and value.replace(" ", "").isalpha()
            and not value.isupper()
        )

    keys = (each.name for each in tool.parameters if names_an_id(each.name) or is_plain_text(each.schema))
    given = ((name, action.arguments.get(name)) for name in keys if name in kinds)
    return [name for name, value in given if value is not None and is_amiss(name, str(value))]


def _words(name: str) -> list[str]:
    return [word.lower().removesuffix("s") for word in _WORD.findall(name)]


def _kind(name: str) -> str:
    return " ".join(word for word in _words(name) if word != "id")
