"""Where each value in a call came from, and which ones the model made up."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from weebill.kernel.episode import Action, Step
from weebill.kernel.toolset import ToolSpec
from weebill.tools.dates import days_in, times_in
from weebill.tools.facts import Facts
from weebill.tools.failures import MADE_UP
from weebill.tools.numerals import numerals_in
from weebill.tools.prompts import schema_of
from weebill.tools.tallies import is_number, names_an_id

COMPOSED, CHOSEN, DEFAULT = "written by the model", "chosen by the model", "the tool's default"
NO_SOURCE = "not in your request or in any result"

_MOMENT = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ]?)?(?P<time>\d\d?:\d\d(?::\d\d)?)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"
)
_DAY = re.compile(r"(\d{4})-\d\d-\d\d")
_LARGEST_AMOUNT = 1e15
"""Past this a float drops digits, so a number is compared as text."""
_WHOLE_DAY = (0, 24 * 60 - 1)
# A name or an address has a few words, and none of them begins with a small letter.
_NAME = re.compile(r"(?:[A-Z\d+#(][^\s!?]*(?: |$)){1,8}")
_CODE = re.compile(r"(?<!\S)(?:\S*[\d@]\S*|\S+://\S+)")
_ADDRESS = re.compile(r"\b[\w.+-]{1,64}@[\w.-]*\w|\b(?:https?://|www\.)\S*[\w/]")
_AMOUNT = re.compile(r"[$€£-]{0,2}(?!0\d)(\d[\d.,]*)")
_COLOUR = re.compile(r"#(?=\d*[A-Fa-f])[\dA-Fa-f]{6}")
# What a parameter's name says of its value.
_MOMENT_PART = re.compile(r"(?:^|_)(year|month|day|hour|minute)$", re.I)
_IN_CENTS = re.compile(r"(?<![A-Za-z])[Cc]ents\b|[a-z]Cents\b")
_STREET = re.compile(r"address|street", re.I)
_FORMS = {
    r"phone(?:n(?:umber|o))?$|(?<!_or)_n(?:umber|o)$": r"\d",
    r"(?:^|to_?|recipient_?)e_?mail(?:_?address)?$": "@",
}


def sources_of(action: Action, tool: ToolSpec, facts: Facts) -> dict[str, str | None]:
    """By argument. None marks one that holds an ID, address, amount or date that came from nowhere."""
    sources: dict[str, str | None] = {}
    schemas = schema_of(tool)["properties"]
    schemas = {each.name: {"default": each.default} | schemas[each.name] for each in tool.parameters}
    rest = facts.apart_from(str(value) for name, value in action.arguments.items() if names_an_id(name))
    for name, value in action.arguments.items():
        among = rest if _AMOUNT.fullmatch(str(value)) and not names_an_id(name) else facts
        found = list(dict.fromkeys(_sources(name, value, schemas.get(name, {}), among)))
        sources[name] = None if None in found else "; ".join(map(str, found)) or CHOSEN
    return sources


def made_up(action: Action, tool: ToolSpec, facts: Facts) -> list[str]:
    """The arguments that keep a call from running. A look-up may use what the model knows."""
    # Two times of day may be the bounds of a morning, but one alone is meant exactly.
    times = [name for name, value in action.arguments.items() if re.fullmatch(r"\d\d?:\d\d", str(value))]
    checked = {
        name: value
        for name, value in action.arguments.items()
        if tool.side_effects or names_an_id(name) or [name] == times or _is_of_an_unknown_year(value, facts)
    }
    sources = sources_of(Action(tool=action.tool, arguments=checked), tool, facts)
    # A description may list the few IDs that there are. Its example is too weak a source for a side effect.
    listed = {
        each.name: re.findall(r"\b\d+\b", str(each.schema.get("description"))) for each in tool.parameters
    }
    return [
        name
        for name in sources
        if not sources[name] and (tool.side_effects or str(checked[name]) not in listed.get(name, ()))
    ]


def _is_of_an_unknown_year(value: object, facts: Facts) -> bool:
    """The model has no calendar. It can work out the first day of a year or a quarter, but not the year."""
    if not (isinstance(value, str) and (found := _DAY.match(value))):
        return False
    return not any(found[1] in each.text for each in facts.origins) and int(found[1]) != facts.today.year


def question_for(held: Step) -> str:
    """What to ask the user about a call that was held back."""
    assert held.action is not None
    names = " and ".join(held.unsourced) or "value"
    return f"Which {names.replace('_', ' ')} should I use for {held.action.tool}?"


def unsourced_message(action: Action, names: Sequence[str]) -> str:
    return f"{action.tool} was not run: its {' and '.join(names)} {MADE_UP}"


def _sources(name: str, value: Any, schema: Mapping[str, Any], facts: Facts) -> Iterator[str | None]:
    options = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    options = [each for each in options if isinstance(each, Mapping)]
    if "default" in schema and value == schema["default"]:
        yield DEFAULT
    elif isinstance(value, dict):
        fields = {key: inner for each in options for key, inner in each.get("properties", {}).items()}
        for key, inner in value.items():
            yield from _sources(key, inner, _as_schema(fields.get(key)), facts)
    elif isinstance(value, list):
        items = next((each["items"] for each in options if "items" in each), None)
        for inner in value:
            yield from _sources(name, inner, _as_schema(items), facts)
    elif any(value in each.get("enum", [each.get("const")]) for each in options) or isinstance(value, bool):
        yield facts.text(str(value)) or CHOSEN
    elif names_an_id(name):
        yield facts.text(str(value)) or (facts.numeric_id(value) if isinstance(value, int) else None)
    elif is_number(value) and abs(value) < _LARGEST_AMOUNT:
        # "Order a bolt" and "mute it" name no number. But 0 for a sum of money only fills a blank.
        is_free = value == 1 or (value == 0 and all(each.get("type") != "number" for each in options))
        found = _number_source(f"{name} {schema.get('description', '')}", value, facts)
        yield found or (CHOSEN if is_free else None)
    else:
        yield from _text_sources(name, str(value).strip(), facts)


def _number_source(described: str, value: float, facts: Facts) -> str | None:
    if (part := _MOMENT_PART.search(described.split(" ")[0])) and (
        found := facts.part_of_a_moment(value, part[1].lower())
    ):
        return found
    if _IN_CENTS.search(described) and (found := facts.number(value / 100)):
        return f"{found}, in cents"
    return facts.number(value)


def _text_sources(name: str, value: str, facts: Facts) -> Iterator[str | None]:
    # A person's name is in the request, but it is not their number.
    if value and any(
        re.search(kind, name, re.I) and not re.search(form, value) for kind, form in _FORMS.items()
    ):
        yield None
    elif found := facts.text(value):
        yield found
    elif value and (moment := _MOMENT.fullmatch(value)):
        days = [facts.day(each.day) for each in days_in(value, facts.today)]
        times = [minutes for _, minutes in times_in(moment["time"] or "")]
        found_too = [facts.time(each) for each in times if not (days and each in _WHOLE_DAY)]
        yield from (*days, *found_too) if days or times else [None]
    elif (amount := _AMOUNT.fullmatch(value)) and (readings := dict(numerals_in(amount[1])).get(amount[1])):
        # Digits alone, as text, are more often an account or a postcode than a sum.
        yield facts.stated(readings[0]) if value.isdigit() else facts.number(readings[0])
    elif _COLOUR.fullmatch(value):
        yield CHOSEN
    elif _STREET.search(name) and " " in value and any(map(str.isdigit, value)):
        yield from map(
            facts.text, [*re.findall(r"\b\w*\d\w*", value), *re.findall(r"[^\W\d]{3,}", value)[:1]]
        )
    elif _NAME.fullmatch(value) or _is_bare(value, facts):
        yield from _code_sources(value, facts)
        yield COMPOSED
    else:
        yield from map(facts.text, _ADDRESS.findall(value))
        yield COMPOSED


def _is_bare(value: str, facts: Facts) -> bool:
    """No sentence, but one word or a value with one, such as "50 dollars" or "tomorrow at 10am"."""
    for words in (*(each.words for each in days_in(value, facts.today)), *dict(times_in(value))):
        value = value.replace(words, " ")
    return len(_AMOUNT.sub("", value).split()) <= 1


def _code_sources(value: str, facts: Facts) -> Iterator[str | None]:
    days, times = list(days_in(value, facts.today)), list(times_in(value))
    if days:
        yield next(filter(None, (facts.day(each.day) for each in days)), None)
    yield from (facts.time(minutes) for _, minutes in times)
    for words in (*(each.words for each in days), *(words for words, _ in times)):
        value = value.replace(words, " ")
    for code in _CODE.findall(value):
        readings = dict(numerals_in(code)).get(code.lstrip("$€£"))
        yield facts.text(code) or (facts.number(readings[0]) if readings else None)


def _as_schema(schema: object) -> Mapping[str, Any]:
    return schema if isinstance(schema, Mapping) else {}
