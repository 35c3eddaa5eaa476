"""How often a search finds the passage that people labelled, with no language model.

python benchmarks/searching.py $WEEBILL_SHARED/data/emanual $WEEBILL_SHARED/data/squad2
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    write_lines(options.out, [row for folder in options.sets for row in measure(folder, options.limit)])


def measure(folder: Path, limit: int) -> list[dict]:
    corpus = folder / "corpus.jsonl.gz"
    records = {
        each["id"]: each["text"]
        for each in map(json.loads, gzip.decompress(corpus.read_bytes()).splitlines())
    }
    items = map(json.loads, (folder / "dev.jsonl").read_bytes().splitlines())
    items = [item for item in items if item["answers"] and item.get("passage_ids")][:limit]
    rows = [{"set": folder.name, "id": item["id"]} for item in items]
    started = time.process_time()
    with closing(Documents([corpus], embed=True)) as documents:
        print(
            f"{folder.name}: {time.process_time() - started:.0f} s of processor time for what was not stored"
        )
        for way, source in (("words", documents.index), ("hybrid", documents.source)):
            for slips in (False, True):
                name, started = way + "+slip" * slips, time.process_time()
                for row, item in zip(rows, items, strict=True):
                    question = with_slip(item["question"]) if slips else item["question"]
                    labelled = [records[each] for each in item["passage_ids"]]
                    row[name] = rank_among(source.search(question, max(DEPTHS)), labelled)
                each = 1000 * (time.process_time() - started) / len(rows)
                shares = (f"top {k} {proportion([0 < row[name] <= k for row in rows])}" for k in DEPTHS)
                print(f"  {name}: {', '.join(shares)}, {each:.1f} ms")
    return rows


def with_slip(question: str) -> str:
    """Two neighbouring letters of its longest word change places."""
    word = max(question.rstrip("?").split(), key=len)
    at = random.Random(question).randrange(max(len(word) - 1, 1))
    return question.replace(word, word[:at] + word[at : at + 2][::-1] + word[at + 2 :])


def rank_among(hits: list[Passage], labelled: list[str]) -> int:
    """Of the first hit that is all or part of a labelled record. 0 if none is."""
    texts = ["".join(each.split()) for each in labelled]
    is_right = [any("".join(hit.text.split()) in text for text in texts) for hit in hits]
    return is_right.index(True) + 1 if any(is_right) else 0


if __name__ == "__main__":
    main()
