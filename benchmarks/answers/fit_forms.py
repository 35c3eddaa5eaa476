"""Fits the models that tell what form of reply a message wants: `python fit_forms.py CACHE_FILE`."""

import random
import re
import sys
import tomllib
from collections import Counter
from pathlib import Path

from fitting import DATA, REWORDED, fit, records, remember_outputs, save

from weebill.answer.fitted import Head
from weebill.answer.forms import describe

FILLINGS, JOINED = 4, 550
STRENGTH = 0.02
SAMPLES = {
    "value": {"squad2": 350, "sleepqa": 300, "nq_open": 200, "hotpotqa_evidence": 200},
    "yes_no": {"boolq": 250, "strategyqa": 150},
}
EVERYDAY = """the pension plan, a parking permit, the fire drill, backups, the VPN, overtime, the dishwasher,
my account, a refund, Project Heron, the Q3 budget, sick pay, two-factor login, the cluster, a load balancer,
Maria Okafor, Acme Ltd, data retention, the warranty, a visa, the heat pump, asbestos, invoices, remote work,
the API key, recycling, GDPR"""
THINGS = """the annex, the Harlow branch, the finance team, the old kiln, a season ticket, the X200,
error 504, the audit committee, my parking permit, the north pier, Dr Lindqvist, the standard plan,
the water heater, rule 7, the summer course, the night porter, a gift card, the TR-40 pump,
the Safety Board, oat milk, the backup job"""
MARK = re.compile(r"\[([^\]]*)\]|\{([^}]*)\}")


def examples(chance):
    """Each is a text with its marks, its form, its leaning, and the group that is held out together."""
    everyday = re.split(r",\s", EVERYDAY)
    titles = [each["source"] for each in records(DATA / "nq_open/train.jsonl") if len(each["source"]) < 25]
    for leaning, forms in tomllib.loads(Path(__file__).with_name("forms.toml").read_text()).items():
        for form, texts in forms.items():
            for text in messages(texts):
                for _ in range(FILLINGS):
                    filled = re.sub(
                        r"\{\}", lambda _: f"{{{chance.choice(chance.choice([everyday, titles]))}}}", text
                    )
                    yield filled, form, leaning, text
    for question, answer in (each for own in REWORDED.values() for each in own.items()):
        if answer in ("yes", "no"):
            yield question, "yes_no", None, question
        elif answer[:1].isdigit():
            yield question, "value", None, question
    for form, sets in SAMPLES.items():
        for name, count in sets.items():
            for each in records(DATA / name / "train.jsonl")[:count]:
                question, title = re.sub(r"[][{}]", "", each["question"]), each.get("source", "").lower()
                if each["answers"][:1] in (["yes"], ["no"]) and form == "value":
                    continue
                # SQuAD's questions were written beside their paragraph, and often lean on it.
                yield question, form, None if name == "squad2" else "alone", question
                if chance.random() < 0.15:  # What comes first need not be the question's own first word.
                    setting = (
                        f"{chance.choice(['In', 'For', 'With', 'On', 'Regarding'])} {chance.choice(everyday)}"
                    )
                    yield f"{setting}, {question}", form, None, question
                if name in ("nq_open", "boolq") and title and f" {title} " in f"{question} ":
                    pointer = chance.choice(["it", "it", "they", "that", "he", "she", "this"])
                    yield (
                        re.sub(f"(the )?{re.escape(title)}", f"[{pointer}]", question, count=1),
                        form,
                        "refers",
                        question,
                    )


def messages(texts):
    return filter(None, map(str.strip, re.split(r"[|\n]", texts)))


def follow_ups(chance):
    """Each is a text with its marks, its leaning, and its group. A subject is marked as a topic."""
    written = tomllib.loads(Path(__file__).with_name("follow_ups.toml").read_text())
    subjects = re.split(r",\s", f"{EVERYDAY}, {THINGS}")
    for text in messages(written["pairs"]):
        for _ in range(2):
            yield text, "refers", text
            ending = "'s" * bool(re.search(r"\[(its|their|his|her)\] ", text))
            yield re.sub(r"\[\w+\]", f"{{{chance.choice(subjects)}{ending}}}", text), "alone", text
    yield from ((text, "refers", text) for text in messages(written["places"]) for _ in range(2))
    yield from ((text, "alone", text) for text in messages(written["whole"]) for _ in range(2))
    for name in ("nq_open", "boolq"):
        for each in records(DATA / name / "train.jsonl")[:600]:
            question, title = re.sub(r"[][{}]", "", each["question"]), each.get("source", "").lower()
            if title and f" {title} " in f"{question} ":
                yield question.replace(title, f"{{{title}}}", 1), "alone", question


