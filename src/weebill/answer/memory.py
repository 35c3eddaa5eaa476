"""What `improve` taught a quoter of some documents: the questions that each passage answers."""

import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from operator import mul
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from weebill.answer.excerpts import Excerpt
from weebill.answer.fitted import log_odds
from weebill.io import atomic_file, atomic_write
from weebill.kernel.errors import InputError
from weebill.models.encoders import Embedder
from weebill.models.encoders.loading import loaded_from
from weebill.models.quoter import taught_part
from weebill.models.tuned import task_hash
from weebill.search.schema import meaning_key
from weebill.search.source import Passage, Source

if TYPE_CHECKING:
    from weebill.models.encoders.network import Matrix, Network

FORMAT = 1
MEMORY_FILE, VECTORS_FILE, RERANKER = "memory.json", "questions.npy", "reranker"

_RECALLED = 2
RERATED = 6


class Place(BaseModel, frozen=True):
    """Some sentences of a passage. It lapses when the passage is edited or removed."""

    passage: int
    start: int
    stop: int

    @classmethod
    def of(cls, excerpt: Excerpt) -> "Place":
        sentences = excerpt.positions
        return cls(passage=meaning_key(excerpt.passage), start=sentences.start, stop=sentences.stop)

    def within(self, source: Source) -> Excerpt | None:
        index = getattr(source, "by_keywords", source)
        found = index.with_meaning_keys([self.passage], 1) if hasattr(index, "with_meaning_keys") else []
        return Excerpt(found[0], range(self.start, self.stop)) if found else None


class Correction(BaseModel):
    """A person's answer to one question."""

    answer: str
    grounds: list[Place]


class Learnt(BaseModel):
    """memory.json."""

    format: int = FORMAT
    embedder: str
    places: list[Place] = []
    """Where each question is answered, in the order of their vectors."""
    ranking: list[float] = []
    """What each of `Recall.signs` adds to an excerpt's rating."""
    shift: float = 0
    """What is added to the log odds of a quoted reply."""
    corrections: dict[str, Correction] = {}
    """By the question's hash."""
    rejections: dict[str, list[str]] = {}
    """By the question's hash, the hashes of the replies that were marked wrong."""


@dataclass
class Memory:
    learnt: Learnt
    vectors: "Matrix"
    reranker: Path | None = None
    """A copy that was tuned on the questions. The checker keeps the one that it was fitted to."""

    @classmethod
    def read(cls, folder: Path) -> "Memory":
        import numpy as np  # It is slow to import.

        try:
            learnt = Learnt.model_validate_json((folder / MEMORY_FILE).read_bytes())
            vectors = np.load(folder / VECTORS_FILE).astype(np.float32)
        except (OSError, EOFError, ValueError, ValidationError) as error:
            raise InputError(f"What was taught in {folder} is damaged: {error}") from None
        if learnt.format > FORMAT:
            raise InputError(f"{folder} is from a newer version of weebill. Upgrade to use it.")
        if learnt.embedder != Embedder().name:
            raise InputError(f"{folder} was taught with {learnt.embedder}. Set WEEBILL_EMBEDDER to that.")
        return cls(learnt, vectors, folder / RERANKER if (folder / RERANKER).is_dir() else None)

    def write(self, folder: Path) -> None:
        import numpy as np

        with atomic_file(folder / VECTORS_FILE) as file:
            np.save(file, self.vectors.astype(np.float16))
        if self.reranker:
            shutil.copytree(self.reranker, folder / RERANKER, dirs_exist_ok=True)
        atomic_write(folder / MEMORY_FILE, self.learnt.model_dump_json())

    def recall(self, question: str, without: int | None = None) -> "Recall":
        """`without` is the key of a passage to leave out."""
        places, nearest = self.learnt.places, dict[int, tuple[float, Place]]()
        if places:
            cosines = self.vectors @ Embedder()([question])[0]
            for at in cosines.argsort()[::-1].tolist():
                if places[at].passage != without and places[at].passage not in nearest:
                    nearest[places[at].passage] = float(cosines[at]), places[at]
        return Recall(self.learnt, nearest, partial(self._rate, question) if self.reranker else None)

    @cached_property
    def _network(self) -> "Network":
        assert self.reranker
        return loaded_from(self.reranker)

    def _rate(self, question: str, text: str) -> float:
        return float(self._network.read(self._network.encode(question, text))[0].item())


@dataclass(frozen=True)
class Recall:
    """The memory's view of one question. It changes nothing for documents that it was not taught."""

    learnt: Learnt = field(default_factory=lambda: Learnt(embedder=""))
    nearest: dict[int, tuple[float, Place]] = field(default_factory=dict)
    """For each passage, its nearest question's cosine and place. The nearest come first."""
    rerate: Callable[[str], float] | None = None

    def passages(self, source: Source) -> list[Passage]:
        """Those whose questions are most like this one. Other documents have none."""
        found = (place.within(source) for _, place in list(self.nearest.values())[:_RECALLED])
        return [replace(each.passage, closest=each.positions) for each in found if each]

    def rejected(self, question: str) -> list[str]:
        """The hashes of the answers to this very question that a person marked as wrong."""
        return self.learnt.rejections.get(task_hash(question), [])

    def signs(self, excerpts: Sequence[Excerpt]) -> list[tuple[float, float]]:
        """How near each one's passage's questions are, and its tuned rating, less their means."""
        nearness = [self.nearest.get(meaning_key(each.passage), (None,))[0] for each in excerpts]
        ratings = [self.rerate(each.labelled) if self.rerate else None for each in excerpts]
        return [*zip(_centred(nearness), _centred(ratings), strict=True)]

    def ratings(self, excerpts: Sequence[Excerpt], usual: Sequence[float], source: Source) -> list[float]:
        """They come best first. Only the first few are rated again, and the rest stay behind those."""
        if not (self.learnt.ranking and excerpts and self.passages(source)):
            return [*usual]
        first, signs = usual[:RERATED], self.signs(excerpts[:RERATED])
        # Two ratings are averaged, so that the checker meets margins of the size that it knows.
        mean, total = fmean(first), 1 + self.learnt.ranking[-1]
        new = [
            mean + (rating - mean + sum(map(mul, self.learnt.ranking, own))) / total
            for rating, own in zip(first, signs, strict=True)
        ]
        return [*new, *(min(each, *new) for each in usual[RERATED:])]

    def confidence(self, untaught: float, source: Source) -> float:
        if not (self.learnt.shift and self.passages(source)):
            return untaught
        return 1 / (1 + math.exp(-log_odds(untaught) - self.learnt.shift))


def _centred(values: Sequence[float | None]) -> list[float]:
    mean = fmean([each for each in values if each is not None] or [0])
    return [0 if each is None else each - mean for each in values]


def recall_of(model: str, question: str) -> Recall:
    """An empty one unless the model is a quoter that was taught documents."""
    file = taught_part(model, MEMORY_FILE)
    return _read(file, file.stat().st_mtime_ns).recall(question) if file else Recall()


@lru_cache(maxsize=2)
def _read(file: Path, _changed: int) -> Memory:
    return Memory.read(file.parent)
