"""Measures the default agent on the six sets of questions: `python measure.py OUT [SET ...]`.

It runs `weebill.evaluate` on each set, and carries on after a kill. The agent always guesses, so that
`report.py` can apply any threshold.
"""

import json
import sys
import tarfile
import time
from pathlib import Path

from fitting import DATA, records

import weebill

# How many items are skipped, and how many are then taken. The skipped ones are for reading failures.
SETS = {
    "squad2": (200, 100),
    "sleepqa": (100, 60),
    "boolq": (100, 50),
    "emanual": (40, 100),
    "mtrag_un": (60, 80),
    "aws_docs": (0, 50),
}


def documents(name, out):
    if (corpus := DATA / name / "corpus.jsonl.gz").exists():
        return corpus
    if not (folder := out / f"{name}-docs").exists():
        with tarfile.open(DATA / name / "docs.tar.xz") as archive:
            archive.extractall(folder)
    return folder


def measure(name, out, **options):
    skipped, count = SETS[name]
    tasks = out / f"{name}.jsonl"
    tasks.write_text(
        "".join(json.dumps(each) + "\n" for each in records(DATA / name / "dev.jsonl")[skipped:][:count])
    )
    clock = [time.process_time()]

    def cpu_seconds(episode):
        clock.append(time.process_time())
        return {"cpu_seconds": clock[-1] - clock[-2]}

    return weebill.evaluate(tasks, docs=documents(name, out), out=out / name, scorer=cpu_seconds, **options)


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for each in sys.argv[2:] or SETS:
        print(each, measure(each, folder, decline_above=1, embed=each != "aws_docs").summary["metrics"])
