"""Fits the model that tells whether a word of a question picks rows. It writes `fitted/row_word.json`.

    WEEBILL_SHARED=... python -m benchmarks.queries.row_words WORK_FOLDER

The model never sees a table. So a word that a query tests teaches what the same word would be on a table
that lacks it, and the other words of that question teach what a query may leave out.
"""

import csv
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.answers.fitting import fit, save
from benchmarks.queries.offices import DOMAINS, HERE, make_table
from benchmarks.queries.questions import make_question
from benchmarks.queries.train import KEPT_BACK, labelled_items
from weebill.answer.tables.question import Question
from weebill.answer.tables.unmet import features, unnamed_words
from weebill.answer.tables.view import name_terms

_MORE = tomllib.loads((HERE / "row_words.toml").read_text())
STATES, DEEDS = _MORE["states"].split(), [each.strip() for each in _MORE["deeds"].split("|")]
TABLES_OF_A_KIND, PLAIN_ON_A_TABLE, TRIED_FOR_STATES, MOST_WITH_STATES = 12, 8, 60, 5


def labels(text: str, names: set[str], values: Sequence[str]) -> tuple[Question, dict[int, bool]]:
    """Whether each word picks rows. It has none if a value is asked for in other words than its own."""
    question, wanted = Question(text), [name_terms([each]) for each in values]
    tested, asked = set().union(*wanted), {term for word in question.terms for term in word}
    words = unnamed_words(question, names - tested) if all(each & asked for each in wanted) else []
    return question, {at: not tested.isdisjoint(question.terms[at]) for at in words}


def with_another_state(text: str, state: str, random: Random) -> tuple[str, str]:
    """The question, and what now stands for the state."""
    said, deed = re.escape(state), random.choice(DEEDS)
    as_deed = re.sub(rf"\b(?:are|were) (still |currently |now |){said}\b", rf"\g<1>{deed}", text, flags=re.I)
    if as_deed != text and random.random() < 0.6:
        return as_deed, deed
    other = random.choice(STATES)
    return re.sub(rf"\b{said}\b", other, text, flags=re.I), other


def labelled_words(work: Path) -> Iterator[tuple[Question, dict[int, bool]]]:
    for path, items, is_kept_back in labelled_items(work):
        with path.open(newline="") as file:
            names = name_terms([path.stem, *next(csv.reader(file))])
        for item in (each for each in items if "sql" in each and not is_kept_back):
            yield labels(item["question"], names, re.findall(r"'((?:[^']|'')*)'", item["sql"]))
    for domain in (each for each in DOMAINS if each not in KEPT_BACK):
        for number in range(TABLES_OF_A_KIND):
            random, with_states = Random(f"{domain} {number}"), 0
            office = make_table(domain, work / "made" / f"{domain}-{number}", random, number % 2 == 1)
            kept = {each.position: each for each in office.columns if each.position is not None}
            # Without the file's name, the noun for the rows is one of the words that may be left out.
            names = name_terms([each.header for each in kept.values()])
            for count in range(TRIED_FOR_STATES):
                if not (made := make_question(office, random)).operation:
                    continue
                tests = [(kept[t.position], t.value) for t in made.tests if isinstance(t.value, str)]
                values = [column.header if column.type == "flag" else value for column, value in tests]
                states = [at for at, (column, _) in enumerate(tests) if column.type in ("flag", "state")]
                if count < PLAIN_ON_A_TABLE:
                    yield labels(made.text, names, values)
                elif states and with_states < MOST_WITH_STATES:
                    text, values[states[0]] = with_another_state(made.text, values[states[0]], random)
                    with_states += 1
                    yield labels(text, names, values)


def main(work: Path) -> None:
    rows, classes = [], []
    for question, words in labelled_words(work):
        rows += [np.array(features(question, at), np.float32) for at in words]
        classes += ["picks" if picks else "other" for picks in words.values()]
    save("row_word", classes=fit(rows, classes, strength=0.03))
    print(f"{len(rows)} words, of which {classes.count('picks')} pick rows")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
