"""A few sentences of a passage, and the list or paragraph that they are a part of."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from weebill.kernel.episode import Citation
from weebill.search.sentences import sentence_spans
from weebill.search.source import Passage
from weebill.search.words import terms

_LIST_ITEM = re.compile(r"[-*+•◦▪‣–]\s|\(?(?:\d{1,3}|[a-z])[.)]\s")
_ROW = re.compile(r"[^:;]+: [^;]*; [^:;]+: ")


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    positions: range
    """Of its sentences. A list item's or a table row's line is a sentence too."""

    @classmethod
    def whole(cls, passage: Passage) -> "Excerpt":
        return cls(passage, range(len(_spans(passage.text))))

    @property
    def start(self) -> int:
        return _spans(self.passage.text)[self.positions[0]][0]

    @cached_property
    def text(self) -> str:
        return self.passage.text[self.start : _spans(self.passage.text)[self.positions[-1]][1]]

    @property
    def subject(self) -> str:
        return ": ".join(filter(None, (self.passage.title, self.passage.heading)))

    @property
    def labelled(self) -> str:
        return f"{self.subject}: {self.text}"

    @cached_property
    def subject_terms(self) -> frozenset[str]:
        """With those of its folder, which may name the product that it is about."""
        folder = "" if self.passage.url else self.passage.source.rpartition("/")[0]
        return frozenset(terms(f"{folder} {self.subject}"))

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.subject_terms.union(terms(self.text))

    @property
    def sentences(self) -> list["Excerpt"]:
        return [Excerpt(self.passage, range(each, each + 1)) for each in self.positions]

    @property
    def is_row(self) -> bool:
        return bool(_ROW.match(self.text))

    @property
    def is_item(self) -> bool:
        """Whether its line is a list item, or is indented under one."""
        line = self.passage.text[self.passage.text.rfind("\n", 0, self.start) + 1 :]
        return bool(_LIST_ITEM.match(line)) or line[:1] in " \t"

    @property
    def leads_in(self) -> bool:
        """Whether it announces what follows, or asks what that answers."""
        return self.text.rstrip("*_").endswith((":", "?", "？"))

    @property
    def opens_line(self) -> bool:
        return not self.positions[0] or self.passage.text[: self.start].rstrip(" \t").endswith("\n")

    @property
    def opens_paragraph(self) -> bool:
        return not self.positions[0] or self.passage.text[: self.start].rstrip(" \t").endswith("\n\n")

    def widened(self, before: int = 0, after: int = 0) -> "Excerpt":
        stop = min(self.positions.stop + after, len(_spans(self.passage.text)))
        return Excerpt(self.passage, range(max(self.positions.start - before, 0), stop))

    def around(self, start: int, end: int) -> "Excerpt":
        """Its sentences that hold these characters of the passage."""
        spans = _spans(self.passage.text)
        held = [at for at in self.positions if spans[at][1] > start and spans[at][0] < end] or self.positions
        return Excerpt(self.passage, range(held[0], held[-1] + 1))

    def cite(self) -> Citation:
        return self.passage.cite(self.text)


def joined(sentences: Iterable[Excerpt]) -> list[Excerpt]:
    """Sentences that follow each other, as one excerpt for each passage."""
    runs = [list(run) for _, run in groupby(sentences, lambda each: each.passage.id)]
    return [Excerpt(run[0].passage, range(run[0].positions[0], run[-1].positions.stop)) for run in runs]


def labelled(excerpts: Sequence[Excerpt]) -> str:
    return "\n".join(each.labelled for each in excerpts)


@lru_cache(maxsize=256)
def _spans(text: str) -> list[tuple[int, int]]:
    return list(sentence_spans(text))