def joined_questions(chance):
    """In these, braces hold a word that joins two questions, and brackets the word that opens the second."""
    plain = {"alone": [], "refers": []}
    for text, form, leaning, _ in examples(random.Random(1)):
        if leaning in plain and form in ("value", "yes_no", "passage") and not re.search(r"\? | and ", text):
            plain[leaning].append(re.sub(r"[][{}]", "", text))
    for text, leaning, _ in follow_ups(random.Random(1)):
        plain[leaning] += [re.sub(r"[][{}]", "", text)] * (" and " not in text)
    asking = {name: [each for each in own if each.endswith("?")] for name, own in plain.items()}
    for _ in range(JOINED):
        first = chance.choice(asking["alone"]).rstrip("?")
        second = chance.choice(asking[chance.choice(["refers", "refers", "alone"])])
        opening, _, rest = (
            re.sub(r"^(And|So|OK|Thanks|Hi|Hello)\W+(and )?", "", second).rstrip("?").partition(" ")
        )
        joint = chance.choice(["{and} ", "{and} ", "{and} ", "{also} ", "", ""])
        yield f"{first}, {joint}[{opening}] {rest}?", first
    singles = chance.sample(plain["alone"], 500) + chance.sample(plain["refers"], 100)
    for name in ("hotpotqa", "squad2", "wtq", "emanual"):
        asked = [re.sub(r"[][{}]", "", each["question"]) for each in records(DATA / name / "train.jsonl")]
        singles += [each for each in asked if " and " in each][:120] + asked[
            : 350 if name == "hotpotqa" else 60
        ]
    yield from ((each, each) for each in singles)


def described(text):
    """The whole's features, and each word's with its role."""
    plain, roles = "", []
    for number, part in enumerate(MARK.split(text)):
        plain += part or ""
        roles += [("other", "pointer", "topic")[number % 3]] * len(part or "")
    words, whole, states = describe(plain)
    return whole, [(state, roles[word.start]) for word, state in zip(words, states, strict=True)]


def fit_and_report(name, rows):
    """A fifth of the groups is held out for the report, and then all are used."""
    groups = sorted({group for *_, group in rows})
    held = set(random.Random(0).sample(groups, len(groups) // 5))
    trial = Head(fit(*zip(*[row[:2] for row in rows if row[2] not in held], strict=True), strength=STRENGTH))
    verdicts = Counter()
    for features, label, group in rows:
        if group in held:
            chances = trial.chances(features)
            verdicts[label, max(chances, key=chances.get)] += 1
    print(name, "held out (label, verdict):", dict(sorted(verdicts.items())))
    save(name, classes=fit(*zip(*[row[:2] for row in rows], strict=True), strength=STRENGTH))


def main():
    remember_outputs(sys.argv[1])
    forms, leanings, roles, subjects = [], [], [], []
    for text, form, leaning, group in examples(random.Random(0)):
        whole, words = described(text)
        forms.append((whole, form, group))
        leanings += [(whole, leaning, group)] * bool(leaning)
        if form in ("summary", "files") or leaning in ("refers", "swaps"):
            roles += [(*word, group) for word in words]
        if leaning == "alone" and "{" in text and form in ("value", "yes_no", "passage"):
            subjects += [(*word, group) for word in words]
    for text, leaning, group in follow_ups(random.Random(0)):
        whole, words = described(text)
        leanings.append((whole, leaning, group))
        (subjects if "{" in text else roles).extend((*word, group) for word in words)
    # The manual's answers are whole passages, but its questions are not marked as yes-or-no ones.
    first = Head(fit(*zip(*[row[:2] for row in forms], strict=True), strength=STRENGTH))
    for each in records(DATA / "emanual/train.jsonl"):
        whole, _ = described(each["question"])
        is_open = first.chances(whole)["yes_no"] < 0.1 and not each["question"].startswith("Can ")
        if is_open and len(each["answers"][0].split()) > 15:
            forms.append((whole, "passage", each["id"]))
    named = {"other": "other", "topic": "joint", "pointer": "opening"}
    joints = [
        (state, named[role], group)
        for text, group in joined_questions(random.Random(0))
        for state, role in described(text)[1]
    ]
    fit_and_report("joints", joints)
    for name, rows in (
        ("forms", forms),
        ("leanings", leanings),
        ("word_roles", roles),
        ("subjects", subjects),
    ):
        fit_and_report(name, rows)


if __name__ == "__main__":
    main()
