"""A few sentences of a passage, and the list or paragraph that they are a part of."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from weebill.answer.markup import as_shown, is_markdown
from weebill.kernel.episode import Citation
from weebill.search.sentences import sentence_spans
from weebill.search.source import Passage
from weebill.search.words import terms

_LIST_ITEM = re.compile(r"[-*+•◦▪‣–]\s|\(?(?:\d{1,3}|[a-z])[.)]\s")
_OUTLINE_NUMBER = re.compile(r"^\d{1,2}(?:\.\d{1,2})*\.\s+|^\d{1,2}(?:\.\d{1,2})+\s+(?=[A-Z])")
_FOLDER_JOINT = re.compile(r"[-_/]")
_CELL = re.compile(r"(?:^|; )[^:;]+: (.+?)(?=; [^:;]+: |$)")
_ROW = re.compile(r"[^:;]+: [^;]*; [^:;]+: ")


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    positions: range
    """Of its sentences. A list item's or a table row's line is a sentence too."""

    @classmethod
    def whole(cls, passage: Passage) -> "Excerpt":
        return cls(passage, range(len(_sentences(passage.text).spans)))

    @property
    def start(self) -> int:
        """Where `text` begins in the passage as it is shown."""
        return self._shown.spans[self.positions[0]][0]

    @cached_property
    def text(self) -> str:
        """Without Markdown's marks. Its citation has the file's own characters."""
        return self._shown.part(self.positions)

    @property
    def _shown(self) -> "_Sentences":
        text = self.passage.text
        return _without_marks(text) if is_markdown(self.passage.source) else _sentences(text)

    @property
    def _before(self) -> str:
        return self._shown.text[: self.start].rstrip(" \t")

    @property
    def subject(self) -> str:
        return ": ".join(filter(None, (self.passage.title, self.passage.heading)))

    @property
    def term(self) -> str:
        """What its own heading names, without that heading's number. A question names nothing."""
        own = _OUTLINE_NUMBER.sub("", (self.passage.heading or "").rpartition(" > ")[2])
        return "" if own.endswith("?") else own

    @property
    def labelled(self) -> str:
        return ": ".join(filter(None, (self._folder, self.subject, self.text)))

    @property
    def _folder(self) -> str:
        """In words. It may name the product that the text is about."""
        return "" if self.passage.url else _FOLDER_JOINT.sub(" ", self.passage.source.rpartition("/")[0])

    @cached_property
    def subject_terms(self) -> frozenset[str]:
        return frozenset(terms(f"{self._folder} {self.subject}"))

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.subject_terms.union(terms(self.text))

    @property
    def sentences(self) -> list["Excerpt"]:
        return [Excerpt(self.passage, range(each, each + 1)) for each in self.positions]

    @property
    def is_row(self) -> bool:
        return bool(_ROW.match(self.text))

    @cached_property
    def cells(self) -> dict[range, str]:
        """A row's values, by their place in `text`."""
        found = _CELL.finditer(self.text) if self.is_row and "\n" not in self.text else ()
        return {range(*each.span(1)): each[1] for each in found}

    @property
    def is_item(self) -> bool:
        """Whether its line is a list item, or is indented under one."""
        line = self._shown.text[self._shown.text.rfind("\n", 0, self.start) + 1 :]
        return bool(_LIST_ITEM.match(line)) or line[:1] in " \t"

    @property
    def opens_item(self) -> bool:
        return self.opens_line and bool(_LIST_ITEM.match(self.text))

    @property
    def leads_in(self) -> bool:
        """Whether it announces what follows, or asks what that answers."""
        return self.asks or self.text.rstrip("*_").endswith(":")

    @property
    def asks(self) -> bool:
        return self.text.rstrip("*_").endswith(("?", "？"))

    @property
    def opens_line(self) -> bool:
        return not self.positions[0] or self._before.endswith("\n")

    @property
    def opens_paragraph(self) -> bool:
        return not self.positions[0] or self._before.endswith("\n\n")

    def widened(self, before: int = 0, after: int = 0) -> "Excerpt":
        stop = min(self.positions.stop + after, len(self._shown.spans))
        return Excerpt(self.passage, range(max(self.positions.start - before, 0), stop))

    def around(self, start: int, end: int) -> "Excerpt":
        """Its sentences that hold these characters of the passage."""
        spans = self._shown.spans
        held = [at for at in self.positions if spans[at][1] > start and spans[at][0] < end] or self.positions
        return Excerpt(self.passage, range(held[0], held[-1] + 1))

    def cite(self) -> Citation:
        return self.passage.cite(_sentences(self.passage.text).part(self.positions))


def joined(sentences: Iterable[Excerpt]) -> list[Excerpt]:
    """Sentences that follow each other in a passage become one excerpt."""
    following = groupby(
        enumerate(sentences), lambda pair: (pair[1].passage.id, pair[1].positions[0] - pair[0])
    )
    runs = [[each for _, each in run] for _, run in following]
    return [Excerpt(run[0].passage, range(run[0].positions[0], run[-1].positions.stop)) for run in runs]


def first_cell(text: str) -> str | None:
    """What a row is about. None if the text is no row."""
    found = _CELL.match(text) if _ROW.match(text) else None
    return found[1] if found else None


def labelled(excerpts: Sequence[Excerpt]) -> str:
    return "\n".join(each.labelled for each in excerpts)


class _Sentences(NamedTuple):
    text: str
    spans: list[tuple[int, int]]

    def part(self, positions: range) -> str:
        return self.text[self.spans[positions[0]][0] : self.spans[positions[-1]][1]]


@lru_cache(maxsize=256)
def _sentences(text: str) -> _Sentences:
    return _Sentences(text, list(sentence_spans(text)))


@lru_cache(maxsize=256)
def _without_marks(text: str) -> _Sentences:
    shown, spans, previous_end = "", [], 0
    for start, end in _sentences(text).spans:
        shown += text[previous_end:start]
        sentence = as_shown(text, start, end)
        spans.append((len(shown), len(shown) + len(sentence)))
        shown, previous_end = shown + sentence, end
    return _Sentences(shown, spans)
