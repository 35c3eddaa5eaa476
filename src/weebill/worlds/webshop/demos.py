"""WebShop demonstrations: search in the request's own words, and buy the product that it was written for."""

import re
from collections.abc import Iterator

from weebill.kernel.calls import Move
from weebill.worlds.commands import LONGEST_FILLING
from weebill.worlds.webshop.goals import Goal
from weebill.worlds.webshop.pages import BUY

_PRODUCT = re.compile(r"find me (.+?)(?: with | for |, and price |$)|(.+?)(?:, and price |$)", re.I | re.S)
# The shop's ranking counts a repeated word again, and options tell products apart better than attributes do.
_OPTION_REPEATS = 3


def _query(goal: Goal) -> str:
    named = _PRODUCT.match(goal.text)
    product = (named[1] or named[2]) if named else goal.text
    words = " ".join([product, *[value for _, value in goal.options] * _OPTION_REPEATS])
    return " ".join(re.sub(r"[][<]", " ", words).split())[:LONGEST_FILLING].rstrip()


def purchase(goal: Goal, thoughts: str) -> Iterator[Move]:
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
