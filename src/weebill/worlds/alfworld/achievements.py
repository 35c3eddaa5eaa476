"""What a game's log shows that its player achieved, whether or not that was the goal."""

from collections.abc import Iterator
from dataclasses import dataclass

from weebill.worlds.alfworld.experts import Log
from weebill.worlds.alfworld.wording import goals, kind_of, names_in


@dataclass(frozen=True)
class ObjectAction:
    """A command that handles an object, and what the game said."""

    command: str
    result: str
    thing: str
    place: str

    @property
    def verb(self) -> str:
        return self.command.partition(" ")[0].replace("move", "put")


@dataclass(frozen=True)
class AchievedGoal:
    goals: tuple[str, ...]
    """The ways in which the game words the task that these actions do."""
    actions: tuple[ObjectAction, ...]


def achieved_goals(log: Log) -> list[AchievedGoal]:
    found: list[AchievedGoal] = []
    taken: dict[str, ObjectAction] = {}
    treated: dict[str, ObjectAction] = {}
    placed: list[tuple[ObjectAction, ObjectAction]] = []
    held = None
    for action in _actions(log):
        if action.verb == "take":
            held = taken.setdefault(action.thing, action)
        elif held is None:
            continue
        elif action.verb == "use":
            found.append(_goal("look", action.thing, held, action))
        elif action.verb != "put":
            treated[action.thing] = action
        else:
            if treatment := treated.get(action.thing):
                found.append(_goal(treatment.verb, action.place, held, treatment, action))
            placed = [each for each in placed if each[1].thing != action.thing]
            if kind_of(held.place) != kind_of(action.place):
                found.append(_goal("pick", action.place, held, action))
            if held.place != action.place:
                found += [
                    _goal("pick_two", action.place, take, put, held, action)
                    for take, put in placed
                    if (kind_of(put.thing), put.place) == (kind_of(action.thing), action.place)
                ]
                placed.append((held, action))
            held = None
    return list(dict.fromkeys(found))


def greatest(found: list[AchievedGoal]) -> list[AchievedGoal]:
    """For each object, the first of the goals with the most actions that begin by taking it."""
    best: dict[str, AchievedGoal] = {}
    for achieved in sorted(found, key=lambda each: -len(each.actions)):
        best.setdefault(achieved.actions[0].thing, achieved)
    return list(best.values())


def _goal(task_type: str, target: str, *actions: ObjectAction) -> AchievedGoal:
    return AchievedGoal(goals(task_type, kind_of(actions[0].thing), kind_of(target)), actions)


def _actions(log: Log) -> Iterator[ObjectAction]:
    here = ""
    for command, result in log.moves:
        verb, names = command.partition(" ")[0], names_in(command)
        if result.startswith("Nothing happens") or not names:
            continue
        if verb == "go":
            here = names[0]
        elif verb in ("take", "put", "move", "clean", "heat", "cool", "use"):
            yield ObjectAction(command, result, names[0], here if verb == "use" else names[-1])
