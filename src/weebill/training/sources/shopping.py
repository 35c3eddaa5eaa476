"""WebShop demonstrations: search in the request's own words, and buy the product that it was written for."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from weebill.environments.webshop import WebShop
from weebill.environments.webshop.goals import Goal
from weebill.environments.webshop.pages import BUY
from weebill.training.lessons import Course
from weebill.training.sources.demonstrator import Move, Reading, playing_in

_AROUND_THE_PRODUCT = re.compile(r"^find me | with [\w ]+: .*|, and price lower than .*", re.IGNORECASE)


def read(reading: Reading) -> Course:
    shop = WebShop(reading.data, "train", reading.compact)
    with playing_in(shop, reading) as (model, agent, manner):
        course = Course("webshop", "webshop", manner)
        for task in islice(_by_turns(shop), reading.limit):
            model.show(_moves(shop.goal(task), agent.settings.thoughts))
            episode = agent.run(task)
            wanted = f"[{shop.goal(task).product.asin}]"
            seen = any(wanted in (step.observation or "") for step in episode.steps)
            if seen and episode.scores.get("success"):
                course.add(episode)
            else:
                course.left_out["goals whose product the search did not show"] += 1
    return course


def _by_turns(shop: WebShop) -> list[str]:
    """One goal of each product, then a second of each: a few products have hundreds."""
    counts: Counter[str] = Counter()
    turn = {}
    for task in shop.tasks():
        product = shop.goal(task).product.asin
        turn[task] = counts[product]
        counts[product] += 1
    return sorted(turn, key=turn.__getitem__)


def _moves(goal: Goal, thoughts: str) -> Iterator[Move]:
    moves = [
        ("I will search for the product first.", f"search[{_AROUND_THE_PRODUCT.sub('', goal.text)}]"),
        (f"{goal.product.asin} fits the request best.", f"click[{goal.product.asin}]"),
        *((f"The request asks for {value}.", f"click[{value}]") for _, value in goal.options),
        ("Everything is chosen.", f"click[{BUY}]"),
    ]
    for number, (thought, command) in enumerate(moves):
        if thoughts == "sparse" and number == 1:
            yield thought, ""
        yield thought if thoughts == "dense" else None, command
