"""Logs of ALFWorld games, replayed from their own observations, since the game's engine is slow."""

from collections.abc import Iterator, Sequence

from weebill.kernel.environment import Feedback, Start
from weebill.training.lessons import Course
from weebill.training.sources.demonstrator import Move, playing_in
from weebill.training.sources.options import DataOptions
from weebill.worlds.alfworld import AlfWorld
from weebill.worlds.alfworld.experts import Log
from weebill.worlds.alfworld.wording import in_grammar, instructions, shown, shown_verb


def replayed(name: str, logs: Sequence[tuple[str, Log]], options: DataOptions) -> Course:
    """Each log comes with the id of its game."""
    world = _Recorded([log for _, log in logs], options.compact)
    with playing_in(world, options) as (model, agent, manner):
        course = Course(name, "alfworld", manner)
        for number, (task, log) in enumerate(logs):
            model.show(_moves([command for command, _ in world.moves(log)], agent.spec.thoughts))
            episode = agent.run(str(number))
            episode.id = task
            if episode.scores.get("success"):
                course.add(episode)
            else:
                course.left_out["episodes beyond the step limit"] += 1
    return course


def _moves(commands: Sequence[str], thoughts: str) -> Iterator[Move]:
    """A log has no thoughts. Each of ours names the next thing to achieve, but not where it lies."""
    said = None
    for number, command in enumerate(commands):
        aim = next(filter(None, map(_aim, commands[number:])), None)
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


class _Recorded:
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
        return Feedback(
            shown(observation, self._compact), float(done), done, observation == "Nothing happens."
        )

    def state(self) -> int:
        return len(self._left)
