"""A condition that the question sets and a query lacks, as "unpaid" on a table that has no such cell."""

from bisect import bisect_right
from collections.abc import Collection

from weebill.answer.fitted import head
from weebill.answer.forms import describe
from weebill.answer.tables.meanings import in_context
from weebill.answer.tables.query import Query, Result
from weebill.answer.tables.question import Question
from weebill.answer.tables.view import name_terms

_CLEARLY = 0.7
"""At a half, twice as many right answers were lost on the tables that are kept back, for little gain."""


def unmet_condition(question: Question, query: Query, result: Result) -> str | None:
    """Code knows which words the query leaves out, and a fitted model which of those pick rows."""
    if result.matched < 2:  # Further words only describe the one row that was named.
        return None
    names = [
        name for each in query.view.tables for name in (each.title, each.name, *(f.name for f in each.fields))
    ]
    used = {at for each in query.conditions for at in each.words}
    for at in unnamed_words(question, name_terms(names)):
        if at not in used and head("row_word").chances(features(question, at))["picks"] > _CLEARLY:
            return question.words[at]
    return None


def unnamed_words(question: Question, names: Collection[str]) -> list[int]:
    """Those that are no number or date, and have a term that is not among `names`."""
    values = {at for words in (*question.numbers, *question.periods(True)) for at in words}
    return [
        at
        for at in question.content
        if at not in values and any(term not in names for term in question.terms[at])
    ]


def features(question: Question, at: int) -> list[float]:
    """Both encoders have already read the question, so they cost nothing."""
    places, _, states = describe(question.text)
    own = max(bisect_right(places, question.starts[at], key=lambda each: each.start) - 1, 0)
    is_name = at > 0 and question.words[at][0].isupper()
    return [is_name, *states[own], *in_context(tuple(question.spoken))[at].tolist()]
