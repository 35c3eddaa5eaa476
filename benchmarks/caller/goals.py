"""Single things that a user may want in a world, each with the calls that achieve it."""

from dataclasses import dataclass, field

from caller.worlds import WORDS


class UnfitError(Exception):
    """The world lacks a tool that the goal needs."""


@dataclass
class Goal:
    words: str
    """What the user says."""
    turns: list = field(default_factory=list)
    """The steps of each of the model's turns."""
    reply: str = ""


@dataclass
class Mention(Goal):
    """A way to speak of a thing, and the look-ups that find its ID."""

    record: dict = field(default_factory=dict)
    is_shown: bool = False
    """Whether the look-ups show the whole record."""


def need(world, *roles):
    if not world.has(*roles):
        raise UnfitError


def spoken(name):
    return name.replace("_", " ")


def look_up_person(world):
    need(world, "find")
    person = world.new_person()
    said = world.pick(person["name"], person["name"], person["name"].split()[0])
    result = world.pick(person, person, [person])
    return said, person, world.call("find", [said], result)


def by_id(world, record=None):
    record = record or world.new_things(1)[0]
    key = record[world.thing_id]
    words = f"{world.thing} {key}" if isinstance(key, int) else world.pick(key, f"{world.thing} {key}")
    return Mention(words, record=record)


def by_label(world):
    things = world.new_things(world.pick(2, 2, 3))
    record = world.pick(*things)
    label = record[world.label]
    if world.has("search"):
        step = world.call("search", [label], [record])
    else:
        need(world, "all")
        step = world.call("all", [], things)
    words = world.pick(f"the {label} {world.thing}", f"my {label} {world.thing}", f"the {label}")
    return Mention(words, [[step]], record=record, is_shown=True)


def by_owner(world):
    need(world, "owned")
    said, person, found = look_up_person(world)
    things = world.new_things(world.pick(1, 2, 2))
    record = world.pick(*things)
    which = record[world.label] + " " if len(things) > 1 or world.pick(0, 1) else ""
    words = world.pick(f"{said}'s {which}{world.thing}", f"the {which}{world.thing} for {said}")
    return Mention(
        words, [[found], [world.call("owned", [person[world.person_id]], things)]], "", record, True
    )


def by_link(world):
    need(world, "link")
    record, key = world.new_things(1)[0], world.new_id(world.link_id)
    step = world.call("link", [key], {world.link_id: key, world.thing_id: record[world.thing_id]})
    words = f"the {world.thing} {world.pick('in', 'from', 'behind', 'mentioned in')} {world.link} {key}"
    return Mention(words, [[step]], record=record)


def mention(world):
    return world.pick(by_id, by_id, by_label, by_label, by_owner, by_link)(world)


def shown(world, it):
    """The look-ups after which the whole record is known."""
    if it.is_shown:
        return it.turns
    need(world, "get")
    return [*it.turns, [world.call("get", [it.record[world.thing_id]], it.record)]]


def named(world, it):
    return f"{world.thing} {it.record[world.thing_id]}"


def verb(world, it, index=None):
    index = world.pick(0, 0, 1) if index is None else index
    need(world, f"verb{index}")
    name, past, *others = world.verbs[index]
    key = it.record[world.thing_id]
    result = world.pick("Done.", f"{key} {past}", {"ok": True}, {"status": past})
    words = world.pick(f"{name} {it.words}", f"{world.pick(*others)} {it.words}", f"I want {it.words} {past}")
    turns = [*it.turns, [world.call(f"verb{index}", [key], result)]]
    return Goal(words, turns, f"The {named(world, it)} has been {past}.")


def money(world, it):
    need(world, "money")
    (name, past), whole = world.money, it.record[world.amount]
    given, share = world.chance.randint(1, 19) * 5, world.pick(10, 20, 50)
    amount, words = world.pick(
        (given, f"{name} {world.pick('$', '', '£')}{given} on {it.words}"),
        (given, f"{it.words}: {name} {given}"),
        (whole, f"{name} the {world.pick('whole', 'entire', 'full')} {spoken(world.amount)} of {it.words}"),
        (whole, world.pick(f"fully {name} {it.words}", f"{name} all of {it.words}")),
        (round(whole / 2, 2), f"{name} half the {spoken(world.amount)} on {it.words}"),
        (round(whole * share / 100, 2), f"{name} {share}% of {it.words}"),
    )
    amount = int(amount) if amount == int(amount) else amount
    earlier = it.turns if str(given) in words and amount == given else shown(world, it)
    step = world.call("money", [it.record[world.thing_id], amount], world.pick({past: amount}, "OK"))
    return Goal(words, [*earlier, [step]], f"I have {past} {amount} on {named(world, it)}.")


def choice(world, it):
    need(world, "choice")
    value = world.pick(*world.choices)
    words = world.pick(
        f"set the {world.choice} of {it.words} to {value}",
        f"make {it.words} {value}",
        f"switch {it.words} to {value}",
    )
    step = world.call("choice", [it.record[world.thing_id], value], "Updated.")
    return Goal(words, [*it.turns, [step]], f"The {world.choice} of {named(world, it)} is now {value}.")


def change(world, it=None):
    return world.pick(verb, verb, verb, money, money, choice)(world, it or mention(world))


