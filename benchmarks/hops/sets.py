"""The sets of questions and claims, and a memory of what the models said of them."""

import csv
import hashlib
import pickle
import sqlite3
from dataclasses import replace

from answers.fitting import DATA, records, remember_outputs

from weebill.models.embedded import EmbeddedModel

DOCUMENTS = {
    name: [DATA / name / "corpus.jsonl.gz"] for name in ("hotpotqa", "musique", "2wiki", "bamboogle")
}
DOCUMENTS["fever"] = [DATA / "fever/corpus.jsonl.gz", *DOCUMENTS["hotpotqa"]]


def questions(name, split):
    if name == "bamboogle":
        with (DATA / name / "bamboogle.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return [
            {"id": str(at), "question": each["Question"], "answers": [each["Answer"]]}
            for at, each in enumerate(rows)
        ]
    items = records(DATA / name / f"{split}.jsonl")
    return [{"answers": [each.pop("answer")]} | each if "answer" in each else each for each in items]


def remember(file):
    """The planner's replies too, so that fitting again costs only the inputs that changed."""
    remember_outputs(file)
    store, generate = (
        sqlite3.connect(file, isolation_level=None, timeout=60, check_same_thread=False),
        EmbeddedModel.generate,
    )

    def generate_once(self, request):
        asked = (self.file.stat().st_mtime_ns, replace(request, timeout=None))
        key = hashlib.md5(repr(asked).encode()).hexdigest()
        if row := store.execute("select v from m where k = ?", (key,)).fetchone():
            return pickle.loads(row[0])
        store.execute(
            "insert or replace into m values (?, ?)", (key, pickle.dumps(reply := generate(self, request)))
        )
        return reply

    EmbeddedModel.generate = generate_once
