"""Demonstrations for a player that is given no valid actions, in rooms made up from the experts' logs.

Such a player must keep track of its own search, and get over a refused command. No expert shows either. So
a drill searches in an order that can be read off the room's list, and now and then makes a slip, which is
shown but not learnt. Its rooms are cut down, since the time to train is the tokens to read.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from weebill.worlds.alfworld import refusals
from weebill.worlds.alfworld.achievements import ObjectAction, achieved_goals
from weebill.worlds.alfworld.experts import Log
from weebill.worlds.alfworld.routes import Room
from weebill.worlds.alfworld.wording import contents, kind_of, names_in, room_with

_SELDOM = 0.01
"""A kind of place that holds the goal's object less often than this is searched after all the others."""
_SHARE_OF_KINDS, _MOST_WHEN_CUT = 0.65, 3
_WHOLE_ROWS, _WHOLE_SIGHTS, _CROWDED_FINDS = 0.3, 0.1, 0.4
_SLIPS, _LOOK_ALIKES, _SIDE_BY_SIDE = 0.04, 0.15, 0.3


class Drills:
    """What the logs show of the world: what lies in each kind of place, and which have doors."""

    def __init__(self, logs: Iterable[Log]) -> None:
        self.sights: defaultdict[str, list[tuple[bool, list[str]]]] = defaultdict(list)
        self.homes: defaultdict[str, set[str]] = defaultdict(set)
        places: Counter[str] = Counter()
        finds: Counter[str] = Counter()
        for log in logs:
            room = Room.seen_in(log)
            places.update(map(kind_of, names_in(log.room)))
            finds.update(kind_of(each.place) for each in _needed(log)[:1])
            for place, things in room.things.items():
                self.sights[kind_of(place)].append((place in room.doors, things))
                for thing in things:
                    self.homes[kind_of(thing)].add(kind_of(place))
        self.order = sorted(places, key=lambda kind: (finds[kind] < _SELDOM * places[kind], kind))

    def like(self, log: Log, chance: random.Random) -> Log:
        """Another game with the log's goal. A log that does not show how its goal is met stays as it is."""
        actions = _needed(log)
        return _Drill(self, log, actions, chance).played() if actions else log


def _needed(log: Log) -> tuple[ObjectAction, ...]:
    return next((each.actions for each in achieved_goals(log) if log.goal in each.goals), ())


