"""Times commands, questions, indexing, embedding and tool tasks. README.md has the method."""

import argparse
import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path

from report import median
from speed import folders, measures

PARTS = ("handbook", "prose", "guides", "1000", "10000", "tools")
WARM_UP = 3


def collection(docs, items, options, is_indexed_anew=True, embeds=True):
    questions = [each["question"] for each in items]
    indexing = measures.first_index(docs) if is_indexed_anew else None
    if embeds:
        measures.command("index", docs, "--embed")
    yield from measures.cold_questions(docs, questions[: options.cold], embeds)
    yield from measures.warm_questions(docs, questions[: options.warm], embeds, questions[-WARM_UP:])
    if indexing:
        yield indexing | {"bare_seconds": measures.bare_index(docs)}


def rows_of(part, options):
    docs = options.work / part
    if part == "handbook":
        items = folders.questions_in(folders.BENCHMARKS / "handbook_questions.jsonl")
        return collection(folders.HANDBOOK, items, options, is_indexed_anew=False)
    if part in ("prose", "guides"):
        return map(measures.embedding, sorted(docs.iterdir()))
    if part == "tools":
        from speed.calling import tool_tasks

        return tool_tasks()
    return collection(docs, folders.aws_questions(), options, embeds=part == "1000")


def report(file):
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    # A cold question has the same tokens as the warm one.
    bare = {(each["part"], each.get("item")): each for each in rows if each["measure"] == "warm question"}

    def name(row):
        return f"{row['part']}, {row['measure']}{', with the planner' * row.get('planned', False)}"

    for title, group in groupby(sorted(rows, key=name), name):
        group = list(group)
        figures = [f"{median([each['seconds'] for each in group])} s"]
        twins = [bare.get((each["part"], each["item"]), {}) if "cold" in title else each for each in group]
        pairs = [
            (own["seconds"], twin["bare_seconds"])
            for own, twin in zip(group, twins, strict=True)
            if "bare_seconds" in twin
        ]
        if pairs:
            whole, engines = map(sum, zip(*pairs, strict=True))
            figures.append(f"{whole / engines:.2f} times the bare engines")
        if "peak_mb" in group[0]:
            figures.append(f"at most {max(each['peak_mb'] for each in group):,} MB")
        print(f"{title}: {', '.join(figures)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the files that are indexed")
    parser.add_argument(
        "--parts", nargs="*", choices=PARTS, default=PARTS, help="none only prints the report"
    )
    parser.add_argument("--cold", type=int, default=15, help="how many questions get a process each")
    parser.add_argument("--warm", type=int, default=30, help="how many questions share one")
    parser.add_argument("--out", type=Path, required=True, help="the rows are added to this file")
    options = parser.parse_args()
    if options.parts and not options.work.exists():
        folders.gather(options.work)
    if len(options.parts) > 1:  # Each needs a process that has loaded nothing yet.
        for part in options.parts:
            subprocess.run(
                [sys.executable, "-m", "speed", *sys.argv[1:], "--parts", part],
                check=True,
                stdout=subprocess.DEVNULL,
            )
    elif options.parts:
        with options.out.open("a", encoding="utf-8", buffering=1) as out:
            for row in rows_of(part := options.parts[0], options):
                rounded = {
                    key: round(each, 3) if isinstance(each, float) else each for key, each in row.items()
                }
                print(json.dumps({"part": part, **rounded}, separators=(",", ":")), file=out)
    report(options.out)


if __name__ == "__main__":
    main()
