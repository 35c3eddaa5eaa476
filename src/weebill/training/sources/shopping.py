"""WebShop demonstrations: search in the request's own words, and buy the product that it was written for."""

import re
from collections.abc import Iterator

from weebill.training.lessons import Course
from weebill.training.sources.demonstrator import Move, playing_in
from weebill.training.sources.options import DataOptions, by_turns
from weebill.worlds.commands import LONGEST_FILLING
from weebill.worlds.webshop import WebShop
from weebill.worlds.webshop.goals import Goal
from weebill.worlds.webshop.pages import BUY

_PRODUCT = re.compile(r"find me (.+?)(?: with | for |, and price |$)|(.+?)(?:, and price |$)", re.I | re.S)
# The shop's ranking counts a repeated word again, and options tell products apart better than attributes do.
_OPTION_REPEATS = 3


def read(options: DataOptions) -> Course:
    shop = WebShop(options.data, "train", options.compact)
    with playing_in(shop, options) as (model, agent, manner):
        course = Course("webshop", "webshop", manner)
        # A few products have hundreds of goals.
        for task in by_turns(shop.tasks(), lambda task: shop.goal(task).product.asin)[: options.limit]:
            model.show(_moves(shop.goal(task), agent.spec.thoughts))
            episode = agent.run(task)
            wanted = f"[{shop.goal(task).product.asin}]"
            seen = any(wanted in (step.observation or "") for step in episode.steps)
            if seen and episode.scores.get("success"):
                course.add(episode)
            else:
                course.left_out["goals whose product the search did not show"] += 1
    return course


def _query(goal: Goal) -> str:
    named = _PRODUCT.match(goal.text)
    product = (named[1] or named[2]) if named else goal.text
    words = " ".join([product, *[value for _, value in goal.options] * _OPTION_REPEATS])
    return " ".join(re.sub(r"[][<]", " ", words).split())[:LONGEST_FILLING].rstrip()


def _moves(goal: Goal, thoughts: str) -> Iterator[Move]:
    moves = [
        ("I will search for the product first.", f"search[{_query(goal)}]"),
        (f"{goal.product.asin} fits the request best.", f"click[{goal.product.asin}]"),
        *((f"The request asks for {value}.", f"click[{value}]") for _, value in goal.options),
        ("Everything is chosen.", f"click[{BUY}]"),
    ]
    for number, (thought, command) in enumerate(moves):
        if thoughts == "sparse" and number == 1:
            yield thought, ""
        yield thought if thoughts == "dense" else None, command
