"""Find the retrieved sentences that back an answer. The model never writes a quote: code picks it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from weebill.core.episode import Citation, Episode
from weebill.retrieval.names import names_in
from weebill.retrieval.question import Question
from weebill.retrieval.sentences import split_sentences
from weebill.retrieval.source import Source
from weebill.retrieval.words import content_terms, terms

_VERDICTS = ("yes", "no", "supports", "refutes")
_DECLINES = re.compile(
    r"(?:^|\b(?:is|are) )unknown\b|\bno (?:information|mention)\b"
    r"|\bnot (?:found|known|given|mention|specif|state|say|provide)",
    re.IGNORECASE,
)
# Words that join an answer to its question, and so need not stand in the source.
_FILLER = frozenset(terms("yes no only because approximately around"))
_MOST_CITATIONS = 4
# A longer answer may be put in other words; up to this many terms, it must stand in one sentence.
_SHORT_ANSWER = 5
_PARAPHRASE_SHARE = 0.6
_YES_NO_COVERAGE = 0.5
_WORTH_CITING = 0.15


def cite_answer(episode: Episode, query: str, source: Source, *, structured: bool, used_tools: bool) -> None:
    """Set the episode's `citations` and `supported`. A wordy way of finding nothing becomes `not_found`."""
    if episode.answer is None or episode.answer == "NOT ENOUGH INFO":
        return
    answer = "\n".join(_values(json.loads(episode.answer))) if structured else episode.answer
    evidence = [each for step in episode.steps for each in step.evidence]
    episode.citations = ground(answer, Question.weigh(query, source), evidence)
    if episode.citations:
        episode.supported = True
    elif used_tools:
        pass  # The answer may rest on their results, which are not sources.
    elif not structured and _DECLINES.search(answer):
        episode.answer, episode.end = None, "not_found"
    else:
        episode.supported = False


def _values(value: Any) -> Iterator[str]:
    """The texts and numbers in a JSON value."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield f"{value:.15g}" if isinstance(value, float) else str(value)


def ground(answer: str, question: Question, evidence: Sequence[Citation]) -> list[Citation]:
    """The sentences that hold the answer, then those that tie them to the question. Empty if none does."""
    held = {each: frozenset(terms(f"{each.title or ''} {each.quote}")) for each in evidence}
    if answer.strip(" .!").lower() in _VERDICTS:
        # No sentence holds a yes or a no. It rests on those that speak of what was asked.
        cited = _links(question, [], held)
        covered = question.covered_by(frozenset().union(*(held[each] for each in cited)))
        return cited if covered >= _YES_NO_COVERAGE else []
    cited = []
    for claim in split_sentences(answer):
        backing = _backing(
            frozenset(content_terms(claim)) - _FILLER or frozenset(terms(claim)), question, held
        )
        if not backing:
            return []
        cited += backing
    return _links(question, list(dict.fromkeys(cited)), held) if cited else []


def _backing(
    claim: frozenset[str], question: Question, held: dict[Citation, frozenset[str]]
) -> list[Citation]:
    """The one or two sentences that hold a claim."""

    def fit(each: Citation, wanted: frozenset[str]) -> tuple[int, bool, float]:
        linked = any(_share_name(each, other, question) for other in held if other is not each)
        return (
            len(wanted & held[each]),
            wanted <= set(terms(each.quote)),
            question.covered_by(held[each]) + linked / 4,
        )

    # Repeating the question's words proves nothing.
    news = claim.difference(question.weights) or claim
    if not held or not news:
        return []
    best = max(held, key=lambda each: fit(each, claim))
    if news <= held[best]:
        return [best]
    second = max(held, key=lambda each: fit(each, news - held[best]))
    missing = news - held[best] - held[second]
    if len(claim) <= _SHORT_ANSWER:
        return [second] if news <= held[second] else []
    invents_number = any(term[0].isdigit() for term in missing)
    if invents_number or len(missing) > (1 - _PARAPHRASE_SHARE) * len(news):
        return []
    return [best, second] if (news - held[best]) & held[second] else [best]


def _links(question: Question, cited: list[Citation], held: dict[Citation, frozenset[str]]) -> list[Citation]:
    """`cited`, and the sentences that account for the parts of the question that those leave out."""
    cited = list(cited)
    while len(cited) < _MOST_CITATIONS:
        covered = frozenset().union(*(held[each] for each in cited))
        gains = {each: question.covered_by(its_terms - covered) for each, its_terms in held.items()}
        worthy = [each for each, gain in gains.items() if gain >= _WORTH_CITING]
        if not worthy:
            break
        cited.append(
            max(worthy, key=lambda each: gains[each] + any(_share_name(each, c, question) for c in cited) / 2)
        )
    return cited


def _share_name(one: Citation, other: Citation, question: Question) -> bool:
    """Whether a name that the question doesn't give joins two sentences from different places."""
    if (one.source, one.location) == (other.source, other.location):
        return False
    there = set(terms(f"{other.title or ''} {other.quote}"))
    names = (set(content_terms(name)) for name in names_in(one.quote))
    return any(name <= there and not name <= question.weights.keys() for name in names)
