"""Tune the reader on HotpotQA's train questions and on those in this folder. See README.md.

DATA=FOLDER python benchmarks/reader/tune.py MANUALS OUT
"""

import argparse
import json
import logging
import os
import random
from collections.abc import Iterator
from pathlib import Path

from weebill import Agent, Step
from weebill.kernel.answers import contains
from weebill.kernel.calls import Move
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.search.index import DocumentIndex
from weebill.search.names import without_qualifier
from weebill.search.sentences import split_sentences
from weebill.training.dataset import Dataset
from weebill.training.sources import labelled
from weebill.training.sources.demonstrator import Demonstrator
from weebill.training.sources.options import DataOptions, manner_of
from weebill.training.train import announce
from weebill.training.tuning import Plan, tune

HERE = Path(__file__).parent
STUDENT = "HuggingFaceTB/SmolLM2-360M-Instruct"
# The rest of the train questions are for choosing.
HOTPOTQA_QUESTIONS = 900
OPEN_QUESTIONS, OPENINGS = 40, ("Tell me about {}.", "Describe {}.", "What do you know about {}?", "{}")
IN_A_CONVERSATION = 0.15
# Chosen on ../manuals/choose.jsonl.
SETTINGS = {"decline_above": 0.6}


def demonstrated(name: str, items: list[dict], docs: Path) -> Dataset:
    """The answer if the search showed it, and "not found" if it did not."""
    model, steps, chance = Demonstrator(), [], random.Random(name)
    with Agent(model, docs=docs, examples=False, min_confidence=0, on_step=steps.append, **SETTINGS) as agent:
        dataset = Dataset(name, f"reader/{name}", manner_of(agent.spec))
        turns = [(each["question"], each["answer"]) for each in items]
        for number, item in enumerate(items):
            steps.clear()
            model.show(moves(item, steps))
            history = (
                chance.sample(turns[:number], 1) if number and chance.random() < IN_A_CONVERSATION else []
            )
            episode = agent.run(item["question"], history)
            episode.id = str(number)
            if episode.end == "error":
                dataset.left_out["tasks whose answer may have been shown in other words"] += 1
            else:
                dataset.add(episode)
    return dataset


def moves(item: dict, steps: list[Step]) -> Iterator[Move]:
    """`steps` holds the searches by the time that the move is asked for."""
    shown = " ".join(" ".join(step.observation or "" for step in steps).split())
    if item["answer"] is None:
        yield None, finish_with(NOT_FOUND)
        return
    has_evidence = " ".join(item["evidence"].split()) in shown
    has_answer = has_evidence if item["kind"] == "yes-no" else contains(shown, item["answer"])
    # An option's name may be shown without the sentence on it, but a number may be anything's.
    if has_answer and (has_evidence or item["kind"] in ("how", "why")):
        yield None, finish_with(item["answer"])
    elif not has_answer and not has_evidence:
        yield None, finish_with(NOT_FOUND)


def open_questions(corpus: Path) -> Iterator[dict]:
    """Without these, it would answer a request for a description with a word or two."""
    chance = random.Random(0)
    with DocumentIndex.open([corpus]) as index:
        pages = {each.title: each for each in reversed(index.passages())}
    for title in chance.sample(sorted(pages), OPEN_QUESTIONS):
        sentence = split_sentences(pages[title].text)[0]
        question = chance.choice(OPENINGS).format(without_qualifier(title))
        yield {"kind": "open", "question": question, "answer": sentence, "evidence": sentence}


def datasets(manuals: Path, hotpotqa: Path) -> Iterator[Dataset]:
    corpus = hotpotqa / "corpus.jsonl.gz"
    yield labelled.read(
        "hotpotqa", DataOptions(hotpotqa, (str(corpus),), limit=HOTPOTQA_QUESTIONS, options=SETTINGS)
    )
    yield demonstrated("open", list(open_questions(corpus)), corpus)
    for file in sorted(HERE.glob("questions/*.jsonl")):
        own = HERE / "documents" / file.stem
        items = [json.loads(line) for line in file.read_bytes().splitlines()]
        yield demonstrated(file.stem, items, own if own.is_dir() else manuals / file.stem)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuals", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("weebill").setLevel(logging.INFO)
    made = list(datasets(options.manuals, Path(os.environ["DATA"], "hotpotqa")))
    for dataset in made:
        announce(dataset)
    tune(made, Plan(90, STUDENT, lora=8, learning_rate=5e-4, epochs=1), options.out)


if __name__ == "__main__":
    main()
