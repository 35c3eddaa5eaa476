"""A made-up set of tools, and records for its results. Each set has other names and forms."""

import json
import random
import tomllib
from datetime import date, timedelta
from pathlib import Path

from weebill import Action, Step
from weebill.kernel.tool_results import NOTHING_FOUND
from weebill.kernel.toolset import Parameter, ToolSpec

WORDS = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text())
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


class World:
    """Tools are known here by their role, such as `get`. A world has only some of the roles."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.pick = pick = lambda *options: chance.choice(options)
        self.office, self.panel = WORDS["offices"][seed % len(WORDS["offices"])], pick(*WORDS["panels"])
        self.person, self.thing, self.link = (self.office[key] for key in ("person", "thing", "link"))
        self.things = self.thing[:-1] + "ies" if self.thing.endswith("y") else self.thing + "s"
        self.label, self.amount = self.office["label"], self.office["amount"]
        self.choice, _, choices = self.office["choice"].partition(":")
        self.choices, self.states = choices.split(","), self.panel["states"].split(",")
        self.verbs = [each.split("/") for each in self.office["verbs"]]
        self.money = self.office["money"].split("/")
        self.contact = pick("email", "email", "phone", "mobile")
        self.thing_id = f"{self.thing}_{pick('id', 'id', 'id', 'id', 'number', 'ref')}"
        self.person_id, self.link_id = f"{self.person}_id", f"{self.link}_id"
        self._forms = {key: self._id_form(key) for key in (self.thing_id, self.person_id, self.link_id)}
        self._described, self._camel = chance.random() < 0.2, chance.random() < 0.1
        every = self._tools()
        self.specs = {role: every[role] for role in self._roles()}
        self.tools = chance.sample(list(self.specs.values()), len(self.specs))

    def has(self, *roles):
        return all(role in self.specs for role in roles)

    def call(self, role, values, result):
        """A step with the values in the order of the tool's parameters. An exception is the tool's error."""
        spec = self.specs[role]
        arguments = {each.name: value for each, value in zip(spec.parameters, values, strict=False)}
        step = Step(action=Action(tool=spec.name, arguments=arguments))
        if isinstance(result, Exception):
            step.observation = f"Error: {spec.name} failed: {type(result).__name__}: {result}"
        elif result is None or isinstance(result, str):
            step.observation = result or NOTHING_FOUND
        else:
            step.observation = json.dumps(result, separators=(",", ":"))
        return step

    def new_id(self, key):
        form = self._forms[key]
        return self.chance.randint(100, 9999) if form is None else form.format(self.chance.randint(10, 990))

    def new_person(self):
        first, last = (self.pick(*WORDS[key].split(",")) for key in ("first_names", "last_names"))
        user = self.pick(
            f"{first[0]}{last}", f"{last}.{first[0]}", f"{first}{self.chance.randint(2, 99)}"
        ).lower()
        address = f"{user}@{self.pick('example.com', 'mail.test', 'post.example')}"
        number = f"{self.pick('555-', '+1 555 ', '0161 496 ')}{self.chance.randint(1000, 9999)}"
        return {
            self.person_id: self.new_id(self.person_id),
            "name": f"{first} {last}",
            self.contact: address if self.contact == "email" else number,
        }

    def new_things(self, count):
        labels = self.chance.sample(self.office["labels"].split(","), count)
        return [
            {
                self.thing_id: self.new_id(self.thing_id),
                self.label: label,
                "status": self.pick(*self.office["statuses"].split(",")),
                self.amount: self.pick(self.chance.randint(2, 60) * 10, self.chance.randint(40, 1900) / 5),
            }
            for label in labels
        ]

    def new_unit(self, unlike=None):
        panel = self.panel
        name = self.pick(*(each for each in panel["names"].split(",") if each != unlike))
        return name, {panel["number"]: self.chance.randint(8, 80), panel["switch"]: self.pick(*self.states)}

    def new_day(self):
        """As a tool takes it, and as a user says it."""
        day = date(2026, 1, 1) + timedelta(self.chance.randint(0, 900))
        return day.isoformat(), self.pick(
            day.isoformat(), f"{day.day} {day:%B %Y}", f"{day:%b} {day.day} {day.year}"
        )

    def _id_form(self, key):
        if key != self.person_id and self.chance.random() < 0.2:
            return None
        return self.pick(
            f"{key[0].upper()}-{{}}", f"{key[:3].upper()}-{{}}", f"{key[:2]}{{}}", f"{key[:2].upper()}{{}}"
        )

    def _roles(self):
        pick = self.pick
        reads = pick(
            ["find", "owned", "get"],
            ["find", "owned", "get", "link"],
            ["find", "get", pick("search", "all", "link")],
            ["search", "dated", "find"],
            ["all", pick("get", "find")],
        )
        writes = self.chance.sample(
            ["verb1", "money", "money", "choice", "create", "send", "send"], pick(2, 3)
        )
        panel = pick([], [], ["read", "set"], ["read", "set", "switch"], ["read", "switch"])
        return list(dict.fromkeys([*reads, "verb0", *writes[: 2 if panel else 3], *panel]))

    def _tools(self):
        pick, thing, things, person, link = self.pick, self.thing, self.things, self.person, self.link
        unit, number, switch = (self.panel[key] for key in ("unit", "number", "switch"))
        label, amount = self.label.replace("_", " "), self.amount.replace("_", " ")
        it, owner, linked = (
            {key: TEXT if form else {"type": "integer"}} for key, form in self._forms.items()
        )
        day = {pick("date", "day"): pick(TEXT | {"format": "date"}, TEXT | {"description": "YYYY-MM-DD"})}
        named = {pick(unit, "name", f"{unit}_name"): TEXT}
        medium = "email" if self.contact == "email" else pick("sms", "text", "message")
        recipient = (
            pick("to", "recipient", "address", "email")
            if medium == "email"
            else pick("to", "number", "phone")
        )
        # By role: names to choose from, descriptions to choose from, and parameters.
        table = {
            "find": (
                f"find_{person} search_{person}s lookup_{person} {person}_by_name",
                f"Find a {person} by name.|Look up a {person}'s details."
                f"|Search for a {person} by name or ID.",
                {pick("name", "query", "search"): TEXT},
            ),
            "owned": (
                f"list_{things} {person}_{things} get_{things}_for_{person}",
                f"List a {person}'s {things}.|All {things} that belong to one {person}.",
                owner,
            ),
            "get": (
                f"get_{thing} {thing}_details fetch_{thing} show_{thing} {thing}_info",
                f"Get one {thing}.|The details of a {thing}.|Look up a {thing}'s status and {amount}.",
                it,
            ),
            "link": (f"get_{link} read_{link} {link}_details", f"Get a {link}.|Read one {link}.", linked),
            "search": (
                f"search_{things} find_{thing} query_{things}",
                f"Search {things} by {label}.|Find {things} that match some words.",
                {pick("query", "text", "keyword"): TEXT},
            ),
            "all": (
                f"list_{things} current_{things} my_{things} all_{things}",
                f"List the current {things}.|Every {thing} on file.",
                pick({}, {}, {"limit?": {"type": "integer", "default": 20}}, {f"{self.person_id}?": TEXT}),
            ),
            "dated": (f"{things}_by_date list_{things}_for_day", f"The {things} of one date.", day),
            "money": (
                f"{self.money[0]}_{thing} {self.money[0]}_amount issue_{self.money[0]}",
                f"{self.money[0].title()} an amount on a {thing}.",
                it | {pick("amount", "amount", "value", "sum"): NUMBER},
            ),
            "choice": (
                f"set_{self.choice} change_{thing}_{self.choice} update_{self.choice}",
                f"Change the {self.choice} of a {thing}.",
                it | {self.choice: TEXT | {"enum": self.choices}},
            ),
            "create": (
                f"create_{thing} add_{thing} new_{thing}",
                f"Create a {thing} for a {person}.|Add a new {thing}.",
                owner | {self.label: TEXT} | pick({}, day, day | {"time": TEXT | {"description": "HH:MM"}}),
            ),
            "send": (
                f"send_{medium} {medium}_out send_{medium}",
                f"Send a message to {'an email address' if medium == 'email' else 'a phone number'}."
                f"|Send one {medium}.",
                {recipient: TEXT, pick("body", "message", "text", "content"): TEXT},
            ),
            "read": (
                f"get_{unit} {unit}_status read_{unit} check_{unit}",
                f"The current {number} and {switch} of a {unit}.|Read a {unit}'s state.",
                named,
            ),
            "set": (
                f"set_{number} adjust_{unit} change_{number}",
                f"Set the {number} of a {unit}.",
                named | {pick(number, "value", "target"): pick(NUMBER, {"type": "integer"})},
            ),
            "switch": (
                f"set_{switch} toggle_{switch} switch_{switch}",
                f"Set a {unit}'s {switch} to {' or '.join(self.states)}.",
                named | {pick("state", "mode"): TEXT | {"enum": self.states}},
            ),
        }
        for index, (verb, past, *_) in enumerate(self.verbs):
            optional = pick({}, {}, {}, {"reason?": TEXT | {"default": ""}})
            table[f"verb{index}"] = (
                f"{verb}_{thing}",
                f"{verb.title()} a {thing}.|Mark a {thing} as {past}.",
                it | optional,
            )
        if table["money"][0].startswith(tuple(f"{verb}_" for verb, *_ in self.verbs)):
            table["money"] = (f"{self.money[0]}_amount", *table["money"][1:])
        return {role: self._spec(*row) for role, row in table.items()}

    def _spec(self, names, descriptions, parameters):
        name = self.pick(*names.split())
        if self._camel:
            name = name.partition("_")[0] + name.partition("_")[2].title().replace("_", "")
        return ToolSpec(
            name,
            self.pick(*descriptions.split("|")),
            tuple(
                Parameter(key.rstrip("?"), self._explained(key.rstrip("?"), schema), not key.endswith("?"))
                for key, schema in parameters.items()
            ),
        )

    def _explained(self, name, schema):
        return {"description": f"The {name.replace('_', ' ')}"} | schema if self._described else schema
