"""A passage's sentences, each with what is needed to judge it apart from the others."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import takewhile

from weebill.search.names import names_in, without_qualifier
from weebill.search.sentences import sentence_spans
from weebill.search.source import Passage, subject_of
from weebill.search.words import content_terms, terms

_LONGEST_REPLY = 3
_OPENS_WITH_PRONOUN = re.compile(r"(?:It|Its|He|His|She|Her|They|Their|This|These|That)\b")
_LIST_ITEM = re.compile(r"[-*+•◦▪‣–]\s|\(?\d{1,3}[.)]\s")


@dataclass(frozen=True)
class Sentence:
    """One sentence, list item or table row."""

    passage: Passage
    position: int
    text: str = field(compare=False)
    terms: frozenset[str] = field(compare=False)
    context: frozenset[str] = field(compare=False)
    """Terms that it is about without holding them: of its folder, title and heading, or its antecedent."""
    leans_back: bool = field(compare=False)
    """It opens with a pronoun that only the sentence before it explains."""
    item: int | None = field(compare=False)
    """Where the list item that it is in begins."""

    @cached_property
    def names(self) -> dict[str, frozenset[str]]:
        """Each name in it, with the name's terms."""
        return {name: frozenset(content_terms(name)) for name in names_in(self.text)}

    @property
    def is_item(self) -> bool:
        return bool(_LIST_ITEM.match(self.text))


@lru_cache(maxsize=256)
def sentences_in(passage: Passage) -> tuple[Sentence, ...]:
    """The passage's sentences in order."""
    folders = "" if passage.url else passage.source.rpartition("/")[0]
    about = frozenset(terms(f"{folders} {passage.title} {passage.heading or ''}"))
    spans = list(sentence_spans(passage.text))
    sentences = [(text := passage.text[start:end], frozenset(terms(text))) for start, end in spans]
    # Where the passage opens by naming its subject, as an encyclopedia does, a pronoun means that subject.
    subject = set(content_terms(without_qualifier(subject_of(passage))))
    opening = sentences[0][1] if sentences else frozenset()
    has_subject = 2 * len(subject & opening) >= len(subject) and not opening <= about
    statements, item = [], None
    for position, (text, own) in enumerate(sentences):
        if not position or "\n" in passage.text[spans[position - 1][1] : spans[position][0]]:
            item = position if _LIST_ITEM.match(text) else None
        leans_back = position > 0 and not has_subject and bool(_OPENS_WITH_PRONOUN.match(text))
        context = about | sentences[position - 1][1] if leans_back else about
        context |= sentences[item][1] if item not in (None, position) else frozenset()
        statements.append(Sentence(passage, position, text, own, context, leans_back, item))
    return tuple(statements)


def completion_of(statement: Sentence) -> list[Sentence]:
    """What the statement is incomplete without: its antecedent, the rest of its list, or its answer."""
    around = sentences_in(statement.passage)
    before, after = around[: statement.position][::-1], around[statement.position + 1 :]
    if statement.text.endswith(("?", "？")):
        return list(takewhile(lambda each: not each.text.endswith(("?", "？")), after[:_LONGEST_REPLY]))
    own_item = [each for each in around if statement.item is not None and each.item == statement.item]
    if len(own_item) > 1:
        return own_item
    items = list(takewhile(lambda each: each.item is not None, after))
    if statement.text.rstrip("*").endswith(":"):
        return items or list(after[:_LONGEST_REPLY])
    if statement.is_item:
        above = list(takewhile(lambda each: each.item is not None, before))
        lead_in = [each for each in before[len(above) :][:1] if each.text.rstrip("*").endswith(":")]
        return lead_in + above + items
    return list(before[:1]) if statement.leans_back or (before and before[0].text.endswith("?")) else []


def bare_title(passage: Passage) -> str:
    """The title as a sentence would name it."""
    return without_qualifier(passage.title)
