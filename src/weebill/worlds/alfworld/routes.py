"""A short way to an achieved goal, through the places that its log saw. Wandering costs tokens to learn."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from weebill.worlds.alfworld.achievements import AchievedGoal, ObjectAction
from weebill.worlds.alfworld.experts import Log
from weebill.worlds.alfworld.wording import contents, kind_of, names_in, shown


@dataclass
class Room:
    """Each place as it was first seen."""

    things: dict[str, list[str]] = field(default_factory=dict)
    doors: set[str] = field(default_factory=set)

    @classmethod
    def seen_in(cls, log: Log) -> "Room":
        room = cls()
        for command, result in log.moves:
            if command.startswith(("go to ", "open ")) and not result.startswith("Nothing happens"):
                place, sight = names_in(command)[0], shown(result, compact=True)
                if sight == "closed":
                    room.doors.add(place)
                else:
                    room.things.setdefault(place, names_in(sight))
        return room


class Habits:
    """How often each kind of thing was seen in each kind of place."""

    def __init__(self, rooms: Iterable[Room]) -> None:
        self._visits: Counter[str] = Counter()
        self._finds: Counter[tuple[str, str]] = Counter()
        for room in rooms:
            for place, things in room.things.items():
                self._visits[kind_of(place)] += 1
                self._finds.update((kind_of(place), kind) for kind in set(map(kind_of, things)))

    def chance(self, place: str, thing: str) -> float:
        return self._finds[kind_of(place), kind_of(thing)] / (self._visits[kind_of(place)] + 1)


def route(achieved: AchievedGoal, room: Room, habits: Habits) -> tuple[tuple[str, str], ...]:
    """Each search tries the likelier places first. Empty if an action took place somewhere unseen."""
    walk = _Route(room)
    if not all(map(walk.can_do, achieved.actions)):
        return ()
    for action in achieved.actions:
        if action.verb in ("take", "use") and action.place not in walk.seen:
            for place in _likelier(action, room, habits):
                if place not in walk.seen and not _may_share_a_spot(place, walk.here, action.place):
                    walk.visit(place, look_inside=True)
        walk.do(action)
    return tuple(walk.moves)


def _likelier(action: ObjectAction, room: Room, habits: Habits) -> list[str]:
    """The places without such a thing that would be tried before the action's own."""

    def order(place: str) -> tuple[float, str, int]:
        steps = 1 + (place in room.doors)
        return -habits.chance(place, action.thing) / steps, kind_of(place), int(place.split()[-1])

    empty = (
        each for each, things in room.things.items() if kind_of(action.thing) not in map(kind_of, things)
    )
    return sorted((each for each in empty if order(each) < order(action.place)), key=order)


def _may_share_a_spot(place: str, *others: str) -> bool:
    """Neighbouring burners often do, and then there is no going from one to the other."""
    return kind_of(place) == "stoveburner" and "stoveburner" in map(kind_of, others)


class _Route:
    def __init__(self, room: Room) -> None:
        self._things = {place: list(things) for place, things in room.things.items()}
        self._doors, self.here = room.doors, ""
        self.seen: set[str] = set()
        self.moves: list[tuple[str, str]] = []

    def can_do(self, action: ObjectAction) -> bool:
        if action.verb in ("take", "use"):
            return action.thing in self._things.get(action.place, ())
        return action.place in self._things or (action.verb != "put" and action.place in self._doors)

    def visit(self, place: str, look_inside: bool) -> None:
        is_closed = place in self._doors and place not in self.seen
        sight = contents(place, self._things.get(place, []), place in self._doors)
        if place != self.here:
            self.moves.append((f"go to {place}", f"The {place} is closed." if is_closed else sight))
        if is_closed and look_inside:
            self.moves.append((f"open {place}", f"You open the {place}. {sight}"))
        if look_inside or not is_closed:
            self.seen.add(place)
        self.here = place

    def do(self, action: ObjectAction) -> None:
        self.visit(action.place, look_inside=action.verb in ("take", "put", "use"))
        self.moves.append((action.command, action.result))
        if action.verb == "take":
            self._things[action.place].remove(action.thing)
        elif action.verb == "put":
            self._things[action.place].append(action.thing)
