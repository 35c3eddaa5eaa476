"""Fits the small models around the planner on train splits: `python -m hops.fit CACHE_FILE [PART ...]`.

The parts are `gate`, `hop`, `choice` and `claims`. Questions go through the real planner, search and readers.
The planner was tuned on none but a few on families. A third are asked again with a page hidden.
"""

import random
import sys
import zlib
from dataclasses import dataclass
from itertools import islice

import numpy as np
from answers.fitting import DATA, fit, records, save
from sklearn.metrics import roc_auc_score

from hops.second_stage import NEAR_KIN, queried
from hops.sets import DOCUMENTS, questions, remember
from hops.trajectories import HERE, workplace
from weebill.answer import claims
from weebill.answer.evidence import Evidence
from weebill.answer.fitted import Head
from weebill.answer.forms import describe, understand
from weebill.answer.hops import choosing
from weebill.answer.hops.policy import may_take_several
from weebill.answer.hops.strategy import followed
from weebill.answer.hops.trail import Trail
from weebill.evaluation.metrics import f1, matches
from weebill.kernel.answers import contains
from weebill.kernel.episode import Episode
from weebill.kernel.run import Run
from weebill.kernel.spec import AgentSpec
from weebill.models.quoter import QUOTER, Quoter
from weebill.search.documents import Documents

COUNTS = {"hotpotqa": 150, "musique": 65, "2wiki": 22}
FAMILIES, SIMPLE, HIDDEN_EVERY, CLAIMS = 16, 16, 3, 240
# These sets always hold the answer, and a user's documents often lack a link.
HIDDEN_WEIGHT = 2
SIMPLE_SETS = ("nq_open", "squad2", "sleepqa", "boolq", "emanual")


def fit_head(name, rows, strength):
    """`rows` are the question, the features and the label. It prints how well questions left out are told."""
    inputs = list(rows[0][1]) if isinstance(rows[0][1], dict) else []
    table = np.array([[each[key] for key in inputs] if inputs else each for _, each, _ in rows])
    labels = np.array([{True: "right", False: "wrong"}.get(label, label) for *_, label in rows])
    folds, told = np.array([zlib.crc32(question.encode()) % 5 for question, *_ in rows]), {}
    for fold in range(5):
        trial = Head(fit(table[folds != fold], labels[folds != fold], strength=strength))
        told |= {at: trial.chances(table[at].tolist()) for at in np.flatnonzero(folds == fold)}
    accuracy = np.mean([max(each, key=each.get) == labels[at] for at, each in told.items()])
    area = roc_auc_score(labels == labels[0], [told[at][labels[0]] for at in range(len(rows))])
    print(f"{name}: {len(rows)} rows, cross-validated accuracy {accuracy:.3f} and AUC {area:.3f}", flush=True)
    save(name, inputs=inputs, classes=fit(table, labels, strength=strength))
    return [told[at] for at in range(len(rows))]


def gate():
    """Length must not be what tells them apart, so short ones of one kind and long of the other are added."""
    nested = [each["question"] for each in records(DATA / "musique/train_steps.jsonl")]
    several = nested[:200] + sorted(nested[200:], key=len)[:450]
    several += _asked("hotpotqa")[-170:] + sorted(_asked("hotpotqa")[200:-170], key=len)[:80]
    several += _asked("2wiki")[-100:]
    several += [question for _, _, question, _ in workplace(random.Random(1), nested=90)][:160]
    several += [question for question, _ in queried(random.Random(1))]
    one = [each for name in SIMPLE_SETS for each in _asked(name)[:120]]
    one += sorted(_asked("squad2")[120:1000], key=len)[-150:]
    own = sorted((HERE.parent / "reader/questions").glob("*.jsonl"))
    one += [each["question"] for file in own for each in records(file)[:35]]
    # The parts of a question are about the same things as the whole, so only their form tells them apart.
    one += [each["ask"][0] for each in records(HERE / "hotpotqa_steps.jsonl")[::3] if each.get("found")]
    one += [lines[0].argument for _, _, _, lines in workplace(random.Random(2), nested=80)][:100]
    rows = [
        (each, describe(each)[1], label)
        for label, own in (("several", several), ("one", one))
        for each in own
    ]
    return rows, fit_head("hop_gate", rows, strength=0.01)


def _asked(name):
    return [each["question"] for each in questions(name, "train")]


class Hiding:
    """A source without one of its pages."""

    def __init__(self, source, title):
        self._source, self._title, self.rarity = source, title, source.rarity

    def search(self, query, limit):
        return [each for each in self._source.search(query, limit + 1) if each.title != self._title][:limit]

    def page(self, title, limit=None):
        return [each for each in self._source.page(title, limit) if each.title != self._title]


