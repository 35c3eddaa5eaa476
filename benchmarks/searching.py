"""What keywords, embeddings and reranking find for the questions on the manuals, with no language model.

python benchmarks/searching.py benchmarks/manuals/report.jsonl MANUALS
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from report import proportion, write_lines

from weebill.answer.evidence import Evidence
from weebill.answer.sufficiency import is_beside_the_point
from weebill.models.encoders import rate
from weebill.search.index import DocumentIndex
from weebill.search.opening import embed_ahead, searchable
from weebill.search.reranking import RERANKED, reranked
from weebill.search.source import Source

WAYS = {"keywords": (False, False), "embed": (True, False), "embed+rerank": (True, True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("docs", type=Path)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    items = [json.loads(line) for line in options.questions.read_bytes().splitlines()]
    rows = []
    with DocumentIndex.open([options.docs]) as index:
        started = time.process_time()
        embed_ahead(index, True)
        print(f"Embedding what was not stored: {time.process_time() - started:.0f} s of processor time")
        for way in options.ways:
            embed, rerank = WAYS[way]
            source = searchable(index, embed)
            own = [{"id": item["id"], "way": way} | measure(item, source, rerank) for item in items]
            summarise(way, own)
            rows += own
    write_lines(options.out, rows)


def measure(item: dict, source: Source, rerank: bool) -> dict:
    question = item["question"]
    hits = source.search(question, RERANKED)
    hits = reranked(rate, question, hits) if rerank else hits
    started = time.process_time()
    evidence = Evidence(source, question, rate if rerank else None)
    evidence.search(question)
    gives_up = is_beside_the_point(evidence)
    if not gives_up and (lead := evidence.lead()):
        evidence.search(lead)
    shown = " ".join(each.text for each in evidence.shown)
    return {
        "kind": item["kind"],
        "top3": any(holds_answer(item, hit.text) for hit in hits[:3]),
        "shown": not gives_up and holds_answer(item, shown),
        "gives_up": gives_up,
        "characters": len(shown),
        "seconds": round(time.process_time() - started, 3),
    }


def holds_answer(item: dict, text: str) -> bool:
    phrases = item["evidence"][-1:] if item["kind"] == "two-hop" else item["evidence"]
    return any(" ".join(phrase.split()) in " ".join(text.split()) for phrase in phrases)


def summarise(way: str, rows: list[dict]) -> None:
    characters, seconds = (statistics.fmean(row[name] for row in rows) for name in ("characters", "seconds"))
    print(f"{way}: {characters:.0f} characters, {seconds:.2f} s")
    for group in ("paraphrase", "unanswerable", "other"):
        own = [
            r
            for r in rows
            if group == (r["kind"] if r["kind"] in ("paraphrase", "unanswerable") else "other")
        ]
        shares = (
            f"{name} {proportion([row[name] for row in own])}" for name in ("top3", "shown", "gives_up")
        )
        print(f"  {group}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
