"""Draw the questions on documents, and write the one folder that they are all asked of."""

import gzip
import json
import random
import re
import sqlite3
import tarfile
from collections import defaultdict
from itertools import chain
from pathlib import Path

from report import write_lines

SEED = 27
# How many questions of each set are drawn. The train split is only for choosing set-ups.
_SHARE = {"dev": 15, "train": 3}
# weebill was developed and measured on dev questions before these.
_FIRST = {"squad2": 1000, "sleepqa": 250, "hotpotqa": 500, "wtq": 0}
_RIVALS = 3
_LARGEST_TABLE_BYTES = 3000


def drawn(data: Path, split: str, out: Path) -> list[dict]:
    """The kinds take turns, so that any number of the first questions is a fair sample."""
    file = out / "questions.jsonl"
    if not file.exists():
        draw, share = _Draw(data, split), _SHARE[split]
        kinds = {
            "single-hop": _in_turn(draw.on_text("squad2", share), draw.on_text("sleepqa", share)),
            "table": draw.on_tables(2 * share),
            "multi-hop": draw.on_text("hotpotqa", 2 * share),
            "unanswerable": _in_turn(draw.on_text("squad2", share, answerable=False), draw.left_out(share)),
        }
        (out / "documents").mkdir(parents=True, exist_ok=True)
        for name, parts in draw.files.items():
            visible = name.replace("/", "-").lstrip(".")
            (out / "documents" / visible).write_text("\n\n".join(parts), encoding="utf-8")
        write_lines(file, _in_turn(*([each | {"kind": kind} for each in kinds[kind]] for kind in kinds)))
    return _records(file)


class _Draw:
    def __init__(self, data: Path, split: str) -> None:
        self._data, self._split = data, split
        self._waiting, self._corpora = {}, {}
        self.files = defaultdict(dict)
        """The paragraphs of each file, as an ordered set."""
        for name, first in _FIRST.items():
            records = _records(data / name / f"{split}.jsonl")[first:]
            random.Random(SEED).shuffle(records)
            self._waiting[name] = ({"answers": [each.get("answer")]} | each for each in records)

    def on_text(self, name: str, count: int, answerable: bool = True) -> list[dict]:
        """Each brings its labelled passages, and the others that share most words with it."""
        questions = []
        while len(questions) < count:
            record = next(self._waiting[name])
            if bool(record["answers"]) == answerable:
                rivals = self._rivals(name, record)[:_RIVALS] if answerable else []
                self._add(self._labelled(name, record) + rivals)
                questions.append(_question(name, record))
        return questions

    def left_out(self, count: int) -> list[dict]:
        """HotpotQA questions that bring only rivals, and none that holds the answer."""
        questions = []
        while len(questions) < count:
            record = next(self._waiting["hotpotqa"])
            answer, text = record["answer"].lower(), " ".join(chain(*self.files.values())).lower()
            if record["type"] == "bridge" and answer not in text:
                rivals = self._rivals("hotpotqa", record)
                self._add([each for each in rivals if answer not in " ".join(each).lower()][:_RIVALS])
                questions.append(_question("hotpotqa", record | {"answers": []}))
        return questions

    def on_tables(self, count: int) -> list[dict]:
        """Each names its table, which has no other question."""
        questions, name = [], "tables" if self._split == "dev" else "train_tables"
        with tarfile.open(self._data / "wtq" / f"{name}.tar.xz") as archive:
            tables = {each.name: archive.extractfile(each).read() for each in archive}
        while len(questions) < count:
            record = next(self._waiting["wtq"])
            title, table = record["source"].rpartition(" (")[0], tables[record["source"]]
            if len(table) <= _LARGEST_TABLE_BYTES and f"{title}.csv" not in self.files:
                self.files[f"{title}.csv"][table.decode()] = None
                asked = f'In the table "{title}", {record["question"]}'
                questions.append(_question("wtq", record | {"question": asked}))
        return questions

    def _add(self, passages: list[tuple[str, str]]) -> None:
        for title, text in passages:
            self.files[f"{title}.md"] |= dict.fromkeys([f"# {title}", text])

    def _labelled(self, name: str, record: dict) -> list[tuple[str, str]]:
        keys = record.get("passage_ids") or record["supporting_titles"]
        query = f"select title, text from passages where key in ({', '.join('?' * len(keys))})"
        return self._corpus(name).execute(query, keys).fetchall()

    def _rivals(self, name: str, record: dict) -> list[tuple[str, str]]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", record["question"]))
        query = "select title, text from passages where passages match ? order by rank limit 20"
        labelled = self._labelled(name, record)
        return [each for each in self._corpus(name).execute(query, [words]) if each not in labelled]

    def _corpus(self, name: str) -> sqlite3.Connection:
        if name not in self._corpora:
            file = "train_corpus" if (name, self._split) == ("squad2", "train") else "corpus"
            records = _records(self._data / name / f"{file}.jsonl.gz")
            corpus = self._corpora[name] = sqlite3.connect(":memory:")
            corpus.execute("create virtual table passages using fts5(key unindexed, title, text)")
            rows = ((each.get("id", each["title"]), each["title"], each["text"]) for each in records)
            corpus.executemany("insert into passages values (?, ?, ?)", rows)
        return self._corpora[name]


def _question(name: str, record: dict) -> dict:
    return {"set": name} | {key: record[key] for key in ("id", "question", "answers")}


def _in_turn(*columns: list[dict]) -> list[dict]:
    return list(chain(*zip(*columns, strict=True)))


def _records(file: Path) -> list[dict]:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))
