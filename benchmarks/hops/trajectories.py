"""The policy's training data: questions, each with the lines that answer it."""

import json
import random
import re
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from weebill.answer.hops import transcript as t
from weebill.answer.hops.transcript import Line
from weebill.search.words import STOP_WORDS, content_terms

HERE = Path(__file__).parent
WORDINGS = tomllib.loads((HERE / "wordings.toml").read_text())
RELATIONS, NAMES = WORDINGS["relations"], WORDINGS["names"]
# These are kept for fitting the chooser, so the policy never sees them.
KEPT_2WIKI, KEPT_SIMPLE = 100, 150
SHARE_TRIED_AGAIN = 0.12

_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|will)\b"
_SOUGHT = {
    rf"^{_AUXILIARY}": "verdict",
    r"\bhow (?:many|much|long|tall|high|large|old|often)\b": "number",
    r"^when\b": "date",
    r"^where\b": "place",
    r"^(?:who|whose)\b": "person",
    rf"\b(?:what|which) (?!{_AUXILIARY})(?:\S+ ){{1,3}}?((?-i:[a-z]{{3,}}))(?<!ed) {_AUXILIARY}": None,
    rf"\b(?:what|which) (?!{_AUXILIARY})(?:(?-i:[A-Z\d\"])\S* )*((?-i:[a-z]{{3,}}))": None,
    r"^what (?:is|was|are|were) the (?:[\w-]+ )*?((?-i:[a-z]+))(?: (?:of|in|for|at|that|to)\b|\?)": None,
}


