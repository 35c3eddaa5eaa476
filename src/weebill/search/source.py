"""What every searchable source offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from weebill.kernel.episode import Citation


@dataclass(frozen=True)
class Passage:
    """A few paragraphs at most, all from one place in one page."""

    id: str
    title: str
    """The page's title. A page is a file, or one `{title, text}` record of a file."""
    text: str
    source: str
    """The file, relative to the folder that was given, or its name if the file itself was."""
    location: str | None = None
    """Where a reader finds it: `page 3`, `row 12`, `slide 2`, `lines 40-52`."""
    heading: str | None = None
    """The heading that it stands under, if that is not the title."""
    url: str | None = None
    modified: str | None = None
    """The day on which its file was last changed: `2024-03-05`."""
    score: float = 0.0
    is_snippet: bool = False
    """It is what a search engine shows of a page, and that page can't be opened."""
    closest: range = range(0)
    """After a search by meaning, the positions of its sentences that are closest to the query."""
    similarity: float = 0.0
    """How close its closest sentences are, up to 1."""

    def cite(self, quote: str) -> Citation:
        """A citation of part of the text. Every citation is made here, so none quotes what isn't there."""
        if quote not in self.text:
            raise ValueError(f"{self.source} does not hold the quote {quote!r}")
        return Citation(
            source=self.source,
            location=self.location,
            url=self.url,
            quote=quote,
            title=self.title,
            heading=self.heading,
        )


def subject_of(passage: Passage) -> str:
    """The nearest heading, or else the title. On a wiki, a heading such as "Early life" says too little."""
    return passage.title if passage.url else (passage.heading or passage.title).rpartition(" > ")[2]


def labelled(passage: Passage, text: str) -> str:
    """Some of a passage's text after its subject, unless it names that itself."""
    subject = subject_of(passage)
    return text if subject.partition(" (")[0].casefold() in text.casefold() else f"{subject}: {text}"


@runtime_checkable
class Source(Protocol):
    """Pages that can be searched. It may be called from several threads at once."""

    def search(self, query: str, limit: int) -> list[Passage]:
        """The passages that best match plain words, best first."""

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        """The passages, in order, of the page with this title in any letter case. Empty if there is none."""

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        """Each term's inverse document frequency, as BM25 has it. Terms come from `words.terms`."""
