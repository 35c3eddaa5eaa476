"""A numbered clause that a question asks for by its number alone."""

import re

from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import Excerpt
from weebill.answer.forms import Asked

_NUMBER = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3})*(?!\.?\w)")
_SEARCHED_PASSAGES, _MOST_CLAUSES, _WORDS_OF_A_NAME = 200, 5, 2


def named_clauses(evidence: Evidence, asked: Asked) -> list[Excerpt]:
    """Each file's, unless the question has more words of one file's name than of the others'."""
    numbers = _NUMBER.findall(asked.text)
    if len(numbers) != 1 or asked.form not in ("summary", "passage"):
        return []
    place = f"clause {numbers[0]}"
    # "Section 4.2" means the clause too, but "a delay of 4.2 days" does not.
    is_the_topic = asked.form == "summary" and "." in place and len(asked.topic.split()) <= _WORDS_OF_A_NAME
    if place not in asked.text.lower() and not is_the_topic:
        return []
    found: list[Excerpt] = []
    for hit in evidence.by_words.search(numbers[0], _SEARCHED_PASSAGES):
        whole = Excerpt.whole(hit)
        if hit.location == place:
            found.append(whole)
        elif "." in place:  # A PDF file is cited by its pages.
            starts = [each.positions[0] for each in whole.sentences if each.opens_paragraph]
            paragraphs = map(range, starts, [*starts[1:], whole.positions.stop])
            found += [
                own for each in paragraphs if (own := Excerpt(hit, each)).text.startswith(f"{numbers[0]} ")
            ]
    most = max((evidence.covered(each.subject_terms) for each in found), default=0)
    return [each for each in found if evidence.covered(each.subject_terms) == most][:_MOST_CLAUSES]
