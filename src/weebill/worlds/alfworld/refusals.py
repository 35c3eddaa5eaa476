"""Why a command did nothing. No reason tells more than the player could see from where it stands."""

import re
from collections.abc import Collection

from weebill.worlds.alfworld.engine import View
from weebill.worlds.alfworld.wording import NAME

REFUSED = "Nothing happens."
NO_PLACE, NOT_AT = "The room has no place called {}.", "You are not at the {}."
NOT_HERE, CLOSED = "There is no {} here.", "The {} is closed."
ALREADY_AT = "You are already at the {0}. To see it: examine {0}."

_THING, _PLACE = f"(?P<thing>{NAME})", f"(?P<place>{NAME})"
_FORMS = {
    "go": f"go to {_PLACE}",
    "open": f"open {_PLACE}",
    "close": f"close {_PLACE}",
    "take": f"take {_THING} from {_PLACE}",
    "put": f"put {_THING} in/on {_PLACE}",
    "move": f"move {_THING} to {_PLACE}",
    "clean": f"clean {_THING} with {_PLACE}",
    "heat": f"heat {_THING} with {_PLACE}",
    "cool": f"cool {_THING} with {_PLACE}",
    "slice": f"slice {_THING} with {NAME}",
    "use": f"use {_THING}",
    "examine": f"examine {_THING}",
}


def why_not(command: str, view: View, places: Collection[str], placing_verb: str) -> str:
    verb = command.partition(" ")[0]
    form = _FORMS.get(placing_verb if verb in ("put", "move") else verb)
    if form is None:
        return "That is not a command."
    if not (parts := re.fullmatch(form, command)):
        usage = form.replace(_THING, "OBJECT").replace(_PLACE, "PLACE").replace(NAME, "KNIFE")
        return f"Write: {usage}, with names and numbers as the room shows them."
    thing, place = parts.groupdict().get("thing"), parts.groupdict().get("place")
    if place is None:
        return _without_place(verb, parts["thing"], view, places)
    if place not in places:
        return NO_PLACE.format(place)
    if f"examine {place}" not in view.commands:
        return NOT_AT.format(place)
    if thing is None:
        return _at_place(verb, place, view)
    if verb in ("take", "put", "move") and f"open {place}" in view.commands:
        return CLOSED.format(place)
    if verb == "take" and view.held:
        return f"You are already carrying the {view.held}."
    if verb == "take" and f"examine {thing}" not in view.commands:
        return NOT_HERE.format(thing)
    if verb != "take" and thing != view.held:
        return f"You are not carrying the {thing}."
    return f"You can't {command}."


def _without_place(verb: str, thing: str, view: View, places: Collection[str]) -> str:
    if f"examine {thing}" in view.commands:
        return f"You can't {verb} the {thing}."
    return NOT_AT.format(thing) if thing in places else NOT_HERE.format(thing)


def _at_place(verb: str, place: str, view: View) -> str:
    if verb == "go":
        return ALREADY_AT.format(place)
    if verb == "open" and f"close {place}" in view.commands:
        return f"The {place} is already open."
    if verb == "close" and f"open {place}" in view.commands:
        return f"The {place} is already closed."
    return f"The {place} has no door."
