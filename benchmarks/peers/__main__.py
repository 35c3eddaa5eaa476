"""weebill beside smolagents, DSPy and LangChain, on the first HotpotQA dev questions.

    DATA=path/to/data make bench BENCH="--limit 30 --rows guided dspy"

The same command carries on an unfinished run. The report covers every row that is in the folder.
"""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path

from report import write_lines

from peers import chat, folders, process, rows, setups
from peers.chart import chart
from peers.meter import Meter
from peers.summary import markdown
from weebill.evaluation.tasks import load_tasks
from weebill.kernel.errors import InputError, WeebillError
from weebill.models.cores import usable_cores
from weebill.models.defaults import GENERAL_MODEL
from weebill.models.locate import locate
from weebill.models.tuned import READER

ROWS = ("guided", "rag", "reader", "tuned", *setups.PEERS)
USUAL_ROWS = ("guided", "rag", "reader", "smolagents-tools", "smolagents-code", "dspy", "langchain")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--out", type=Path, default=Path("runs/peers"), help="default: %(default)s")
    add("--limit", type=positive, default=20, help="questions (default: %(default)s)")
    add("--split", choices=("dev", "train"), default="dev", help="train is for choosing a set-up")
    add("--rows", nargs="*", choices=ROWS, default=USUAL_ROWS, help="with no names, only write the report")
    add("--model", default=GENERAL_MODEL, help="for the untrained rows (default: %(default)s)")
    add("--tuned", help="a model from `weebill train`, for the row `tuned`")
    add("--steps", type=positive, default=2, help="a peer's, before it must answer (default: %(default)s)")
    add("--seconds", type=positive, default=900, help="a question's time limit (default: %(default)s)")
    add("--env", type=Path, help="the peers' virtual environment (default: env in --out)")
    options = parser.parse_args()
    if options.rows and not os.environ.get("DATA"):
        parser.error("set DATA to the folder that holds hotpotqa/")
    if "tuned" in options.rows and not options.tuned:
        parser.error("the row `tuned` needs --tuned MODEL")
    return options


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run(options: argparse.Namespace) -> None:
    data = Path(os.environ["DATA"]).expanduser() / "hotpotqa"
    tasks, corpus = load_tasks("hotpotqa", data, split=options.split), data / "corpus.jsonl.gz"
    warm_up = load_tasks("hotpotqa", data, split="train").items[-1].question
    if not corpus.is_file():
        raise InputError(f"There is no corpus at {corpus}.")
    shared = {
        "model": folders.fingerprint(locate(options.model)),
        "xllamacpp": version("xllamacpp"),
        "threads": usable_cores(),
        "questions": tasks.data_hash,
        "corpus": folders.fingerprint(corpus),
        "seconds": options.seconds,
    }
    folders.freeze(options.out, shared)
    meter = Meter()
    # Every row is checked before the first is run, which may take hours.
    openers = {name: prepare(name, options, corpus, meter) for name in options.rows}
    for name, open_row in openers.items():
        done = {record["id"] for record in folders.read_records(options.out / name)}
        items = [item for item in tasks.items[: options.limit] if item.id not in done]
        print(f"{name}: {len(items)} to do, in {options.out / name}", file=sys.stderr)
        for record in rows.play(open_row, meter, items, warm_up, options.seconds):
            folders.add_record(options.out / name, record)
            outcome = record["failure"] or ascii(record["answer"][:60])
            print(f"{record['id']}: {record['seconds']:.1f} s, F1 {record['f1']}, {outcome}", file=sys.stderr)


def prepare(
    name: str, options: argparse.Namespace, corpus: Path, meter: Meter
) -> Callable[[ExitStack], rows.Contestant]:
    tuned = {"reader": READER, "tuned": options.tuned}
    folder, model = options.out / name, tuned.get(name, options.model)
    file = locate(model)
    if name not in setups.PEERS:
        folders.freeze(folder, {"model": folders.fingerprint(file)})
        strategy = None if name in tuned else name
        return partial(rows.open_weebill, model=model, file=file, strategy=strategy, corpus=corpus)
    set_up = folders.fingerprint(
        process.REQUIREMENTS, chat.TEMPLATE, Path(chat.__file__), Path(setups.__file__)
    )
    folders.freeze(folder, {"steps": options.steps, "set-up": set_up})
    python = process.install(options.env or options.out / "env")
    command = [str(python), str(process.WORKER), name, str(options.steps)]
    return partial(rows.open_peer, command=command, file=file, corpus=corpus, folder=folder, meter=meter)


def write_report(out: Path) -> None:
    found = {name: records for name in ROWS if (records := folders.read_records(out / name))}
    if not found:
        raise InputError(f"{out} holds no results.")
    write_lines(out / "peers.jsonl", ({"row": name} | each for name in found for each in found[name]))
    (out / "peers.svg").write_text(chart(found), encoding="utf-8")
    (out / "peers.md").write_text(tables := markdown(found), encoding="utf-8")
    print(tables, end="")


def main() -> None:
    options = read_options()
    try:
        if options.rows:
            run(options)
        write_report(options.out)
    except WeebillError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


if __name__ == "__main__":
    main()
