"""How often the sentences that `guided` retrieves hold the answer, without any model.

DATA=path/to/data python benchmarks/evidence.py --split dev --out benchmarks/results/evidence.jsonl
"""

import argparse
import json
import os
from pathlib import Path

from report import proportion, write_lines

from weebill.answer.evidence import Evidence
from weebill.search.index import DocumentIndex


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "dev"], default="train")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    data = Path(os.environ["DATA"]) / "hotpotqa"
    items = [json.loads(line) for line in (data / f"{options.split}.jsonl").read_bytes().splitlines()]

    rows = []
    with DocumentIndex.open([data / "corpus.jsonl.gz"]) as index:
        for item in items[: options.limit]:
            evidence = Evidence(index, item["question"])
            evidence.search(item["question"])
            if lead := evidence.lead():
                evidence.search(lead)
            shown = {
                "guided": [(each.passage.title, each.text) for each in evidence.shown],
                "rag": [(hit.title, hit.text) for hit in index.search(item["question"], 3)],
            }
            rows.append({"id": item["id"]} | {name: judge(item, texts) for name, texts in shown.items()})

    write_lines(options.out, rows)
    for name in ("guided", "rag"):
        pages, answers, characters = zip(*(row[name] for row in rows), strict=True)
        bridges = [answer for answer in answers if answer is not None]
        print(
            f"{name}: both pages {proportion(pages)}, answer {proportion(bridges)},"
            f" {sum(characters) / len(rows):.0f} characters"
        )


def judge(item: dict, texts: list[tuple[str, str]]) -> tuple[int, int | None, int]:
    """Both supporting pages shown; the answer shown (bridge questions only); the characters shown."""
    pages = set(item["supporting_titles"]) <= {title for title, _ in texts}
    answer = any(item["answer"].lower() in f"{title} {text}".lower() for title, text in texts)
    return int(pages), int(answer) if item["type"] == "bridge" else None, sum(len(text) for _, text in texts)


if __name__ == "__main__":
    main()
