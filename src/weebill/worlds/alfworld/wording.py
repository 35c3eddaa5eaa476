"""The game's sentences: task types, the two ways to place a thing, and the observation formats."""

import re
from collections import defaultdict

_TASK_TYPES = {
    "look": r"^(look at|examine)\b",
    "pick_two": r"\btwo\b",
    "clean": r"\bclean\b",
    "heat": r"\b(heat|hot)\b",
    "cool": r"\b(cool|cold)\b",
}
_GOALS = {
    "pick": ("put a {} in {}.", "put some {} on {}."),
    "look": ("look at {} under the {}.", "examine the {} with the {}."),
    "clean": ("put a clean {} in {}.", "clean some {} and put it in {}."),
    "heat": ("put a hot {} in {}.", "heat some {} and put it in {}."),
    "cool": ("put a cool {} in {}.", "cool some {} and put it in {}."),
    "pick_two": ("put two {} in {}.", "find two {} and put them in {}."),
}
NAME = r"[a-z]+ \d+"
_PLACING = re.compile(rf"(?:put|move) ({NAME}) (?:in/on|in|on|to) ({NAME})")
_ARRIVAL = re.compile(rf"^You arrive at {NAME}\. ")
_ROOM = re.compile(r"You are in the middle of a room\. Looking quickly around you, you see (.*)\.")
_CONTENTS = re.compile(rf".*(?:On the {NAME}|In it), you see (.*)\.")
_CLOSED = re.compile(rf"The {NAME} is closed\.")
_DONE = re.compile(r"You (?:pick up|put|move|close|clean|heat|cool|turn on|sliced) the ")


def instructions(verb: str) -> str:
    placing = "move X to P" if verb == "move" else "put X in/on P"
    return (
        "You are in a room, with a household task. With P a place and X an object, the commands are: "
        f"go to P, open P, close P, take X from P, {placing}, clean X with P, heat X with P, "
        "cool X with P, use X, examine X, look, inventory. "
        "Go to a place before you act there. You can carry one object at a time."
    )


def task_type(goal: str) -> str:
    return next((name for name, words in _TASK_TYPES.items() if re.search(words, goal)), "pick")


def goals(kind: str, thing: str, target: str) -> tuple[str, ...]:
    """How the game words a task of one type."""
    return tuple(each.format(thing, target) for each in _GOALS[kind])


def names_in(text: str) -> list[str]:
    return re.findall(NAME, text)


def kind_of(name: str) -> str:
    return name.partition(" ")[0]


def contents(place: str, things: list[str], has_door: bool) -> str:
    """As the engine tells them."""
    listed = _listed(things)
    return (
        f"The {place} is open. In it, you see {listed}." if has_door else f"On the {place}, you see {listed}."
    )


def room_with(places: list[str]) -> str:
    return f"You are in the middle of a room. Looking quickly around you, you see {_listed(places)}."


def _listed(names: list[str]) -> str:
    ordered = sorted(names, key=lambda name: (kind_of(name), -int(name.split()[-1])))
    *others, last = [f"a {name}" for name in ordered] or ["nothing"]
    return f"{', '.join(others)}, and {last}" if others else last


def shown_verb(verb: str, compact: bool) -> str:
    """The compact format has one way to place a thing, so a model tuned on it plays both releases' games."""
    return "put" if compact else verb


def in_grammar(command: str, verb: str) -> str:
    """A command that places a thing, as a game with this verb spells it. Any other is left as it is."""
    if not (placing := _PLACING.fullmatch(command)):
        return command
    return placing.expand(r"move \1 to \2" if verb == "move" else r"put \1 in/on \2")


def shown(text: str, compact: bool) -> str:
    """The engine's text as an observation."""
    # Older games arrive at a meaningless "loc 12". ReAct drops that, and the next sentence names the place.
    text = _ARRIVAL.sub("", text.strip())
    if not compact:
        return text
    if room := _ROOM.fullmatch(text):
        return _in_ranges(names_in(room[1])) or "nothing"
    if inside := _CONTENTS.fullmatch(text):
        return ", ".join(names_in(inside[1])) or "nothing"
    if _CLOSED.fullmatch(text):
        return "closed"
    return "ok" if _DONE.match(text) else text


def _in_ranges(names: list[str]) -> str:
    """Such as `bed 1, drawer 1-6`."""
    kinds = defaultdict(list)
    for kind, number in map(str.split, names):
        kinds[kind].append(int(number))
    parts = []
    for kind, numbers in kinds.items():
        if len(numbers) == max(numbers) > 1:
            parts.append(f"{kind} 1-{len(numbers)}")
        else:
            parts += [f"{kind} {number}" for number in sorted(numbers)]
    return ", ".join(parts)
