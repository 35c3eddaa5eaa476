"""Whether the sentences that were shown can hold an answer, which a small model judges badly."""

import re

from weebill.answer.evidence import TELLING_COVERAGE, Evidence
from weebill.search.names import names_in
from weebill.search.question import Question, heart_of
from weebill.search.statements import Statement, terms_of
from weebill.search.words import content_terms, terms

# The share of the question below which the documents are taken to hold nothing on it.
_LEAST_COVERAGE, _LEAST_WITHOUT_NAME = 0.15, 0.55
_TELLING_SIMILARITY, _FEWEST_TELLING_TERMS = 0.4, 3

_COPULA = re.compile(r" (?:is|are|was|were|=) |: ")


def is_beside_the_point(evidence: Evidence) -> bool:
    """Whether the shown sentences hold too little of the question for any answer to rest on them."""
    shown = terms_of(evidence.shown)
    asked = heart_of(evidence.question.text)
    question = Question.weigh(asked, evidence.source)
    coverage = max(question.covered_by(shown), evidence.question.covered_by(shown))
    # Asked about a name that it is not shown, a small model answers about another.
    misses_name = any(not shown.issuperset(content_terms(name)) for name in names_in(asked))
    matched = len(shown.intersection(question.weights))
    if misses_name and matched < _FEWEST_TELLING_TERMS:
        return coverage < _LEAST_WITHOUT_NAME
    is_meant = any(each.passage.similarity >= _TELLING_SIMILARITY for each in evidence.shown)
    return coverage < _LEAST_COVERAGE and matched < 2 and not is_meant


def is_to_the_point(evidence: Evidence) -> bool:
    """Whether one sentence holds so much of the question that it can hardly be about anything else."""
    question = evidence.question
    return any(
        question.covered_by(each.terms | each.context) >= TELLING_COVERAGE
        # One or two words may be a passing mention, unless the sentence goes on to say what they are.
        and (len(question.weights) >= _FEWEST_TELLING_TERMS or _is_defined_in(each, question))
        for each in evidence.shown
    )


def _is_defined_in(statement: Statement, question: Question) -> bool:
    subject, *rest = _COPULA.split(statement.text, maxsplit=1)
    return bool(rest) and question.covered_by(terms(subject)) >= TELLING_COVERAGE
