"""Episodes and lists of them, as the page takes them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.evaluation.marks import Marks
from weebill.evaluation.summary import EpisodeRow, result_by
from weebill.kernel.answers import CITATION, cited_numbers
from weebill.kernel.episode import Episode
from weebill.kernel.prompts import prompts_of
from weebill.ui.web.formatting import caveats_of, confidence_of, parts_of, result_of

PAGE_ROWS = 50
_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class Filter:
    """Which of a run's episodes to list. Each field is a query parameter, and empty means any."""

    q: str = ""
    result: str = ""
    diagnosis: str = ""
    mark: str = ""
    metric: str = ""

    def apply(
        self, rows: Mapping[str, EpisodeRow], marks: Mapping[str, Marks], metric: str | None
    ) -> list[EpisodeRow]:
        words = self.q.casefold().split()
        return [
            row
            for row in rows.values()
            if (not self.result or self.result == result_by(metric, row))
            and (not self.diagnosis or self.diagnosis == row.diagnosis)
            and (not self.mark or self.mark == mark_name(marks.get(row.id)))
            and (not words or _has_all(row, words))
        ]


def episode_view(episode: Episode) -> dict[str, Any]:
    view = episode.model_dump(mode="json")
    for shown, step, prompt in zip(view["steps"], episode.steps, prompts_of(episode), strict=True):
        shown |= {"parts": list(parts_of(step)), "prompt": prompt}
    view |= {"pieces": list(_pieces(episode)), "caveats": caveats_of(episode)}
    return view | {"sureness": confidence_of(episode)}


def row_view(row: EpisodeRow, metric: str | None, marks: Marks | None = None) -> dict[str, Any]:
    return {
        "id": row.id,
        "task": _clipped(row.task),
        "answer": row.answer and _clipped(row.answer),
        "expected": _clipped(" | ".join(row.expected)),
        "result": result_by(metric, row),
        "end": row.end,
        "diagnosis": row.diagnosis,
        "seconds": row.usage.seconds,
        "mark": mark_name(marks),
    }


def page_of(listed: Sequence[Any], page: int) -> tuple[Sequence[Any], dict[str, int]]:
    """One page's share, and where it stands. Pages count from 1, and one past the end is the last."""
    pages = max(1, -(-len(listed) // PAGE_ROWS))
    page = min(max(page, 1), pages)
    return listed[(page - 1) * PAGE_ROWS : page * PAGE_ROWS], {
        "page": page,
        "pages": pages,
        "total": len(listed),
    }


def result_counts(rows: Mapping[str, EpisodeRow], metric: str | None) -> dict[str, int]:
    return dict(Counter(result_by(metric, row) for row in rows.values()))


def mark_name(marks: Marks | None) -> str:
    if marks is None:
        return "unmarked"
    return marks.verdict or ("corrected" if marks.answer else "steps")


def _pieces(episode: Episode) -> Iterator[str | int]:
    """The result as text and citations' numbers. Only a drafted answer has any: `argv[1]` is no citation."""
    text, done = result_of(episode), 0
    for found in CITATION.finditer(text) if episode.draft else ():
        numbers = cited_numbers(found[0])
        if all(0 < number <= len(episode.citations) for number in numbers):
            yield text[done : found.start()]
            yield from numbers
            done = found.end()
    yield text[done:]


def _has_all(row: EpisodeRow, words: Sequence[str]) -> bool:
    text = " ".join((row.id, row.task, row.answer or "", *row.expected)).casefold()
    return all(word in text for word in words)


def _clipped(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
