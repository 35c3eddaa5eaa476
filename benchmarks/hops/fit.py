"""Fits the small models around the planner on train splits: `python -m hops.fit CACHE_FILE [PART ...]`.

The parts are `gate`, `hop`, `choice` and `claims`. Questions go through the real planner, search and readers.
The planner was not tuned on any of them. Some are asked again with a page hidden, and then have no answer.
"""

import random
import sys
import zlib
from dataclasses import dataclass

import numpy as np
from answers.fitting import DATA, fit, records, save
from sklearn.metrics import roc_auc_score

from hops.sets import DOCUMENTS, questions, remember
from hops.trajectories import HERE, workplace
from weebill.answer import claims
from weebill.answer.evidence import Evidence
from weebill.answer.fitted import Head
from weebill.answer.forms import describe, understand
from weebill.answer.hops import choosing
from weebill.answer.hops.strategy import followed
from weebill.answer.hops.trail import Trail
from weebill.evaluation.metrics import f1, matches
from weebill.kernel.answers import contains
from weebill.kernel.episode import Episode
from weebill.kernel.run import Run
from weebill.kernel.spec import AgentSpec
from weebill.models.quoter import Quoter
from weebill.search.documents import Documents

COUNTS = {"hotpotqa": 90, "musique": 65, "2wiki": 45}
HIDDEN_EVERY, CLAIMS = 6, 240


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
    several = [each["question"] for each in records(DATA / "musique/train_steps.jsonl")[:300]]
    several += [
        each["question"]
        for name, count in (("hotpotqa", 220), ("2wiki", 100))
        for each in questions(name, "train")[-count:]
    ]
    several += [question for _, _, question, _ in workplace(random.Random(1), nested=90)][:160]
    one = [
        each["question"]
        for name in ("nq_open", "squad2", "sleepqa", "boolq", "emanual")
        for each in questions(name, "train")[:120]
    ]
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
    fit_head("hop_gate", rows, strength=0.01)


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


def cases():
    spec = AgentSpec().changed(early_stop=True, max_steps=16)
    sources = {name: Documents(DOCUMENTS[name], embed=False).source for name in COUNTS}
    items = [
        (at, name, each)
        for name in COUNTS
        for at, each in enumerate(questions(name, "train")[: COUNTS[name]])
    ]
    for number, name, item in sorted(items, key=lambda each: each[0] / COUNTS[each[1]]):
        whole, question = sources[name], item["question"]
        hidden = [] if (number + 1) % HIDDEN_EVERY else [Hiding(whole, item["supporting_titles"][-1])]
        for source in (whole, *hidden):
            evidence = Evidence(source, question)
            evidence.search(question)
            if next_name := evidence.next_name():
                evidence.search(next_name)
            run = Run(Episode(task=question, strategy="guided", model=Quoter.name), spec, Quoter())
            trail = followed(run, evidence, understand(question))
            yield Case(name if source is whole else "hidden", item, evidence, trail)


def fit_hop(taken):
    # HotpotQA does not label the facts that a comparison rests on.
    known = [each for each in taken if each.trail and not (each.trail.sides and "type" in each.item)]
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
        (case.question, each.features, max(f1(each.text, answer) for answer in case.item["answers"]) >= 0.8)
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
        rows.append((case.question, choosing.assurance(own, chosen, reply, case.trail), is_right))
        right.setdefault(case.set, []).append(is_right)
    print({name: f"{sum(each)} right of {len(each)}" for name, each in right.items()})
    fit_head("hop_answer", rows, strength=0.1)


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
