"""Fits the checker on train splits: `python fit_checker.py CACHE_FILE MANUALS`.

Each question goes through the real search and readers. Some are asked again with their passage hidden, which
makes a question that the documents can't answer, among neighbours that look as if they could. Others are
asked again about another name.
"""

import sys
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fitting import DATA, REWORDED, records, remember_outputs, save
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from weebill.answer import checker, shapes
from weebill.answer.evidence import Evidence
from weebill.answer.fitted import Head
from weebill.answer.forms import understand
from weebill.answer.relevance import relevance
from weebill.evaluation.metrics import contains, matches
from weebill.search.documents import Documents
from weebill.search.names import names_in

HERE = Path(__file__).parent
OWN = HERE.parent / "reader"
MANUALS = ("coverage", "gunicorn", "mopidy", "streamlink", "supervisor")
HIDDEN_EVERY = 4
SWAPPED = ("home", "office", "squad2")
STRENGTH = 0.3
# Both readers were trained on SQuAD's unanswerable questions, and refuse them more readily than new ones.
UNANSWERABLE_COUNT = 1.5
# Each model's inputs. A weight is fitted, but may not go against its sign, as by chance it would.
INPUTS = {
    "lead": "+rating +margin +rank -missing unknown -name_missing hops is_row +is_whole_row",
    "choice": """+margin +rank -missing unknown hops is_row +grounds_rating +odds +likelihood +weakest_match
        -echo -is_bridge -better_row +named_cell +phrases""",
    "value": """+margin -missing unknown -name_missing -gap hops is_row -rival_row -row_missing
        -row_name_missing +odds +doubt +weakest_match -echo -is_bridge -unentailed
        +second_opening +second_words -second_refusal +second_verdict""",
    "passage": """+margin length +phrases -name_missing -gap is_row +is_whole_row -rival_row
        +grounds_rating in_sentence""",
    "settlement": """+margin length +in_passage +in_subject -name_missing -gap hops +grounds_rating +decided
        -second_refusal""",
    "affirmation": "+affirmation +near_affirmation +entailed -denied",
    "foreign": "+rating +grounds_rating",
}
BOUNDS = {"+": (0, None), "-": (None, 0)}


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


def all_sets(manuals):
    """Each set's questions, its documents, and whether they are embedded."""

    def own(name):
        return records(OWN / f"questions/{name}.jsonl")

    def train(name, count):
        return records(DATA / name / "train.jsonl")[:count]

    squad = train("squad2", None)  # Only 7% of its train split is unanswerable.
    kinds = [each for each in squad if each["answers"]], [each for each in squad if not each["answers"]]
    return {
        "home": (own("home"), OWN / "documents/home", True),
        "office": (own("office"), OWN / "documents/office", True),
        "products": ([], HERE / "documents", True),
        "manuals": ([each for name in MANUALS for each in own(name)[:45]], manuals, True),
        "emanual": (train("emanual", 337), DATA / "emanual/corpus.jsonl.gz", True),
        "squad2": (
            [each for pair in zip(*kinds, strict=False) for each in pair][:196],
            DATA / "squad2/train_corpus.jsonl.gz",
            True,
        ),
        "sleepqa": (train("sleepqa", 126), DATA / "sleepqa/corpus.jsonl.gz", True),
        "boolq": (train("boolq", 260), DATA / "boolq/corpus.jsonl.gz", False),
        "hotpotqa": (train("hotpotqa_evidence", 70), DATA / "hotpotqa/corpus.jsonl.gz", False),
    }


def cases(sets):
    for name, (items, docs, embed) in sets.items():
        documents = Documents([str(docs)], embed)
        documents.prepare()
        texts = (
            {each.get("id"): " ".join(each["text"].split()) for each in records(docs)}
            if docs.is_file()
            else {}
        )
        for question, answer in REWORDED.get(name, {}).items():
            yield Case(name, question, [answer] * bool(answer), set(), searched(documents.source, question))
        for number, item in enumerate(items):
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


def fit_directed(table, labels, counts, inputs):
    """A logistic regression in which no weight has the wrong sign."""
    mean, spread = table.mean(axis=0), np.where(table.std(axis=0) > 0, table.std(axis=0), 1)
    scaled, signs = np.column_stack([np.ones(len(table)), (table - mean) / spread]), 2 * labels - 1

    def loss(weights):
        return counts @ np.logaddexp(0, -signs * (scaled @ weights)) + weights[1:] @ weights[1:] / (
            2 * STRENGTH
        )

    bounds = [BOUNDS.get(each[0], (None, None)) for each in inputs]
    bias, *weights = minimize(loss, np.zeros(scaled.shape[1]), bounds=[(None, None), *bounds]).x
    slopes = np.array(weights) / spread
    return {"right": [round(each, 4) for each in (bias - slopes @ mean, *slopes)], "wrong": [0]}


def fit_head(name, rows):
    """`rows` are cases, each with its features and whether the answer was right."""
    signed = INPUTS[name].split()
    inputs = [each.lstrip("+-") for each in signed]
    table = np.array([[features[each] for each in inputs] for _, features, _ in rows])
    labels = np.array([int(right) for *_, right in rows])
    counts = np.array([1 if case.answers or name != "value" else UNANSWERABLE_COUNT for case, *_ in rows])
    folds = np.array([zlib.crc32(case.question.encode()) % 5 for case, *_ in rows])
    chances = np.zeros(len(rows))
    for fold in range(5):
        trial = Head(fit_directed(table[folds != fold], labels[folds != fold], counts[folds != fold], signed))
        chances[folds == fold] = [trial.chances(each)["right"] for each in table[folds == fold]]
    print(f"{name}: {len(rows)} rows, cross-validated AUC {roc_auc_score(labels, chances):.3f}")
    save(name, inputs=inputs, classes=fit_directed(table, labels, counts, signed))


def main():
    remember_outputs(sys.argv[1])
    rows, valued, others = defaultdict(list), [], []
    for case in cases(all_sets(Path(sys.argv[2]))):
        evidence, form = case.evidence, understand(case.question).form
        if not evidence.leads:
            continue
        if case.answers or case.set != "squad2":  # Its unanswerable questions are on their passage's topic.
            rows["lead"] += [
                (case, relevance(evidence, each), holds_answer(case, each.parts)) for each in evidence.leads
            ]
        if form == "value":
            valued.append((case, values := [checker.read_value(evidence, each) for each in evidence.leads]))
            rows["choice"] += [(case, each.features, is_right(case, each)) for each in values]
        if form != "value" or case.set in ("home", "office", "products"):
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
