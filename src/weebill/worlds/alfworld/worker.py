"""The program that engine.py runs. It plays one game after another on a single TextWorld environment.

It is run by its path and imports nothing of weebill, to stay small.
"""

import gc
import hashlib
import os
import sys
import threading
from collections import defaultdict
from copy import deepcopy
from functools import cache, lru_cache
from multiprocessing.connection import Connection
from typing import Any

_LASTING_FACTS = {"inreceptacle", "holds", "isclean", "ishot", "iscool", "issliced", "istoggled"}


class Player:
    def __init__(self) -> None:
        from textworld.envs.pddl.pddl import PddlEnv

        # Each new one maps 34 MB that is never freed.
        self.environment = PddlEnv()

    def start(self, domain: str, grammar: str, problem: str) -> dict[str, Any]:
        _free_earlier_games()
        self.environment.load({"pddl_domain": domain, "grammar": grammar, "pddl_problem": problem})
        _name_entities(self.environment._entity_infos)
        state = self.environment.reset()
        _banner, room, _goal = state.feedback.split("\n\n")
        return _view(room, state)

    def step(self, command: str) -> dict[str, Any]:
        state, _score, _done = self.environment.step(command)
        return _view(state.feedback, state)


def _free_earlier_games() -> None:
    from mementos import core

    # TextWorld interns every fact here for ever, about 1 MB a game. Facts compare by value, so it can go.
    core._memento_cache.clear()
    gc.collect()


def _name_entities(entities: dict[str, Any]) -> None:
    """`desk_bar__minus_00_dot_57…` becomes `desk 1`. ALFWorld numbers each kind from its last id."""
    counts: defaultdict[str, int] = defaultdict(int)
    for key in sorted(entities, reverse=True):
        kind, has_position, _ = key.partition("_bar_")
        if has_position:
            kind += "basin" if "basin" in key else ""
            counts[kind] += 1
            entities[key].name = f"{kind} {counts[kind]}"


def _view(text: str, state: Any) -> dict[str, Any]:
    """The fields of an `engine.View`."""
    entities = state["_entity_infos"]
    facts = sorted(
        (fact.name, *(entities[name].name for name in fact.names))
        for fact in state["_facts"]
        if fact.name in _LASTING_FACTS
    )
    return {
        "text": text,
        "commands": state["admissible_commands"],
        "won": state["won"],
        "held": next((fact[-1] for fact in facts if fact[0] == "holds"), None),
        "objects": hashlib.sha256(repr(facts).encode()).hexdigest()[:16],
    }


def skip_repeated_work() -> None:
    """Patches TextWorld in this process, for speed alone. A test compares the results with and without."""
    import fast_downward
    from textworld.envs.pddl import logic, textgen
    from textworld.logic import Rule

    # A game is translated four times: on load and on reset, each once more for a planner that we never ask.
    translate = lru_cache(maxsize=2)(fast_downward.pddl2sas)
    fast_downward.pddl2sas = lambda domain, problem, **_: translate(domain, problem)
    logic.GameLogic = lru_cache(maxsize=2)(logic.GameLogic)

    # The same few templates are parsed again for each valid command at each step.
    Rule.parse_conjunctive_query = staticmethod(cache(Rule.parse_conjunctive_query))
    parse = cache(textgen._parse_and_convert)
    textgen._parse_and_convert = lambda *arguments, **options: deepcopy(parse(*arguments, **options))
    # Nothing changes the values in a context, so they needn't be copied.
    textgen.copy_context = lambda old: old | {key: dict(old[key]) for key in ("variables", "mapping")}

    # Translating makes a million short-lived objects and few cycles, so collecting once a game is enough.
    gc.freeze()
    gc.set_threshold(100_000)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _serve(connection: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    player = None
    while True:
        method, *arguments = connection.recv()
        try:
            if player is None:
                skip_repeated_work()
                player = Player()
            reply = getattr(player, method)(*arguments)
        except (Exception, SystemExit) as error:
            reply = {"error": f"{type(error).__name__}: {error}"[:500]}
        connection.send(reply)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
