"""Turns as the page takes them, and a conversation as a file to keep."""

import time
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from weebill.evaluation.marks import Marks
from weebill.kernel.episode import Proposal
from weebill.tools.values import CHOSEN, COMPOSED, NO_SOURCE
from weebill.ui.web.asking import Asking
from weebill.ui.web.chat_format import content_of
from weebill.ui.web.kept.conversations import FORMAT, Turn
from weebill.ui.web.live_turn import LiveTurn
from weebill.ui.web.markdown import inert
from weebill.ui.web.views import episode_view

Marked = Sequence[tuple[Turn, Marks]]


def with_marks(asking: Asking, turns: Sequence[Turn]) -> Marked:
    marks = {setup: asking.data.corrections.marks(setup) for setup in {turn.setup for turn in turns}}
    return [(turn, marks[turn.setup].get(turn.episode.id, Marks())) for turn in turns]


def turn_views(asking: Asking, turns: Sequence[Turn]) -> list[dict[str, Any]]:
    return [_view(asking, turn, marks) for turn, marks in with_marks(asking, turns)]


def as_markdown(title: str, turns: Marked) -> str:
    blocks = [_heading("#", title)]
    for turn, marks in turns:
        when = datetime.fromtimestamp(turn.asked).astimezone().strftime("%Y-%m-%d %H:%M")
        blocks += [_heading("##", turn.episode.task), when, content_of(turn.episode), *map(inert, turn.notes)]
        if marks.verdict:
            blocks.append("Marked right." if marks.verdict == "good" else "Marked wrong.")
        if marks.answer:
            blocks.append(inert(f"Corrected to: {marks.answer}"))
    return "\n\n".join(blocks) + "\n"


def as_record(title: str, turns: Marked) -> dict[str, Any]:
    shown = {"asked", "episode", "notes"}
    records = [turn.model_dump(mode="json", include=shown) | {"marks": marks} for turn, marks in turns]
    return {"format": FORMAT, "title": title, "turns": records}


def _heading(level: str, text: str) -> str:
    return inert(f"{level} {' '.join(text.split())}")


def _view(asking: Asking, turn: Turn, marks: Marks) -> dict[str, Any]:
    live = asking.live.get(turn.episode.id)
    return turn.model_dump(mode="json", include={"conversation", "notes", "undone"}) | {
        "episode": episode_view(turn.episode),
        "is_queued": bool(live and not live.ticket.is_running),
        "may_load_models": asking.may_load_models,
        "text": live.text if live else "",
        "approval": _approval(turn, live),
        "marks": marks,
        "is_this_setup": turn.setup == asking.setup,
        "is_taught": asking.is_taught(turn.episode),
        "can_undo": turn.kept_run is not None,
    }


def _approval(turn: Turn, live: LiveTurn | None) -> dict[str, Any] | None:
    if live and (held := live.approval):
        seconds = None if (expires := held.expires) is None else expires - time.monotonic()
        return _proposal(held.action) | {"id": held.id, "is_held": True, "seconds": seconds}
    if pending := turn.episode.pending:
        return _proposal(pending) | {"id": str(len(turn.episode.steps))}
    return None


def _proposal(action: Proposal) -> dict[str, Any]:
    doubts = (NO_SOURCE, CHOSEN, COMPOSED)
    values = [
        {
            "name": name,
            # As text, since a browser would round a long number.
            "value": value if isinstance(value, str) else to_json(value, fallback=str).decode(),
            "source": (source := action.sources.get(name, "")),
            "is_the_models": any(doubt in source for doubt in doubts),
        }
        for name, value in action.arguments.items()
    ]
    return action.model_dump(include={"tool", "preview", "earlier"}) | {"values": values}
