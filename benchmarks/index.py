"""The processor time of building, refreshing and searching the word index of the HotpotQA pages.

    DATA=path/to/data python benchmarks/index.py [--tenfold] [--out FILE]

`$DATA/hotpotqa` holds `corpus.jsonl.gz` and `train.jsonl`. The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from weebill.search.index import DocumentIndex

RANKS = (2, 5, 10)


def measure(corpus: Path, questions: list[dict[str, Any]]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WEEBILL_CACHE"] = cache
        started = time.process_time()
        DocumentIndex.open([corpus]).close()
        built = time.process_time()
        with DocumentIndex.open([corpus]) as index:
            refreshed = time.process_time()
            searches = measure_searches(index, questions)
        size = sum(file.stat().st_size for file in index.folder.rglob("*") if file.is_file())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "passages": index.report.passages,
        "build_s": round(built - started, 2),
        "refresh_s": round(refreshed - built, 3),
        **searches,
        "disk_mb": round(size / 1e6),
        "peak_mb": round(peak / 1e6),
    }


def measure_searches(index: DocumentIndex, questions: list[dict[str, Any]]) -> dict[str, Any]:
    milliseconds = []
    both_found = dict.fromkeys(RANKS, 0)
    for question in questions:
        started = time.process_time()
        passages = index.search(question["question"], max(RANKS))
        milliseconds.append(1000 * (time.process_time() - started))
        for rank in RANKS:
            both_found[rank] += set(question["supporting_titles"]) <= {p.title for p in passages[:rank]}
    return {
        "search_median_ms": round(statistics.median(milliseconds), 2),
        "search_p95_ms": round(statistics.quantiles(milliseconds, n=20)[-1], 2),
        "both_titles_in_top": {rank: round(found / len(questions), 3) for rank, found in both_found.items()},
    }


def measure_in_child(corpus: Path, questions: list[dict[str, Any]]) -> dict[str, Any]:
    """In a fresh process, so that the peak memory is this run's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, corpus, questions).result()


def write_tenfold(corpus: Path, target: Path) -> None:
    with gzip.open(target, "wt", encoding="utf-8", compresslevel=1) as out:
        for copy in range(10):
            with gzip.open(corpus, "rt", encoding="utf-8") as lines:
                for page in map(json.loads, lines):
                    title = f"{page['title']} ({copy})" if copy else page["title"]
                    print(json.dumps({**page, "title": title}, ensure_ascii=False), file=out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tenfold", action="store_true", help="also index ten copies of every page")
    parser.add_argument("--out", type=Path, help="write the results to this file as JSON")
    arguments = parser.parse_args()
    data = Path(os.environ.get("DATA", "")) / "hotpotqa"
    corpus = data / "corpus.jsonl.gz"
    if not corpus.is_file():
        parser.error("set DATA to the folder that holds hotpotqa/corpus.jsonl.gz")
    questions = [json.loads(line) for line in (data / "train.jsonl").read_bytes().splitlines()]

    single = measure_in_child(corpus, questions)
    met = {
        "build_under_10_s": single["build_s"] < 10,
        "search_under_10_ms": single["search_median_ms"] < 10,
        "refresh_under_1_s": single["refresh_s"] < 1,
    }
    results = {"questions": len(questions), "corpus": single, "met": met}
    if arguments.tenfold:
        with tempfile.TemporaryDirectory() as folder:
            write_tenfold(corpus, Path(folder, corpus.name))
            tenfold = measure_in_child(Path(folder, corpus.name), questions[:200])
        del tenfold["both_titles_in_top"]  # copies crowd the ranking
        tenfold["time_ratio"] = round(tenfold["build_s"] / single["build_s"], 1)
        met["tenfold_time_at_most_12_times"] = tenfold["time_ratio"] <= 12
        met["tenfold_memory_under_1_gb"] = tenfold["peak_mb"] < 1000
        results["tenfold"] = tenfold

    print(json.dumps(results, indent=2))
    if arguments.out:
        arguments.out.write_text(json.dumps(results, separators=(",", ":")) + "\n")
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
