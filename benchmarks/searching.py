"""How often a search finds the labelled passage, with no language model.

python benchmarks/searching.py $WEEBILL_SHARED/data/emanual --manuals build/manuals
"""

import argparse
import gzip
import json
import random
import time
from contextlib import closing
from pathlib import Path

from report import proportion, write_lines

from weebill.search.documents import Documents
from weebill.search.source import Passage

DEPTHS = (3, 12)
MANUALS_QUESTIONS = Path(__file__).with_name("manuals") / "report.jsonl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--manuals", type=Path, help="the folder that manuals/fetch.py filled")
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    rows = []
    for folder in options.sets:
        rows += measure(folder.name, folder / "corpus.jsonl.gz", labelled_items(folder)[: options.limit])
    if options.manuals:
        items = [item | {"texts": item["evidence"]} for item in lines_of(MANUALS_QUESTIONS.read_bytes())]
        rows += measure(
            "paraphrases", options.manuals, [each for each in items if each["kind"] == "paraphrase"]
        )
    write_lines(options.out, rows)


def lines_of(content: bytes) -> list[dict]:
    return [json.loads(line) for line in content.splitlines()]


def labelled_items(folder: Path) -> list[dict]:
    corpus = lines_of(gzip.decompress((folder / "corpus.jsonl.gz").read_bytes()))
    texts = {record["id"]: record["text"] for record in corpus}
    items = [item for item in lines_of((folder / "dev.jsonl").read_bytes()) if item["answers"]]
    return [
        item | {"texts": [texts[each] for each in item["passage_ids"]]}
        for item in items
        if item.get("passage_ids")
    ]


def measure(name: str, docs: Path, items: list[dict]) -> list[dict]:
    rows, started = [{"set": name, "id": item["id"]} for item in items], time.process_time()
    with closing(Documents([docs], embed=True)) as documents:
        print(f"{name}: {time.process_time() - started:.0f} s of processor time for what was not stored")
        for way, source in (("words", documents.index), ("hybrid", documents.source)):
            for slips in (False, True):
                column, started = way + "+slip" * slips, time.process_time()
                for row, item in zip(rows, items, strict=True):
                    question = with_slip(item["question"]) if slips else item["question"]
                    row[column] = rank_among(source.search(question, max(DEPTHS)), item["texts"])
                each = 1000 * (time.process_time() - started) / len(rows)
                shares = (f"top {k} {proportion([0 < row[column] <= k for row in rows])}" for k in DEPTHS)
                print(f"  {column}: {', '.join(shares)}, {each:.1f} ms")
    return rows


def with_slip(question: str) -> str:
    """Two neighbouring letters of its longest word change places."""
    word = max(question.rstrip("?").split(), key=len)
    at = random.Random(question).randrange(max(len(word) - 1, 1))
    return question.replace(word, word[:at] + word[at : at + 2][::-1] + word[at + 2 :])


def rank_among(hits: list[Passage], labelled: list[str]) -> int:
    """Of the first hit that holds a labelled text, or is a part of one. 0 if none does."""
    texts, found = (
        ["".join(each.split()) for each in some] for some in (labelled, [hit.text for hit in hits])
    )
    is_right = [any(hit in text or text in hit for text in texts) for hit in found]
    return is_right.index(True) + 1 if any(is_right) else 0


if __name__ == "__main__":
    main()
