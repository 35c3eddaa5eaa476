"""Conversations in SQLite. There is no search index, since one would keep the words of what was deleted."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from weebill.evaluation.episode_file import too_new
from weebill.kernel.episode import Episode
from weebill.kernel.errors import WeebillError
from weebill.ui.web.formatting import folded
from weebill.workspace.undo import Undone

FORMAT = 1
LONGEST_TITLE = 200

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS conversations (
        id TEXT PRIMARY KEY,
        title TEXT NOT NULL,
        changed REAL NOT NULL
    );
    CREATE TABLE IF NOT EXISTS turns (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        ending TEXT NOT NULL,
        words TEXT NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS by_conversation ON turns (conversation, ending);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
# A temporary file would leave a copy in a shared folder.
_SETTINGS = "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
_HOLDS_WORD = "(instr(folded(title), ?) OR id IN (SELECT conversation FROM turns WHERE instr(words, ?)))"
_IS_WAITING = "EXISTS (SELECT 1 FROM turns WHERE conversation = conversations.id AND ending = 'paused')"
_MOST_WORDS = 20


class Turn(BaseModel):
    """One question and what came of it. Its id is the episode's."""

    conversation: str
    episode: Episode
    setup: str
    """The name of the sources and tools that it was asked with."""
    asked: float = Field(default_factory=time.time)
    notes: list[str] = []
    """What happened that the episode does not tell, such as a shutdown."""
    kept_run: str | None = None
    """Which run of its workspace would take back its changes."""
    undone: Undone | None = None

    def with_episode(self, **changes: object) -> Self:
        return self.model_copy(update={"episode": self.episode.model_copy(update=changes)})


class Conversation(BaseModel):
    id: str
    title: str
    changed: float
    is_waiting: bool
    """For an approval."""


class Conversations:
    """Any thread may call it, and several servers may share one file. Without a file, it is in memory."""

    def __init__(self, file: Path | None = None) -> None:
        self.file, self._lock = file, threading.Lock()
        if file:
            file.touch(0o600)  # SQLite gives its journal the same mode.
        with self._explaining():
            self._database = database = sqlite3.connect(file or ":memory:", check_same_thread=False)
            database.create_function("folded", 1, folded, deterministic=True)
            database.executescript(_SETTINGS)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if file and found > FORMAT:
                raise too_new(file, found)
            if not found:
                database.executescript(_SCHEMA)

    def listed(self, search: str = "", limit: int = -1) -> list[Conversation]:
        """The latest first, of those whose title, questions and answers hold all the words."""
        words = folded(search).split()[:_MOST_WORDS]
        condition = " AND ".join([_HOLDS_WORD] * len(words)) or "1"
        return self._where(condition, *(word for word in words for _ in range(2)), limit=limit)

    def find(self, conversation: str) -> Conversation | None:
        return next(iter(self._where("id = ?", conversation)), None)

    def turns(self, conversation: str, last: int = -1) -> list[Turn]:
        return self._turns("conversation = ? ORDER BY number DESC LIMIT ?", conversation, last)[::-1]

    def turn(self, turn_id: str) -> Turn | None:
        return next(iter(self._turns("id = ?", turn_id)), None)

    def add(self, turn: Turn) -> None:
        """A conversation's first turn gives it its title."""
        title = " ".join(turn.episode.task.split())[:LONGEST_TITLE]
        with self._transaction() as database:
            database.execute(
                "INSERT INTO conversations VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET changed = ?",
                (turn.conversation, title, turn.asked, turn.asked),
            )
            database.execute(
                "INSERT INTO turns (ending, words, record, id, conversation) VALUES (?, ?, ?, ?, ?)",
                (*_columns(turn), turn.conversation),
            )

    def update(self, turn: Turn, if_ending: str | None = None) -> bool:
        """False if the turn has been deleted, or if the stored one has another `end`."""
        change = "SET ending = ?, words = ?, record = ? WHERE id = ? AND ending = ifnull(?, ending)"
        with self._transaction() as database:
            return bool(database.execute(f"UPDATE turns {change}", (*_columns(turn), if_ending)).rowcount)

    def rename(self, conversation: str, title: str) -> None:
        with self._transaction() as database:
            database.execute("UPDATE conversations SET title = ? WHERE id = ?", (title, conversation))

    def delete(self, conversation: str) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
        # The rows are zeroed by now, but a page may hold a copy from when its rows were moved.
        with self._lock, suppress(sqlite3.OperationalError):  # On a full disk, the next deletion does it.
            self._database.execute("VACUUM")

    def keep_latest(self, turns: int) -> None:
        """Drop the conversations that have none of so many latest turns."""
        latest = "SELECT conversation FROM turns ORDER BY number DESC LIMIT ?"
        with self._transaction() as database:
            database.execute(f"DELETE FROM conversations WHERE id NOT IN ({latest})", (turns,))

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _where(self, condition: str, *values: object, limit: int = -1) -> list[Conversation]:
        query = f"SELECT *, {_IS_WAITING} FROM conversations WHERE {condition} ORDER BY changed DESC LIMIT ?"
        with self._transaction() as database:
            rows = database.execute(query, (*values, limit)).fetchall()
        return [Conversation(**dict(zip(Conversation.model_fields, row, strict=True))) for row in rows]

    def _turns(self, condition: str, *values: object) -> list[Turn]:
        with self._transaction() as database:
            rows = database.execute(f"SELECT record FROM turns WHERE {condition}", values).fetchall()
        return [Turn.model_validate_json(record) for (record,) in rows]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explaining(), self._database:
            yield self._database

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise WeebillError(f"Can't use the conversations in {self.file or 'memory'}: {error}.") from error


def _columns(turn: Turn) -> tuple[str, str, str, str]:
    episode = turn.episode
    return episode.end, folded(f"{episode.task}\n{episode.answer or ''}"), turn.model_dump_json(), episode.id
