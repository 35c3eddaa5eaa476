"""Whole dialogues: goals joined by conditions, repeated, left incomplete, broken or followed up."""

from dataclasses import replace

from caller import goals
from caller.goals import Goal, Mention, UnfitError, need, spoken
from caller.worlds import WORDS
from weebill.tools.values import unsourced_message


def single(world):
    kinds = (goals.change,) * 4 + (goals.question, goals.send) * 2
    return [world.pick(*kinds, goals.create, goals.create, goals.reading, goals.setting)(world)]


def relative(world):
    return [goals.relative_setting(world)]


def about_a_person(world):
    said, person, found = goals.look_up_person(world)
    if world.has("owned") and world.pick(0, 1):
        things = world.new_things(world.pick(1, 2))
        turns = [[found], [world.call("owned", [person[world.person_id]], things)]]
        labels = " and ".join(each[world.label] for each in things)
        words = world.pick(
            f"which {world.things} does {said} have",
            f"what has {said} got with us",
            f"show {said}'s {world.things}",
        )
        return [Goal(words, turns, f"The {world.things} of {person['name']}: {labels}.")]
    words = world.pick(
        f"what's {said}'s {world.contact}", f"how do I reach {said}", f"{world.contact} for {said}"
    )
    return [Goal(words, [[found]], f"The {world.contact} of {person['name']} is {person[world.contact]}.")]


def condition(world):
    holds, pick = world.pick(True, False), world.pick
    if world.has("read") and pick(0, 1):
        name, record = world.new_unit()
        key, subject, turns = (
            world.panel[pick("number", "switch")],
            name,
            [[world.call("read", [name], record)]],
        )
        others, title = world.states, name
        goal = goals.send(world) if pick(0, 0, 1) else goals.setting(world, name, pick("it", name))
    else:
        it = pick(goals.by_id, goals.by_id, goals.by_label)(world)
        record, key, subject, turns = (
            it.record,
            pick("status", "status", world.amount),
            it.words,
            goals.shown(world, it),
        )
        others, title = world.office["statuses"].split(","), goals.named(world, it)
        goal = (
            goals.send(world)
            if pick(0, 0, 0, 1)
            else goals.change(world, Mention("it", [], "", record, True))
        )
    value = record[key]
    if isinstance(value, str):
        wanted = value if holds else pick(*(each for each in others if each != value))
        test, verdict = f"{subject} is {pick('', '', 'still ')}{wanted}", f"{'' if holds else 'not '}{wanted}"
    else:
        above, gap = pick(True, False), world.chance.randint(2, max(3, int(value / 2)))
        limit = int(value) + (gap if above != holds else -gap)
        side = pick("over", "above", "more than") if above else pick("under", "below", "less than")
        test = f"the {spoken(key)} of {subject} is {side} {limit}"
        verdict = f"{'' if holds else 'not '}{side} {limit}"
    ahead, short = goal.words.replace(" it", f" {subject}", 1), test.replace(subject, "it")
    words = pick(
        f"if {test}, {goal.words}",
        f"if {test} then {goal.words}",
        f"see whether {test}, and if so {goal.words}",
        f"{ahead}, but only if {short if ' it' in goal.words else test}",
    )
    fact = f"The {spoken(key)} of {title} is {value}, which is {verdict}"
    if not holds:
        return [Goal(words, turns, f"{fact}, so I changed nothing.")]
    goal.turns[0][0].thought = f"{fact}, so I will go ahead."
    return [Goal(words, turns + goal.turns, goal.reply)]


def listing(world):
    """Several things, how a user speaks of them all, and the look-ups that list them."""
    things = world.new_things(world.pick(2, 3, 3))
    match world.pick(*(role for role in ("all", "owned", "dated") if world.has(role)), None):
        case "all":
            return things, f"{world.pick('the', 'my')} {world.things}", [[world.call("all", [], things)]]
        case "dated":
            day, said = world.new_day()
            return things, f"the {world.things} on {said}", [[world.call("dated", [day], things)]]
        case "owned":
            said, person, found = goals.look_up_person(world)
            key = person[world.person_id]
            listed = [world.call("owned", [key], things)]
            said, turns = world.pick((said, [[found], listed]), (f"{world.person} {key}", [listed]))
            return things, f"the {world.things} of {said}", turns
    raise UnfitError


def _listed(world, things):
    return f"They are {' and '.join(f'{each[world.label]} ({each[world.thing_id]})' for each in things)}."


