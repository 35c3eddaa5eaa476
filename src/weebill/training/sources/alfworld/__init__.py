"""Demonstrations of ALFWorld, from the logs of experts or of the model itself."""

import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError
from weebill.training.lessons import Course
from weebill.training.sources.alfworld.feats import feats, greatest
from weebill.training.sources.alfworld.replay import replayed
from weebill.training.sources.alfworld.routes import Habits, Room, route
from weebill.training.sources.options import DataOptions, by_turns
from weebill.worlds.alfworld.experts import Log, expert_episodes
from weebill.worlds.alfworld.wording import task_type
from weebill.worlds.commands import COMMAND


def read(data: Path, options: DataOptions) -> Course:
    """Experts' episodes. A limit takes as many of each task type."""
    if options.agent.get("list_actions"):
        raise InputError("Expert episodes hold no valid actions to list. Use --no-list-actions.")
    experts = expert_episodes(data)
    chance = random.Random(options.seed)
    shuffled = chance.sample(sorted(experts), len(experts))
    chosen = by_turns(shuffled, lambda task: task_type(experts[task].goal))[: options.limit]
    return replayed(data.name, _shortened([(task, experts[task]) for task in chosen], [], chance), options)


def can_rework(course: Course) -> bool:
    """A log holds no valid actions. Its thoughts are made anew, in the words that a tuned model knows."""
    settings = course.manner.settings
    keeps_own_thoughts = settings["thoughts"] != "none" and not settings["terse"]
    return course.task_set == "alfworld" and not (keeps_own_thoughts or settings["list_actions"])


def reworked(name: str, wins: Iterable[Episode], losses: Iterable[Episode], options: DataOptions) -> Course:
    """Wins without their wasted steps, and losses as demonstrations of what they did achieve."""
    won, lost = ([(each.id, _log(each)) for each in episodes] for episodes in (wins, losses))
    course = replayed(name, _shortened(won, lost, random.Random(options.seed)), options)
    course.left_out["lost games that achieved nothing"] += sum(not feats(log) for _, log in lost)
    return course


def _shortened(
    won: list[tuple[str, Log]], lost: list[tuple[str, Log]], chance: random.Random
) -> list[tuple[str, Log]]:
    rooms = {log: Room.seen_in(log) for _, log in (*won, *lost)}
    habits, logs, known = Habits(rooms.values()), [], set()
    for task, log in won:
        feat = next((each for each in feats(log) if log.goal in each.goals), None)
        logs.append((task, replace(log, moves=(feat and route(feat, rooms[log], habits)) or log.moves)))
    for task, log in lost:
        for feat in greatest(feats(log)):
            if (task, feat) not in known and (moves := route(feat, rooms[log], habits)):
                known.add((task, feat))
                logs.append((task, Log(chance.choice(feat.goals), log.room, moves)))
    return logs


def _log(episode: Episode) -> Log:
    moves = (
        (" ".join(step.action.arguments[COMMAND].lower().split()).strip(">. "), step.observation or "")
        for step in episode.steps
        if step.action and not step.error and step.attempt == episode.steps[-1].attempt
    )
    return Log(episode.task, episode.briefing or "", tuple(moves))
