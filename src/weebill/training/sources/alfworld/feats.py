"""What a game's log shows that its player achieved, whether or not that was the goal."""

from collections.abc import Iterator
from dataclasses import dataclass

from weebill.worlds.alfworld.experts import Log
from weebill.worlds.alfworld.wording import goals, kind_of, names_in


@dataclass(frozen=True)
class Deed:
    """A command that handles an object, and what the game said."""

    command: str
    result: str
    thing: str
    place: str

    @property
    def verb(self) -> str:
        return self.command.partition(" ")[0].replace("move", "put")


@dataclass(frozen=True)
class Feat:
    goals: tuple[str, ...]
    """The ways in which the game words the task that these deeds do."""
    deeds: tuple[Deed, ...]


def feats(log: Log) -> list[Feat]:
    found: list[Feat] = []
    taken: dict[str, Deed] = {}
    treated: dict[str, Deed] = {}
    placed: list[tuple[Deed, Deed]] = []
    held = None
    for deed in _deeds(log):
        if deed.verb == "take":
            held = taken.setdefault(deed.thing, deed)
        elif held is None:
            continue
        elif deed.verb == "use":
            found.append(_feat("look", deed.thing, held, deed))
        elif deed.verb != "put":
            treated[deed.thing] = deed
        else:
            if treatment := treated.get(deed.thing):
                found.append(_feat(treatment.verb, deed.place, held, treatment, deed))
            placed = [each for each in placed if each[1].thing != deed.thing]
            if kind_of(held.place) != kind_of(deed.place):
                found.append(_feat("pick", deed.place, held, deed))
            if held.place != deed.place:
                found += [
                    _feat("pick_two", deed.place, take, put, held, deed)
                    for take, put in placed
                    if (kind_of(put.thing), put.place) == (kind_of(deed.thing), deed.place)
                ]
                placed.append((held, deed))
            held = None
    return list(dict.fromkeys(found))


def greatest(found: list[Feat]) -> list[Feat]:
    """For each object, the first of the feats with the most deeds that begin by taking it."""
    best: dict[str, Feat] = {}
    for feat in sorted(found, key=lambda each: -len(each.deeds)):
        best.setdefault(feat.deeds[0].thing, feat)
    return list(best.values())


def _feat(task_type: str, target: str, *deeds: Deed) -> Feat:
    return Feat(goals(task_type, kind_of(deeds[0].thing), kind_of(target)), deeds)


def _deeds(log: Log) -> Iterator[Deed]:
    here = ""
    for command, result in log.moves:
        verb, names = command.partition(" ")[0], names_in(command)
        if result.startswith("Nothing happens") or not names:
            continue
        if verb == "go":
            here = names[0]
        elif verb in ("take", "put", "move", "clean", "heat", "cool", "use"):
            yield Deed(command, result, names[0], here if verb == "use" else names[-1])