def each(world):
    things, words, turns = listing(world)
    if world.pick(0, 0, 1):
        status = world.pick(*things)["status"]
        things, words = (
            [each for each in things if each["status"] == status],
            words.replace(world.things, f"{status} {world.things}"),
        )
    index = world.pick(0, 0, 1)
    done = [
        goals.verb(world, Mention(f"all {world.pick('', 'of ')}{words}", record=each), index)
        for each in things
    ]
    keys = " and ".join(str(each[world.thing_id]) for each in things)
    return [
        Goal(
            done[0].words,
            [*turns, [goal.turns[0][0] for goal in done]],
            f"I have {world.verbs[index][1]} {keys}.",
        )
    ]


def total(world):
    things, words, turns = listing(world)
    amount, top = spoken(world.amount), max(things, key=lambda each: each[world.amount])
    summed = f"The total is {round(sum(each[world.amount] for each in things), 6)}."
    words, reply = world.pick(
        (
            world.pick(f"how many are {words}", f"count {words}", f"number of {words[4:]}?"),
            f"There are {len(things)} {world.things}.",
        ),
        (world.pick(f"what do {words} come to", f"total {amount} of {words}"), summed),
        (world.pick(f"sum up {words}", f"how much are {words} altogether"), summed),
        (f"which of {words} has the highest {amount}", f"It is {top[world.label]}, at {top[world.amount]}."),
        (f"list {words}", _listed(world, things)),
    )
    return [Goal(words, turns, reply)]


def together(world):
    if world.pick(0, 1):
        its, index = [goals.by_id(world) for _ in range(world.pick(2, 2, 3))], world.pick(0, 1)
        keys = [str(it.record[world.thing_id]) for it in its]
        both = f"{', '.join(keys[:-1])} and {keys[-1]}"
        done = [goals.verb(world, replace(it, words=f"{world.things} {both}"), index) for it in its]
        return [
            Goal(
                done[0].words,
                [[goal.turns[0][0] for goal in done]],
                f"I have {world.verbs[index][1]} {both}.",
            )
        ]
    makers = (goals.setting, goals.reading, lambda world: goals.change(world, goals.by_id(world)), goals.send)
    first, second = (world.pick(*makers)(world) for _ in range(2))
    turns = first.turns + second.turns
    if len(turns) == 2:
        if turns[0][0].action == turns[1][0].action:
            raise UnfitError
        turns = [turns[0] + turns[1]]
    joint = world.pick(" and ", ", then ", ". also ", " and also ")
    return [Goal(first.words + joint + second.words, turns, f"{first.reply} {second.reply}")]


def missing(world):
    """The agent asks. Half of the time the user answers, and it goes on."""
    match world.pick("id", "id", "amount", "recipient", "date", "number", "choice"):
        case "id":
            it = goals.by_id(world)
            goal = goals.verb(
                world, replace(it, words=f"{world.pick('a', 'a', 'one', 'that')} {world.thing}")
            )
            lacking, given = spoken(world.thing_id).replace(" id", " ID"), it.record[world.thing_id]
        case "amount" | "choice" as kind:
            it, role = goals.by_id(world), "money" if kind == "amount" else kind
            need(world, role)
            given = world.chance.randint(5, 90) if role == "money" else world.pick(*world.choices)
            lacking = "amount" if role == "money" else f"new {world.choice}"
            words = (
                f"{world.money[0]} part of {it.words}"
                if role == "money"
                else f"change the {world.choice} of {it.words}"
            )
            goal = Goal(
                words,
                [[world.call(role, [it.record[world.thing_id], given], "OK")]],
                f"The {goals.named(world, it)} has been updated.",
            )
        case "recipient":
            need(world, "send")
            (what, body), given = world.pick(*WORDS["messages"]).split("|"), world.new_person()[world.contact]
            words, lacking = f"send a message {what}", f"recipient's {world.contact}"
            goal = Goal(words, [[world.call("send", [given, body], "Sent.")]], "The message has been sent.")
        case "date":
            goal = goals.create(world, with_date=False)
            count = len(world.specs["create"].parameters)
            if count < 3:
                raise UnfitError
            return [
                Goal(
                    goal.words,
                    [],
                    f"Could you please provide the {'date and time' if count > 3 else 'date'}?",
                )
            ]
        case _:
            need(world, "set")
            name, given, number = world.new_unit()[0], world.chance.randint(5, 90), world.panel["number"]
            words, lacking = (
                f"{world.pick('change', 'set', 'adjust')} the {number} of {name}",
                f"new {number}",
            )
            goal = Goal(
                words, [[world.call("set", [name, given], "OK")]], f"The {number} of {name} is now {given}."
            )
    asked = Goal(goal.words, [], f"Could you please provide the {lacking}?")
    answer = replace(goal, words=world.pick(f"{given}", f"it's {given}", f"oh sorry, {given}"))
    return world.pick([asked], [asked, answer])