class _Drill:
    def __init__(
        self, world: Drills, log: Log, actions: Sequence[ObjectAction], chance: random.Random
    ) -> None:
        self._world, self._goal, self._actions, self._chance = world, log.goal, actions, chance
        self._sought = {kind_of(each.thing) for each in actions}
        counts, needed = Counter(map(kind_of, names_in(log.room))), {kind_of(each.place) for each in actions}
        self._absent = [kind for kind in counts if kind not in needed and chance.random() > _SHARE_OF_KINDS]
        self._places = [
            f"{kind} {number + 1}"
            for kind in world.order
            if kind in counts and kind not in self._absent
            for number in range(self._cut(counts[kind], _WHOLE_ROWS))
        ]
        self._things: dict[str, list[str]] = {}
        self._doors: set[str] = set()
        for place in self._places:
            self._furnish(place)
        self._closed, self._here = set(self._doors), ""
        self._moves: list[tuple[str, str]] = []

    def played(self) -> Log:
        numbers, start, held = self._chance.sample(range(1, 5), 2), 0, ""
        plan = []
        for action in self._actions:
            if action.verb == "take":
                held = f"{kind_of(action.thing)} {numbers.pop()}"
                start = self._places.index(place := self._hide(held, action, start))
                plan.append((action, held, place))
            elif action.verb == "use":
                plan.append((action, action.thing, self._hide(action.thing, action, 0)))
            else:
                plan.append((action, held, f"{kind_of(action.place)} 1"))
        start = 0
        for action, thing, place in plan:
            if action.verb == "take":
                # The search for a second object carries on from where the first one was.
                self._search(thing, self._places[start : self._places.index(place) + 1])
                start = self._places.index(place)
                held = next(each for each in self._listed(place) if kind_of(each) == kind_of(thing))
                self._take(held)
            elif action.verb == "use":
                if place != self._here:
                    self._search(thing, self._places[: self._places.index(place) + 1])
                self._moves.append((action.command, action.result))
            else:
                self._handle(action.verb, held, place)
        return Log(self._goal, room_with(self._places), tuple(self._moves))

    def _cut(self, count: int, share_whole: float) -> int:
        is_whole = self._chance.random() < share_whole
        return count if is_whole else min(count, self._chance.randint(1, _MOST_WHEN_CUT))

    def _furnish(self, place: str) -> None:
        has_door, seen = self._chance.choice(self._world.sights[kind_of(place)] or [(False, [])])
        things = self._chance.sample(seen, self._cut(len(seen), _WHOLE_SIGHTS))
        if self._chance.random() < _LOOK_ALIKES:  # Such as a pencil, when a pen is sought.
            others = sorted(self._world.homes.keys() - self._sought)
            alike = get_close_matches(kind_of(self._actions[0].thing), others, cutoff=0.45)
            things += [f"{self._chance.choice(alike)} {self._chance.randint(1, 3)}"] if alike else []
        self._add(place, things)
        if has_door:
            self._doors.add(place)

    def _add(self, place: str, things: Iterable[str]) -> None:
        others = (each for each in things if kind_of(each) not in self._sought)
        self._things[place] = list(dict.fromkeys([*self._things.get(place, ()), *others]))

    def _hide(self, thing: str, action: ObjectAction, start: int) -> str:
        """Each kind of place that can hold it is as likely, so that the end of a search is drilled too."""
        kinds = self._world.homes[kind_of(thing)] | {kind_of(action.place)}
        last = self._actions[-1]
        is_only_moved = all(each.verb in ("take", "put") for each in self._actions)
        possible = [
            each
            for each in self._places[start:]
            if kind_of(each) in kinds and not (is_only_moved and each == f"{kind_of(last.place)} 1")
        ] or self._places[-1:]
        kind = self._chance.choice(sorted(set(map(kind_of, possible))))
        place = self._chance.choice([each for each in possible if kind_of(each) == kind])
        if action.verb == "take" and action != self._actions[0] and self._chance.random() < _SIDE_BY_SIDE:
            place = self._places[start]
        if self._chance.random() < _CROWDED_FINDS and (sights := self._world.sights[kind_of(place)]):
            self._add(place, self._chance.choice(sights)[1])
        self._things[place].append(thing)
        return place

    def _search(self, thing: str, places: Sequence[str]) -> None:
        for place in places:
            if self._slips() and (missing := self._missing_before(place)):
                self._refuse(f"go to {missing}", refusals.NO_PLACE.format(missing))
            self._go(place)
            self._open()
            if place != places[-1] and self._things[place] and self._slips():
                wanted = f"{kind_of(thing)} {self._chance.randint(1, 2)}"
                is_lamp = thing == self._actions[-1].thing and self._actions[-1].verb == "use"
                if wanted not in self._things[place]:
                    command = f"use {wanted}" if is_lamp else f"take {wanted} from {place}"
                    self._refuse(command, refusals.NOT_HERE.format(wanted))

    def _missing_before(self, place: str) -> str | None:
        """A place that a search would try on its way there, if the room had it."""
        if not self._here or kind_of(place) == kind_of(self._here):
            return None
        order, (kind, number) = self._world.order, self._here.split()
        between = [
            each for each in order[order.index(kind) : order.index(kind_of(place))] if each in self._absent
        ]
        missing = self._chance.choice([f"{kind} {int(number) + 1}", *(f"{each} 1" for each in between)])
        return None if missing in self._places else missing

    def _go(self, place: str) -> None:
        command = f"go to {place}"
        is_beside = kind_of(place) == kind_of(self._here) and self._slips()
        if place == self._here or is_beside:  # Neighbours may share a spot.
            self._refuse(command, refusals.ALREADY_AT.format(place))
            command = f"examine {place}"
        self._here = place
        self._moves.append(
            (command, refusals.CLOSED.format(place) if place in self._closed else self._sight())
        )

    def _open(self) -> None:
        if self._here in self._closed:
            self._closed.remove(self._here)
            self._moves.append((f"open {self._here}", f"You open the {self._here}. {self._sight()}"))

    def _take(self, thing: str) -> None:
        wrong = f"{kind_of(thing)} {self._chance.randint(1, 3)}"
        if wrong not in self._things[self._here] and self._slips(3):
            self._refuse(f"take {wrong} from {self._here}", refusals.NOT_HERE.format(wrong))
        self._things[self._here].remove(thing)
        self._moves.append(
            (f"take {thing} from {self._here}", f"You pick up the {thing} from the {self._here}.")
        )

    def _handle(self, verb: str, thing: str, place: str) -> None:
        command = f"put {thing} in/on {place}" if verb == "put" else f"{verb} {thing} with {place}"
        if place != self._here:
            if self._slips():
                self._refuse(command, refusals.NOT_AT.format(place))
            self._go(place)
        if verb == "put":
            if place in self._closed and self._slips(3):
                self._refuse(command, refusals.CLOSED.format(place))
            self._open()
            self._things[place].append(thing)
        joint = "in/on" if verb == "put" else "using"
        self._moves.append((command, f"You {verb} the {thing} {joint} the {place}."))

    def _slips(self, times: int = 1) -> bool:
        return self._chance.random() < _SLIPS * times

    def _refuse(self, command: str, reason: str) -> None:
        self._moves.append((command, f"{refusals.REFUSED} {reason}"))

    def _sight(self) -> str:
        return contents(self._here, self._things[self._here], self._here in self._doors)

    def _listed(self, place: str) -> list[str]:
        return names_in(contents("", self._things[place], has_door=False))
