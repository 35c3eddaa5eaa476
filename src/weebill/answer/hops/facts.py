"""One hop: a simple question is searched for and read, and what it finds gets its chance of being right."""

import math
from dataclasses import dataclass

from weebill.answer import checker
from weebill.answer.checker import Value
from weebill.answer.evidence import Evidence, Lead
from weebill.answer.excerpts import Excerpt
from weebill.answer.fitted import head, log_odds
from weebill.answer.hops.quantities import amounts_in, date_in
from weebill.answer.relevance import Features
from weebill.answer.replies import bare_text
from weebill.models.encoders import infer, rate
from weebill.search.names import without_qualifier
from weebill.search.source import Passage, Source
from weebill.search.windows import windows_of
from weebill.search.words import content_terms, terms

VERDICT = "verdict"
# What a thought may say that it seeks, as the training data words it.
_FIGURES, _NAMES = ("date", "year", "number"), ("person", "place")
_HITS, _WHOLLY_RATED, _RATED, _READ = 7, 3, 11, 3
_FARTHEST_BEHIND = 6  # In log odds. An excerpt that is rated so far below the best is not read.
_AS_READ = ("odds", "likelihood", "rating", "grounds_rating", "weakest_match", "name_missing")


@dataclass(frozen=True)
class Fact:
    """An answer to one hop's question."""

    evidence: Evidence
    text: str
    sentence: Excerpt
    chance: float
    value: Value | None = None
    """None for a query's result, and for a yes or a no, whose `odds` are those of a yes."""
    features: Features | None = None
    odds: float = 0.0
    rows: tuple[Excerpt, ...] = ()
    """Those that a query used. The first is its `sentence`."""
    wording: str = ""
    """A query's result, with what was asked of the table."""

    @property
    def grounds(self) -> tuple[Excerpt, ...]:
        return self.rows or (self.sentence,)


def read_facts(evidence: Evidence, sought: str) -> list[Fact]:
    """The likeliest first."""
    if not evidence.leads:
        return []
    if sought == VERDICT:
        return [_verdict(evidence)]
    values = [checker.read_value(evidence, each) for each in evidence.leads]
    facts = []
    for value in (each for each in values if any(map(str.isalnum, bare(each)))):
        features = _features(evidence, value, values, sought)
        facts.append(
            Fact(evidence, bare(value), value.sentence, head("hop").chance(features), value, features)
        )
    return sorted(facts, key=lambda each: -each.chance)


def search_for_hop(source: Source, question: str) -> Evidence:
    """A hop names its subject, so it reads fewer pages than a whole question does, and more of the first."""
    evidence, hits = Evidence(source, question), source.search(question, _HITS)
    evidence.ranks = {hit.id: rank for rank, hit in enumerate(hits)}
    pages = [_windows(evidence, hit) for hit in hits]
    windows = [each for page in pages for each in page[:1]]
    windows += [each for page in pages[:_WHOLLY_RATED] for each in page[1:]][: _RATED - len(windows)]
    ratings = rate(question, [each.labelled for each in windows])
    leads = [Lead((each,), rating) for each, rating in zip(windows, ratings, strict=True)]
    evidence.rated = sorted(leads, key=lambda each: -each.rating)
    evidence.leads = [
        each for each in evidence.rated[:_READ] if max(ratings) - each.rating < _FARTHEST_BEHIND
    ]
    return evidence


def _windows(evidence: Evidence, passage: Passage) -> list[Excerpt]:
    """Those with most of the question come first. A table's rows stand alone."""
    windows = [Excerpt(passage, each) for each in windows_of(passage)]
    rows = [each for window in windows for each in window.sentences if each.is_row]
    apart = rows + [window for window in windows if not all(each.is_row for each in window.sentences)]
    return sorted(apart, key=lambda each: -evidence.covered(each.terms))


def bare(value: Value) -> str:
    """On one line."""
    return " ".join(bare_text(value).split())


def is_wrong_kind(text: str, sought: str) -> bool:
    """Such as a date where a place is sought."""
    if sought in _FIGURES:
        return not (any(map(str.isdigit, text)) or amounts_in(text))
    return sought in _NAMES and bool(date_in(text))


def _features(evidence: Evidence, value: Value, all_read: list[Value], sought: str) -> Features:
    said, asked = set(content_terms(value.text)), set(terms(evidence.question))
    title = set(content_terms(without_qualifier(value.sentence.passage.title)))
    return {name: value.features[name] for name in _AS_READ} | {
        "promise": log_odds(value.promise),
        "behind": value.lead.rating - evidence.leads[0].rating,
        "missing": 1 - evidence.covered(value.lead.excerpt.terms),
        "page_is_named": evidence.covered(title) * (title <= asked),
        "echo": len(said & asked) / (len(said) or 1),
        "seconded": sum(
            bool(said & set(content_terms(each.text)) - asked) for each in all_read if each is not value
        ),
        "figure_wanted": float(sought in _FIGURES),
        "wrong_kind": float(is_wrong_kind(value.text, sought)),
        "no_news": float(said <= asked),
        "length": math.log(len(value.text.split())),
    }


def mean_the_same(one: str, other: str) -> bool:
    """As `Dutch` and `Netherlands` do. The entailment model overlooks a digit, so figures never do."""
    # As bare words, any two of a kind seem alike to it.
    first, second = (f"It is from {each}." for each in (one, other))
    has_digit = any(map(str.isdigit, one + other))
    return not has_digit and infer(first, second).entailment + infer(second, first).entailment > 0


def _verdict(evidence: Evidence) -> Fact:
    lead = checker.best_lead(evidence)
    odds = checker.affirmation_odds(lead.excerpt.labelled, evidence.question)
    chance = evidence.covered(lead.excerpt.terms) / (1 + math.exp(-abs(odds)))
    return Fact(
        evidence, "yes" if odds > 0 else "no", checker.key_sentence(evidence, lead), chance, odds=odds
    )
