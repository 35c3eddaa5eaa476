"""Episodes and lists of them, as the page takes them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.evaluation.marks import Marks
from weebill.evaluation.summary import EpisodeRow, result_by
from weebill.kernel.episode import Episode
from weebill.kernel.prompts import prompts_of
from weebill.tools.ledger import brief_call
from weebill.ui.web.answer_view import answer_view
from weebill.ui.web.formatting import folded, parts_of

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
        words = folded(self.q).split()
        return [
            row
            for row in rows.values()
            if (not self.result or self.result == result_by(metric, row))
            and (not self.diagnosis or self.diagnosis == row.diagnosis)
            and (not self.mark or self.mark == mark_name(marks.get(row.id)))
            and (not words or _has_all(row, words))
        ]


def episode_view(episode: Episode) -> dict[str, Any]:
    view = episode.model_dump(mode="json", exclude={"history"})
    for shown, step, prompt in zip(view["steps"], episode.steps, prompts_of(episode), strict=True):
        parts = list(parts_of(step))
        call = brief_call(step.action) if step.action and any(x.kind == "action" for x in parts) else None
        shown |= {"parts": parts, "call": call, "prompt": prompt}
    return view | answer_view(episode)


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


def _has_all(row: EpisodeRow, words: Sequence[str]) -> bool:
    text = folded(" ".join((row.id, row.task, row.answer or "", *row.expected)))
    return all(word in text for word in words)


def _clipped(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
