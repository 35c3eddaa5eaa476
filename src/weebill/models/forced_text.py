"""Have the engine read the text that a grammar forces, which takes a quarter of the time of writing it.

Most tokens of a tool call are forced. So the engine is paused as soon as it has chosen to call, and again
when it has chosen the tool. Each time, the fixed text joins the prompt, and it goes on under the rest of
the grammar. The reply is the one that it would have written token by token, unless rounding tips a tie.
"""

# ruff: noqa: RUF071 (these are texts, not paths)
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice, pairwise, takewhile
from os.path import commonprefix
from statistics import fmean
from typing import Any

from weebill.kernel.grammar import Rule, Text
from weebill.models.grammars.matching import keeps_to
from weebill.models.grammars.remainder import MidValueError, Opening, in_turn, openings, remainder

Reply = dict[str, Any]
"""The engine's."""

_MOST_OPENINGS = 500
# A pause costs a request and a new grammar, so it must spare the writing of a few tokens.
_FEWEST_CHARACTERS = 16


def write_in_stages(
    rule: Rule, write: Callable[[str, Rule, Sequence[str]], Reply], pieces_of: Callable[[str], Sequence[str]]
) -> Reply:
    """The last stage's reply. `write` has the engine go on from a text, under a rule, until any of the stops.

    Its `content` must include that text. `pieces_of` splits a text into its tokens.
    """
    known = ""
    with suppress(MidValueError):
        while (rest := remainder(rule, known)) is not None:
            literals = sorted(each.literal for each in _openings(rest))
            begun = _shared_tokens(pieces_of(known + literals[0]), pieces_of(known + literals[-1]))
            forced = commonprefix(literals)
            is_whole, unread = not (known or begun), (known + forced)[len(begun) :]
            rest = remainder(rest, forced) or ""
            pauses = [unread + each for each in _pauses(_openings(rest))]
            reply = write(begun, rule if is_whole else in_turn(unread, rest), pauses)
            if reply["stop_type"] == "word":
                known = reply["content"] + reply["stopping_word"]
            elif is_whole or reply["stop_type"] == "limit" or keeps_to(reply["content"], rule):
                return reply
            else:  # The engine drops a grammar that it can't compile, and only the whole one was tried.
                break
    return write("", rule, ())


def _shared_tokens(one: Sequence[str], other: Sequence[str]) -> str:
    """The last token is left to the model, since what follows may become part of it."""
    pairs = takewhile(lambda pair: pair[0] == pair[1] != "", zip(one[:-1], other[:-1], strict=False))
    return "".join(piece for piece, _ in pairs)


def _openings(rule: Rule) -> list[Opening]:
    found = list(islice(openings(rule), _MOST_OPENINGS))
    return found if 0 < len(found) < _MOST_OPENINGS else [Opening("", rule)]


def _pauses(ways: Sequence[Opening]) -> list[str]:
    """For each way, the shortest text that tells it from the others. Nothing if that would not pay."""
    literals = sorted({each.literal for each in ways} - {""})
    if free := [each.then for each in ways if not each.literal]:
        telling = [each[0] for each in literals]
        if not all(isinstance(each, Text) and set(telling) <= set(each.without) for each in free):
            return []
    else:
        shared = [0, *(len(commonprefix(pair)) for pair in pairwise(literals)), 0]
        telling = [each[: max(pair) + 1] for each, pair in zip(literals, pairwise(shared), strict=True)]
    spared = [len(each) - len(start) for each, start in zip(literals, telling, strict=True)]
    return sorted(set(telling)) if spared and all(spared) and fmean(spared) >= _FEWEST_CHARACTERS else []
