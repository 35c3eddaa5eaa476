"""Whether an excerpt is about the thing that was asked about, and not about its neighbour."""

import math
from collections.abc import Iterable, Sequence
from itertools import filterfalse, pairwise

from weebill.answer.evidence import Evidence, Lead, terms_of
from weebill.answer.excerpts import Excerpt, labelled
from weebill.models.encoders import rate
from weebill.search.names import names_in
from weebill.search.words import content_terms, terms

Features = dict[str, float]

_WIDEST_MARGIN = 5


def relevance(evidence: Evidence, lead: Lead) -> Features:
    """What the search and some counting can tell."""
    held, rarity, excerpt = terms_of(lead.parts), evidence.rarity, lead.excerpt
    missing = rarity.keys() - held - excerpt.widened(before=1).terms
    named = {*content_terms(" ".join(names_in(evidence.question))), *filterfalse(str.isalpha, rarity)}
    phrases = set(pairwise(content_terms(evidence.question)))
    rows = [each.excerpt for each in evidence.rated if each.excerpt.is_row and each.excerpt != excerpt]
    best_row = max(map(evidence.fit, rows if excerpt.is_row else ()), default=(-1, 0))
    fit = evidence.fit(excerpt)
    return {
        "rating": lead.rating,
        "margin": margin(lead, rivals(evidence, lead)),
        "rank": 1 / (1 + evidence.ranks.get(excerpt.passage.id, 0)),
        "length": math.log(len(rarity) or 1),
        "phrases": len(phrases.intersection(pairwise(content_terms(labelled(lead.parts)))))
        / (len(phrases) or 1),
        "in_passage": evidence.covered(held | Excerpt.whole(excerpt.passage).terms),
        "in_subject": evidence.covered(excerpt.subject_terms),
        # A word that the sources use elsewhere is missed more than one that only the user would say.
        "missing": evidence.covered(missing - evidence.unknown),
        "unknown": evidence.covered(evidence.unknown),
        "name_missing": float(bool(missing & named)),
        "hops": len(lead.parts) - 1,
        # The encoders learnt from prose. They underrate a row, and can't tell it from the next.
        "is_row": float(excerpt.is_row),
        "is_whole_row": float(excerpt.is_row and not missing),
        "row_missing": evidence.covered(missing) * excerpt.is_row,
        "row_name_missing": float(excerpt.is_row and bool(missing & named)),
        "named_cell": fit[1],
        "better_row": float(best_row > fit),
        "rival_row": float(best_row >= fit),
    }


def rivals(evidence: Evidence, lead: Lead) -> list[Lead]:
    passage = lead.excerpt.passage
    return [each for each in (*evidence.leads, *evidence.rated) if each.excerpt.passage != passage]


def margin(lead: Lead, others: Iterable[Lead]) -> float:
    return min([_WIDEST_MARGIN, *(lead.rating - each.rating for each in others)])


def gap(evidence: Evidence, grounds: Sequence[Excerpt]) -> float:
    """How much better they would answer the question without the words that they lack.

    It is small if they have those words' sense, and large if they are about something else.
    """
    lacking, text = evidence.rarity.keys() - terms_of(grounds), labelled(grounds)
    rest = " ".join(word for word in evidence.question.split() if lacking.isdisjoint(terms(word)))
    return max(rate(rest, [text])[0] - evidence.rating(text), 0) if lacking else 0
