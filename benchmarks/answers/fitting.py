"""What both fitting scripts need: the data, a memory of the encoders' outputs, and the files of weights."""

import gzip
import hashlib
import json
import os
import pickle
import sqlite3
import tomllib
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from weebill.answer import fitted
from weebill.models.encoders.network import Network, Scorer

DATA = Path(os.environ["WEEBILL_SHARED"]) / "data"
REWORDED = tomllib.loads(Path(__file__).with_name("reworded.toml").read_text(encoding="utf-8"))


def records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def remember_outputs(file):
    """Fitting again then costs no more than the inputs that changed."""
    store = sqlite3.connect(file, isolation_level=None, timeout=60, check_same_thread=False)
    store.executescript(
        "pragma journal_mode=wal; pragma synchronous=off; create table if not exists m(k primary key, v)"
    )
    opened, read, score = Network.__init__, Network.read, Scorer.score

    def remembered(key, compute):
        digest = hashlib.md5(repr(key).encode()).hexdigest()
        if row := store.execute("select v from m where k = ?", (digest,)).fetchone():
            return pickle.loads(row[0])
        store.execute("insert or replace into m values (?, ?)", (digest, pickle.dumps(value := compute())))
        return value

    def open_named(self, graph, tokenizer):
        opened(self, graph, tokenizer)
        self.name = graph.parent.name

    def read_once(self, encoding):
        if "all-MiniLM" in self.name:  # The index keeps these.
            return read(self, encoding)
        key = (self.name, encoding.ids, "all")
        return remembered(key, lambda: read(self, encoding))

    Network.__init__, Network.read = open_named, read_once
    Scorer.score = lambda self, *asked: remembered((self.name, asked), lambda: score(self, *asked))


def fit(rows, labels, weights=None, strength=1.0):
    """Each class's bias and weights, for inputs as they come."""
    rows = np.asarray(rows, dtype=np.float32)
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread < 1e-6] = 1
    model = LogisticRegression(C=strength, max_iter=300).fit((rows - mean) / spread, labels, weights)
    slopes = model.coef_ / spread
    table = np.column_stack([model.intercept_ - slopes @ mean, slopes])
    if len(table) == 1:
        table = np.vstack([-table, table]) / 2
    return {
        str(name): [float(f"{each:.4g}") for each in row]
        for name, row in zip(model.classes_, table, strict=True)
    }


def save(name, **head):
    (Path(fitted.__file__).parent / f"{name}.json").write_text(json.dumps(head, separators=(",", ":")) + "\n")
    fitted.head.cache_clear()
