"""Fits the checker on train splits: `python fit_checker.py CACHE_FILE`.

Each question goes through the real search and readers. Some are asked again with their passage hidden, which
makes a question that the documents can't answer, among neighbours that look as if they could. Others are
asked again about another name.
"""

import sys
import tomllib
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fitting import DATA, records, remember_outputs, save
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from weebill.answer import checker, shapes
from weebill.answer.evidence import Evidence
from weebill.answer.fitted import Head
from weebill.answer.forms import understand
from weebill.evaluation.metrics import contains, matches
from weebill.search.documents import Documents
from weebill.search.names import names_in

OWN = Path(__file__).parent.parent / "reader"
# The questions, the documents, whether they are embedded, and how many questions are taken.
SETS = {
    "home": (OWN / "questions/home.jsonl", OWN / "documents/home", True, 100),
    "office": (OWN / "questions/office.jsonl", OWN / "documents/office", True, 100),
    "emanual": (DATA / "emanual/train.jsonl", DATA / "emanual/corpus.jsonl.gz", True, 140),
    "squad2": (DATA / "squad2/train.jsonl", DATA / "squad2/train_corpus.jsonl.gz", True, 196),
    "sleepqa": (DATA / "sleepqa/train.jsonl", DATA / "sleepqa/corpus.jsonl.gz", True, 126),
    "boolq": (DATA / "boolq/train.jsonl", DATA / "boolq/corpus.jsonl.gz", False, 168),
    "hotpotqa": (DATA / "hotpotqa_evidence/train.jsonl", DATA / "hotpotqa/corpus.jsonl.gz", False, 70),
}
REWORDED = tomllib.loads(Path(__file__).with_name("reworded.toml").read_text(encoding="utf-8"))
HIDDEN_EVERY = 4
SWAPPED = ("home", "office", "squad2")
STRENGTH = 0.3
# A weight is fitted, but may not point the wrong way. With so few rows it would, by chance.
AGAINST = (
    "conflict",
    "missing",
    "contradicted",
    "name_missing",
    "echo",
    "is_bridge",
    "second_refusal",
)
EITHER_WAY = ("hops", "is_row", "unknown")
VERDICTS = ("affirmation", "near_affirmation", "entailed", "contradicted", "conflict")


@dataclass
class Case:
    set: str
    question: str
    answers: list
    gold: set
    """The texts of the passages that hold the answer."""
    evidence: Evidence
    is_hidden: bool = False


class Hiding:
    """A source without some of its passages."""

    def __init__(self, source, texts):
        self._source, self._texts, self.rarity = source, texts, source.rarity

    def search(self, query, limit):
        return self._kept(self._source.search(query, limit + 1))[:limit]

    def page(self, title, limit=None):
        return self._kept(self._source.page(title, limit))

    def _kept(self, passages):
        return [each for each in passages if not is_among(each, self._texts)]


def is_among(passage, texts):
    return any(
        passage.text[:80].split()[:-1] and " ".join(passage.text[:80].split()) in text for text in texts
    )


def cases():
    for name, (questions, docs, embed, count) in SETS.items():
        documents = Documents([str(docs)], embed)
        documents.prepare()
        texts = (
            {each.get("id"): " ".join(each["text"].split()) for each in records(docs)}
            if docs.is_file()
            else {}
        )
        items = records(questions)
        if name == "squad2":  # Only 7% of its train split is unanswerable.
            kinds = (
                [each for each in items if each["answers"]],
                [each for each in items if not each["answers"]],
            )
            items = [each for pair in zip(*kinds, strict=False) for each in pair]
        for question, answer in REWORDED.get(name, {}).items():
            yield Case(name, question, [answer] * bool(answer), set(), searched(documents.source, question))
        for number, item in enumerate(items[:count]):
            answers = item["answers"] if "answers" in item else [item["answer"]] * bool(item["answer"])
            gold = {texts[each] for each in item.get("passage_ids", ())}
            question = item["question"]
            yield Case(name, question, answers, gold, searched(documents.source, question))
            if answers and gold and number % HIDDEN_EVERY == 0:
                yield Case(
                    name, question, answers, gold, searched(Hiding(documents.source, gold), question), True
                )
            is_swapped = name in SWAPPED and not (gold and number % HIDDEN_EVERY == 0)
            if answers and is_swapped and (other := with_another_name(question, items[number + 1 :])):
                yield Case(name, other, [], set(), searched(documents.source, other))


