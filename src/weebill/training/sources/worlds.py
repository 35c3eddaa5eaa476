"""Plays the demonstrations of WebShop and ALFWorld."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from weebill.agent import Agent
from weebill.kernel.environment import Environment
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError
from weebill.models.tuned import Manner
from weebill.training.dataset import Dataset
from weebill.training.sources.demonstrator import Demonstrator
from weebill.training.sources.options import DataOptions, manner_of
from weebill.worlds.alfworld.achievements import achieved_goals
from weebill.worlds.alfworld.demos import RecordedGames, log_of, shortened, with_thoughts
from weebill.worlds.alfworld.drills import Drills
from weebill.worlds.alfworld.experts import Log, expert_episodes
from weebill.worlds.alfworld.wording import task_type
from weebill.worlds.webshop import WebShop
from weebill.worlds.webshop.demos import purchase


def read_webshop(options: DataOptions) -> Dataset:
    shop = WebShop(options.data, "train", options.compact)
    with playing_in(shop, options) as (model, agent, manner):
        dataset = Dataset("webshop", "webshop", manner)
        # A few products have hundreds of goals.
        for task in _by_turns(shop.tasks(), lambda task: shop.goal(task).product.asin)[: options.limit]:
            model.show(purchase(shop.goal(task), agent.spec.thoughts))
            episode = agent.run(task)
            wanted = f"[{shop.goal(task).product.asin}]"
            seen = any(wanted in (step.observation or "") for step in episode.steps)
            if seen and episode.scores.get("success"):
                dataset.add(episode)
            else:
                dataset.left_out["goals whose product the search did not show"] += 1
    return dataset


def read_alfworld(data: Path, options: DataOptions) -> Dataset:
    """Experts' episodes. A limit takes as many of each task type. With no grammar, they become drills."""
    if options.agent.get("list_actions"):
        raise InputError("Expert episodes hold no valid actions to list. Use --no-list-actions.")
    experts = expert_episodes(data)
    chance = random.Random(options.seed)
    shuffled = chance.sample(sorted(experts), len(experts))
    chosen = _by_turns(shuffled, lambda task: task_type(experts[task].goal))[: options.limit]
    if options.agent.get("constrain") is False:
        drills = Drills(experts.values())
        return _replayed(data.name, [(task, drills.like(experts[task], chance)) for task in chosen], options)
    return _replayed(data.name, shortened([(task, experts[task]) for task in chosen], [], chance), options)


def can_rework(dataset: Dataset) -> bool:
    """A log holds no valid actions. Its thoughts are made anew, in the words that a tuned model knows."""
    settings = dataset.manner.settings
    keeps_own_thoughts = settings["thoughts"] != "none" and not settings["terse"]
    return dataset.task_set == "alfworld" and not (keeps_own_thoughts or settings["list_actions"])


def reworked(name: str, wins: Iterable[Episode], losses: Iterable[Episode], options: DataOptions) -> Dataset:
    """Wins without their wasted steps, and losses as demonstrations of what they did achieve."""
    won, lost = ([(each.id, log_of(each)) for each in episodes] for episodes in (wins, losses))
    dataset = _replayed(name, shortened(won, lost, random.Random(options.seed)), options)
    dataset.left_out["lost games that achieved nothing"] += sum(not achieved_goals(log) for _, log in lost)
    return dataset


def _replayed(name: str, logs: Sequence[tuple[str, Log]], options: DataOptions) -> Dataset:
    """Each log comes with the id of its game."""
    world = RecordedGames([log for _, log in logs], options.compact)
    with playing_in(world, options) as (model, agent, manner):
        dataset = Dataset(name, "alfworld", manner)
        for number, (task, log) in enumerate(logs):
            model.show(with_thoughts(world.moves(log), agent.spec.thoughts))
            episode = agent.run(str(number))
            episode.id = task
            if episode.scores.get("success"):
                dataset.add(episode)
            else:
                dataset.left_out["episodes beyond the step limit"] += 1
    return dataset


@contextmanager
def playing_in(world: Environment, options: DataOptions) -> Iterator[tuple[Demonstrator, Agent, Manner]]:
    """With the shortest prompts, since the time to train is the tokens to read."""
    model, strategy = Demonstrator(), options.strategy or "guided"
    shortest: dict[str, Any] = {"terse": True, "list_actions": False, "reiterate": False, "examples": False}
    with Agent(model, environment=world, strategy=strategy, **{**shortest, **options.agent}) as agent:
        yield model, agent, manner_of(agent.spec, in_environment=True, compact=options.compact)


def _by_turns(tasks: Iterable[str], group: Callable[[str], str]) -> list[str]:
    """One task of each group, then a second of each, so that a limit leaves none out."""
    counts: Counter[str] = Counter()
    turn = {}
    for task in tasks:
        turn[task] = counts[group(task)]
        counts[group(task)] += 1
    return sorted(turn, key=turn.__getitem__)
