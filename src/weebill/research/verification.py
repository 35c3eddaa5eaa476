"""Check a written answer's numbered citations against the snippets that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from weebill.kernel.answers import BRACKETED, MARKER, cited_numbers, without_citations, without_markers
from weebill.kernel.episode import Citation
from weebill.research.brackets import SourceBrackets
from weebill.research.claims import declines
from weebill.research.grounding import CitationFinder
from weebill.research.question import Question
from weebill.research.snippets import Snippet
from weebill.search.sentences import split_sentences

REPLACED, WRONG_CITATION = "sentence replaced by its source", "wrong citation"

_STOP_THEN_MARKERS = re.compile(rf"([.!?])((?:{MARKER.pattern})+)\.?")
_ATTRIBUTION = re.compile(
    rf"^(?:(?:According to|As stated in|Per)(?: results?)?(?:{MARKER.pattern})+,? |{BRACKETED} says that )"
)
_MARKER_THEN_STOP = re.compile(r"(?<=\][.!?])\s+")


@dataclass
class Verified:
    sentences: list[str] = field(default_factory=list)
    """Each ends in the numbers of its quotes, counted from 1 in `citations`."""
    citations: list[Citation] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)


def verify(answer: str, snippets: Sequence[Snippet], question: Question) -> Verified:
    """Keep each sentence that a snippet backs. One that names the wrong snippet is given the right one."""
    result = Verified()
    everything = CitationFinder(question, [quote for snippet in snippets for quote in snippet.quotes])
    brackets = SourceBrackets(quote.quote for snippet in snippets for quote in snippet.quotes)
    for written in _sentences(brackets.hide(answer)):
        claim = brackets.reveal(without_markers(_ATTRIBUTION.sub("", written))).strip()
        numbers = cited_numbers(written)
        claim = claim[:1].upper() + claim[1:] if _ATTRIBUTION.match(written) else claim
        if not any(map(str.isalnum, claim)) or any(
            without_citations(each) == _ended(claim) for each in result.sentences
        ):
            continue
        named = [quote for snippet in snippets if snippet.number in numbers for quote in snippet.quotes]
        quotes = CitationFinder(question, named).of_sentence(claim)
        if not quotes and (quotes := everything.of_sentence(claim)):
            result.repairs += (
                [] if set(quotes) & set(named) else [WRONG_CITATION if numbers else "missing citation"]
            )
        if not quotes:
            result.removed.append(claim)
            source = CitationFinder(question, named).instead_of(claim)
            # "The results do not say where…" shares its words with them, but is no fact.
            if source is None or source in result.citations or declines(claim):
                continue
            claim, quotes = brackets.reveal(without_markers(brackets.hide(source.quote))), [source]
            result.repairs.append(REPLACED)
        result.citations += [each for each in quotes if each not in result.citations]
        markers = "".join(f"[{n}]" for n in sorted(result.citations.index(each) + 1 for each in quotes))
        ended = _ended(claim)
        result.sentences.append(f"{ended[:-1]} {markers}{ended[-1]}")
    return result


def _sentences(answer: str) -> list[str]:
    """A number belongs to the sentence before it, on whichever side of the full stop it stands."""
    parts = _MARKER_THEN_STOP.split(_STOP_THEN_MARKERS.sub(r"\2\1", answer))
    return [sentence for part in parts for sentence in split_sentences(part)]


def _ended(sentence: str) -> str:
    return sentence if sentence.endswith((".", "!", "?", "。")) else f"{sentence.rstrip(',;: ')}."
