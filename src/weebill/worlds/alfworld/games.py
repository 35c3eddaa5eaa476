"""The games of a folder or archive, read once for all worlds in the process."""

import hashlib
import os
import re
import sys
import threading
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from weebill.kernel.errors import InputError
from weebill.worlds.alfworld.files import DataFile, entries, sources

_GAME_FILE = "game.tw-pddl"
_PARTS = ("pddl_domain", "grammar", "pddl_problem")
_GOAL = re.compile(r'Your task is to: ([^"]*)')
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Game:
    goal: str
    domain: str
    grammar: str
    """Without the goal, so that all games of a release share one."""
    packed_problem: bytes
    """Compressed, as the train games are 300 MB."""
    sha256: str

    @property
    def problem(self) -> str:
        return zlib.decompress(self.packed_problem).decode()

    @property
    def placing_verb(self) -> str:
        """`put` before alfworld 0.4, and `move` since."""
        return "move" if '"move {o} to {r}"' in self.grammar else "put"


def locate(data: Path | None) -> Path:
    chosen = data or os.environ.get("ALFWORLD_DATA")
    path = Path(chosen or "~/.cache/alfworld").expanduser().resolve()
    if path.exists():
        return path
    if chosen:
        raise InputError(f"{path} does not exist.")
    raise InputError("ALFWorld needs its games. Give a folder or archive as --data, or set ALFWORLD_DATA.")


def shared_games(data: Path, split: str | None) -> dict[str, Game]:
    """By task id, in a shuffled order that depends on nothing but the ids."""
    version = hash(tuple((path, path.stat().st_mtime_ns) for path in sources(data, _GAME_FILE)))
    with _LOADING:
        return _read_games(data, split, version)


@lru_cache(maxsize=4)
def _read_games(data: Path, split: str | None, _version: int) -> dict[str, Game]:
    games: dict[str, Game] = {}
    splits = set()
    for entry in entries(data, _GAME_FILE):
        splits.add(entry.split)
        if split not in (None, entry.split) or not (game := _playable(entry)):
            continue
        if games.setdefault(entry.task, game).sha256 != game.sha256:
            raise InputError(f"{data} has two different games called {entry.task}. Give just one release.")
    if not splits:
        raise InputError(f"{data} has no ALFWorld game: no file in it is called {_GAME_FILE}.")
    if split not in (None, *splits):
        raise InputError(f"{data} has no split {split!r}, only {', '.join(sorted(splits))}.")
    if not games:
        raise InputError(f"{data} has no game that is marked solvable and is of the six task types.")
    return dict(sorted(games.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))


def _playable(entry: DataFile) -> Game | None:
    """None for a game that ALFWorld's own loader leaves out."""
    if "movable" in entry.task or "Sliced" in entry.task:
        return None
    fields = entry.json()
    if not isinstance(fields, dict) or not all(isinstance(fields.get(part), str) for part in _PARTS):
        raise InputError(f"{entry.path} is not an ALFWorld game. It needs {', '.join(_PARTS)}.")
    if not fields.get("solvable"):
        return None
    domain, grammar, problem = (fields[part] for part in _PARTS)
    if not (goal := _GOAL.search(grammar)):
        raise InputError(f'{entry.path} is not an ALFWorld game. Its grammar lacks "Your task is to:".')
    return Game(
        goal=goal[1].strip(),
        domain=sys.intern(domain),
        grammar=sys.intern(grammar.replace(goal[0], "Your task is to:")),
        packed_problem=zlib.compress(problem.encode(), 1),
        sha256=hashlib.sha256("\0".join([domain, grammar, problem]).encode()).hexdigest(),
    )
