"""A wiki's articles as passages, and the passages that best fit a query."""

import re
from collections.abc import Collection, Sequence

from weebill.search.online.address import is_web_address
from weebill.search.online.rarity import estimate
from weebill.search.online.remote import with_own_id
from weebill.search.online.wiki_api import Article
from weebill.search.passages import split_page
from weebill.search.ranking import fused, ranked_by_words
from weebill.search.readers import Block, Page, cleaned
from weebill.search.readers.wikitext import Sections, article_blocks, tidy
from weebill.search.source import Passage
from weebill.search.words import content_terms

MOST_PASSAGES = 40

_HEADING = re.compile(r"(={1,6}) (.*) \1")
# TextExtracts spells a formula out, a symbol on each indented line, and then gives its TeX.
_FORMULA = re.compile(r"\n(?:  .*\n)+?  +\{\\(?:display|text)style (.*)\}\n(?: *\n)?")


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
    rarity = {term: estimate(term) for term in content_terms(query)}
    by_words = ranked_by_words(query, [passage for passages in pages for passage in passages], rarity)
    openings = [passages[0] for passages in pages if passages]
    # A query that is just a page's name asks what that page is about.
    named = [each for each in openings if rarity and rarity.keys() == set(content_terms(each.title))]
    ranked = {each.id: each for each in (*named, *by_words, *openings)}
    return fused([list(ranked.values())])[:MOST_PASSAGES]


def _extract_blocks(article: Article) -> list[Block]:
    sections = Sections(article.title)
    for line in _FORMULA.sub(r"\1 ", article.extract).split("\n"):
        if heading := _HEADING.fullmatch(line.strip()):
            sections.heading(heading[2], len(heading[1]))
        else:
            sections.add(tidy(line))
    return sections.blocks
