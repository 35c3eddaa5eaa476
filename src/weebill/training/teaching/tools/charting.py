"""From the results of look-ups to an atlas: which fields hold the same kind of value, and what takes it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.guide.atlas import (
    MOST_WORDS,
    Atlas,
    Kind,
    cells,
    is_code,
    is_quantity,
    shape,
    type_of,
)
from weebill.tools.relevance import words_in
from weebill.tools.tallies import names_an_id

_MOST_VALUES, _MOST_FIELDS, _LONGEST_VALUE = 500, 40, 100


class Hit(BaseModel):
    """A look-up that found something."""

    tool: str
    arguments: dict[str, Any]
    observation: str
    parameter: str | None = None
    """The one whose value it knew."""
    is_generic: bool = False
    """The tool answers for any value, so only its fields are worth knowing."""


@dataclass
class _Group:
    """Fields that hold one kind, each as its tool and its name."""

    fields: list[tuple[str, str]] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)
    """Two groups that share one are the same."""


def chart(tools: Sequence[ToolSpec], hits: Sequence[Hit]) -> Atlas:
    keys = {each.name for tool in tools if not tool.side_effects for each in tool.parameters if each.required}
    columns: dict[tuple[str, str], list[str]] = defaultdict(list)
    gives: dict[str, dict[str, int | None]] = defaultdict(dict)

    for hit in hits:
        for name, value in cells(hit.observation):
            if name in gives[hit.tool] or len(gives[hit.tool]) < _MOST_FIELDS:
                gives[hit.tool][name] = None
                if not hit.is_generic and _names_something(name, value, keys):
                    columns[hit.tool, name].append(str(value))
    groups = _grouped(columns)
    for number, group in enumerate(groups):
        for owner_name, name in group.fields:
            gives[owner_name][name] = number
    kinds = [_kind(group) for group in groups]
    owners = {
        value.casefold(): n for n, kind in enumerate(kinds) if kind.form != "number" for value in kind.values
    }
    takes: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for hit in hits:
        owner = owners.get(str(hit.arguments.get(hit.parameter or "")).casefold())
        if hit.parameter and owner is not None:
            takes[hit.tool][hit.parameter] = sorted({owner, *takes[hit.tool].get(hit.parameter, ())})
    looked_up = {each for parameters in takes.values() for taken in parameters.values() for each in taken}
    for tool in tools:
        for each in tool.parameters:
            named = _named_by(tool, each, groups, kinds)
            # A field of free text, such as a subject, is no source for the parameter of the same name.
            named = [n for n in named if kinds[n].is_key or (tool.side_effects and n in looked_up)]
            if named and each.name not in takes[tool.name]:
                takes[tool.name][each.name] = named
    common = {word for tool in tools for word in words_in(f"{tool.name} {tool.description}")}
    return Atlas(kinds=kinds, takes=takes, gives=gives, common_words=sorted(common))


def _names_something(name: str, value: object, keys: set[str]) -> bool:
    is_key = names_an_id(name) or name in keys
    if type(value) is int or (isinstance(value, str) and value.isdecimal()):
        return is_key
    if not isinstance(value, str) or is_quantity(value):
        return False
    return 0 < len(value.split()) <= MOST_WORDS and len(value) <= _LONGEST_VALUE


def _grouped(columns: dict[tuple[str, str], list[str]]) -> list[_Group]:
    groups: list[_Group] = []
    for (tool, name), values in columns.items():
        # Unrelated tables number their rows alike, so numbers are joined by their field's name.
        marks = {each.casefold() for each in values if not each.isdecimal()}
        marks |= {f"{name}\n{shape(each)}" for each in values if is_code(each)}
        marks |= {f"\n{' '.join(_nouns(tool, name))}" for each in values if each.isdecimal()}
        new = _Group([(tool, name)], values, marks)
        for old in [each for each in groups if each.marks & marks]:
            groups.remove(old)
            new = _Group(old.fields + new.fields, old.values + new.values, old.marks | new.marks)
        groups.append(new)
    return groups


def _kind(group: _Group) -> Kind:
    values = list(dict.fromkeys(group.values))[:_MOST_VALUES]
    noun = _commonest(" ".join(_nouns(*each)) for each in group.fields)
    if all(map(str.isdecimal, values)):
        return Kind(noun=noun, form="number", values=values)
    if all(map(is_code, values)):
        return Kind(noun=noun, form="code", values=values)
    is_name = 2 * sum(all(word[0].isupper() for word in each.split()) for each in values) > len(values)
    return Kind(noun=noun, form="name" if is_name else "word", values=values)


def _nouns(tool: str, name: str) -> list[str]:
    """A field that is only called "id" or "name" is of what its tool is about."""
    words = [each for each in words_in(name) if each not in ("id", "ids", "name")] * ("#" not in name)
    return words or [each.removesuffix("s") for each in words_in(tool)[-1:]]


def _named_by(
    tool: ToolSpec, parameter: Parameter, groups: Sequence[_Group], kinds: Sequence[Kind]
) -> list[int]:
    """The kinds whose field has the parameter's name, or else its last words, as with `to_fridge`."""
    if (form := type_of(parameter)) not in ("string", "integer", "uuid", "email"):
        return []
    wanted = _nouns(tool.name, parameter.name)
    fitting = [n for n, kind in enumerate(kinds) if form != "integer" or kind.form == "number"]
    if names_an_id(parameter.name):
        fitting = [
            n for n in fitting if any(names_an_id(name) or "#" in name for _, name in groups[n].fields)
        ] or [n for n in fitting if kinds[n].is_key]
    elif "name" in words_in(parameter.name):
        fitting = [n for n in fitting if not kinds[n].is_key]
    for start in range(len(wanted)):
        if named := [n for n in fitting if any(_nouns(*each) == wanted[start:] for each in groups[n].fields)]:
            return named
    return []


def _commonest(nouns: Iterable[str]) -> str:
    return Counter(nouns).most_common(1)[0][0]
