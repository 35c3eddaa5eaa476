"""What every task file is read into."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Kind = Literal["question", "claim", "environment", "calls"]


@dataclass(frozen=True)
class Item:
    """A question, a claim or the id of an environment's task, with what its episode is scored against."""

    id: str
    question: str
    answers: tuple[str, ...] = ()
    """Any one of them is right. For a claim, its label."""
    supporting_titles: tuple[str, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The record's other columns, for users' scorers."""
    has_exact_numbers: bool = False
    """A benchmark's rule drops all punctuation, so that 1.5 is 15. In a user's own tasks it must not be."""
    is_unanswerable: bool = False
    """Its answers are an empty list: the documents hold none. An empty cell is only unlabelled."""
    history: tuple[tuple[str, str | None], ...] = ()
    """The questions and answers that came before it."""


@dataclass(frozen=True)
class TaskSet:
    name: str
    kind: Kind
    items: Sequence[Item]
    data_hash: str
    ids_of: str = ""
    """Among which tasks an environment's ids are unique."""


def own_tasks(name: str, kind: Kind, items: Sequence[Item]) -> TaskSet:
    return TaskSet(name, kind, [replace(item, has_exact_numbers=True) for item in items], hash_items(items))


def hash_items(items: Sequence[Item]) -> str:
    """The same for the same items, whatever the file's format, encoding or order of columns."""
    digest = hashlib.sha256()
    for item in items:
        # A table holds 3 as text and has an empty cell where JSON has null.
        fields = sorted(
            (name.casefold(), value if isinstance(value, str) else json.dumps(value, sort_keys=True))
            for name, value in item.fields.items()
            if value not in (None, "")
        )
        parts = [item.id, item.question, item.answers, item.supporting_titles, fields]
        parts += ["unanswerable"] * item.is_unanswerable
        digest.update(json.dumps(parts).encode())
    return digest.hexdigest()
