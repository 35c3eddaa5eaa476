"""Which regions a task is about: first by what it spells out, then by the product's search."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from weebill.kernel.errors import InputError, OutageError
from weebill.models.encoders import Embedder, rate
from weebill.search.ranking import fused, ranked_by_words
from weebill.search.source import Passage
from weebill.search.words import STOP_WORDS, content_terms, terms
from weebill.workspace.mentions import Mentions, holds, is_test
from weebill.workspace.outline import Region, regions
from weebill.workspace.project import PROSE, Project

_EMBEDDED, _EMBEDDED_CHARACTERS, _RATED, _RATED_CHARACTERS = 120, 300, 12, 900
_FEW_REGIONS = 4


def apart(text: str) -> str:
    """With the words of camel-case names too."""
    return " ".join(
        [text, *re.findall(r"[A-Z][a-z]+|(?<![a-z])[a-z]+(?=[A-Z])", " ".join(_camel_names(text)))]
    )


def _camel_names(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if word[1:] != word[1:].lower()]


def by_words(query: str, texts: Sequence[tuple[str, str]]) -> list[int]:
    """The places of the titled texts that share a word with the query, the best first."""
    return [int(each.id) for each in _by_words(query, _passages(texts))]


def searched(query: str, texts: Sequence[tuple[str, str]], many: int = _RATED) -> list[int]:
    """The places of all the titled texts, the best first. Among many, the encoders have their say too."""
    passages = _passages(texts)
    ranked = _by_words(query, passages)
    if len(passages) > many:
        with suppress(InputError, OutageError):  # Without the encoders, as when offline, the words decide.
            pool = list(dict.fromkeys([*(int(each.id) for each in ranked), *range(len(texts))]))[:_EMBEDDED]
            plain = {place: " ".join(" ".join(texts[place]).replace("_", " ").split()) for place in pool}
            vectors = Embedder()([query, *(plain[place][:_EMBEDDED_CHARACTERS] for place in pool)])
            alike = [passages[pool[number]] for number in (vectors[1:] @ -vectors[0]).argsort()]
            best = fused([ranked, alike])[:_RATED]
            ratings = rate(query, [plain[int(each.id)][:_RATED_CHARACTERS] for each in best])
            rated = sorted(best, key=lambda each: -ratings[best.index(each)])
            ranked = fused([rated, ranked, alike])
    return list(dict.fromkeys([*(int(each.id) for each in ranked), *range(len(texts))]))


def _passages(texts: Sequence[tuple[str, str]]) -> list[Passage]:
    return [
        Passage(str(place), title, apart(" ".join([*text.split(), title])), "")
        for place, (title, text) in enumerate(texts)
    ]


def _by_words(query: str, passages: Sequence[Passage]) -> list[Passage]:
    wanted = set(content_terms(apart(query)))
    holders = Counter(term for each in passages for term in wanted.intersection(terms(each.text)))
    rarity = {
        term: math.log(1 + (len(passages) - n + 0.5) / (n + 0.5)) for term, n in sorted(holders.items())
    }
    return ranked_by_words(query, passages, rarity)


class Locator:
    def __init__(self, project: Project, said: Mentions) -> None:
        self._project, self._said = project, said

    @cached_property
    def regions(self) -> list[Region]:
        names = dict.fromkeys([*self._said.files, *self._project.searchable])
        return [each for name in names for each in regions(name, self._project.text(name) or "")]

    @cached_property
    def defined(self) -> set[str]:
        return {each.name for each in self.regions if each.name}

    @cached_property
    def names(self) -> list[str]:
        """The task's names of code. A word that names a definition is one if it is in no dictionary."""
        plain = [word for word in self._said.words if word in self.defined and word not in self._said.names]
        with suppress(InputError, OutageError):
            if len(self.regions) > _RATED:
                plain = [word for word in plain if not Embedder().knows(word.lower()) or word.istitle()]
        return [*self._said.names, *(word for word in plain if word.lower() not in STOP_WORDS)]

    def ranked(self, among: Sequence[Region] | None = None, to_change: bool = False) -> list[Region]:
        """Only those with the most facts for them. The search orders these."""
        among = self.regions if among is None else among
        facts = [self._facts(each, to_change) for each in among]
        most = max(facts, default=())
        best = [each for each, own in zip(among, facts, strict=True) if own == most]
        texts = [(each.name, f"{each.owner} {each.text} {each.file}") for each in best]
        return [best[place] for place in searched(self._said.text, texts, many=_FEW_REGIONS)]

    def _facts(self, region: Region, to_change: bool) -> tuple[int, ...]:
        """The weightiest first."""
        said, file = self._said, region.file
        is_source = not (is_test(file) or file.endswith(PROSE) or file.rpartition("/")[2].isupper())
        has_owner = bool(region.owner) and region.owner in self.names
        is_named = region.name in self.names
        is_named |= bool(region.name) and f"{region.owner}.{region.name}" in said.text
        phrases = [each for each in said.quoted if " " in each.strip()]
        return (
            # A test that is named tells what is wrong, and is seldom what is to change.
            file in said.files and not is_test(file),
            not is_test(file),
            sum(holds(region.text, each) for each in phrases),
            is_source * (has_owner + is_named),
            is_named and to_change and region.kind != "class",
            is_source,
        )


def foremost(project: Project, said: Mentions, count: int) -> list[str]:
    """As many files as there is room to list."""
    names = project.searchable
    texts = [(name, project.text(name) or "") for name in names] if len(project.files) > count else []
    ranked = (names[place] for place in by_words(said.text, texts))
    return list(dict.fromkeys([*said.files, *ranked, *project.listed]))[:count]
