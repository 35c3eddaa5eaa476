"""Which dates, times, IDs, numbers and names in an answer came from nowhere."""

import calendar
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from statistics import fmean
from typing import Any

from number_parser import parse_number

from weebill.kernel.run import Run
from weebill.models.language import is_english
from weebill.tools.dates import NamedDay, days_in, times_in
from weebill.tools.facts import Facts, Origin, facts_of
from weebill.tools.numerals import numerals_in, with_numerals
from weebill.tools.tallies import is_number, parsed

_LIST_MARK = re.compile(r"^[^\S\n]*\d{1,2}[.)] ", re.MULTILINE)
_CODE = re.compile(
    r"[\w.+-]{1,64}@[\w.-]*\w|\bhttps?://[^\s)\]>]*[\w/]|\b[A-Za-z_]+[-_]?\d[\w-]*|\+?\b\d+(?:-\d+){2,}"
    r"|\b\d+[A-Z]+\d\w*|(?<![\w.,:])(?:\d+-)?0\d{2,}(?:-\d+)*",
    re.ASCII,
)
# After a word in the same sentence, where only a name has a capital. Headings and labels have them anywhere.
_NAME = re.compile(r"(?<=[\w,] )(?<!degrees )[*\"'(]{0,3}([A-Z][a-z]{2,})\b(?![*]*:)")
_HEADING = re.compile(r"^(?:#+ .*|[^|\n]*\|.*(?=\n[ |:]*-[-|: ]*$))$", re.MULTILINE)
_WORD = re.compile(r"\b[A-Za-z]+\b")
_MARKED = re.compile(r"(?P<digit>\d )?<\w+>(?:(?:[ -]| and )<\w+>)*")
_MOST_DAYS = 4
"""Between more, any number could be a span of days by chance."""
_LARGER_UNITS = (60, 100, 1000, 1024, 3600, 10**6, 10**9)


def unbacked(answer: str, run: Run, names: str) -> list[str]:
    """`names` holds more words that the answer may use, such as those of the tools' descriptions."""
    facts, text, faults = _told_facts(run), _LIST_MARK.sub("", answer), []
    known_days = [each.day for origin in facts.origins for each in days_in(origin.text, facts.today)]
    days = list(days_in(text, facts.today))
    for words in dict.fromkeys(each.words for each in days):
        named = [each for each in days if each.words == words]
        # A weekday is easy to say and states little.
        if any(map(str.isdigit, words)) and not any(_is_known_day(each, facts) for each in named):
            faults.append(words)
        text = text.replace(words, " ")
    for words, minutes in times_in(text):
        faults += [] if facts.text(words) or facts.time(minutes) else [words]
        text = text.replace(words, " ")
    faults += [code for code in _CODE.findall(text) if not facts.text(code)]
    text = _CODE.sub(" ", text)
    months = [calendar.month_name[day.month] for day in known_days]
    known = " ".join([names, *months, *(each.text for each in facts.origins)]).casefold()
    figures: set[float] = {day.year for day in known_days} | {
        figure for each in facts.origins if each.is_result for figure in _figures(parsed(each.written))
    }
    figures |= {abs((a - b).days) for a, b in combinations({facts.today, *known_days[:_MOST_DAYS]}, 2)}
    numerals = [*numerals_in(text), *numerals_in(_spelt_out(text, facts))]
    faults += [
        words
        for words, readings in numerals
        if not (facts.text(words) or _is_known_number(words, readings, text, facts, figures))
    ]
    strange = [name for name in _NAME.findall(_HEADING.sub("", text)) if name.casefold() not in known]
    # In German, every noun has a capital.
    return faults + (strange if strange and is_english(answer) else [])


def _told_facts(run: Run) -> Facts:
    """An answer may also tell what a side effect was given, which was checked and approved."""
    steps = [*(step for turn in run.history for step in turn.steps), *run.episode.steps]
    calls = [step.action.arguments for step in steps if step.action and step.effect == "done"]
    facts = facts_of(run)
    given = (Origin("a call", json.dumps(each, default=str), is_result=True) for each in calls)
    return replace(facts, origins=[*facts.origins, *given])


def _is_known_day(named: NamedDay, facts: Facts) -> bool:
    """A date without its year may be of any year that is known."""
    known = (each.day for origin in facts.origins for each in days_in(origin.text, facts.today))
    in_any_year = any((each.month, each.day) == (named.day.month, named.day.day) for each in known)
    return bool(facts.day(named.day, may_move_results=False)) or (named.depends_on_today and in_any_year)


def _is_known_number(words: str, readings: list[float], text: str, facts: Facts, figures: set[float]) -> bool:
    """It may be rounded, in a larger unit, or a share in per cent."""
    places = len(words.partition(".")[2])
    stated = [number for each in facts.origins for number in each.numbers]
    scaled = [number / unit for number in stated for unit in _LARGER_UNITS]
    if re.search(rf"{re.escape(words)} ?(?:%|per ?cent)", text):
        stated += [number * 100 for number in stated if number <= 1]
    possible = {round(number, places) for number in (*stated, *figures, *(scaled if places else ()))}
    possible |= {number for number in scaled if number}
    is_known = [number in possible or bool(facts.number(number)) for number in readings]
    return bool(is_known) and (is_known[0] or (len(is_known) > 1 and all(is_known[1:])))


def _figures(result: Any, depth: int = 3) -> Iterator[float]:
    """What can be counted in a result: its items, its lines, and the items that share a value. Also means."""
    if isinstance(result, str):
        yield from (0, 1, len(result.splitlines()))
    elif isinstance(result, dict):
        yield from (0, 1, len(result) * (len(set(map(type, result.values()))) == 1))
        for inner in result.values():
            yield from _figures(inner, depth - 1) if depth and isinstance(inner, list | dict) else ()
    elif isinstance(result, list):
        yield from (0, 1, len(result))
        rows = [item if isinstance(item, dict) else {"": item} for item in result]
        for key in rows[0] if rows else ():
            values: list[Any] = [row.get(key) for row in rows]
            yield from Counter(map(str, values)).values()
            if all(is_number(value) and abs(value) < 1e15 for value in values):
                yield fmean(values)
    elif not is_number(result):
        yield from (0, 1)


def _spelt_out(text: str, facts: Facts) -> str:
    """The numbers in words, as digits. "One" is also a pronoun, and "8 million" has been checked as 8."""
    marked = _WORD.sub(lambda found: f"<{found[0]}>" if _is_cardinal(found[0].lower()) else found[0], text)
    spelt = (re.sub("[<>]", "", found[0]) for found in _MARKED.finditer(marked) if not found["digit"])
    return "; ".join(with_numerals(each) for each in spelt if each.lower() != "one" and not facts.text(each))


@lru_cache(maxsize=1024)
def _is_cardinal(word: str) -> bool:
    return parse_number(word, language="en") is not None