def with_another_name(question, others):
    """The same question about something that another question names, of which it is very seldom true."""
    names = [name for each in others for name in names_in(each["question"]) if name not in question]
    own = names_in(question)
    return question.replace(own[-1], names[len(names) // 2]) if own and names else None


def searched(source, question):
    evidence = Evidence(source, question)
    evidence.search(question)
    if understand(question).form in ("value", "yes_no") and (name := evidence.next_name()):
        evidence.search(name)
    return evidence


def holds_answer(case, excerpts):
    if not case.answers or case.is_hidden:
        return False
    if case.answers[0] in ("yes", "no") or case.set == "emanual":
        return not case.gold or any(is_among(each.passage, case.gold) for each in excerpts)
    return any(contains(each.text, answer) for each in excerpts for answer in case.answers)


def is_right(case, value):
    """A sentence that matches the label though its passage is hidden is right: the documents say it twice."""
    _, reply = shapes.sentence_of(case.evidence, value)
    return any(matches(reply, answer) or matches(value.text, answer) for answer in case.answers)


def fit_directed(table, labels, inputs):
    """A logistic regression in which no weight has the wrong sign."""
    mean, spread = table.mean(axis=0), np.where(table.std(axis=0) > 0, table.std(axis=0), 1)
    scaled, signs = np.column_stack([np.ones(len(table)), (table - mean) / spread]), 2 * labels - 1

    def loss(weights):
        return np.logaddexp(0, -signs * (scaled @ weights)).sum() + weights[1:] @ weights[1:] / (2 * STRENGTH)

    bounds = [
        (None, None) if each in EITHER_WAY else (None, 0) if each in AGAINST else (0, None) for each in inputs
    ]
    bias, *weights = minimize(loss, np.zeros(scaled.shape[1]), bounds=[(None, None), *bounds]).x
    slopes = np.array(weights) / spread
    return {"right": [round(each, 4) for each in (bias - slopes @ mean, *slopes)], "wrong": [0]}


def fit_head(name, rows):
    """`rows` are cases, each with its features and whether the answer was right."""
    inputs = [each for each in rows[0][1] if (each in VERDICTS) == (name == "affirmation")]
    if name == "choice":  # A whole row says that the table is on the topic, not that no sentence is better.
        inputs.remove("is_whole_row")
    table = np.array([[features[each] for each in inputs] for _, features, _ in rows])
    labels = np.array([int(right) for *_, right in rows])
    folds = np.array([zlib.crc32(case.question.encode()) % 5 for case, *_ in rows])
    chances = np.zeros(len(rows))
    for fold in range(5):
        trial = Head(fit_directed(table[folds != fold], labels[folds != fold], inputs))
        chances[folds == fold] = [trial.chances(each)["right"] for each in table[folds == fold]]
    print(f"{name}: {len(rows)} rows, cross-validated AUC {roc_auc_score(labels, chances):.3f}")
    save(name, inputs=inputs, classes=fit_directed(table, labels, inputs))


def main():
    remember_outputs(sys.argv[1])
    rows, valued, others = defaultdict(list), [], []
    for case in cases():
        evidence, form = case.evidence, understand(case.question).form
        if not evidence.leads:
            continue
        if case.answers or case.set != "squad2":  # Its unanswerable questions are on their passage's topic.
            rows["lead"] += [
                (case, checker.relevance(evidence, each), holds_answer(case, each.parts))
                for each in evidence.leads
            ]
        if form == "value":
            valued.append((case, values := [checker.read_value(evidence, each) for each in evidence.leads]))
            rows["choice"] += [(case, each.features, is_right(case, each)) for each in values]
        if form != "value" or case.set in ("home", "office", "sleepqa"):
            others.append((case, form))
    fit_head("lead", rows.pop("lead"))
    for case, form in others:
        evidence = case.evidence
        key = checker.key_sentence(evidence, lead := checker.best_lead(evidence))
        grounds = shapes.passage_around(evidence, key, leads_up=form != "yes_no")
        holds = holds_answer(case, [*lead.parts, *grounds])
        if form == "yes_no":
            rows["settlement"].append((case, features := checker.affirmation(evidence, lead, key), holds))
            if holds and case.answers[0] in ("yes", "no"):
                rows["affirmation"].append((case, features, case.answers[0] == "yes"))
            continue
        if case.set == "emanual":
            holds = matches(" ".join(each.text for each in grounds), case.answers[0])
        rows["passage"].append((case, checker.bearing(evidence, lead, key), holds))
        if case.set in ("home", "office"):
            # There are no labels in other languages, so the multilingual model is calibrated on English.
            rows["foreign"].append(
                (case, checker.foreign_bearing(evidence, lead, key), holds_answer(case, [key]))
            )
    fit_head("choice", rows.pop("choice"))
    for case, values in valued:
        best = max(values, key=lambda each: each.promise)
        rows["value"].append((case, checker.verified(case.evidence, best), is_right(case, best)))
    for name, own in rows.items():
        fit_head(name, own)


if __name__ == "__main__":
    main()
