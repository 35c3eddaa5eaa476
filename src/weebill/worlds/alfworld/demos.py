"""Demonstrations from logs of ALFWorld games, replayed from their own observations: the engine is slow."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from weebill.kernel.calls import Move
from weebill.kernel.environment import Feedback, Start
from weebill.kernel.episode import Episode
from weebill.worlds.alfworld import AlfWorld
from weebill.worlds.alfworld.achievements import achieved_goals, greatest
from weebill.worlds.alfworld.experts import Log
from weebill.worlds.alfworld.refusals import REFUSED
from weebill.worlds.alfworld.routes import Habits, Room, route
from weebill.worlds.alfworld.wording import in_grammar, instructions, shown, shown_verb
from weebill.worlds.commands import COMMAND


def shortened(
    won: list[tuple[str, Log]], lost: list[tuple[str, Log]], chance: random.Random
) -> list[tuple[str, Log]]:
    """Wins without their wasted steps, and losses as demonstrations of what they did achieve."""
    rooms = {log: Room.seen_in(log) for _, log in (*won, *lost)}
    habits, logs, known = Habits(rooms.values()), [], set()
    for task, log in won:
        achieved = next((each for each in achieved_goals(log) if log.goal in each.goals), None)
        logs.append(
            (task, replace(log, moves=(achieved and route(achieved, rooms[log], habits)) or log.moves))
        )
    for task, log in lost:
        for achieved in greatest(achieved_goals(log)):
            if (task, achieved) not in known and (moves := route(achieved, rooms[log], habits)):
                known.add((task, achieved))
                logs.append((task, Log(chance.choice(achieved.goals), log.room, moves)))
    return logs


def log_of(episode: Episode) -> Log:
    moves = (
        (" ".join(step.action.arguments[COMMAND].lower().split()).strip(">. "), step.observation or "")
        for step in episode.steps
        if step.action and not step.error and step.attempt == episode.steps[-1].attempt
    )
    return Log(episode.task, episode.briefing or "", tuple(moves))


def with_thoughts(moves: Sequence[tuple[str, str]], thoughts: str) -> Iterator[Move]:
    """A log has no thoughts. Each of ours names the next thing to achieve, but not where it lies."""
    said = None
    aims = [None if result.startswith(REFUSED) else _aim(command) for command, result in moves]
    for number, (command, _) in enumerate(moves):
        aim = next(filter(None, aims[number:]), None)
        if thoughts == "sparse" and aim and aim != said:
            yield aim, ""
        said = aim
        yield aim if thoughts == "dense" else None, command


def _aim(command: str) -> str | None:
    match [word for word in command.split() if not word.isdigit()]:
        case ["take" | "use" as verb, thing, *_]:
            return f"I need to find and {verb} a {thing}."
        case ["clean" | "heat" | "cool" as verb, thing, _, tool]:
            return f"I need to {verb} the {thing} with the {tool}."
        case ["put" | "move", thing, _, place]:
            return f"I need to bring the {thing} to the {place}."
    return None


class RecordedGames:
    max_steps = AlfWorld.max_steps

    def __init__(self, logs: Sequence[Log], compact: bool) -> None:
        self._logs, self._compact = logs, compact
        moving = any(command.startswith("move ") for each in logs for command, _ in each.moves)
        self._verb = shown_verb("move" if moving else "put", compact)
        self.instructions = instructions(self._verb)
        self._left: list[tuple[str, str]] = []

    def moves(self, log: Log) -> list[tuple[str, str]]:
        return [(in_grammar(command, self._verb), result) for command, result in log.moves]

    def tasks(self) -> Sequence[str]:
        return [str(number) for number in range(len(self._logs))]

    def reset(self, task: str) -> Start:
        log = self._logs[int(task)]
        self._left = self.moves(log)
        return Start(log.goal, shown(log.room, self._compact))

    def valid_actions(self) -> Sequence[str]:
        return [command for command, _ in self._left[:1]]

    def step(self, action: str) -> Feedback:
        _, observation = self._left.pop(0)
        done = not self._left
        return Feedback(shown(observation, self._compact), float(done), done, observation.startswith(REFUSED))

    def state(self) -> int:
        return len(self._left)
