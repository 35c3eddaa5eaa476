"""weebill beside other frameworks, on documents and on tools. See README.md.

    WEEBILL_SHARED=path/to/folder make bench BENCH="--minutes 50"

The same command carries on an unfinished run.
"""

import argparse
import json
import math
import os
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from peers import process
from peers.parts import OURS, PARTS
from peers.summary import markdown
from weebill.kernel.errors import WeebillError


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add, rows = parser.add_argument, sorted({row for part in PARTS.values() for row in part.rows})
    add("--out", type=Path, default=Path("runs/peers"), help="default: %(default)s")
    add("--split", choices=("dev", "train"), default="dev", help="train is for choosing a set-up")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--rows", nargs="+", choices=rows, default=rows)
    add("--limit", type=int, help="items of each part")
    add(
        "--minutes",
        type=float,
        default=math.inf,
        help="start no item after this; 0 only installs and indexes",
    )
    options = parser.parse_args()
    if not os.environ.get("WEEBILL_SHARED"):
        parser.error("set WEEBILL_SHARED to the folder whose data/ holds the sets")
    return options


def read_records(file: Path) -> list[dict]:
    """A last line that a crash cut short is removed."""
    with file.open("ab+") as opened:
        opened.seek(0)
        whole = opened.read().rpartition(b"\n")[0].splitlines(keepends=True)
        opened.truncate(sum(map(len, whole)) + bool(whole))
    return list(map(json.loads, whole))


def in_order(parts: list, limit: int | None) -> list[tuple]:
    """The parts take turns, at such rates that they all reach `enough` items together."""
    places = {
        (part, key): number / part.enough
        for part in parts
        for number, key in enumerate(list(part.items)[:limit])
    }
    return sorted(places, key=places.get)


def run(options: argparse.Namespace, folder: Path, results: Path, resources: ExitStack) -> None:
    deadline = time.monotonic() + 60 * options.minutes
    python, data = process.install(options.out / "env"), Path(os.environ["WEEBILL_SHARED"]) / "data"
    parts = [PARTS[name](data, options.split, folder) for name in options.parts]
    done = {(each["part"], each["row"], each["id"]) for each in read_records(results)}
    opened = {}
    for part, key in in_order(parts, options.limit):
        rows = [row for row in part.rows if row in options.rows and (part.name, row, key) not in done]
        for row in (row for row in rows if (part, row) not in opened):
            start_peer = partial(process.Peer, resources, python, row, folder / f"{part.name}-peers" / row)
            opened[part, row] = part.open(resources, None if row == OURS else start_peer)
            if options.minutes:
                opened[part, row](part.warm_up)
        for row in rows if time.monotonic() < deadline else ():
            started = time.monotonic()
            outcome = opened[part, row](part.items[key])
            record = {
                "part": part.name,
                "row": row,
                "id": key,
                "seconds": round(time.monotonic() - started, 2),
            }
            record |= part.scored(part.items[key], outcome)
            with results.open("a", encoding="utf-8") as file:
                print(json.dumps(record, ensure_ascii=False, separators=(",", ":")), file=file)
            print(f"{part.name} {key}: {row} took {record['seconds']} s", file=sys.stderr)


def main() -> None:
    options = read_options()
    (folder := options.out.absolute() / options.split).mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as resources:
            run(options, folder, folder / "peers.jsonl", resources)
    except WeebillError as error:
        sys.exit(str(error))
    print(markdown(read_records(folder / "peers.jsonl")))


if __name__ == "__main__":
    main()
