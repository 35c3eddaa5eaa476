"""The policy's second stage: the kinds of question that it got wrong, among some that it has seen."""

import random
import tomllib
from collections import defaultdict

from hops import trajectories as first
from hops.trajectories import HERE, KEPT_2WIKI, RELATIONS, chain, made_up, records, sought

WORDINGS = tomllib.loads((HERE / "second_wordings.toml").read_text())
REPEATED = {"musique": 210, "hotpotqa": 90, "2wiki": 35, "workplace": 30}
REPEATED |= dict.fromkeys(("nq_open", "squad2", "sleepqa", "boolq", "emanual"), 14)
NEAR_KIN = ("father", "mother", "husband", "wife", "spouse")
LONGEST_REPEATED_WORDS = 24  # Short examples teach as much for fewer tokens.


def of(role, name, chance):
    return chance.choice((f"the {role} of {name}", f"{name}'s {role}"))


def families(data, chance):
    """The names are those of 2Wiki's train triples, and the facts are made up."""
    triples = [each for item in records(data / "2wiki/train.jsonl")[KEPT_2WIKI:] for each in item["triples"]]
    people = sorted(
        {each[0] for each in triples if each[1] in (*NEAR_KIN, "date of birth", "place of birth")}
    )
    works = [each for each in triples if each[1] in ("director", "composer", "performer")]
    for kin, (near, far) in [*WORDINGS["kin"].items()] * 5:
        name, *found = chance.sample(people, 3)
        name = chance.choice((name, name.title()))
        asked = (f"Who is the {near} of {name}?", f"Who is the {far} of #1?")
        yield f"Who is {of(kin, name, chance)}?", chain(list(zip(asked, found, strict=True)))
    for last, question in [(last, each) for last, own in WORDINGS["life"].items() for each in own] * 4:
        if chance.random() < 1 / 3:
            name, role, found = chance.choice(works)
            phrase = f"the {role} of {'song' if role == 'performer' else 'film'} {name}"
            asked = RELATIONS[role][0].replace("_", name)
        else:
            (name, found), role = chance.sample(people, 2), chance.choice(NEAR_KIN)
            phrase, asked = of(role, name, chance), f"Who is the {role} of {name}?"
        hops = [(asked, found), (last.replace("_", "#1"), made_up(sought(last), chance))]
        yield question.replace("_", phrase), chain(hops)


def queried(chance):
    for kind, phrases in [*WORDINGS["queried"].items()] * 2:
        for phrase, asked in phrases:
            outer = chance.choice(first.WORDINGS["kinds"][kind]["questions"])
            hops = [
                (asked, made_up(kind, chance)),
                (outer.replace("_", "#1"), made_up(sought(outer), chance)),
            ]
            yield outer.replace("_", phrase), chain(hops)


def trajectories(data, seed=1):
    chance, earlier = random.Random(seed), defaultdict(dict)
    for name, key, question, lines in first.trajectories(data, seed):
        if len(question.split()) <= LONGEST_REPEATED_WORDS:
            earlier[name][key] = (name, key, question, lines)
    for name, count in REPEATED.items():
        yield from chance.sample(list(earlier[name].values()), count)
    yield from first.hotpotqa(data, chance, "hotpotqa_comparisons.jsonl")
    for number, (question, lines) in enumerate([*families(data, chance), *queried(chance)]):
        yield "templates", str(number), question, lines


def refresher(data):
    """After so many comparisons of two hops, the policy takes those of four in two. This sets that right."""
    chance = random.Random(2)
    long = [each for each in first.two_wiki(data) if len(each[3]) == 5]
    by_date = [each for each in long if each[3][-1].sought != "same"]
    yield from by_date + [each for each in long if each not in by_date][:12]
    yield from chance.sample([*trajectories(data)], 85)
