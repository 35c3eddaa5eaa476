"""Trains the network that chooses queries, and calibrates it. It writes the two files that weebill ships.

    WEEBILL_SHARED=... python -m benchmarks.queries.train WORK_FOLDER

It reads only the train parts of WikiTableQuestions (with SQUALL's SQL) and of Natural Questions, and
questions that `questions.py` makes. Some tables of each kind are kept back for the calibration.
"""

import json
import os
import pickle
import sys
import tarfile
import time
import zlib
from collections import Counter
from itertools import groupby, islice
from pathlib import Path
from random import Random

import numpy as np
import safetensors.numpy
import torch

from benchmarks.queries import examples
from benchmarks.queries.examples import Example
from benchmarks.queries.fitting import train
from benchmarks.queries.offices import DOMAINS, Office, make_table
from benchmarks.queries.questions import Made, make_question
from weebill.answer.tables import network
from weebill.answer.tables.choosing import best_in
from weebill.answer.tables.view import name_terms
from weebill.answer.tables.wording import in_words
from weebill.search.words import content_terms

DATA = Path(os.environ["WEEBILL_SHARED"], "data")
KEPT_BACK = ("donations", "assets", "catches")
TABLES_OF_A_KIND, QUESTIONS_ON_A_TABLE, MORE_ON_BOUNDS, LABELLED_TIMES = 36, 12, 2, 2


def labelled_items(work: Path) -> list[tuple[Path, list[dict], bool]]:
    """Each table with its questions, and whether it is kept back."""
    folder = work / "wtq"
    if not folder.exists():
        folder.mkdir(parents=True)
        with tarfile.open(DATA / "wtq" / "train_tables.tar.xz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (folder / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    items = sorted(map(json.loads, (DATA / "wtq" / "train.jsonl").open()), key=lambda each: each["source"])
    return [
        (folder / name, list(each), zlib.crc32(name.encode()) % 9 == 0)
        for name, each in groupby(items, lambda each: each["source"])
    ]


def on_another_table(office: Office, work: Path, random: Random) -> str | None:
    """A question on another kind of table, if that is about other things and this one lacks a word of it."""
    other = make_table(
        random.choice([each for each in DOMAINS if each not in KEPT_BACK]), work / "other", random
    )
    text = make_question(other, random).text

    def words_of(table: Office) -> set[str]:
        columns = [[each.header, *each.synonyms, *each.cells] for each in table.columns]
        return name_terms([word for each in (*columns, *table.nouns) for word in each])

    return text if len(set(content_terms(text)) & words_of(other) - words_of(office)) > 1 else None


def is_on_a_bound(made: Made) -> bool:
    return made.operation is not None and any(each.comparison[0] in "<>" for each in made.tests)


def made_items(work: Path, domains, tables: int):
    others = [json.loads(line)["question"] for line in (DATA / "nq_open" / "train.jsonl").open()]
    for domain in domains:
        for number in range(tables):
            random = Random(f"{domain} {number}")
            office = make_table(
                domain,
                work / "made" / f"{domain}-{number}",
                random,
                domain not in KEPT_BACK and number % 2 == 1,
            )
            questions = [make_question(office, random) for _ in range(QUESTIONS_ON_A_TABLE)]
            if number % 3 == 0:
                questions[0].text, questions[0].operation = random.choice(others), None
            elif strange := on_another_table(office, work, random):
                questions[0].text, questions[0].operation = strange, None
            # "At least" read as "over" gives a wrong answer that looks right, so bounds get more practice.
            more = (make_question(office, random) for _ in range(QUESTIONS_ON_A_TABLE * 2))
            questions += islice(filter(is_on_a_bound, more), MORE_ON_BOUNDS)
            yield examples.stored(office.path, work), questions


def training_examples(work: Path) -> list[Example]:
    random, found, counts = Random(0), [], Counter()
    for path, items, is_kept_back in labelled_items(work):
        if not is_kept_back and (database := examples.stored(path, work)):
            for item in items:
                space = examples.space_of(database, item["question"])
                right = examples.right_for_labelled(space, database, item)
                found += [examples.example(space, right, random)] * (LABELLED_TIMES if right else 1)
                counts["labelled, " + ("with a query" if right else "with none")] += 1
    for database, questions in made_items(
        work, [each for each in DOMAINS if each not in KEPT_BACK], TABLES_OF_A_KIND
    ):
        for made in questions:
            space = examples.space_of(database, made.text)
            if (right := examples.right_for_made(space, made)) is not None:
                found.append(examples.example(space, right, random))
            counts["made, " + ("with a query" if right else "dropped" if right is None else "with none")] += 1
    print(dict(counts))
    return found


def kept_back_choices(work: Path, model: network.Fitted):
    """The kind of each question, what the network chooses for it, and whether that is right."""
    for path, items, is_kept_back in labelled_items(work):
        if is_kept_back and (database := examples.stored(path, work)):
            for item in items:
                if choice := best_in(examples.space_of(database, item["question"]), database, model):
                    yield (
                        "labelled",
                        item["question"],
                        choice,
                        examples.is_answer(choice.query, choice.result, item),
                    )
    for database, questions in made_items(work, KEPT_BACK, TABLES_OF_A_KIND // 2):
        for made in questions:
            space = examples.space_of(database, made.text)
            if (right := examples.right_for_made(space, made)) is not None and (
                choice := best_in(space, database, model)
            ):
                results = [space.query(*each).run(database).rows for each in right]
                yield (
                    "made" if right else "made, with no query",
                    made.text,
                    choice,
                    choice.result.rows in results,
                )


def calibrated(work: Path, model: network.Fitted) -> network.Fitted:
    found = list(kept_back_choices(work, model))
    signs = torch.tensor([[1, *choice.signs] for _, _, choice, _ in found], dtype=torch.double)
    labels = torch.tensor([each[3] for each in found], dtype=torch.double)
    weights = torch.zeros(signs.shape[1], dtype=torch.double)
    for _ in range(20):  # Newton's method, with a ridge.
        chances = (signs @ weights).sigmoid()
        curvature = signs.T * (chances * (1 - chances)) @ signs + torch.eye(len(weights))
        weights -= torch.linalg.solve(curvature, signs.T @ (chances - labels) + weights)
    with (work / "kept_back.jsonl").open("w") as file:
        for (kind, text, choice, is_right), chance in zip(found, chances.tolist(), strict=True):
            print(json.dumps([kind, text, in_words(choice.query), round(chance, 2), is_right]), file=file)
    for kind in dict.fromkeys(each[0] for each in found):
        own = torch.tensor([each[0] == kind for each in found])
        given = own & (chances >= 0.5)
        print(
            f"{kind}: {own.sum()} kept back, best guess right {labels[own].sum():.0f}, "
            f"given {given.sum()}, of which right {labels[given].sum():.0f}"
        )
    return model._replace(calibration=weights.round(decimals=4).tolist())


def main(work: Path) -> None:
    cache = work / "examples.pickle"
    if not cache.exists():
        cache.write_bytes(pickle.dumps(training_examples(work)))
    print(f"The examples are ready, {time.process_time():.0f} CPU s", flush=True)
    model, folder = train(pickle.loads(cache.read_bytes())), Path(network.__file__).parent
    safetensors.numpy.save_file(
        {name: each.astype(np.float16) for name, each in model.weights.items()},
        folder / "chooser.safetensors",
    )
    rest = {"calibration": calibrated(work, model).calibration, "words": " ".join(model.vocabulary)}
    (folder / "chooser.json").write_text(json.dumps(rest) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
