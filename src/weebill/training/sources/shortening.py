"""Cut an ALFWorld expert's idle steps. It searches at random, which costs tokens and teaches nothing."""

import random
import re
from dataclasses import replace

from weebill.environments.alfworld.experts import Expert
from weebill.environments.alfworld.wording import NAME

_IDLE = ("look", "inventory", "examine ", "close ")
_SEARCHING = ("go to ", "open ")
# Mostly short searches, but some long ones, so that a model has seen what to do after many misses.
_MISSES_KEPT = (0, 1, 1, 2, 2, 3, 4, 8, 50)


def shortened(expert: Expert, chance: random.Random) -> Expert:
    """Without idle commands, and with only some of the visits that found nothing."""
    visits: list[list[tuple[str, str]]] = []
    for command, observation in expert.moves:
        reopened = command.startswith("close ") and _is_reopened(command, expert)
        if command.startswith("go to ") or not visits:
            visits.append([(command, observation)])
        elif reopened or not command.startswith(_IDLE) or (command, observation) == expert.moves[-1]:
            visits[-1].append((command, observation))
    used = {
        name
        for command, _ in expert.moves
        if not command.startswith((*_IDLE, *_SEARCHING))
        for name in re.findall(NAME, command)
    }
    misses = [
        number
        for number, visit in enumerate(visits[:-1])
        if all(command.startswith((*_IDLE, *_SEARCHING)) for command, _ in visit)
        and used.isdisjoint(re.findall(NAME, " ".join(" ".join(move) for move in visit)))
    ]
    dropped = set(chance.sample(misses, max(len(misses) - chance.choice(_MISSES_KEPT), 0)))
    kept = (move for number, visit in enumerate(visits) if number not in dropped for move in visit)
    return replace(expert, moves=tuple(kept))


def _is_reopened(closing: str, expert: Expert) -> bool:
    """Then the later observations show it closed, so the closing must stay."""
    place = closing.removeprefix("close ")
    return sum(command == f"go to {place}" for command, _ in expert.moves) > 1
