"""Times the indexing of a Wikipedia dump, and works out what a whole one would take.

    DATA=path/to/data python benchmarks/dump.py [--copies 20] [--runs 3] [--full-gb 25] [--out FILE]

`$DATA/wiki` holds the samples, `*.xml.bz2`. Their pages are repeated under new titles in one multistream
dump, which is indexed at a quarter of `--copies` and at all of them, to show how the memory grows.
"""

import argparse
import bz2
import json
import os
import re
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from weebill.search.index import DocumentIndex

PAGE = re.compile(r"<page>.*?</page>", re.S)
TITLE = re.compile(r'(<title>[^<]*|<redirect title="[^"]*)')


def write_dump(samples: list[str], copies: int, target: Path) -> dict[str, float]:
    pages = [page for sample in samples for page in PAGE.findall(sample)]
    head = max((sample.partition("<page>")[0] for sample in samples), key=len)
    with target.open("wb") as out:
        out.write(bz2.compress(head.encode()))
        for copy in range(copies):
            out.write(bz2.compress(TITLE.sub(rf"\1 ({copy})", "\n".join(pages)).encode()))
        out.write(bz2.compress(b"</mediawiki>"))
    return {
        "pages": copies * len(pages),
        "articles": copies * sum("<ns>0<" in page and "<redirect" not in page for page in pages),
        "xml_mb": round(copies * sum(len(page.encode()) for page in pages) / 1e6, 1),
        "packed_mb": round(target.stat().st_size / 1e6, 2),
    }


def index_once(dump: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WEEBILL_CACHE"] = cache
        started, cpu_started = time.perf_counter(), time.process_time()
        with DocumentIndex.open([dump]) as index:
            seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
            if index.report.skipped:
                raise SystemExit(index.report.skipped[0].reason)
        size = sum(file.stat().st_size for file in index.folder.rglob("*") if file.is_file())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "passages": index.report.passages,
        "seconds": round(seconds, 2),
        "cpu_seconds": round(cpu_seconds, 2),
        "disk_mb": round(size / 1e6, 1),
        "peak_mb": round(peak / 1e6),
    }


def measure(samples: list[str], copies: int, runs: int) -> dict:
    # Each run has a fresh process, so that the peak memory is its own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        dump = Path(folder, "repeated.xml.bz2")
        size = pool.submit(write_dump, samples, copies, dump).result()
        results = list(pool.map(index_once, [dump] * runs))
    seconds = statistics.median(result["seconds"] for result in results)
    return {
        "copies": copies,
        **size,
        "pages_per_s": round(size["pages"] / seconds, 1),
        "xml_mb_per_s": round(size["xml_mb"] / seconds, 2),
        "median_s": seconds,
        "runs": results,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--copies", type=int, default=20, help="how often the samples are repeated")
    parser.add_argument("--runs", type=int, default=3, help="how often the smaller dump is indexed")
    parser.add_argument("--full-gb", type=float, default=25, help="the packed size of the whole dump")
    parser.add_argument("--out", type=Path, help="write the results to this file as JSON")
    arguments = parser.parse_args()
    files = sorted(Path(os.environ.get("DATA", ""), "wiki").glob("*.xml.bz2"))
    if not files:
        parser.error("set DATA to the folder that holds wiki/*.xml.bz2")
    samples = [bz2.decompress(file.read_bytes()).decode() for file in files]

    small = measure(samples, max(arguments.copies // 4, 1), arguments.runs)
    large = measure(samples, arguments.copies, 1)
    # By size, not by pages: the samples' articles are far longer than most.
    scale = arguments.full_gb * 1000 / large["packed_mb"]
    full = {
        "packed_gb": arguments.full_gb,
        "hours": round(large["median_s"] * scale / 3600),
        "disk_gb": round(large["runs"][0]["disk_mb"] * scale / 1000),
    }
    results = {"small": small, "large": large, "extrapolated": full}
    print(json.dumps(results, indent=2))
    if arguments.out:
        arguments.out.write_text(json.dumps(results, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
