"""Demonstrations in ReAct's manner, from questions with answers: open each page, then answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from weebill.kernel.answers import contains
from weebill.kernel.calls import Move
from weebill.kernel.episode import Action
from weebill.kernel.finish import finish_with
from weebill.papers.encyclopedia import SEARCH
from weebill.search.names import without_qualifier
from weebill.search.sentences import split_sentences
from weebill.search.source import Source
from weebill.search.words import content_terms, terms


class Labelled(NamedTuple):
    question: str
    answers: Sequence[str]
    supporting_titles: Sequence[str]


def demonstration(item: Labelled, searches: bool, thinks: bool, source: Source | None) -> Iterator[Move]:
    finish = finish_with(item.answers[0])
    if source is None or (not searches and not thinks):
        yield None, finish
        return
    titles = _pages(item, source)
    facts = [_fact(item, title, source) for title in titles]
    if searches:
        for title, learnt in zip(titles, ["", *facts], strict=False):
            search = Action(tool=SEARCH.name, arguments={"query": title})
            yield f"{learnt} I need to read about {title}.".strip() if thinks else None, search
        facts = facts[-1:]
    yield " ".join([*facts, f"So the answer is {item.answers[0]}."]) if thinks else None, finish


def _pages(item: Labelled, source: Source) -> list[str]:
    """The supporting pages, those that the question names first. Without any, the best hit."""
    titles = [each for each in item.supporting_titles if source.page(each, 1)]
    titles = titles or [hit.title for hit in source.search(item.question, 1)]
    return sorted(titles, key=lambda title: not contains(item.question, without_qualifier(title)))


def _fact(item: Labelled, title: str, source: Source) -> str:
    """The sentence of a page that holds the answer or the next page's name, and most of the question."""
    rarity = source.rarity(content_terms(item.question))
    wanted = [*item.answers, *(without_qualifier(each) for each in item.supporting_titles if each != title)]
    sentences = [each for passage in source.page(title, 1) for each in split_sentences(passage.text)]

    def fit(sentence: str) -> tuple[bool, float]:
        held = sum(rarity[term] for term in sorted(rarity.keys() & terms(sentence)))
        return any(contains(sentence, text) for text in wanted), held

    return max(sentences, key=fit)
