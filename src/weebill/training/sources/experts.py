"""ALFWorld's expert episodes, replayed from their own observations, since the game's engine is slow."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from weebill.core.environment import Feedback, Start
from weebill.core.errors import InputError
from weebill.environments.alfworld import AlfWorld
from weebill.environments.alfworld.experts import Expert, expert_episodes
from weebill.environments.alfworld.wording import instructions, shown
from weebill.training.lessons import Course
from weebill.training.sources.demonstrator import Move, Reading, playing_in
from weebill.training.sources.shortening import shortened


def read(data: Path, reading: Reading) -> Course:
    if reading.options.get("list_actions"):
        raise InputError("Expert episodes hold no valid actions to list. Use --no-list-actions.")
    experts = expert_episodes(data)
    chance = random.Random(reading.seed)
    chosen = chance.sample(sorted(experts), len(experts))[: reading.limit]
    world = _Recorded({task: shortened(experts[task], chance) for task in chosen}, reading.compact)
    with playing_in(world, reading) as (model, agent, manner):
        course = Course(data.name, "alfworld", manner)
        for task, expert in world.experts.items():
            model.show(_moves(expert, agent.settings.thoughts))
            if (episode := agent.run(task)).scores.get("success"):
                course.add(episode)
            else:
                course.left_out["episodes beyond the step limit"] += 1
    return course


def _moves(expert: Expert, thoughts: str) -> Iterator[Move]:
    """The experts have no thoughts. Each of ours names the next thing to achieve, but not where it lies."""
    commands = [command for command, _ in expert.moves]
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

    def __init__(self, experts: dict[str, Expert], compact: bool) -> None:
        self.experts, self._compact = experts, compact
        moving = any(command.startswith("move ") for each in experts.values() for command, _ in each.moves)
        self.instructions = instructions("move" if moving else "put")
        self._left: list[tuple[str, str]] = []

    def tasks(self) -> Sequence[str]:
        return list(self.experts)

    def reset(self, task: str) -> Start:
        expert = self.experts[task]
        self._left = list(expert.moves)
        return Start(expert.goal, shown(expert.room, self._compact))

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