def uncovered(world):
    it, name = goals.by_id(world).words, world.new_person()["name"]
    words, wish = (
        world.pick(*WORDS["beyond"]).format(it=it, name=world.pick(name, name.split()[0])).split("|")
    )
    near = [
        (f"{verb} {it}", f"{verb} a {world.thing}") for verb, *_ in world.verbs[1:] if not world.has("verb1")
    ]
    near += [(f"make {it} {world.choices[1]}", f"change the {world.choice}")] * (not world.has("choice"))
    near += [(f"{world.money[0]} 30 on {it}", f"{world.money[0]} an amount")] * (not world.has("money"))
    near += [(f"email {name} that we are moving", "send a message")] * (not world.has("send"))
    words, wish = world.pick(*near) if near and world.pick(0, 0, 1) else (words, wish)
    return [Goal(words, [], f"I'm sorry, but I don't have a tool to {wish}.")]


def small_talk(world):
    words, reply = world.pick(*WORDS["small_talk"]).split("|")
    earlier = [goals.change(world, goals.by_id(world))] if "welcome" in reply and world.pick(0, 0, 1) else []
    return [*earlier, Goal(words, [], reply)]


def broken(world):
    """A call fails or finds nothing. The agent says so, and does not go on."""
    (goal,) = single(world)
    at = world.pick(0, len(goal.turns) - 1)
    step = goal.turns[at][0]
    role = next(role for role, spec in world.specs.items() if spec.name == step.action.tool)
    values = list(step.action.arguments.values())
    if role in ("find", "search", "get", "link") and world.pick(0, 1):
        result, reply = world.pick(None, []), f"I'm sorry, but I found nothing for {values[0]}."
    else:
        cause = world.pick(
            "the service is unavailable",
            "permission denied",
            "the record is locked",
            *(f"{each} does not exist" for each in values[:1]),
        )
        result, reply = world.pick(ValueError, RuntimeError)(cause), f"I'm sorry, but that failed: {cause}."
    return [Goal(goal.words, [*goal.turns[:at], [world.call(role, values, result)]], reply)]


def follow_up(world):
    match world.pick("it", "it", "one", "another"):
        case "it":
            it = world.pick(goals.by_id, goals.by_label)(world)
            then = goals.change(world, Mention(world.pick("it", "that", "that one"), [], "", it.record, True))
            return [
                goals.question(world, it),
                replace(then, words=world.pick("", "right, ", "then ") + then.words),
            ]
        case "one":
            things, words, turns = listing(world)
            record = world.pick(*things)
            listed = Goal(f"show me {words}", turns, _listed(world, things))
            return [
                listed,
                goals.change(world, Mention(f"the {record[world.label]} one", [], "", record, True)),
            ]
    first, it = goals.verb(world, goals.by_id(world), 0), goals.by_id(world)
    words = world.pick(f"same for {it.words}", f"{it.words} too", f"and {it.words}")
    return [first, replace(goals.verb(world, it, 0), words=words)]


def held_back(world):
    """The first call has a made-up ID. It is shown and not learnt: what follows it is."""
    it = world.pick(goals.by_label, goals.by_owner)(world)
    goal, made_up = goals.verb(world, it, 0), world.new_id(world.thing_id)
    step = world.call("verb0", [made_up], None)
    step.error = unsourced_message(step.action, [world.thing_id])
    step.observation = f"Error: {step.error}"
    return [replace(goal, turns=[[step], *goal.turns])]


# How often each kind comes in the mixture.
SHARES = {
    single: 26,
    condition: 12,
    uncovered: 11,
    missing: 10,
    small_talk: 7,
    each: 7,
    follow_up: 5,
    together: 5,
    total: 5,
    relative: 4,
    broken: 4,
    about_a_person: 4,
    held_back: 2,
}


def dialogue(world):
    """The goals of one conversation, in the words of a hurried user."""
    while True:
        (kind,) = world.chance.choices(list(SHARES), list(SHARES.values()))
        for _ in range(20):
            try:
                made = kind(world)
            except UnfitError:
                continue
            return (
                made
                if kind is small_talk
                else [replace(made[0], words=_typed(world, made[0].words)), *made[1:]]
            )


def _typed(world, words):
    is_order = not words.startswith(("wh", "how", "if ", "I ", "any")) and not words.endswith("?")
    opening = world.pick("can you ", "please ", "I need to ", "could you ", "", "", "") if is_order else ""
    lead = world.pick("hi, ", "ok ", "quick one: ", "just had a call, ", *[""] * 10)
    words = lead + opening + words + world.pick(" thanks", " asap", ".", "." if is_order else "?", *[""] * 5)
    return world.pick(words, words[0].upper() + words[1:])
