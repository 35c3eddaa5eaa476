"""The worked episodes for prompts, which examples.txt holds as the older games word them."""

import re
from functools import cache
from importlib.resources import files

from weebill.kernel.environment import Example
from weebill.worlds.alfworld.wording import NAME, in_grammar, shown, task_type

_MOVE = re.compile(r"(?:think: (.*)\n)?> (.*)\n(.*)")
_PUT = re.compile(rf"You put the ({NAME}) in/on the")


def examples(kind: str, verb: str, compact: bool, unless: str) -> list[Example]:
    """Those of one task type, but never the task `unless`, which would give its answer away."""
    return [
        _reworded(example, verb, compact)
        for task, example in recorded().items()
        if task != unless and task_type(example.goal) == kind
    ]


@cache
def recorded() -> dict[str, Example]:
    """By the id of the train game that each plays."""
    _credit, *episodes = files(__package__).joinpath("examples.txt").read_text("utf-8").split("\n\n")
    parts = (episode.split("\n", 3) for episode in episodes)
    return {
        task: Example(goal, room, [(move[1], move[2], move[3]) for move in _MOVE.finditer(moves)])
        for task, goal, room, moves in parts
    }


def _reworded(example: Example, verb: str, compact: bool) -> Example:
    moves = []
    for thought, command, text in example.moves:
        text = _PUT.sub(r"You move the \1 to the", text) if verb == "move" else text
        moves.append((thought, in_grammar(command, verb), shown(text, compact)))
    return Example(example.goal, shown(example.observation, compact), moves)
