"""A wiki's articles as passages, and the passages that best fit a query."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from weebill.search.online.address import is_web_address
from weebill.search.online.rarity import estimate
from weebill.search.online.remote import with_own_id
from weebill.search.online.wiki_api import Article
from weebill.search.passages import PASSAGE_LENGTH, split_page
from weebill.search.readers import Block, Page, cleaned
from weebill.search.readers.wikitext import Sections, article_blocks, tidy
from weebill.search.source import Passage
from weebill.search.statements import bare_title
from weebill.search.words import content_terms, holds_phrase, terms

MOST_PASSAGES = 40

_HEADING = re.compile(r"(={1,6}) (.*) \1")
# TextExtracts spells a formula out, a symbol on each indented line, and then gives its TeX.
_FORMULA = re.compile(r"\n(?:  .*\n)+?  +\{\\(?:display|text)style (.*)\}\n(?: *\n)?")
# A passage scores the share of the query that it holds, from 0 to 1, with these adjustments.
_OPENS_PAGE = 0.15
_TITLE_IS_NAMED = 0.3
_FIRST_PAGE = 0.15  # and less for those that the wiki ranks lower
_EACH_FURTHER_PASSAGE = 0.8


def passages_of(article: Article, host: str, unseen_namespaces: Collection[str]) -> list[Passage]:
    """The wiki's own plain text where it gives one. Other sections and the infobox come from wikitext."""
    is_disambiguation = "disambiguation" in article.pageprops
    converted = article_blocks(article.title, article.wikitext, unseen_namespaces, is_disambiguation)
    # Only the wikitext has the exact titles of a disambiguation page's choices.
    extracted = [] if is_disambiguation and converted else _extract_blocks(article)
    covered = {block.location for block in extracted}
    blocks = extracted + [block for block in converted if block.location not in covered]
    url = article.fullurl if article.fullurl and is_web_address(article.fullurl) else None
    page = cleaned(Page(article.title, blocks, url, prose=False))
    return [with_own_id(each) for each in split_page(page, host, "")]


def best_passages(query: str, pages: Sequence[Sequence[Passage]]) -> list[Passage]:
    """`pages` are in the wiki's order. A page's opening counts even if it has no word of the query."""
    weights = {term: estimate(term) for term in content_terms(query)}
    total, words = sum(weights.values()) or 1.0, terms(query)
    scored = []
    for rank, passages in enumerate(filter(None, pages)):
        name = terms(bare_title(passages[0]))
        is_named = holds_phrase(words, name) and not weights.keys().isdisjoint(name)
        prior = _TITLE_IS_NAMED * is_named + _FIRST_PAGE / (1 + rank)
        scores = [_match(each, weights) / total for each in passages]
        scores[0] += _OPENS_PAGE
        ranked = sorted(zip(scores, passages, strict=True), key=lambda pair: -pair[0])
        scored += [
            replace(passage, score=round((prior + score) * _EACH_FURTHER_PASSAGE**place, 6))
            for place, (score, passage) in enumerate(ranked[:MOST_PASSAGES])
            if score
        ]
    return sorted(scored, key=lambda passage: -passage.score)[:MOST_PASSAGES]


def _match(passage: Passage, weights: dict[str, float]) -> float:
    """A term counts for more the more often it occurs, as in BM25, and fully if it is in the title."""
    title = set(terms(passage.title))
    counts = Counter(terms(f"{passage.heading or ''} {passage.text}"))
    half = 0.2 + 0.2 * len(passage.text) / PASSAGE_LENGTH
    return sum(
        weight * (1 if term in title else counts[term] / (counts[term] + half))
        for term, weight in weights.items()
    )


def _extract_blocks(article: Article) -> list[Block]:
    sections = Sections(article.title)
    for line in _FORMULA.sub(r"\1 ", article.extract).split("\n"):
        if heading := _HEADING.fullmatch(line.strip()):
            sections.heading(heading[2], len(heading[1]))
        else:
            sections.add(tidy(line))
    return sections.blocks