@dataclass
class Case:
    set: str
    item: dict
    evidence: Evidence
    trail: Trail | None

    @property
    def question(self):
        return self.item["question"]

    def is_found(self, fact):
        """Whether it is the answer to some step, and is news to the hop that found it."""
        item = self.item
        known = [each["answer"] for each in item.get("steps", ())] + [
            each[2] for each in item.get("triples", ())
        ]
        known += [each.split(" (")[0] for each in item["supporting_titles"]]
        known = [each for each in known if not contains(self.question, each)] + item["answers"]
        news = [each for each in known if not contains(fact.evidence.question, each)]
        return not contains(fact.evidence.question, fact.text) and any(
            f1(fact.text, each) >= 0.5 for each in news
        )


def items():
    """Of each set in turn, so that any first part is a fair sample."""
    wiki, squad = questions("2wiki", "train"), questions("squad2", "train")[1000:]
    # Its train split has few questions on families, which are the hard ones.
    on_families = [each for each in wiki[COUNTS["2wiki"] :] if each["triples"][0][1] in NEAR_KIN]
    unanswerable = [each for each in squad if not each["answers"]]
    # A simple question that passes the gate must not come out surer than it deserves.
    simple = (each for pair in zip(unanswerable, squad, strict=False) for each in pair)
    sets = {name: questions(name, "train")[:count] for name, count in COUNTS.items()}
    sets["2wiki"] += on_families[:FAMILIES]
    sets["squad2"] = list(islice((each for each in simple if may_take_several(each["question"])), SIMPLE))
    placed = [(at / len(own), at, name, each) for name, own in sets.items() for at, each in enumerate(own)]
    return [each[1:] for each in sorted(placed, key=lambda each: each[0])]


def cases():
    spec = AgentSpec().changed(early_stop=True, max_steps=16, max_seconds=3600)
    corpora = DOCUMENTS | {"squad2": [DATA / "squad2/train_corpus.jsonl.gz"]}
    sources = {name: Documents(corpora[name], embed=False).source for name in (*COUNTS, "squad2")}
    for number, name, item in items():
        whole, question, titles = sources[name], item["question"], item.get("supporting_titles")
        is_hidden = titles and not number % HIDDEN_EVERY
        hidden = [Hiding(whole, titles[number // HIDDEN_EVERY % len(titles)])] if is_hidden else []
        for source in (whole, *hidden):
            evidence, asked = Evidence(source, question), understand(question)
            evidence.search(question)
            if next_name := evidence.next_name():
                evidence.search(next_name)
            run = Run(Episode(task=question, strategy="guided", model=QUOTER), spec, Quoter())
            yield Case(name if source is whole else "hidden", item, evidence, followed(run, evidence, asked))


def fit_hop(taken):
    # HotpotQA does not label the facts that a comparison rests on.
    known = [each for each in taken if each.trail and not (each.trail.sides and "type" in each.item)]
    known = [each for each in known if each.set != "squad2"]
    rows = [
        (case.question, fact.features, bool(case.is_found(fact)))
        for case in known
        for hop in case.trail.hops
        for fact in hop
        if fact.features
    ]
    fit_head("hop", rows, strength=0.3)


def fit_choice(taken):
    ranked = [
        (case, choosing.candidates(case.trail, case.evidence, understand(case.question).form == "yes_no"))
        for case in taken
        if case.trail
    ]
    rows = [
        (case.question, each.features, any(f1(each.text, answer) >= 0.8 for answer in case.item["answers"]))
        for case, own in ranked
        for each in own
    ]
    # The confidence is fitted on choices that were made without seeing their question.
    chances, rows, right = iter(fit_head("hop_choice", rows, strength=0.3)), [], {}
    for case, own in filter(lambda each: each[1], ranked):
        for each in own:
            each.chance = next(chances)["right"]
        chosen = max(own, key=lambda each: each.chance)
        reply = choosing.reply_of(chosen, case.trail)
        is_right = any(matches(reply.text, each) for each in case.item["answers"])
        is_hidden = case.set == "hidden"
        is_right &= not (is_hidden and case.trail.sides)  # Without one side's page, that is only luck.
        row = (case.question, choosing.assurance(chosen, reply, case.trail), is_right)
        rows += [row] * (HIDDEN_WEIGHT if is_hidden else 1)
        right.setdefault(case.set, []).append(is_right)
    print({name: f"{sum(each)} right of {len(each)}" for name, each in right.items()})
    fit_head("hop_answer", rows, strength=0.2)


def fit_claims():
    source, rows = Documents(DOCUMENTS["fever"], embed=False).source, []
    for item in records(DATA / "fever/train.jsonl")[:CLAIMS]:
        evidence = Evidence(source, item["claim"])
        if evidence.search(item["claim"]):
            rows.append((item["claim"], claims.weighed(evidence)[0], item["label"]))
    fit_head("claim", rows, strength=0.2)


if __name__ == "__main__":
    remember(sys.argv[1])
    parts = {"gate": gate, "hop": lambda: fit_hop(list(cases())), "choice": lambda: fit_choice(list(cases()))}
    parts["claims"] = fit_claims
    for part in sys.argv[2:] or parts:
        parts[part]()
