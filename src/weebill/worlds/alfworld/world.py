"""ALFWorld as an Environment."""

import hashlib
import json
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from weebill.kernel.environment import Feedback, Start
from weebill.kernel.errors import InputError
from weebill.worlds.alfworld.engine import GameEngine, View, versions
from weebill.worlds.alfworld.examples import examples
from weebill.worlds.alfworld.games import Game, locate, shared_games
from weebill.worlds.alfworld.refusals import REFUSED, why_not
from weebill.worlds.alfworld.wording import in_grammar, instructions, shown, shown_verb, task_type

# Raise it when observations, commands or examples change, so that no run is resumed across that.
_RULES_VERSION = 1


@dataclass
class _Play:
    engine: GameEngine
    verb: str
    view: View
    places: frozenset[str]


class AlfWorld:
    """`data` is a folder or archive of games, by default $ALFWORLD_DATA. `split` names a folder in it."""

    max_steps = 50

    def __init__(self, data: Path | None = None, split: str | None = None, compact: bool = False) -> None:
        self._data = locate(data)
        self._split = split
        self._compact = compact
        self._engine: GameEngine | None = None
        self._current: _Play | None = None

    @cached_property
    def instructions(self) -> str:
        return instructions(shown_verb("move" if "move" in self._verbs else "put", self._compact))

    def tasks(self) -> list[str]:
        return list(self._games)

    def group(self, task: str) -> str:
        return task_type(self._game(task).goal)

    def describe(self) -> dict[str, Any]:
        hashes = [(task, game.sha256) for task, game in self._games.items()]
        return {
            "name": "alfworld",
            "rules": _RULES_VERSION,
            "sha256": hashlib.sha256(json.dumps(hashes).encode()).hexdigest(),
            "split": self._split,
            "tasks": len(hashes),
            "placing_verbs": self._verbs,
            "compact": self._compact,
            "engine": versions(),
        }

    def reset(self, task: str) -> Start:
        game = self._game(task)
        if self._engine is None or not self._engine.running:
            self.close()
            self._engine = GameEngine()
        self._current = None
        view = self._engine.start(game)
        places = frozenset(each.removeprefix("go to ") for each in view.commands if each.startswith("go to "))
        self._current = _Play(self._engine, game.placing_verb, view, places)
        verb = shown_verb(game.placing_verb, self._compact)
        worked = examples(task_type(game.goal), verb, self._compact, unless=task)
        return Start(game.goal, shown(view.text, self._compact), worked)

    def valid_actions(self) -> list[str]:
        view, verb = self._play.view, shown_verb(self._play.verb, self._compact)
        return [] if view.won else [in_grammar(each, verb) for each in view.commands]

    def step(self, action: str) -> Feedback:
        play = self._play
        if play.view.won:
            return Feedback("The task is already done.", 1.0, done=True, invalid=True)
        command = in_grammar(" ".join(action.lower().split()).lstrip("> ").rstrip(". "), play.verb)
        if command not in play.view.commands:
            reason = why_not(command, play.view, play.places, play.verb)
            return Feedback(f"{REFUSED} {reason}", invalid=True)
        play.view = play.engine.step(command)
        return Feedback(shown(play.view.text, self._compact), float(play.view.won), done=play.view.won)

    def state(self) -> Hashable:
        """Walking, looking, opening and closing leave it as it is, so a search visits no place twice."""
        return self._play.view.objects

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._current = None

    @cached_property
    def _games(self) -> dict[str, Game]:
        return shared_games(self._data, self._split)

    @property
    def _verbs(self) -> list[str]:
        return sorted({game.placing_verb for game in self._games.values()})

    @property
    def _play(self) -> _Play:
        if self._current is None:
            raise InputError("No task has begun. Call reset first.")
        return self._current

    def _game(self, task: str) -> Game:
        if task not in self._games:
            raise InputError(f"There is no task {task!r} among the {len(self._games)} games in {self._data}.")
        return self._games[task]
