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
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
import safetensors.numpy
import torch

from benchmarks.queries import examples
from benchmarks.queries.examples import Example
from benchmarks.queries.offices import DOMAINS, make_table
from benchmarks.queries.questions import make_question
from weebill.answer.tables import network
from weebill.answer.tables.choosing import best_in
from weebill.answer.tables.query import COMPARISONS, OPERATIONS
from weebill.answer.tables.wording import in_words

DATA = Path(os.environ["WEEBILL_SHARED"], "data")
NAME_FACTS = [2, 3, 6, 7]
"""Those facts of a word which say that a cell, a title or a header has it."""
KEPT_BACK = ("donations", "assets")
TABLES_OF_A_KIND, QUESTIONS_ON_A_TABLE = 36, 12
WORD, HIDDEN, HEADER = 64, 64, 16
EPOCHS, BATCH, RATE, DECAY, DROPOUT, RAREST_WORD = 11, 32, 4e-3, 0.2, 0.2, 5
HIDDEN_NAMES, THINNED = 0.4, ("whole", "shown", "measure", "comparison", "operation", "need")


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
            yield examples.stored(office.path, work), questions


def training_examples(work: Path) -> list[Example]:
    random, found, counts = Random(0), [], Counter()
    for path, items, is_kept_back in labelled_items(work):
        if not is_kept_back and (database := examples.stored(path, work)):
            for item in (each for each in items if "sql" in each):
                space = examples.space_of(database, item["question"])
                right = examples.right_for_labelled(space, database, item)
                found.append(examples.example(space, right, random))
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


def new_weights(inputs: dict[str, np.ndarray], words: int) -> dict[str, torch.Tensor]:
    width = {name: each.shape[-1] for name, each in inputs.items()}
    layers = {
        "word": (width["states"] + width["word_facts"], WORD),
        "near": (WORD * len(network.NEIGHBOURS), WORD),
        "far": (WORD * len(network.NEIGHBOURS), WORD),
        "whole": (3 * WORD, HIDDEN),
        "header": (width["headers"], HEADER),
        "wanted": (HIDDEN, HEADER),
        "column": (width["column_facts"] + WORD + 2 * HEADER, HIDDEN),
        "link": (width["condition_facts"] + WORD + HIDDEN + HEADER, HIDDEN),
        "comparison": (HIDDEN + width["condition_facts"], 1 + len(COMPARISONS)),
        "operation": (HIDDEN, len(OPERATIONS)),
        "filter": (HIDDEN, width["filter_facts"]),
        "need": (WORD + width["word_facts"], 3),
        **dict.fromkeys(("whole_to_column", "whole_to_link"), (HIDDEN, HIDDEN)),
        **dict.fromkeys(("shown", "measure"), (HIDDEN + width["column_facts"], 1 + len(OPERATIONS))),
        **dict.fromkeys(("same", "none"), (HIDDEN, 1)),
    }
    weights = {name: torch.randn(shape) * 0.5 / shape[0] ** 0.5 for name, shape in layers.items()}
    weights |= {f"{name}.bias": torch.zeros(shape[1]) for name, shape in layers.items()}
    weights["vocabulary"] = torch.randn(words, WORD) * 0.05
    weights |= {
        "shared": torch.zeros(len(OPERATIONS), 4),
        "fit": torch.zeros(len(OPERATIONS), width["filter_facts"]),
    }
    return {name: each.requires_grad_() for name, each in weights.items()}


def batched(batch: list[Example], model: network.Fitted) -> dict[str, torch.Tensor]:
    """Padded with zeros."""
    parts = [each.inputs | {"words": model.numbered(each.words)} for each in batch]
    tensors = {}
    for name in parts[0]:
        padded = np.zeros(
            (len(parts), *np.max([each[name].shape for each in parts], axis=0)), parts[0][name].dtype
        )
        for at, each in enumerate(parts):
            padded[(at, *map(slice, each[name].shape))] = each[name]
        tensors[name] = torch.from_numpy(padded)
    right = [(at, row, head) for at, each in enumerate(batch) for row, head in each.right]
    return tensors | {"right": torch.tensor(right, dtype=torch.long).reshape(-1, 3)}


