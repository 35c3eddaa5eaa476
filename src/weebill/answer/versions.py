"""Which of two versions of a document a question means, where the documents themselves settle it."""

import math
import re
from datetime import date
from pathlib import PurePosixPath
from typing import NamedTuple

from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import Excerpt
from weebill.models.encoders import infer, score_replies
from weebill.search.words import holds_phrase, terms

_OPENING_SENTENCES, _SEARCHED_PASSAGES = 5, 200
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_REPLACES = "It replaces an earlier version."
_SURE = math.log(3)  # Below these odds both versions are given, which is never wrong.


class Version(NamedTuple):
    label: str
    """Its file's name and how it opens, but for what it says of another version."""
    year: int
    replaces_another: bool


def meant(evidence: Evidence, one: Excerpt, other: Excerpt) -> tuple[Excerpt, str] | None:
    """The sentence to give, and a line on the other one. None if both must be given."""
    if _undated(one.passage.title) != _undated(other.passage.title):
        return None
    versions = {each: _version(evidence, each) for each in (one, other)}
    old, new = sorted(versions, key=lambda each: versions[each].year)
    words, said = terms(evidence.question), terms(f"{one.text} {other.text}")
    # A year names a version by itself. Another number does so only with the word before it.
    numbers = [
        words[at - (not _YEAR.fullmatch(word)) : at + 1]
        for at, word in enumerate(words)
        if at and any(map(str.isdigit, word)) and word not in said
    ]
    if numbers:
        named = [
            each
            for each, version in versions.items()
            if all(holds_phrase(terms(version.label), number) for number in numbers)
        ]
        if len(named) != 1:
            return None
        asked, rest = (old, new) if named == [old] else (new, old)
        return asked, f"This is from {asked.passage.source}. {rest.passage.source} says otherwise."
    is_replaced = versions[new].replaces_another and 0 < versions[old].year < versions[new].year
    if not is_replaced or versions[new].year > date.today().year or _may_be_on_the_past(evidence.question):
        return None
    return new, f"This is from {new.passage.source}. It replaces {old.passage.source}, which says otherwise."


def _undated(title: str) -> list[str]:
    return [each for each in terms(title) if each.isalpha()]


def _version(evidence: Evidence, sentence: Excerpt) -> Version:
    passage = sentence.passage
    name = f"{PurePosixPath(passage.source).stem} {passage.title}"
    first = f"{passage.id.rpartition('.')[0]}.0"
    own = (each for each in evidence.by_words.search(name, _SEARCHED_PASSAGES) if each.id == first)
    opening = [each.text for each in Excerpt.whole(next(own, passage)).sentences[:_OPENING_SENTENCES]]
    kept = [each for each in opening if infer(each, _REPLACES).entailment < _SURE]
    years = map(int, _YEAR.findall(" ".join([name, *opening])))
    return Version(" ".join([name, *kept]), max(years, default=0), len(kept) < len(opening))


def _may_be_on_the_past(question: str) -> bool:
    prompt = f'Question: "{question}"\n\nIs this question about the past or the present?'
    prompt += "\n\nOPTIONS:\n- past\n- present"
    past, present = score_replies(prompt, ("past", "present"))
    return present[0] - past[0] < _SURE