def question(world, it=None):
    it = it or mention(world)
    key, words = world.pick(
        ("status", f"what's the status of {it.words}"),
        (
            "status",
            world.pick(f"where are we with {it.words}", f"any news on {it.words}", f"check {it.words}"),
        ),
        (world.amount, f"how much is {it.words}"),
        (world.amount, f"{spoken(world.amount)} of {it.words}"),
    )
    reply = f"The {spoken(key)} of {named(world, it)} is {it.record[key]}."
    if world.pick(0, 0, 1):
        _, label, status, amount = it.record.values()
        words = world.pick(f"tell me about {it.words}", f"what is {it.words} again", f"pull up {it.words}")
        reply = f"The {named(world, it)} is for {label}. "
        reply += f"It is {status}, and its {spoken(world.amount)} is {amount}."
    return Goal(words, shown(world, it), reply)


def send_words(world, whom, what):
    medium = "email" if world.contact == "email" else "text"
    return world.pick(
        f"{medium} {whom} {what}",
        f"send {whom} a note {what}",
        f"{world.pick('tell', 'message')} {whom} {what}",
    )


def send(world):
    need(world, "send")
    what, body = world.pick(*WORDS["messages"]).split("|")
    said, person, found = look_up_person(world)
    turns = [[found]]
    match world.pick("name", "name", "name", "address", "owner", "fact", "nickname"):
        case "address":
            said, turns = person[world.contact], []
        case "nickname":
            said = world.pick(*WORDS["nicknames"].split(","))
            name = said.split()[-1]
            turns = [[world.call("find", [name], {"name": name, world.contact: person[world.contact]})]]
        case "owner":
            need(world, "get")
            it, key = by_id(world), person[world.person_id]
            said = f"the {world.person} on {it.words}"
            it.record[world.person_id] = key
            turns = [*shown(world, it), [world.call("find", [key], person)]]
        case "fact":
            it = mention(world)
            what, body = f"the status of {it.words}", f"The {named(world, it)} is {it.record['status']}."
            turns = [*shown(world, it), [found]]
    step = world.call("send", [person[world.contact], body], world.pick("Sent.", {"delivered": True}))
    return Goal(
        send_words(world, said, what),
        [*turns, [step]],
        f"The message has been sent to {person[world.contact]}.",
    )


def create(world, with_date=True):
    need(world, "create")
    said, person, found = look_up_person(world)
    key, record = person[world.person_id], world.new_things(1)[0]
    said, turns = world.pick((said, [[found]]), (said, [[found]]), (key, []))
    (day, day_words), hour = world.new_day(), world.chance.randint(1, 6)
    count = len(world.specs["create"].parameters)
    when = [f" on {day_words}", f" at {hour}{world.pick('pm', ' pm')}"][: (count - 2) * with_date]
    label = record[world.label]
    words = world.pick(
        f"add a {label} {world.thing} for {said}",
        f"new {world.thing} for {said}, {label}",
        f"put {said} down for {label}",
    )
    step = world.call(
        "create", [key, label, day, f"{hour + 12}:00"], {world.thing_id: record[world.thing_id]}
    )
    reply = f"The {world.thing} {record[world.thing_id]} has been created."
    return Goal(words + "".join(when), [*turns, [step]], reply)


def reading(world, unit=None):
    need(world, "read")
    name, state = unit or world.new_unit()
    key = world.panel[world.pick("number", "switch")]
    words = world.pick(
        f"what's the {key} of {name}",
        f"{name} {key}?",
        f"check the {key} for the {name} {world.panel['unit']}",
    )
    return Goal(words, [[world.call("read", [name], state)]], f"The {key} of {name} is {state[key]}.")


def setting(world, name=None, words=None):
    name, number = name or world.new_unit()[0], world.panel["number"]
    if world.has("switch") and world.pick(0, 1):
        key, role, value = world.panel["switch"], "switch", world.pick(*world.states)
    else:
        need(world, "set")
        key, role, value = number, "set", world.chance.randint(5, 90)
    place = words or name
    words = world.pick(
        f"set the {key} of {place} to {value}",
        f"{key} for {place} {value}",
        f"put the {key} in {place} to {value}",
    )
    return Goal(words, [[world.call(role, [name, value], "OK")]], f"The {key} of {name} is now {value}.")


def relative_setting(world):
    need(world, "read", "set")
    (name, state), number, step = world.new_unit(), world.panel["number"], world.chance.randint(2, 7)
    other, now = world.new_unit(name)[0], state[number]
    target, value, words = world.pick(
        (
            name,
            now + step,
            world.pick(f"raise the {number} of {name} by {step}", f"{name} needs {step} more {number}"),
        ),
        (
            name,
            now - step,
            world.pick(f"lower {name}'s {number} by {step}", f"take the {name} {number} down {step}"),
        ),
        (name, now * 2, f"double the {number} of {name}"),
        (
            other,
            now,
            world.pick(
                f"give {other} the same {number} as {name}", f"copy the {number} of {name} to {other}"
            ),
        ),
    )
    turns = [[world.call("read", [name], state)], [world.call("set", [target, value], "OK")]]
    return Goal(words, turns, f"The {number} of {target} is now {value}.")
