"""Measures the default agent on tables: `python -m benchmarks.queries.measure WORK_FOLDER SET [FIRST LAST]`.

The sets are `wtq`, `everyday`, `everyday_second`, `cases` and `million`. Their items' results go to
`benchmarks/results`.
"""

import json
import os
import re
import resource
import sys
import tarfile
import time
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.queries import everyday, everyday_second
from benchmarks.queries.examples import plain
from weebill import Agent
from weebill.evaluation.metrics import matches
from weebill.kernel.episode import Episode

SHARED = Path(os.environ.get("WEEBILL_SHARED", "shared"))
RESULTS = Path(__file__).parents[1] / "results"
_TOKEN = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|[^\W\d]+")


def asked(agent: Agent, question: str) -> tuple[Episode, dict]:
    start = time.process_time()
    episode = agent.run(question)
    return episode, {
        "answer": episode.answer and episode.answer[:200] if episode.supported is not False else None,
        "queried": any(step.action and step.action.tool == "query" for step in episode.steps),
        "confidence": episode.confidence,
        "cpu_seconds": round(time.process_time() - start, 2),
    }


def tokens(text: str) -> str:
    """Numbers count by value."""
    found = (
        f"{float(each.replace(',', '')):.15g}" if each[0].isdigit() else each
        for each in _TOKEN.findall(text.lower())
    )
    return f" {' '.join(found)} "


def wtq(work: Path, first: int = 0, last: int = 400):
    """A reply names its conditions, which may hold the label by chance. So `exact` judges the value alone."""
    with tarfile.open(SHARED / "data" / "wtq" / "tables.tar.xz") as archive:
        tables = {Path(each.name).name: archive.extractfile(each).read() for each in archive if each.isfile()}
    for item in list(map(json.loads, (SHARED / "data" / "wtq" / "dev.jsonl").open()))[first:last]:
        if not (path := work / item["source"]).exists():
            path.write_bytes(tables[path.name])
        with Agent(docs=[path], embed=False) as agent:
            episode, row = asked(agent, item["question"])
        value, members = episode.value or episode.answer or "", item.get("members")
        is_exact = (
            set(map(plain, value.split(", "))) == set(map(plain, members))
            if members
            else plain(value) in map(plain, item["answers"])
        )
        is_right = bool(row["answer"]) and any(matches(episode.answer, each) for each in item["answers"])
        yield {"id": item["id"], "right": is_right, "exact": bool(row["answer"]) and is_exact} | row


def cases(work: Path):
    for path in sorted((SHARED / "cases" / "files").glob("*/case.json")):
        with Agent(docs=[path.parent / "docs"]) as agent:
            for number, item in enumerate(json.loads(path.read_text())["questions"]):
                episode, row = asked(agent, item["question"])
                said = tokens(episode.answer or "")
                has, has_never = (
                    any(tokens(each) in said for each in item[name]) for name in ("answers", "never")
                )
                is_right = (
                    bool(row["answer"]) and has and not has_never if item["answers"] else not row["answer"]
                )
                yield {"id": f"{path.parent.name} {number + 1}", "right": is_right} | row


def everyday_questions(written, work: Path):
    """All the tables are in one folder. The value must have each wanted part, and nothing else but a unit."""
    with Agent(docs=[written.write_files(work / written.__name__)]) as agent:
        for question, wanted in written.questions():
            episode, row = asked(agent, question)
            yield {"id": question, "right": everyday.is_right(episode, wanted), "wanted": wanted} | row


def million(work: Path, *sizes: int):
    for size in sizes or (100_000, 1_000_000):
        random, path, total = Random(0), work / f"sales-{size}" / "sales.csv", 0
        path.parent.mkdir(exist_ok=True)
        with path.open("w") as file:
            print("Order,Date,Customer,Region,Amount", file=file)
            for number in range(size):
                day, amount = (
                    date(2023, 1, 1) + timedelta(random.randrange(730)),
                    random.randrange(100, 99_999),
                )
                region = random.choice(["North", "South", "East", "West"])
                total += amount * (region == "West" and f"{day:%Y-%m}" == "2024-03")
                print(
                    f"SO-{number:07}",
                    day,
                    f"Customer {random.randrange(5000)}",
                    region,
                    f"{amount / 100:.2f}",
                    sep=",",
                    file=file,
                )
        start = time.process_time()
        with Agent(docs=[path], embed=False) as agent:
            loading = {
                "cpu_seconds": round(time.process_time() - start, 1),
                "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            }
            yield {"id": "loading", "rows": size, "total_of_west_in_march_2024": total / 100} | loading
            for question in (
                "What is the amount of order SO-0054321?",
                "What is the amount of order SO-0054322?",
                "What is the amount of order SO-7654321?",
                "How many orders are over 900?",
                "What is the total amount for the West region in March 2024?",
                "Which order has the highest amount?",
                "Which customer has the highest total amount?",
                "What is the average amount per region?",
            ):
                yield {"id": question, "rows": size} | asked(agent, question)[1]


if __name__ == "__main__":
    folder, name, *numbers = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    measure = {
        "wtq": wtq,
        "everyday": partial(everyday_questions, everyday),
        "everyday_second": partial(everyday_questions, everyday_second),
        "cases": cases,
        "million": million,
    }[name]
    rows = []
    with (RESULTS / f"tables-{name}.jsonl").open("w") as results:
        for each in measure(Path(folder), *map(int, numbers)):
            rows.append(each)
            print(json.dumps(each, ensure_ascii=False), file=results, flush=True)
    given = [each for each in rows if each.get("answer")]
    print(f"{len(rows)} items, {len(given)} given, {sum(each.get('right', 0) for each in rows)} right")
    wrong, exact = sum(not each.get("right") for each in given), sum(each.get("exact", 0) for each in rows)
    print(f"{wrong} wrong, {exact} exact")