def records(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def sought(question):
    """The kind of thing that a question asks for, which the thought names."""
    for pattern, kind in _SOUGHT.items():
        if found := re.search(pattern, question, re.I):
            return kind or found[1]
    return "name"


def searches(moves, hops):
    return [Line(move, sought(asked), asked, found) for move, (asked, found) in zip(moves, hops, strict=True)]


def chain(hops):
    moves = [t.FIRST, *[t.THEN] * (len(hops) - 2), t.LAST] if len(hops) > 1 else [t.ONLY]
    return [*searches(moves, hops), Line(t.DONE)]


def comparison(operation, names, one, other):
    moves = [t.ONE, *[t.THEN] * (len(one) - 1), t.OTHER, *[t.THEN] * (len(other) - 1)]
    return [*searches(moves, one + other), Line(t.COMPUTE, operation, t.BETWEEN.join(names))]


def worded(relation, subject, unused):
    """The wording that has most of the question's words, and fewest of its own."""

    def fit(wording):
        own = set(content_terms(wording))
        return len(own & unused) - len(own - unused) * (wording != RELATIONS[relation][0])

    return max(RELATIONS[relation], key=fit).replace("_", subject)


def tried_again(lines, chance):
    """The same, but one hop finds nothing at first, and is asked in other words."""
    for at in chance.sample(range(len(lines)), len(lines)):
        for wordings in RELATIONS.values():
            for wording in wordings:
                if found := re.fullmatch(re.escape(wording).replace("_", "([#A-Z].*)"), lines[at].argument):
                    other = next(each for each in wordings if each != wording).replace("_", found[1])
                    again = Line(t.AGAIN, "", other, lines[at].result)
                    return [*lines[:at], replace(lines[at], result=t.NOTHING), again, *lines[at + 1 :]]
    return lines


def tidied(step, question):
    """As a sentence, with names spelt as the whole question spells them."""
    spelt = {word.lower(): word for word in re.findall(r"\w+", question)[1:] if word.lower() not in question}
    step = re.sub(r"\b[a-z]\w*", lambda word: spelt.get(word[0], word[0]), step)
    step = re.sub(r"\s+(?=[?,]|'s)", "", step).replace("the #", "#").strip(" ?.")
    return f"{step[0].upper()}{step[1:]}?"


def musique(data):
    """Steps that bring in what the question does not say would teach the policy to make things up."""
    seen = Counter()
    for item in records(data / "musique/train_steps.jsonl"):
        question, steps = item["question"], item["steps"]
        said = set(content_terms(question))
        unused = said - {term for each in steps for term in content_terms(each["question"].split(">>")[0])}
        hops, invented = [], 0
        for step in steps:
            subject, _, relation = (each.strip() for each in step["question"].partition(">>"))
            subject = re.sub(r" \(.*?\)", "", subject)
            if relation and relation not in RELATIONS:
                break
            asked = tidied(worded(relation, subject, unused) if relation else subject, question)
            unused -= set(content_terms(asked))
            words = [
                each
                for each in re.findall(r"(?<![#'])\b\w+", subject)[not relation :]
                if each.lower() not in STOP_WORDS
            ]
            new = [each for each in words if set(content_terms(each)) - said]
            invented += len(new) + 9 * any(not each.islower() for each in new)
            hops.append((asked, step["answer"]))
        tail = tuple(each["id"] for each in steps[1:])  # Many questions differ only in their first step.
        if len(hops) == len(steps) and invented <= len(steps) and seen[tail] < 4:
            seen[tail] += 1
            yield "musique", item["id"], question, chain(hops)


def _as_written(name, question):
    found = re.search(re.escape(name.split(" (")[0]) + r"(?: \([^)]*\))?", question, re.I)
    return found and found[0]


def two_wiki(data):
    seen = Counter()
    for item in records(data / "2wiki/train.jsonl")[KEPT_2WIKI:]:
        question, triples = item["question"], item["triples"]
        sides = {2: [[0], [1]], 4: [[0, 2], [1, 3]]} if "comparison" in item["kind"] else {2: [[0, 1]]}
        sides = [[triples[at] for at in side] for side in sides.get(len(triples), ())]
        names = [_as_written(side[0][0], question) for side in sides]
        if not (sides and all(names) and all(each[1] in RELATIONS for each in triples)):
            continue
        sides = sorted(zip(names, sides, strict=True), key=lambda each: question.index(each[0]))
        names, hops, count = [name for name, _ in sides], [], 0
        for name, side in sides:
            hops.append([])
            for at, (_, relation, value) in enumerate(side):
                subject = f"#{count}" if at else name
                hops[-1].append((RELATIONS[relation][0].replace("_", subject), value))
                count += 1
        frame = question.replace(names[0], "").replace(names[-1], "")
        seen[frame] += 1
        if seen[frame] > 3:  # They are made from templates, and a few of each are enough.
            continue
        is_later = re.search(r"later|younger|recently", frame)
        operation = "same" if item["answers"][0] in ("yes", "no") else "later" if is_later else "earlier"
        yield "2wiki", item["id"], question, comparison(operation, names, *hops) if hops[1:] else chain(*hops)


def made_up(kind, chance):
    """The policy does not compare values itself, so any of the right kind will do."""
    values = {
        "date": range(1850, 2025),
        "number": range(2, 900),
        "yes": ("yes", "no"),
        "verdict": ("yes", "no"),
    }
    return str(chance.choice(values.get(kind) or NAMES.get(kind) or ("American", "France", "writer", "rock")))


def hotpotqa(data, chance, file="hotpotqa_steps.jsonl"):
    items = {each["id"]: each for each in records(data / "hotpotqa/train.jsonl")}
    for label in records(HERE / file):
        item = items[label["id"]]
        if "compute" in label:
            asked = [label["ask"].replace("_", name) for name in label["of"]]
            sides = [[(each, made_up(sought(each), chance))] for each in asked]
            lines = comparison(label["compute"], label["of"], *sides)
        else:
            lines = chain(list(zip(label["ask"], [*label["found"], item["answer"][:40]], strict=True)))
        yield "hotpotqa", item["id"], item["question"], lines


def workplace(chance, nested=150):
    for number in range(nested):
        name, kind = chance.choice(list(WORDINGS["kinds"].items()))
        (phrase, inner), outer = chance.choice(kind["phrases"]), chance.choice(kind["questions"])
        thing, last = chance.choice(NAMES["thing"]), outer.replace("_", "#1")
        hops = [(inner.replace("_", thing), made_up(name, chance)), (last, made_up(sought(last), chance))]
        yield "workplace", f"nested {number}", outer.replace("_", phrase.replace("_", thing)), chain(hops)
    for number, (operation, question, asked, kind) in enumerate(WORDINGS["computed"][0]["rows"] * 3):
        names = chance.sample(NAMES[chance.choice(("thing", "place", "product", "company"))], 2)
        question = re.sub(r"\b[AB]\b", lambda letter, names=names: names["AB".index(letter[0])], question)
        sides = [[(asked.replace("_", name), made_up(kind, chance))] for name in names]
        yield "workplace", f"computed {number}", question, comparison(operation, names, *sides)


def simple(data, each=55):
    for name in ("nq_open", "squad2", "sleepqa", "boolq", "emanual"):
        for item in records(data / name / "train.jsonl")[KEPT_SIMPLE : KEPT_SIMPLE + each]:
            # Most of these are in lower case, which must not be what tells them apart.
            question = item["question"]
            for word in re.findall(r"\b[A-Z]\w+", item.get("source") or ""):
                question = re.sub(rf"\b{word.lower()}\b", word, question)
            yield name, item["id"], f"{question[0].upper()}{question[1:].rstrip('? ')}?", [Line(t.SIMPLE)]


def trajectories(data, seed=0):
    """The set, the id, the question and the lines of each."""
    chance = random.Random(seed)
    written = [*hotpotqa(data, chance)]
    for source in (musique(data), two_wiki(data), written, written, workplace(chance), simple(data)):
        for name, key, question, lines in source:
            yield (
                name,
                key,
                question,
                tried_again(lines, chance) if chance.random() < SHARE_TRIED_AGAIN else lines,
            )