def thinned(inputs: torch.Tensor, layer: str) -> torch.Tensor:
    """Only what the network has computed is dropped, and not the facts that follow it."""
    if layer not in THINNED:
        return inputs
    kept = (torch.rand(len(inputs), *[1] * (inputs.dim() - 2), inputs.shape[-1]) > DROPOUT / 2) / (
        1 - DROPOUT / 2
    )
    if layer != "whole":
        kept[..., HIDDEN:] = 1
    return inputs * kept


def loss_of(weights: dict[str, torch.Tensor], batch: dict[str, torch.Tensor]) -> torch.Tensor:
    """Minus the log of the chance of all right queries together, or of none where there is none."""
    x = {name: each.float() if each.is_floating_point() else each for name, each in batch.items()}
    for name in ("states", "headers"):
        x[name] = x[name] * (torch.rand(len(x[name]), 1, x[name].shape[-1]) > DROPOUT) / (1 - DROPOUT)
    x["words"] = torch.where(
        torch.rand(x["words"].shape) < DROPOUT, x["words"].clamp(max=network.UNKNOWN), x["words"]
    )
    # A new table has other names, so the network must often do without knowing what a header or a cell says.
    is_name = x["word_facts"][..., NAME_FACTS].sum(-1) > 0
    hidden = is_name & (torch.rand(is_name.shape) < HIDDEN_NAMES)
    x["states"], x["words"] = (
        x["states"] * ~hidden[..., None],
        torch.where(hidden, network.UNKNOWN, x["words"]),
    )
    x["headers"] = x["headers"] * (torch.rand(*x["headers"].shape[:2], 1) > HIDDEN_NAMES)
    scores = network.score(torch, weights, x, thinned)
    padding = (x["filter_facts"].sum(-1) == 0)[:, :, None] | (x["operations"].sum(-1) == 0)[:, None]
    odds = torch.cat(
        [scores.queries.masked_fill(padding, -60).flatten(1), scores.no_query[:, None]], 1
    ).log_softmax(1)
    owner, row, head = x["right"].T
    right = torch.zeros(len(odds), dtype=torch.double).index_add(
        0, owner, odds[owner, row * padding.shape[2] + head].double().exp()
    )
    return -torch.where(right > 0, right.clamp(min=1e-300).log(), odds[:, -1]).mean()


def train(found: list[Example]) -> network.Fitted:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    counts = Counter(word for each in found for word in each.words if not any(map(str.isdigit, word)))
    words = sorted(word for word, count in counts.items() if count >= RAREST_WORD)
    model = network.Fitted({}, {word: at for at, word in enumerate(words, network.UNKNOWN + 1)}, ())
    weights, random = new_weights(found[0].inputs, len(words) + 2), Random(0)
    # Examples of a like size go together, so that little is padding.
    found = sorted(
        found,
        key=lambda each: (
            len(each.inputs["members"]) // 24,
            len(each.inputs["shown"]) // 100,
            len(each.words) // 6,
            random.random(),
        ),
    )
    batches = [batched(found[start : start + BATCH], model) for start in range(0, len(found), BATCH)]
    optimiser = torch.optim.AdamW(weights.values(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        RATE,
        total_steps=EPOCHS * len(batches),
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for epoch in range(EPOCHS):
        total = 0.0
        for batch in random.sample(batches, len(batches)):
            optimiser.zero_grad()
            (loss := loss_of(weights, batch)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(
            f"Epoch {epoch + 1}: loss {total / len(batches):.3f}, {time.process_time():.0f} CPU s", flush=True
        )
    return model._replace(
        weights={name: each.detach().half().float().numpy() for name, each in weights.items()}
    )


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
